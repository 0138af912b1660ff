#include "worker/shard/upkeep.h"

#include "common/engine/reach.h"
#include "worker/shard/clock.h"
#include "worker/shard/side.h"

enum {
    TRIMS_PER_HORIZON = 16
};

static void
append_keyframe(TlShard *shard)
{
    TlTime known = shard->progress.known;
    gboolean cached = shard->cache != NULL && shard->cache->covers.from <= known && shard->cache->covers.to >= known;
    TlBlockWriter held;
    tl_block_writer_init(&held);
    if (cached)
        tl_view_held(shard->cache, known, &held);
    tl_journal_sum_up(&shard->journal, &shard->progress, cached ? known : TL_TIME_MIN, &held);
    tl_block_writer_clear(&held);
}

/* Lowers *time to the earliest reading that a row of share from then on is computed from. */
static gboolean
reach_back(TlShard *shard, TlShare *share, TlTime *time, GError **error)
{
    g_autoptr(TlChoice) all = tl_choice_new();
    for (guint32 place = 0; share->frames && place < share->all.count; place++)
        tl_choice_add(all, share, place);
    g_autofree TlTime *starts = g_new(TlTime, all->places->len);
    if (!tl_frame_starts(shard, share, all, *time, starts, error))
        return FALSE;
    for (guint i = 0; i < all->places->len; i++)
        *time = MIN(*time, starts[i]);
    *time = tl_reach_readings(share->plan, (TlWindow){*time, TL_TIME_MAX}).from;
    return TRUE;
}

static gboolean
raise_floor(TlShard *shard, GError **error)
{
    TlProgress *progress = &shard->progress;
    TlTime horizon = tl_clock_horizon(shard), needed = horizon;
    gint64 oldest_cut = progress->offset;
    if (horizon < shard->next_trim ||
        tl_journal_keyframe(&shard->journal, progress, horizon, oldest_cut).time <= progress->base.time)
        return TRUE;
    shard->next_trim = horizon + tl_shard_spec(shard)->repair_horizon / TRIMS_PER_HORIZON;

    for (guint i = tl_regions_find(progress->regions, progress->first_frame); i < progress->regions->len; i++) {
        const TlRegion *region = tl_region(progress->regions, i);
        TlShare *share = tl_shard_share(shard, region->version);
        TlTime time = tl_reach_affected(share->plan, share->look_ahead, TL_TIME_MIN, horizon, TL_TIME_MAX).from;
        if (region->state == TL_DIRTY) {
            oldest_cut = MIN(oldest_cut, region->cut->offset);
            time = MIN(time, region->from);
        }
        if (!reach_back(shard, share, &time, error))
            return FALSE;
        needed = MIN(needed, time);
    }
    TlKeyframe base = tl_journal_keyframe(&shard->journal, progress, needed, oldest_cut);
    if (base.time > progress->base.time && base.as_of >= progress->floor) {
        progress->floor = MAX(progress->floor, tl_journal_floor(&shard->journal, progress, base));
        progress->base = base;
        progress->first_frame = base.time;
        progress->horizon = horizon;
    }
    return TRUE;
}

gboolean
tl_upkeep(TlShard *shard, GError **error)
{
    if (shard->journal.unsummed_bytes >= tl_journal_stride(&shard->journal))
        append_keyframe(shard);
    /* A job's readings may be old, and must stay until it is done. */
    return shard->progress.jobs_done < shard->jobs_known || raise_floor(shard, error);
}
