/* init_assets.h: proposes assets from the names of tags, and a task over them. */
#pragma once

#include "common/base/names.h"
#include "common/base/settings.h"

typedef struct {
    guint64 numbers, words; /* Of its readings. */
} TlTagKinds;

/* Returns the model, and adds a pattern and a mapping for its largest template to task. kinds is by tag. A tag with no
 * asset in its name goes to the one called home. */
json_t *tl_init_propose(const TlNames *tags, const TlTagKinds *kinds, const char *home, json_t *task);
