/* selection.h: the points, assets or properties that a read asks for. Safe on any thread. */
#pragma once

#include "common/plan/source_spec.h"

/* Reads a string or a list of them: names, wildcards and ^ expressions. With folders, each also takes all that lies
 * beneath it, after a ".", "/" or "\". Without the key, it takes everything. Never NULL. */
TlSelection *tl_selection_parse(TlSettings *settings, const char *key, gboolean folders);
void tl_selection_free(TlSelection *selection);

gboolean tl_selection_takes(const TlSelection *selection, TlText name);

/* The entries that are plain names, NULL-terminated. */
const char *const *tl_selection_names(const TlSelection *selection);
