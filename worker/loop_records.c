/* A record's rows depend on nothing but its message, so the source's partitions are the shards, and nothing is routed.
 * Each message is decoded, evaluated and staged as it comes. A partition's offset is its checkpoint, which the sink
 * commits with the rows; the group's own offsets serve only to fence. A new version takes over between two messages.
 *
 * Where one key may come on several partitions, the task is merged: the worker that the group gives the first partition
 * reads and commits them all, and the others wait. */
#include "worker/loop_records.h"

#include "common/base/error.h"
#include "common/sink/key_order.h"
#include "common/sink/topic_records.h"
#include "common/source/topic_message.h"
#include "worker/loop_sink.h"
#include "worker/outlet.h"
#include "worker/records_keys.h"
#include "worker/records_merge.h"
#include "worker/records_progress.h"
#include "worker/records_raw.h"
#include "worker/source_schemas.h"

enum {
    BEHIND = 50000,        /* More messages than this wait at the brokers only when the loop is not keeping up. */
    QUIET = 2 * TL_SECOND, /* Input has paused, so rows need not wait to fill a larger file. */
};

typedef struct {
    gboolean held;
    gboolean changed; /* Since the last commit. */
    TlRecordsProgress progress;
} Partition;

typedef struct {
    TlLoop *loop;
    TlLoopSink output;
    TlOutlet *outlet;
    TlRejects rejects; /* The outlet's. */
    TlSourceSchemas schemas;
    GArray *partitions; /* Partition, for each of the source's. */
    guint counted_rebalance;
    gboolean merged;
    TlMerge *merge;     /* On the worker that reads a merged task; else NULL. */
    TlRecordKeys *keys; /* The same, unless the version needs none. */

    const TlPlan *plan; /* The version of these four. */
    TlDecoder *decoder;
    TlRawRecords *raw; /* NULL for the other reads. */
    TlEvaluator *evaluator;
    TlKeyOrder key_order;

    guint current; /* The partition of all that the decoder holds back. */
    gint64 fed_at;
    gint64 rows; /* These two are not yet in the tally. */
    TlDecodeCounts counts;
} Records;

static Partition *
partition_at(const Records *records, guint number)
{
    return &g_array_index(records->partitions, Partition, number);
}

static gint64
next_offset(void *records, guint number)
{
    return partition_at(records, number)->progress.offset;
}

static gboolean
is_recalling(const Records *records)
{
    return records->merge != NULL && tl_merge_recalling(records->merge);
}

static gint64
lag_of(const Records *records)
{
    return records->merge != NULL ? tl_merge_lag(records->merge) : tl_kafka_group_lag(records->loop->group);
}

/* What is recalled was rejected when it was first read. */
static void
add_new_reject(void *user, const TlReject *reject)
{
    const Records *records = user;
    if (!is_recalling(records))
        records->rejects.add(records->rejects.user, reject);
}

static gboolean
write_rows(void *user, const TlRows *given, GError **error)
{
    Records *records = user;
    TlRows admitted = *given;
    const TlRows *rows = &admitted;
    if (records->keys != NULL && !tl_record_keys_admit(records->keys, records->current, given, &admitted, error))
        return FALSE;
    if (rows->count == 0 || is_recalling(records))
        return TRUE;
    partition_at(records, records->current)->progress.rows += (gint64)rows->count;
    records->rows += (gint64)rows->count;
    TlWrite write = {.plan = records->plan, .rows = rows, .shard = records->current};
    return tl_sink_write(records->output.sink, &write, &records->rejects, error);
}

static gboolean
evaluate(void *user, const TlRows *rows, const TlOrigins *origins, GError **error)
{
    Records *records = user;
    return tl_evaluate_records(records->evaluator, rows, origins,
                               &(TlReceiver){write_rows, records, {add_new_reject, records}}, error);
}

static gboolean
drain(Records *records, GError **error)
{
    if (records->decoder == NULL)
        return TRUE;
    if (!tl_decoder_flush(records->decoder, error) ||
        (records->raw != NULL && !tl_raw_records_check(records->raw, error)))
        return FALSE;
    TlDecodeCounts counts = tl_decoder_take_counts(records->decoder);
    if (!is_recalling(records))
        tl_decode_counts_add(&records->counts, counts);
    return TRUE;
}

