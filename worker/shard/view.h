/* view.h: the readings of a window in memory, loaded from the journal as it was at a cut.
 *
 * The live rows, repairs and replays all get their readings this way. */
#pragma once

#include "common/engine/series.h"
#include "common/engine/store.h"
#include "worker/shard/journal.h"

typedef struct {
    TlJournal *journal;
    TlCut *cut;     /* NULL for all that the journal has. */
    guint8 *wanted; /* By the shard's tag number; NULL for all. */
    size_t budget;

    TlStore *store;
    TlWindow covers; /* As a slice's complete. */
    /* Over its budget, a view gives up what lies outside this: first the past, then the far end. */
    TlWindow needed;

    size_t limit;
    TlTime summed_to; /* Records below summed_below have nothing new from before this time. */
    gint64 summed_below;
    TlTime until; /* Nor have any records from this time on. */
    guint64 bytes_read;
} TlView;

/* Takes wanted. The view has its readings once it has been extended. */
TlView *tl_view_open(TlJournal *journal, const TlProgress *progress, TlTime from, const TlCut *cut, guint8 *wanted,
                     size_t budget, GError **error);
void tl_view_free(TlView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlView, tl_view_free)

/* Makes it cover up to least whatever that takes, and on to most as far as the budget allows. */
gboolean tl_view_extend(TlView *view, TlTime least, TlTime most, GError **error);

/* Adds those that it covers of readings new to the journal, and may overwrite them. Then call tl_view_relieve. */
void tl_view_add(TlView *view, TlReading *readings, size_t count);
void tl_view_relieve(TlView *view);

/* time is no later than what is needed. */
void tl_view_drop_before(TlView *view, TlTime time);

/* Adds each tag's newest reading before time, under the task's tag numbers. */
void tl_view_held(TlView *view, TlTime time, TlBlockWriter *held);

static inline size_t
tl_points_before(const TlSeries *series, TlTime time)
{
    return tl_series_search(series, series->count / 2, time - 1);
}
