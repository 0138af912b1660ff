#include "worker/shard/live.h"

#include "common/engine/reach.h"
#include "worker/shard/clock.h"
#include "worker/shard/difference.h"
#include "worker/shard/dirt.h"

/* While late readings keep coming, each advance leaves one more region to repair, so they are made fewer. */
enum {
    CROWDED_REGIONS = 4
};
#define CROWDED_PACE (500 * TL_MILLISECOND)

/* The first rows that are unwritten though they need no reading from known on. FALSE if there are none. */
static gboolean
find_backlog(const TlShard *shard, TlShare **share, TlWindow *rows)
{
    const GArray *regions = shard->progress.regions;
    for (guint i = 0; i < regions->len; i++) {
        *share = tl_shard_share(shard, tl_region(regions, i)->version);
        *rows = tl_region_window(regions, i);
        if (tl_region(regions, i)->state != TL_UNWRITTEN)
            continue;
        rows->to = MIN(rows->to, tl_clock_final(*share, shard->progress.known));
        if (!tl_window_is_empty(*rows))
            return TRUE;
    }
    return FALSE;
}

TlTime
tl_live_backlog(const TlShard *shard)
{
    TlShare *share = NULL;
    TlWindow rows;
    return find_backlog(shard, &share, &rows) ? rows.from : TL_TIME_MAX;
}

static gboolean
write_backlog(TlShard *shard, GError **error)
{
    TlSide side = {.known = shard->progress.known};
    TlWindow rows;
    if (!find_backlog(shard, &side.share, &rows))
        return TRUE;
    if (!tl_side_load(shard, &side, &rows, error) ||
        !tl_difference_write(shard, NULL, &side, rows, (TlDifference){.writing = TL_WRITE_ADDITIONS}, error))
        return FALSE;
    tl_regions_set(shard->progress.regions, rows, side.share->version, TL_CLEAN);
    return TRUE;
}

/* From where the cache must reach back for the rows that are still to come. */
static TlTime
oldest_needed(const TlShard *shard)
{
    const TlProgress *progress = &shard->progress;
    TlTime oldest = progress->known;
    for (guint i = 0; i < progress->regions->len; i++) {
        const TlRegion *region = tl_region(progress->regions, i);
        if (region->state == TL_UNWRITTEN)
            oldest = MIN(oldest, tl_reach_readings(tl_shard_share(shard, region->version)->plan,
                                                   tl_region_window(progress->regions, i))
                                     .from);
    }
    return oldest;
}

/* Frames that are still running will be evaluated from their starts, so the cache keeps those if it has room. */
static TlTime
oldest_of_use(TlShard *shard, TlTime needed)
{
    TlView *cache = shard->cache;
    TlShare *share = tl_shard_share(shard, shard->shares->len - 1);
    if (!share->frames || cache->covers.to < shard->progress.known)
        return needed;
    TlSlice slice = tl_share_slice(share, cache, shard->progress.known - 1);
    TlTime oldest = needed;
    for (guint32 place = 0; place < share->all.count; place++) {
        TlTime start = tl_frame_start(share->sampler, &slice, share->all.numbers[place], shard->progress.known);
        oldest = start > TL_TIME_MIN ? MIN(oldest, start) : oldest;
    }
    return oldest;
}

/* Makes the cache reach past the known time. */
static gboolean
fill_cache(TlShard *shard, GError **error)
{
    TlJournal *journal = &shard->journal;
    TlTime from = oldest_needed(shard), known = shard->progress.known;
    if (shard->cache != NULL && shard->cache->covers.from > from)
        g_clear_pointer(&shard->cache, tl_view_free);
    if (shard->cache == NULL)
        shard->cache = tl_view_open(journal, &shard->progress, from, NULL, NULL, journal->memory / 2, error);
    TlView *cache = shard->cache;
    if (cache == NULL)
        return FALSE;
    cache->needed = (TlWindow){from, known + 1};
    if (cache->covers.to > known)
        return TRUE;

    tl_view_drop_before(cache, oldest_of_use(shard, from));
    if (tl_store_bytes(cache->store) > cache->budget / 2)
        tl_view_drop_before(cache, from);
    TlTime most = tl_journal_span(journal, known, cache->budget);
    cache->bytes_read = 0;
    gboolean filled = tl_view_extend(cache, known + 1, most, error);
    journal->unsummed_bytes += cache->bytes_read;
    return filled;
}

