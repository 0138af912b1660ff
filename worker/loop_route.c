/* Drives a router over this worker's source partitions. Blocks, rejects and offsets commit in one transaction, and the
 * router's state for each partition is the metadata of its offset. */
#include "common/base/error.h"
#include "common/io/kafka_reader.h"
#include "common/source/topic_message.h"
#include "worker/backlog.h"
#include "worker/outlet.h"
#include "worker/route.h"
#include "worker/source_resume.h"
#include "worker/source_schemas.h"

/* More messages than this wait at the brokers only when the loop is not keeping up. */
enum {
    BEHIND = 50000,
    FETCH_WAIT_MS = 5
};

typedef struct {
    TlLoop *loop;
    char *work_topic;
    TlKafkaProducer *producer;
    TlOutlet *outlet;
    TlSourceSchemas schemas;
    TlRouter *router;
    GArray *partitions;      /* guint */
    guint partition_count;   /* The source's, */
    guint counted_rebalance; /* as of this one. */
    TlKafkaReader *fetcher;  /* Only while a job reads partitions again. */
    size_t blocks;           /* In the open transaction. */
    TlBacklog backlog;
    gboolean in_history;
    gboolean held;     /* It reads nothing, for the backlog's sake or until its turn, and has nothing uncommitted. */
    gint64 resumed_at; /* Monotonic. */
} Routing;

static void
send_block(void *user, guint shard, const void *block, size_t size)
{
    Routing *routing = user;
    tl_outlet_send(routing->outlet, routing->work_topic, shard, TL_KAFKA_NULL, (TlText){block, size});
    routing->blocks++;
    routing->backlog.bytes += size;
}

/* offsets is NULL when the loop holds no partition. */
static void
report(Routing *routing, const TlKafkaPartitions *offsets)
{
    TlDecodeCounts counts = offsets != NULL ? tl_router_take_counts(routing->router) : (TlDecodeCounts){0};
    gint64 lag = offsets != NULL ? tl_kafka_group_lag(routing->loop->group) : 0;
    TlTally *tally = tl_running_lock(routing->loop->running);
    g_array_set_size(tally->offsets, routing->partition_count);
    for (guint i = 0; i < tally->offsets->len; i++)
        g_array_index(tally->offsets, gint64, i) = -1;
    for (int i = 0; offsets != NULL && i < offsets->cnt; i++)
        if ((guint)offsets->elems[i].partition < tally->offsets->len)
            g_array_index(tally->offsets, gint64, offsets->elems[i].partition) = offsets->elems[i].offset;
    tl_tally_input(tally, counts);
    tally->source_lag = lag;
    tally->held_back = FALSE;
    if (offsets != NULL)
        tl_outlet_count(routing->outlet, tally);
    tl_running_unlock(routing->loop->running, TRUE);
}

static void *
routing_open(TlLoop *loop, GError **error)
{
    TlKafkaProducerOptions options = tl_loop_producer_options(loop);
    options.compact = TRUE;
    TlKafkaProducer *producer = tl_kafka_producer_new(loop->host->config, &options, error);
    if (producer == NULL)
        return NULL;
    Routing *routing = g_new0(Routing, 1);
    routing->loop = routing->schemas.loop = loop;
    routing->work_topic = tl_running_name(loop->running, TL_WORK_TOPIC);
    routing->producer = producer;
    routing->outlet = tl_outlet_new(loop, producer);
    routing->partitions = g_array_new(FALSE, FALSE, sizeof(guint));
    TlRouteTo to = {send_block, routing, tl_outlet_rejects(routing->outlet),
                    tl_source_schemas_finder(&routing->schemas)};
    routing->router = tl_router_new(&loop->task, &to);
    return routing;
}

static void
routing_free(void *state)
{
    Routing *routing = state;
    tl_turns_leave(&routing->loop->host->turns, &routing->loop->bell);
    report(routing, NULL);
    tl_router_free(routing->router);
    tl_kafka_reader_free(routing->fetcher);
    tl_source_schemas_clear(&routing->schemas);
    tl_outlet_free(routing->outlet);
    tl_kafka_producer_free(routing->producer);
    tl_backlog_clear(&routing->backlog);
    g_array_unref(routing->partitions);
    g_free(routing->work_topic);
    g_free(routing);
}

static gboolean
count_partitions(Routing *routing, GError **error)
{
    TlLoop *loop = routing->loop;
    if (routing->counted_rebalance == tl_kafka_group_rebalances(loop->group))
        return TRUE;
    routing->counted_rebalance = tl_kafka_group_rebalances(loop->group);
    return tl_kafka_await_topic(loop->host->kafka, loop->topic, &routing->partition_count, error);
}

