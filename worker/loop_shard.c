/* Drives this worker's shards of a task. They share one sink, and commit together. */
#include "common/base/error.h"
#include "worker/loop_sink.h"
#include "worker/work_log.h"

enum {
    /* The default budget. With less for each, shards that are behind read their records again and again. */
    MEMORY_PER_SHARD = 4 << 20,
    MEMORY_PER_TAG = 512,
    LEAST_MEMORY = 64 << 20,
    MOST_MEMORY = 256 << 20,
    BEHIND = 8,            /* Offsets by which a live shard trails, for markers and open transactions. */
    WORK_PER_COMMIT = 10,  /* When behind, it works this many times as long as a commit takes. */
    QUIET = 2 * TL_SECOND, /* Input has paused, so rows need not wait to fill a larger file. */
};

typedef struct {
    gboolean held;
    TlShard *shard;
    guint64 rows, repaired_rows, removed_rows; /* As last tallied. */
} Slot;

typedef struct {
    TlLoop *loop;
    TlLoopSink output;
    TlOutlet *outlet;
    TlWorkLog log;
    Slot *slots; /* By shard. */
    guint slot_count, held_count;
    size_t memory; /* Of each shard. */
    gboolean fed;
    gint64 active_at, reported_at;
    TlTime commit_took;
} Shards;

static gint64
next_offset(void *user, guint shard)
{
    return tl_shard_offset(((Shards *)user)->slots[shard].shard);
}

static GArray *
copy_routed(const TlShardStatus *status)
{
    GArray *routed = g_array_new(FALSE, FALSE, sizeof(gint64));
    return g_array_append_vals(routed, status->routed, status->partition_count);
}

static void
report_shard(const Shards *shards, guint number)
{
    const TlShardStatus *status = tl_shard_status(shards->slots[number].shard);
    g_autoptr(GArray) routed = copy_routed(status);
    TlReport report = {
        .kind = TL_REPORT_SHARD,
        .incarnation = shards->loop->record->incarnation,
        .shard = {.number = number,
                  .offset = status->offset,
                  .clean_offset = status->clean_offset,
                  .routed = routed,
                  .jobs_done = status->jobs_done,
                  .job_progress = status->job_progress,
                  .history = status->history,
                  .newest = status->newest,
                  .settled = status->settled,
                  .repairing = status->repairing,
                  .redo = status->redo,
                  .rows = (gint64)status->rows,
                  .repaired_rows = (gint64)status->repaired_rows,
                  .removed_rows = (gint64)status->removed_rows},
    };
    tl_reporter_send(shards->loop->host->reporter, &report);
}

static void
note_counts(Slot *slot)
{
    const TlShardStatus *status = tl_shard_status(slot->shard);
    slot->rows = status->rows;
    slot->repaired_rows = status->repaired_rows;
    slot->removed_rows = status->removed_rows;
}

/* With nothing uncommitted. */
static void
update_tally(Shards *shards)
{
    TlTally *tally = tl_running_lock(shards->loop->running);
    tally->shards = tally->repairing_shards = 0;
    for (Slot *slot = shards->slots; slot < shards->slots + shards->slot_count; slot++) {
        if (slot->shard == NULL)
            continue;
        const TlShardStatus *status = tl_shard_status(slot->shard);
        tally->shards++;
        tally->repairing_shards += status->repairing.from < status->repairing.to;
        tally->rows += (gint64)(status->rows - slot->rows);
        tally->repaired_rows += (gint64)(status->repaired_rows - slot->repaired_rows);
        tally->removed_rows += (gint64)(status->removed_rows - slot->removed_rows);
        note_counts(slot);
    }
    tl_running_unlock(shards->loop->running, tl_outlet_count(shards->outlet, tally));
}

static void
shards_drop(void *state, guint number)
{
    Shards *shards = state;
    if (number >= shards->slot_count || !shards->slots[number].held)
        return;
    g_clear_pointer(&shards->slots[number].shard, tl_shard_free);
    shards->slots[number].held = FALSE;
    shards->held_count--;
    g_atomic_int_add(&shards->loop->host->shard_count, -1);
    TlTally *tally = tl_running_lock(shards->loop->running);
    tally->shards = shards->held_count;
    tally->repairing_shards = MIN(tally->repairing_shards, tally->shards);
    tl_running_unlock(shards->loop->running, FALSE);
}