/* Whether the row of a frame that has run since start, and is still running at to, is as it was at known. */
static gboolean
frame_stands(const TlShare *share, TlTime start, TlTime known)
{
    const TlTimeline *timeline = share->plan->timeline;
    return !timeline->frames.open || (!timeline->aggregates && known - start > timeline->frames.least_duration + 1);
}

/* Marks the matches whose frames end or begin before to, and lowers *from to the earliest of their starts. */
static gboolean
mark_frames(TlShard *shard, TlShare *share, TlTime to, TlTime *from, GError **error)
{
    TlTime known = shard->progress.known;
    g_autoptr(TlChoice) choice = tl_choice_new();
    TlSlice slice = tl_share_slice(share, shard->cache, to - 1);
    for (guint32 place = 0; place < share->all.count; place++) {
        TlTime start = tl_frame_start(share->sampler, &slice, share->all.numbers[place], to);
        if (start >= known || !frame_stands(share, MAX(start, slice.complete.from), known))
            tl_choice_add(choice, share, place);
    }
    g_autofree TlTime *starts = g_new(TlTime, choice->places->len);
    if (!tl_frame_starts(shard, share, choice, known, starts, error))
        return FALSE;
    for (guint i = 0; i < choice->places->len; i++) {
        tl_dirt_add(share, g_array_index(choice->places, guint32, i), starts[i], to);
        *from = MIN(*from, starts[i]);
    }
    return TRUE;
}

/* Provisional rows change as the known time moves, so they go the way of a repair. */
static gboolean
mark_provisional(TlShard *shard, TlShare *share, TlTime to, GError **error)
{
    TlProgress *progress = &shard->progress;
    TlTime from = share->frames ? progress->known : tl_reach_final(share->plan, MAX(progress->known - 1, TL_TIME_MIN));
    if (share->frames && !mark_frames(shard, share, to, &from, error))
        return FALSE;
    for (guint32 place = 0; !share->frames && place < share->all.count; place++)
        tl_dirt_add(share, place, from, to);

    TlRegion dirty = {
        .version = share->version, .state = TL_DIRTY, .cut = tl_clock_cut(shard), .known = progress->known};
    tl_regions_change(progress->regions, (TlWindow){from, to}, TL_CLEAN, dirty);
    tl_regions_change(progress->regions, (TlWindow){progress->known, to}, TL_UNWRITTEN, dirty);
    g_rc_box_release(dirty.cut);
    return TRUE;
}

/* Whether the version has rows that the log still reaches. */
static gboolean
is_current(const TlProgress *progress, guint version)
{
    for (guint i = tl_regions_find(progress->regions, progress->first_frame); i < progress->regions->len; i++)
        if (tl_region(progress->regions, i)->version == version)
            return TRUE;
    return FALSE;
}

static gboolean
advance(TlShard *shard, TlTime ready, GError **error)
{
    if (!fill_cache(shard, error))
        return FALSE;
    TlTime to = MIN(ready, shard->cache->covers.to);
    for (guint version = 0; version < shard->shares->len; version++) {
        TlShare *share = tl_shard_share(shard, version);
        if (share->provisional && is_current(&shard->progress, version) && !mark_provisional(shard, share, to, error))
            return FALSE;
    }
    shard->progress.known = to;
    shard->cache->needed.to = to + 1;
    shard->advanced_at = shard->now;
    return TRUE;
}

/* Provisional rows are written by a repair, which is cheap only until the cache moves on. */
static gboolean
awaits_provisional_rows(const TlShard *shard)
{
    const GArray *regions = shard->progress.regions;
    const TlRegion *last = tl_region(regions, tl_regions_find(regions, shard->progress.known - 1));
    return last->state == TL_DIRTY && tl_shard_share(shard, last->version)->provisional;
}

gboolean
tl_live_step(TlShard *shard, gboolean *behind, GError **error)
{
    const TlProgress *progress = &shard->progress;
    TlTime ready = tl_clock_ready(shard);
    guint dirty = tl_regions_count(progress->regions, TL_DIRTY);
    gboolean paced = awaits_provisional_rows(shard) ||
                     (dirty >= CROWDED_REGIONS && ABS(shard->now - shard->advanced_at) < CROWDED_PACE);
    gboolean held = paced || dirty >= TL_DIRTY_REGIONS_MAX;
    if (ready > progress->known && !held && tl_live_backlog(shard) == TL_TIME_MAX && !advance(shard, ready, error))
        return FALSE;
    if (!write_backlog(shard, error))
        return FALSE;
    *behind = (ready > progress->known && !paced) || tl_live_backlog(shard) != TL_TIME_MAX;
    return TRUE;
}
