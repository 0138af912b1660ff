#include "worker/shard/snapshot.h"

#include "worker/shard/clock.h"
#include "worker/shard/live.h"
#include "worker/shard/replay.h"

TlSnapshot
tl_snapshot_take(const TlShard *shard)
{
    const TlProgress *progress = &shard->progress;
    gint64 *routed = g_new(gint64, progress->marks->len);
    for (guint partition = 0; partition < progress->marks->len; partition++)
        routed[partition] = g_array_index(progress->marks, TlMark, partition).offset;
    TlShardStatus status = {
        .offset = progress->offset,
        .clean_offset = progress->offset,
        .partition_count = progress->marks->len,
        .routed = routed,
        .jobs_done = progress->jobs_done,
        .job_progress = tl_replay_progress(shard),
        .history = tl_clock_in_history(shard),
        .newest = MIN(tl_clock_newest(shard), shard->now != TL_TIME_MIN ? shard->now : TL_TIME_MAX),
        .settled = MIN(progress->known, tl_live_backlog(shard)),
        .repairing = tl_regions_hull(progress->regions, TL_DIRTY),
        .redo = progress->redo,
        .rows = progress->rows,
        .repaired_rows = progress->repaired_rows,
        .removed_rows = progress->removed_rows,
    };
    for (guint i = 0; i < progress->regions->len; i++) {
        const TlRegion *region = tl_region(progress->regions, i);
        if (region->state == TL_DIRTY) {
            status.clean_offset = MIN(status.clean_offset, region->cut->offset);
            status.settled = MIN(status.settled, region->known);
        }
    }
    status.settled = MAX(status.settled - 1, TL_TIME_MIN);
    return (TlSnapshot){tl_progress_encode(progress), status, progress->floor, progress->base};
}

void
tl_snapshot_clear(TlSnapshot *snapshot)
{
    g_bytes_unref(snapshot->bytes);
    g_free((gint64 *)snapshot->status.routed);
    *snapshot = (TlSnapshot){0};
}