static void
shards_free(void *state)
{
    Shards *shards = state;
    for (guint i = 0; i < shards->slot_count; i++)
        shards_drop(shards, i);
    tl_loop_sink_close(&shards->output);
    tl_work_log_clear(&shards->log);
    tl_outlet_free(shards->outlet);
    g_free(shards->slots);
    g_free(shards);
}

static void *
shards_open(TlLoop *loop, GError **error)
{
    Shards *shards = g_new0(Shards, 1);
    shards->loop = loop;
    shards->outlet = tl_outlet_new(loop, NULL);
    shards->log = (TlWorkLog){.loop = loop, .outlet = shards->outlet};
    shards->slot_count = loop->record->shards;
    shards->slots = g_new0(Slot, shards->slot_count);
    if (tl_loop_sink_open(&shards->output, loop, next_offset, shards, error))
        return shards;
    shards_free(shards);
    return NULL;
}

static size_t
memory_of_each(const Shards *shards)
{
    TlHost *host = shards->loop->host;
    int held = g_atomic_int_get(&host->shard_count);
    size_t count = (size_t)MAX(held, 1);
    if (host->config->memory > 0)
        return host->config->memory / count;
    size_t tags = tl_task_newest(&shards->loop->task)->placement->plan_tag_count / shards->slot_count;
    return MAX(CLAMP(count * MEMORY_PER_SHARD, LEAST_MEMORY, MOST_MEMORY) / count, tags * MEMORY_PER_TAG);
}

static void
share_memory(Shards *shards)
{
    size_t share = memory_of_each(shards);
    for (guint i = 0; share != shards->memory && i < shards->slot_count; i++)
        if (shards->slots[i].shard != NULL)
            tl_shard_set_memory(shards->slots[i].shard, share);
    shards->memory = share;
}

static gboolean
open_shard(Shards *shards, guint number, GError **error)
{
    TlSink *sink = shards->output.sink;
    g_autoptr(GBytes) checkpoint = NULL;
    if (!sink->ops->claim(sink, number, &checkpoint, error))
        return FALSE;
    TlShardOptions options = {
        .task = &shards->loop->task,
        .number = number,
        .log = tl_work_log(&shards->log),
        .sink = sink,
        .rejects = tl_outlet_rejects(shards->outlet),
        .withdrawn = tl_outlet_withdrawn(shards->outlet),
        .memory = shards->memory,
    };
    Slot *slot = &shards->slots[number];
    if ((slot->shard = tl_shard_open(&options, checkpoint, error)) == NULL)
        return FALSE;
    note_counts(slot);
    report_shard(shards, number);
    tl_kafka_group_start(shards->loop->group, number, tl_shard_offset(slot->shard));
    return TRUE;
}

static gboolean
shards_start(void *state, const GArray *partitions, GError **error)
{
    Shards *shards = state;
    for (guint i = 0; i < partitions->len; i++) {
        guint number = g_array_index(partitions, guint, i);
        if (number >= shards->slot_count)
            return tl_fail(
                error, TL_ERROR_FATAL,
                "the topic \"%s\" has more partitions than the task has shards: delete the task and apply it "
                "again",
                shards->loop->topic);
        shards->slots[number].held = TRUE;
        shards->held_count++;
        g_atomic_int_inc(&shards->loop->host->shard_count);
    }
    share_memory(shards);
    for (guint i = 0; i < partitions->len; i++)
        if (!open_shard(shards, g_array_index(partitions, guint, i), error))
            return FALSE;
    update_tally(shards);
    return TRUE;
}

static gboolean
shards_take(void *state, const TlKafkaRecord *record, GError **error)
{
    (void)error;
    Shards *shards = state;
    tl_shard_feed(shards->slots[record->partition].shard, record->offset, record->value.data, record->value.length);
    shards->fed = TRUE;
    return TRUE;
}