static gboolean
check_output(Records *records, GError **error)
{
    const TlLoop *loop = records->loop;
    const TlPlan *plan = loop->plan;
    g_autofree char *topic = loop->destination.endpoint->type == TL_ENDPOINT_KAFKA && plan->target != NULL
                                 ? tl_topic_of_target(plan, tl_text(plan->target))
                                 : NULL;
    if (g_strcmp0(topic, loop->topic) == 0)
        return tl_fail(error, TL_ERROR_INVALID,
                       "the task would read its own rows from \"%s\" without end; name another topic in mapping.name, "
                       "and an output.endpoint",
                       topic);
    records->key_order = tl_key_order(plan, &loop->destination, records->partitions->len);
    gboolean refused =
        records->key_order == TL_KEY_ORDER_UNKNOWN || (records->key_order == TL_KEY_ORDER_MERGED && !records->merged);
    return !refused || tl_key_order_refuse(plan, records->key_order, error);
}

static void
end_merge(Records *records)
{
    g_clear_pointer(&records->merge, tl_merge_free);
    g_clear_pointer(&records->keys, tl_record_keys_free);
}

/* With nothing held back in the decoder. Each version recalls the keys that it gives itself. */
static gboolean
begin_merge(Records *records, GError **error)
{
    end_merge(records);
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < records->partitions->len; i++)
        g_array_append_val(offsets, partition_at(records, i)->progress.offset);
    if (records->key_order == TL_KEY_ORDER_MERGED)
        records->keys = tl_record_keys_new(records->loop->destination.endpoint->type == TL_ENDPOINT_POSTGRES);
    records->merge = tl_merge_new(records->loop, offsets, records->keys != NULL, error);
    return records->merge != NULL;
}

static void
drop_version(Records *records)
{
    g_clear_pointer(&records->decoder, tl_decoder_free);
    g_clear_pointer(&records->raw, tl_raw_records_free);
    g_clear_pointer(&records->evaluator, tl_evaluator_free);
}

static gboolean
follow_version(Records *records, GError **error)
{
    if (G_LIKELY(records->plan == records->loop->plan))
        return TRUE;
    if (!drain(records, error) || !check_output(records, error))
        return FALSE;
    drop_version(records);
    records->plan = records->loop->plan;
    TlDecodeTo to = {.user = records,
                     .records = evaluate,
                     .rejects = {add_new_reject, records},
                     .schemas = tl_source_schemas_finder(&records->schemas)};
    if (records->plan->source->read == TL_READ_RAW)
        records->raw = tl_raw_records_new(records->plan, &to);
    records->decoder = tl_decoder_new(records->plan, &to);
    records->evaluator = tl_evaluator_new(records->plan);
    for (guint i = 0; i < records->partitions->len; i++)
        partition_at(records, i)->changed = partition_at(records, i)->held;
    return records->merge == NULL || begin_merge(records, error);
}

/* A topic that gains partitions brings a rebalance to every member. */
static gboolean
count_partitions(Records *records, GError **error)
{
    TlLoop *loop = records->loop;
    guint count;
    if (records->counted_rebalance == tl_kafka_group_rebalances(loop->group))
        return TRUE;
    if (!tl_kafka_await_topic(loop->host->kafka, loop->topic, &count, error))
        return FALSE;
    records->counted_rebalance = tl_kafka_group_rebalances(loop->group);
    guint known = records->partitions->len;
    g_array_set_size(records->partitions, MAX(known, count));
    /* By the first version, since workers take up later ones at different times, and must never disagree on this. */
    const TlVersion *first = g_ptr_array_index(loop->task.versions, 0);
    records->merged = tl_key_order(first->plan, &loop->destination, records->partitions->len) == TL_KEY_ORDER_MERGED;
    if (records->merged && known > 0 && count > known)
        return tl_fail(error, TL_ERROR_TRANSIENT, "the topic \"%s\" has gained partitions", loop->topic);
    return check_output(records, error);
}

/* With nothing uncommitted. */
static void
update_tally(Records *records, gboolean committed)
{
    gint64 lag = committed ? lag_of(records) : 0;
    TlTally *tally = tl_running_lock(records->loop->running);
    g_array_set_size(tally->offsets, records->partitions->len);
    tally->shards = 0;
    for (guint i = 0; i < records->partitions->len; i++) {
        const Partition *partition = partition_at(records, i);
        g_array_index(tally->offsets, gint64, i) = partition->held ? partition->progress.offset : -1;
        tally->shards += partition->held;
    }
    tally->source_lag = lag;
    if (committed) {
        tally->rows += records->rows;
        tl_tally_input(tally, records->counts);
        tl_outlet_count(records->outlet, tally);
        records->rows = 0;
        records->counts = (TlDecodeCounts){0};
    }
    tl_running_unlock(records->loop->running, TRUE);
}

