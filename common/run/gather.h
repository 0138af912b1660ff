/* gather.h: the first phase of a run over readings, which reads all of the source into series. */
#pragma once

#include "common/engine/store.h"
#include "common/run/runner.h"
#include "common/run/spill.h"

typedef struct {
    TlStore *store;
    const TlSeries *series; /* By tag; NULL when the readings are in spill. */
    TlSpill *spill;
    size_t budget;  /* For readings, in bytes. */
    GArray *counts; /* guint64 by tag: how many readings it has, or a few more. */
    TlTime newest;  /* TL_TIME_MIN with no reading. */
    TlNames *found; /* Numbers the tags, when the caller did not. */
} TlGathered;

/* Gathers the readings of tags; or with NULL, of the points that the source selects. Opens the outlet once it has one.
 * NULL on failure. */
TlGathered *tl_gather(TlRunner *runner, const TlNames *tags, GError **error);
void tl_gathered_free(TlGathered *gathered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlGathered, tl_gathered_free)

/* At least the tag's readings in window and the nearest on either side, in arena if they come from disk. */
gboolean tl_gathered_series(const TlGathered *gathered, guint32 tag, TlWindow window, TlArena *arena, TlSeries *series,
                            GError **error);

/* Fails, saying what the source held instead, if no reading was gathered and the run may not do without. */
gboolean tl_gathered_require_any(const TlGathered *gathered, const TlRunner *runner, GError **error);
