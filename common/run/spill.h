/* spill.h: readings that do not fit in memory, sorted on disk under TMPDIR. */
#pragma once

#include "common/engine/slice.h"

typedef struct TlSpill TlSpill;

TlSpill *tl_spill_new(guint32 threads, const gint *cancel);
void tl_spill_free(TlSpill *spill);

/* Writes a series for each tag. Of two readings with one tag and time, the one from the later call wins. */
gboolean tl_spill_add(TlSpill *spill, const TlSeries *series, guint32 tag_count, GError **error);

/* Ends the adding. Adds to *conflicts the readings that lose to a different one. */
gboolean tl_spill_merge(TlSpill *spill, guint64 *conflicts, GError **error);

/* The rest follow the merge, and are safe on any thread. */

/* The tag's readings in window and the nearest on either side, in arena. */
gboolean tl_spill_load(const TlSpill *spill, guint32 tag, TlWindow window, TlArena *arena, TlSeries *series,
                       GError **error);

/* Rising times, with readings of about this many bytes between each and the next. */
GArray *tl_spill_cuts(const TlSpill *spill, size_t bytes);

size_t tl_spill_bytes(const TlSpill *spill);