static void
records_drop(void *state, guint number)
{
    Records *records = state;
    for (guint i = 0; i < records->partitions->len; i++)
        if (number == (records->merged ? 0 : i))
            *partition_at(records, i) = (Partition){0};
    if (number == 0)
        end_merge(records);
    update_tally(records, FALSE);
}

static void
records_free(void *state)
{
    Records *records = state;
    for (guint i = 0; i < records->partitions->len; i++)
        partition_at(records, i)->held = FALSE;
    update_tally(records, FALSE);
    end_merge(records);
    drop_version(records);
    tl_loop_sink_close(&records->output);
    tl_source_schemas_clear(&records->schemas);
    tl_outlet_free(records->outlet);
    g_array_unref(records->partitions);
    g_free(records);
}

static void *
records_open(TlLoop *loop, GError **error)
{
    Records *records = g_new0(Records, 1);
    records->loop = records->schemas.loop = loop;
    records->outlet = tl_outlet_new(loop, NULL);
    records->rejects = tl_outlet_rejects(records->outlet);
    records->partitions = g_array_new(FALSE, TRUE, sizeof(Partition));
    if (count_partitions(records, error) && tl_loop_sink_open(&records->output, loop, next_offset, records, error))
        return records;
    records_free(records);
    return NULL;
}

static void
unref_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

/* GBytes or NULL, in the order of numbers. */
static GPtrArray *
claim(Records *records, const GArray *numbers, GError **error)
{
    TlSink *sink = records->output.sink;
    g_autoptr(GPtrArray) checkpoints = g_ptr_array_new_with_free_func(unref_bytes);
    for (guint i = 0; i < numbers->len; i++) {
        GBytes *checkpoint = NULL;
        if (!sink->ops->claim(sink, g_array_index(numbers, guint, i), &checkpoint, error))
            return NULL;
        g_ptr_array_add(checkpoints, checkpoint);
    }
    return g_steal_pointer(&checkpoints);
}

static gboolean
resume(Records *records, const GArray *numbers, GError **error)
{
    TlLoop *loop = records->loop;
    /* The log's ends are read after the claims, since the last owner may have gone on until then. */
    g_autoptr(GPtrArray) checkpoints = claim(records, numbers, error);
    g_autoptr(GArray) starts =
        checkpoints != NULL ? tl_kafka_offsets(loop->host->kafka, loop->topic, TL_KAFKA_START, error) : NULL;
    g_autoptr(GArray) ends =
        starts != NULL ? tl_kafka_offsets(loop->host->kafka, loop->topic, TL_KAFKA_END, error) : NULL;
    if (ends == NULL)
        return FALSE;
    for (guint i = 0; i < numbers->len; i++) {
        guint number = g_array_index(numbers, guint, i);
        if (number >= MIN(records->partitions->len, MIN(starts->len, ends->len)))
            return tl_fail(error, TL_ERROR_TRANSIENT, "the topic \"%s\" has no partition %u", loop->topic, number);
        Partition *partition = partition_at(records, number);
        if (!tl_records_progress_resume(loop, number, g_ptr_array_index(checkpoints, i),
                                        g_array_index(starts, gint64, number), g_array_index(ends, gint64, number),
                                        &partition->progress, error))
            return FALSE;
        partition->held = partition->changed = TRUE;
    }
    return follow_version(records, error);
}

static gboolean
resume_all(Records *records, GError **error)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < records->partitions->len; i++)
        g_array_append_val(all, i);
    return resume(records, all, error) && begin_merge(records, error);
}

static gboolean
records_start(void *state, const GArray *numbers, GError **error)
{
    Records *records = state;
    if (!count_partitions(records, error))
        return FALSE;
    gboolean leads = records->merged && g_array_index(numbers, guint, 0) == 0;
    if ((leads && !resume_all(records, error)) || (!records->merged && !resume(records, numbers, error)))
        return FALSE;
    tl_kafka_group_hold(records->loop->group, records->merged);
    for (guint i = 0; i < numbers->len; i++) {
        guint number = g_array_index(numbers, guint, i);
        tl_kafka_group_start(records->loop->group, number, records->merged ? 0 : next_offset(records, number));
    }
    return TRUE;
}

