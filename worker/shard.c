#include "worker/shard.h"

#include "worker/shard/clock.h"
#include "worker/shard/dirt.h"
#include "worker/shard/intake.h"
#include "worker/shard/live.h"
#include "worker/shard/repair.h"
#include "worker/shard/replay.h"
#include "worker/shard/side.h"
#include "worker/shard/snapshot.h"
#include "worker/shard/upkeep.h"

static gboolean
restore(TlShard *shard, GBytes *checkpoint, GError **error)
{
    const TlProgress *progress = &shard->progress;
    if (!tl_progress_decode(&shard->progress, checkpoint, error))
        return FALSE;
    if (progress->jobs_routed + progress->begun_at->len > shard->jobs_known)
        return tl_fail(error, TL_ERROR_TRANSIENT, "this worker has not yet read the task's newest change");
    if (!tl_journal_recover(&shard->journal, progress, error))
        return FALSE;
    for (guint i = 0; i < progress->regions->len; i++)
        if (tl_region(progress->regions, i)->state == TL_DIRTY)
            tl_dirt_suspect_all(tl_shard_share(shard, tl_region(progress->regions, i)->version));
    tl_intake_reset(shard);
    shard->next_offset = shard->changed_offset = progress->offset;
    return TRUE;
}

TlShard *
tl_shard_open(const TlShardOptions *options, GBytes *checkpoint, GError **error)
{
    g_autoptr(TlShard) shard = g_new0(TlShard, 1);
    shard->options = *options;
    shard->shares = g_ptr_array_new_with_free_func((GDestroyNotify)tl_share_free);
    shard->late = g_array_new(FALSE, FALSE, sizeof(TlLate));
    shard->next_trim = shard->now = TL_TIME_MIN;
    tl_progress_init(&shard->progress);
    tl_journal_init(&shard->journal, options);
    tl_intake_follow_task(shard);
    if (checkpoint != NULL && !restore(shard, checkpoint, error))
        return NULL;
    g_bytes_unref(tl_shard_checkpoint(shard));
    tl_shard_committed(shard);
    return g_steal_pointer(&shard);
}

void
tl_shard_free(TlShard *shard)
{
    if (shard == NULL)
        return;
    tl_view_free(shard->cache);
    tl_sides_forget(shard, FALSE);
    g_queue_clear_full(&shard->waiting, g_free);
    g_ptr_array_unref(shard->shares);
    g_array_unref(shard->late);
    tl_journal_clear(&shard->journal);
    tl_progress_clear(&shard->progress);
    tl_snapshot_clear(&shard->proposed);
    tl_snapshot_clear(&shard->committed);
    g_free(shard);
}

void
tl_shard_set_memory(TlShard *shard, size_t bytes)
{
    shard->options.memory = shard->journal.memory = bytes;
    if (shard->cache != NULL)
        shard->cache->budget = shard->cache->limit = bytes / 2;
}

gint64
tl_shard_offset(const TlShard *shard)
{
    return shard->next_offset;
}

void
tl_shard_feed(TlShard *shard, gint64 offset, const void *data, size_t size)
{
    if (offset < shard->next_offset)
        return;
    TlRecord *record = g_malloc(sizeof(TlRecord) + size);
    record->offset = offset;
    record->size = size;
    if (size > 0)
        memcpy(record->data, data, size);
    g_queue_push_tail(&shard->waiting, record);
    shard->next_offset = offset + 1;
}

gboolean
tl_shard_step(TlShard *shard, TlTime now, gboolean *busy, GError **error)
{
    shard->now = now;
    tl_intake_follow_task(shard);
    if (!tl_intake(shard, error))
        return FALSE;
    tl_clock_advance(shard);
    gboolean behind = FALSE, repairing = FALSE, replaying = FALSE;
    /* A replay into another target writes only what the live rows have reached, so it lets them catch up first. */
    if (!tl_live_step(shard, &behind, error) || !tl_repair_step(shard, &repairing, error) ||
        (!behind && !tl_replay_step(shard, &replaying, error)))
        return FALSE;
    *busy = behind || repairing || replaying;
    if (!*busy)
        tl_sides_forget(shard, FALSE);
    return tl_upkeep(shard, error);
}

GBytes *
tl_shard_checkpoint(TlShard *shard)
{
    tl_snapshot_clear(&shard->proposed);
    shard->proposed = tl_snapshot_take(shard);
    gboolean same = shard->committed.bytes != NULL && g_bytes_equal(shard->committed.bytes, shard->proposed.bytes);
    if (!same)
        return g_bytes_ref(shard->proposed.bytes);
    /* The wall clock caps this, and moves though nothing else has. A stale one would call it settled too soon. */
    shard->committed.status.newest = shard->proposed.status.newest;
    return NULL;
}

void
tl_shard_committed(TlShard *shard)
{
    if (shard->proposed.bytes == NULL)
        return;
    if (shard->proposed.floor > shard->committed.floor)
        tl_journal_trim(&shard->journal, shard->proposed.floor, shard->proposed.base);
    tl_snapshot_clear(&shard->committed);
    shard->committed = shard->proposed;
    shard->proposed = (TlSnapshot){0};
}

const TlShardStatus *
tl_shard_status(const TlShard *shard)
{
    return &shard->committed.status;
}