static TlKafkaPartitions *
save_offsets(Routing *routing)
{
    const GArray *history_ends = routing->loop->task.history_ends;
    TlKafkaPartitions *offsets = rd_kafka_topic_partition_list_new((int)routing->partitions->len);
    routing->in_history = FALSE;
    for (guint i = 0; i < routing->partitions->len; i++) {
        guint partition = g_array_index(routing->partitions, guint, i);
        gint64 offset;
        g_autofree char *state = tl_router_save(routing->router, partition, &offset);
        rd_kafka_topic_partition_t *saved =
            rd_kafka_topic_partition_list_add(offsets, routing->loop->topic, (int)partition);
        saved->offset = offset;
        saved->metadata = strdup(state);
        saved->metadata_size = strlen(state);
        routing->in_history |= partition < history_ends->len && offset < g_array_index(history_ends, gint64, partition);
    }
    return offsets;
}

static gboolean
routing_commit(void *state, GError **error)
{
    Routing *routing = state;
    /* The next task reads while this one waits for the brokers. */
    tl_turns_leave(&routing->loop->host->turns, &routing->loop->bell);
    if (routing->held)
        return TRUE;
    gboolean changed;
    if (!count_partitions(routing, error) ||
        !tl_router_flush(routing->router, g_get_real_time(), routing->partition_count, &changed, error) ||
        !tl_outlet_flush(routing->outlet, error))
        return FALSE;
    if (!changed && !tl_kafka_in_transaction(routing->producer)) {
        tl_kafka_producer_rest(routing->producer);
        return TRUE;
    }
    gint64 began = g_get_monotonic_time();
    g_autoptr(TlKafkaPartitions) offsets = save_offsets(routing);
    if (!tl_kafka_send_offsets(routing->producer, tl_kafka_group_client(routing->loop->group), offsets, error) ||
        !tl_kafka_commit(routing->producer, error))
        return FALSE;
    tl_loop_committed(routing->loop, began);
    /* Each shard's blocks are followed by a marker. */
    routing->backlog.offsets += routing->blocks + MIN(routing->blocks, routing->loop->record->shards);
    routing->blocks = 0;
    report(routing, offsets);
    return TRUE;
}

/* With nothing uncommitted. */
static void
report_partitions(Routing *routing)
{
    g_autoptr(TlKafkaPartitions) offsets = save_offsets(routing);
    report(routing, offsets);
}

static gboolean
routing_start(void *state, const GArray *partitions, GError **error)
{
    Routing *routing = state;
    g_autoptr(TlKafkaPartitions) saved = tl_source_resume(routing->loop, partitions, routing->producer, error);
    if (saved == NULL || !count_partitions(routing, error))
        return FALSE;
    for (int i = 0; i < saved->cnt; i++) {
        const rd_kafka_topic_partition_t *at = &saved->elems[i];
        guint partition = (guint)at->partition;
        g_autofree char *text = at->metadata_size > 0 ? g_strndup(at->metadata, at->metadata_size) : NULL;
        if (!tl_router_assign(routing->router, partition, at->offset, text, g_get_real_time(), error))
            return FALSE;
        g_array_append_val(routing->partitions, partition);
        tl_kafka_group_start(routing->loop->group, partition, at->offset);
    }
    report_partitions(routing);
    return TRUE;
}

static void
routing_drop(void *state, guint partition)
{
    Routing *routing = state;
    for (guint i = routing->partitions->len; i-- > 0;)
        if (g_array_index(routing->partitions, guint, i) == partition)
            g_array_remove_index(routing->partitions, i);
    tl_router_drop(routing->router, partition);
    if (routing->fetcher != NULL)
        tl_kafka_reader_remove(routing->fetcher, partition);
    report_partitions(routing);
}

static gboolean
routing_take(void *state, const TlKafkaRecord *record, GError **error)
{
    TlMessage message = tl_topic_message(((Routing *)state)->loop->plan->source, record);
    return tl_router_take(((Routing *)state)->router, &message, error);
}

static gboolean
take_fetched(void *state, const TlKafkaRecord *record, GError **error)
{
    TlMessage message = tl_topic_message(((Routing *)state)->loop->plan->source, record);
    return tl_router_take_fetched(((Routing *)state)->router, &message, error);
}

static gboolean
start_fetch(Routing *routing, guint partition, gint64 from, gint64 to, GError **error)
{
    TlLoop *loop = routing->loop;
    if (routing->fetcher == NULL &&
        (routing->fetcher = tl_kafka_reader_new(loop->host->config, loop->topic, FALSE, error)) == NULL)
        return FALSE;
    const TlKafkaCursor *cursor = tl_kafka_reader_cursor(routing->fetcher, partition);
    if (cursor->reading && cursor->to == to)
        return TRUE;
    g_autoptr(GArray) starts = tl_kafka_offsets(loop->host->kafka, loop->topic, TL_KAFKA_START, error);
    if (starts == NULL)
        return FALSE;
    gint64 start = partition < starts->len ? g_array_index(starts, gint64, partition) : 0;
    return tl_kafka_reader_add(routing->fetcher, partition, MAX(from, start), to, error);
}