static void
checkpoint_clear(void *data)
{
    g_bytes_unref(((TlCheckpoint *)data)->bytes);
}

static gboolean
shards_commit(void *state, GError **error)
{
    Shards *shards = state;
    TlSink *sink = shards->output.sink;
    gint64 began = g_get_monotonic_time();
    TlRejects rejects = tl_outlet_rejects(shards->outlet);
    if (!sink->ops->flush(sink, &rejects, error))
        return FALSE;
    g_autoptr(GArray) checkpoints = g_array_new(FALSE, FALSE, sizeof(TlCheckpoint));
    g_array_set_clear_func(checkpoints, checkpoint_clear);
    for (guint i = 0; i < shards->slot_count; i++) {
        TlCheckpoint checkpoint = {i,
                                   shards->slots[i].shard != NULL ? tl_shard_checkpoint(shards->slots[i].shard) : NULL};
        if (checkpoint.bytes != NULL)
            g_array_append_val(checkpoints, checkpoint);
    }
    if (!tl_outlet_flush(shards->outlet, error))
        return FALSE;
    if (checkpoints->len == 0)
        return TRUE;
    gint64 flushed = g_get_monotonic_time();
    if (!sink->ops->commit(sink, &g_array_index(checkpoints, TlCheckpoint, 0), checkpoints->len, error))
        return FALSE;
    shards->commit_took = g_get_monotonic_time() - flushed;
    tl_loop_committed(shards->loop, began);
    for (guint i = 0; i < checkpoints->len; i++) {
        guint number = g_array_index(checkpoints, TlCheckpoint, i).shard;
        tl_shard_committed(shards->slots[number].shard);
        report_shard(shards, number);
    }
    update_tally(shards);
    return TRUE;
}

/* A former owner's last report may arrive after ours, and would stand for as long as the shard is idle. */
static void
repeat_reports(Shards *shards, gint64 now)
{
    if (now - shards->reported_at < TL_REPORT_INTERVAL)
        return;
    shards->reported_at = now;
    for (guint i = 0; i < shards->slot_count; i++)
        if (shards->slots[i].shard != NULL)
            report_shard(shards, i);
}

static TlTime
commit_interval(const Shards *shards, gboolean busy, gint64 now)
{
    TlLoop *loop = shards->loop;
    if (loop->destination.commit_interval > 0 && now - shards->active_at < QUIET)
        return loop->destination.commit_interval;
    if (!busy && tl_kafka_group_lag(loop->group) <= BEHIND * shards->held_count)
        return TL_COMMIT_LIVE;
    /* Longer transactions than need be overrun PostgreSQL's WAL buffers, which it then writes a page at a time. */
    return CLAMP(WORK_PER_COMMIT * shards->commit_took, TL_COMMIT_LIVE, TL_COMMIT_BEHIND);
}

static gboolean
shards_work(void *state, TlTime *wait, GError **error)
{
    Shards *shards = state;
    share_memory(shards);
    gboolean busy = FALSE;
    TlTime wall_clock = g_get_real_time();
    for (guint i = 0; i < shards->slot_count; i++) {
        gboolean more = FALSE;
        if (shards->slots[i].shard != NULL && !tl_shard_step(shards->slots[i].shard, wall_clock, &more, error))
            return FALSE;
        busy |= more;
    }
    gint64 now = g_get_monotonic_time();
    if (busy || shards->fed)
        shards->active_at = now;
    shards->fed = FALSE;
    if (busy)
        *wait = 0;
    if (tl_loop_commit_due(shards->loop, commit_interval(shards, busy, now), wait) && !shards_commit(shards, error))
        return FALSE;
    repeat_reports(shards, now);
    tl_work_log_tidy(&shards->log);
    return TRUE;
}

const TlLoopKind tl_shard_loop = {
    .group = TL_SHARD_GROUP,
    .open = shards_open,
    .start = shards_start,
    .drop = shards_drop,
    .take = shards_take,
    .work = shards_work,
    .commit = shards_commit,
    .free = shards_free,
};