static void
advance(Records *records, guint number, gint64 offset)
{
    Partition *partition = partition_at(records, number);
    partition->changed |= offset > partition->progress.offset;
    partition->progress.offset = MAX(partition->progress.offset, offset);
}

static gboolean
records_take(void *state, const TlKafkaRecord *record, GError **error)
{
    Records *records = state;
    if (!follow_version(records, error) || (records->current != (guint)record->partition && !drain(records, error)))
        return FALSE;
    if (records->key_order == TL_KEY_ORDER_BY_MESSAGE_KEY && record->key.length == 0 && record->value.length > 0)
        return tl_key_order_refuse(records->plan, records->key_order, error);
    records->current = (guint)record->partition;
    advance(records, records->current, record->offset + 1);
    records->fed_at = 0;
    TlMessage message = tl_topic_message(records->plan->source, record);
    return tl_decoder_add(records->decoder, &message, error);
}

static void
clear_checkpoint(void *checkpoint)
{
    g_bytes_unref(((TlCheckpoint *)checkpoint)->bytes);
}

static gboolean
records_commit(void *state, GError **error)
{
    Records *records = state;
    TlSink *sink = records->output.sink;
    gint64 began = g_get_monotonic_time();
    if (!drain(records, error) || !sink->ops->flush(sink, &records->rejects, error))
        return FALSE;
    g_autoptr(GArray) checkpoints = g_array_new(FALSE, FALSE, sizeof(TlCheckpoint));
    g_array_set_clear_func(checkpoints, clear_checkpoint);
    for (guint i = 0; i < records->partitions->len; i++)
        if (partition_at(records, i)->changed)
            g_array_append_vals(checkpoints,
                                &(TlCheckpoint){i, tl_records_progress_encode(&partition_at(records, i)->progress)}, 1);
    if (checkpoints->len == 0)
        return TRUE;
    if (!tl_outlet_flush(records->outlet, error) ||
        !sink->ops->commit(sink, &g_array_index(checkpoints, TlCheckpoint, 0), checkpoints->len, error))
        return FALSE;
    tl_loop_committed(records->loop, began);
    update_tally(records, TRUE);
    for (guint i = 0; i < checkpoints->len; i++) {
        guint number = g_array_index(checkpoints, TlCheckpoint, i).shard;
        partition_at(records, number)->changed = FALSE;
        tl_records_progress_report(records->loop, number, &partition_at(records, number)->progress);
    }
    return TRUE;
}

/* The last offsets of a partition may be transaction markers, which no message carries past. */
static void
note_ends(Records *records)
{
    for (guint i = 0; i < records->partitions->len; i++) {
        gint64 end;
        if (records->merge != NULL)
            advance(records, i, tl_merge_offset(records->merge, i));
        else if (partition_at(records, i)->held && tl_kafka_group_reached_end(records->loop->group, i, &end))
            advance(records, i, end);
    }
}

static gboolean
read_merged(Records *records, TlTime *wait, GError **error)
{
    if (tl_merge_recalled(records->merge) && !(drain(records, error) && tl_merge_follow(records->merge, error)))
        return FALSE;
    return tl_merge_poll(records->merge, wait, records_take, records, error);
}

static gboolean
records_work(void *state, TlTime *wait, GError **error)
{
    Records *records = state;
    TlLoop *loop = records->loop;
    if (!count_partitions(records, error) || !follow_version(records, error))
        return FALSE;
    note_ends(records);
    gint64 now = g_get_monotonic_time();
    if (records->fed_at == 0)
        records->fed_at = now;
    TlTime interval = lag_of(records) > BEHIND ? TL_COMMIT_BEHIND : TL_COMMIT_LIVE;
    if (loop->destination.commit_interval > 0 && now - records->fed_at < QUIET)
        interval = loop->destination.commit_interval;
    if (tl_loop_commit_due(loop, interval, wait) && !records_commit(records, error))
        return FALSE;
    return records->merge == NULL || read_merged(records, wait, error);
}

const TlLoopKind tl_records_loop = {
    .group = TL_ROUTE_GROUP,
    .reads_source = TRUE,
    .open = records_open,
    .start = records_start,
    .drop = records_drop,
    .take = records_take,
    .work = records_work,
    .commit = records_commit,
    .free = records_free,
};