static gboolean
poll_fetches(Routing *routing, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (tl_kafka_reader_poll(routing->fetcher, FETCH_WAIT_MS, take_fetched, routing, &cause))
        return TRUE;
    /* Retention overtook a fetch, which is to take whatever the log still holds. */
    for (guint i = 0; i < routing->partitions->len; i++)
        if (tl_kafka_reader_cursor(routing->fetcher, g_array_index(routing->partitions, guint, i))->out_of_range)
            cause->code = TL_ERROR_TRANSIENT;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

/* Takes the next piece of every fetch. The fetcher is left NULL if there is none. */
static gboolean
fetch(Routing *routing, GError **error)
{
    g_autoptr(GArray) fetching = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < routing->partitions->len; i++) {
        guint partition = g_array_index(routing->partitions, guint, i);
        gint64 from, to;
        if (!tl_router_fetching(routing->router, partition, &from, &to))
            continue;
        if (!start_fetch(routing, partition, from, to, error))
            return FALSE;
        g_array_append_val(fetching, partition);
    }
    if (fetching->len == 0) {
        g_clear_pointer(&routing->fetcher, tl_kafka_reader_free);
        return TRUE;
    }
    if (!poll_fetches(routing, error))
        return FALSE;
    for (guint i = 0; i < fetching->len; i++) {
        guint partition = g_array_index(fetching, guint, i);
        tl_router_fetched_to(routing->router, partition, tl_kafka_reader_cursor(routing->fetcher, partition)->next);
    }
    return TRUE;
}

/* Only between transactions. Shards that wait for history or a fetch may write nothing until we have gone on. */
static void
mind_backlog(Routing *routing)
{
    TlLoop *loop = routing->loop;
    gboolean was_over = routing->backlog.over_budget;
    if (!routing->in_history && routing->fetcher == NULL)
        tl_backlog_check(&routing->backlog, loop);
    if (routing->backlog.over_budget == was_over)
        return;
    tl_running_lock(loop->running)->held_back = !was_over;
    tl_running_unlock(loop->running, FALSE);
    tl_running_log(loop->running, was_over ? TL_LOG_INFO : TL_LOG_WARNING, "%s",
                   was_over ? "routing goes on" : "routing waits for the output, which has fallen far behind");
}

/* Only between transactions. */
static void
hold_or_resume(Routing *routing)
{
    TlLoop *loop = routing->loop;
    mind_backlog(routing);
    gboolean wants_turn = !routing->backlog.over_budget && tl_kafka_group_lag(loop->group) > BEHIND;
    if (!wants_turn)
        tl_turns_leave(&loop->host->turns, &loop->bell);
    gboolean held = wants_turn ? !tl_turns_ask(&loop->host->turns, &loop->bell) : routing->backlog.over_budget;
    if (held == routing->held)
        return;
    routing->held = held;
    routing->resumed_at = g_get_monotonic_time();
    tl_kafka_group_hold(loop->group, held);
    tl_router_forget_ends(routing->router);
    tl_bell_ring(&loop->bell);
}

static gboolean
commit_is_due(Routing *routing, TlTime *wait)
{
    TlLoop *loop = routing->loop;
    return tl_loop_commit_due(loop, TL_COMMIT_LIVE, wait) &&
           (tl_kafka_group_lag(loop->group) <= BEHIND ||
            (tl_loop_commit_due(loop, TL_COMMIT_BEHIND, wait) &&
             g_get_monotonic_time() - routing->resumed_at >= TL_COMMIT_BEHIND));
}

static gboolean
routing_work(void *state, TlTime *wait, GError **error)
{
    Routing *routing = state;
    TlLoop *loop = routing->loop;
    if (routing->held) {
        hold_or_resume(routing);
        return TRUE;
    }
    for (guint i = 0; i < routing->partitions->len; i++) {
        guint partition = g_array_index(routing->partitions, guint, i);
        gint64 end;
        if (tl_kafka_group_reached_end(loop->group, partition, &end))
            tl_router_at_end(routing->router, partition, end);
    }
    if (!fetch(routing, error))
        return FALSE;
    if (routing->fetcher != NULL)
        *wait = 0;
    if (!commit_is_due(routing, wait))
        return TRUE;
    if (!routing_commit(routing, error))
        return FALSE;
    hold_or_resume(routing);
    return TRUE;
}

const TlLoopKind tl_route_loop = {
    .group = TL_ROUTE_GROUP,
    .reads_source = TRUE,
    .open = routing_open,
    .start = routing_start,
    .drop = routing_drop,
    .take = routing_take,
    .work = routing_work,
    .commit = routing_commit,
    .free = routing_free,
};
