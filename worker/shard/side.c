#include "worker/shard/side.h"

#include "common/engine/reach.h"
#include "worker/shard/clock.h"

void
tl_sides_forget(TlShard *shard, gboolean only_present)
{
    g_clear_pointer(&shard->present, tl_view_free);
    if (!only_present)
        g_clear_pointer(&shard->then, tl_view_free);
}

TlSlice
tl_side_slice(const TlShard *shard, const TlSide *side)
{
    return tl_share_slice(side->share, side->view, side->share->provisional ? side->known - 1 : tl_clock_newest(shard));
}

gboolean
tl_side_evaluate(const TlShard *shard, const TlSide *side, TlWindow window, const TlReceiver *receiver, GError **error)
{
    TlSlice slice = tl_side_slice(shard, side);
    TlMatchSet matches = tl_share_matches(side->share, side->choice);
    return matches.count == 0 || tl_evaluate(side->share->evaluator, &slice, matches, window, receiver, error);
}

static TlWindow
readings_for(const TlSide *side, TlWindow rows)
{
    TlWindow readings = tl_reach_readings(side->share->plan, rows);
    if (side->share->frames)
        readings.to = MAX(MIN(rows.to, side->known), readings.from);
    return readings;
}

static gboolean
cache_serves(const TlShard *shard, const TlSide *side, TlWindow rows)
{
    TlWindow readings = readings_for(side, rows);
    return shard->cache != NULL && (side->cut == NULL || side->cut->offset >= shard->changed_offset) &&
           shard->cache->covers.from <= readings.from &&
           shard->cache->covers.to >= (side->share->frames ? side->known : readings.to);
}

/* Whether a frame that starts in rows is still running where the view ends. */
static gboolean
frame_runs_on(const TlShard *shard, const TlSide *side, TlWindow rows)
{
    TlTime end = side->view->covers.to;
    if (!side->share->frames || end >= side->known)
        return FALSE;
    TlSlice slice = tl_side_slice(shard, side);
    TlMatchSet matches = tl_share_matches(side->share, side->choice);
    for (guint32 i = 0; i < matches.count; i++) {
        TlTime start = tl_frame_start(side->share->sampler, &slice, matches.numbers[i], end);
        if (start < rows.to && start >= side->view->covers.from && start > TL_TIME_MIN)
            return TRUE;
    }
    return FALSE;
}

static gboolean
has_all(const TlView *view, const guint8 *wanted)
{
    for (guint32 tag = 0; view->wanted != NULL && tag < view->journal->tags->len; tag++)
        if (!view->wanted[tag] && (wanted == NULL || wanted[tag]))
            return FALSE;
    return TRUE;
}

/* Gives the side a view that covers at least first, which may be the one that the last step used. */
static gboolean
open_view(TlShard *shard, TlSide *side, TlWindow first, TlTime most, GError **error)
{
    TlJournal *journal = &shard->journal;
    TlView **kept = side->cut != NULL ? &shard->then : &shard->present;
    g_autofree guint8 *wanted = tl_share_wanted(side->share, side->choice, journal);
    TlView *view = side->view = *kept;
    if (view != NULL && view->covers.from <= first.from && view->covers.to >= first.to && has_all(view, wanted) &&
        (side->cut == NULL || side->cut->offset == view->cut->offset))
        return TRUE;

    size_t budget = journal->memory / 4;
    tl_view_free(view);
    side->view = *kept =
        tl_view_open(journal, &shard->progress, first.from, side->cut, g_steal_pointer(&wanted), budget, error);
    return side->view != NULL &&
           tl_view_extend(side->view, first.to, MIN(most, tl_journal_span(journal, first.from, budget)), error);
}

static gboolean
load_own(TlShard *shard, TlSide *side, TlWindow *rows, GError **error)
{
    TlJournal *journal = &shard->journal;
    TlWindow readings = readings_for(side, *rows);
    if (!open_view(shard, side, readings_for(side, (TlWindow){rows->from, rows->from + 1}), readings.to, error))
        return FALSE;
    if (side->view->covers.to < readings.to) {
        rows->to = CLAMP(tl_reach_final(side->share->plan, side->view->covers.to), rows->from + 1, rows->to);
        TlTime least = readings_for(side, *rows).to;
        if (!tl_view_extend(side->view, least, least, error))
            return FALSE;
    }
    for (guint64 bytes = tl_journal_stride(journal); frame_runs_on(shard, side, *rows); bytes *= 2) {
        TlTime least = MIN(tl_journal_reach(journal, side->view->covers.to, bytes), side->known);
        if (!tl_view_extend(side->view, least, least, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
tl_side_load(TlShard *shard, TlSide *side, TlWindow *window, GError **error)
{
    if (cache_serves(shard, side, *window))
        side->view = shard->cache;
    else if (!load_own(shard, side, window, error))
        return FALSE;
    TlSlice slice = tl_side_slice(shard, side);
    window->to = tl_share_limit(side->share, &slice, tl_share_matches(side->share, side->choice).count, *window,
                                tl_shard_rows_per_step(shard));
    return TRUE;
}

/* Fills in the starts that the view reaches, and gives the matches whose frames go back further. */
static TlChoice *
find_starts(TlShare *share, TlView *view, const TlChoice *choice, TlTime time, TlTime *starts)
{
    TlChoice *further = tl_choice_new();
    TlSlice slice = view != NULL ? tl_share_slice(share, view, time - 1) : (TlSlice){0};
    for (guint i = 0; i < choice->places->len; i++) {
        if (starts[i] == TL_TIME_MIN && view != NULL)
            starts[i] = tl_frame_start(share->sampler, &slice, g_array_index(choice->numbers, guint32, i), time);
        if (starts[i] == TL_TIME_MIN)
            tl_choice_add(further, share, g_array_index(choice->places, guint32, i));
    }
    return further;
}

gboolean
tl_frame_starts(TlShard *shard, TlShare *share, const TlChoice *choice, TlTime time, TlTime *starts, GError **error)
{
    TlJournal *journal = &shard->journal;
    TlTime earliest = MAX(shard->progress.first_frame, MIN(tl_journal_times(journal).from, time));
    for (guint i = 0; i < choice->places->len; i++)
        starts[i] = TL_TIME_MIN;
    gboolean cached = shard->cache != NULL && shard->cache->covers.from <= time && shard->cache->covers.to >= time;
    g_autoptr(TlChoice) further = find_starts(share, cached ? shard->cache : NULL, choice, time, starts);

    TlTime from = time;
    for (TlTime back = TL_MINUTE; further->places->len > 0 && from > earliest; back *= 8) {
        from = MAX(time - back, earliest);
        g_autoptr(TlView) view = tl_view_open(journal, &shard->progress, from, NULL,
                                              tl_share_wanted(share, further, journal), journal->memory / 4, error);
        if (view == NULL || !tl_view_extend(view, time, time, error))
            return FALSE;
        tl_choice_free(further);
        further = find_starts(share, view, choice, time, starts);
    }
    for (guint i = 0; i < choice->places->len; i++)
        starts[i] = starts[i] == TL_TIME_MIN ? from : starts[i];
    return TRUE;
}
