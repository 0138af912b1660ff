/* The library pauses every partition for a rebalance and resumes it at a position of its own, which transaction markers
 * may have moved past records that we never saw. So each rebalance and each resume is preceded by a seek to our own
 * cursor. A partition is assigned paused, and then seeking is also the only way in which it starts. */
#include "common/io/kafka_group.h"

#include "common/base/error.h"

enum {
    LEAVE_WAIT = 2 * TL_SECOND, /* A member can leave only once a rebalance under way has ended. */
    SEEK_WAIT = 5 * TL_SECOND,
    STABLE_WAIT = 30 * TL_SECOND,
    UNSETTLED_FOR = 2 * TL_SECOND, /* After a rebalance, another is likely. */
    NUDGE_INTERVAL = 50 * TL_MILLISECOND,
    RETRY_MS = 5,
};

typedef struct {
    gboolean owned, started;
    gboolean fetching; /* The library has it unpaused, at our cursor. */
    gboolean moved;    /* It was started anew since. */
} Partition;

struct TlKafkaGroup {
    TlKafkaGroupOptions options;
    TlKafkaIntake intake;
    rd_kafka_queue_t *events;
    GArray *partitions; /* Partition */
    guint rebalances;
    gint64 rebalanced_at, woken_at;
    gboolean held, changed, leaving, broken;
    GError *error; /* From a rebalance. */
};

static Partition *
partition_at(const TlKafkaGroup *group, guint number)
{
    if (number >= group->partitions->len)
        g_array_set_size(group->partitions, number + 1);
    return &g_array_index(group->partitions, Partition, number);
}

static rd_kafka_t *
handle_of(const TlKafkaGroup *group)
{
    return tl_kafka_handle(group->intake.kafka);
}

static void
add_cursor(TlKafkaGroup *group, TlKafkaPartitions *list, guint number)
{
    gint64 next = tl_kafka_intake_cursor(&group->intake, number)->next;
    rd_kafka_topic_partition_list_add(list, group->intake.topic, (int)number)->offset = next;
}

static rd_kafka_resp_err_t
try_seek(TlKafkaGroup *group, TlKafkaPartitions *list)
{
    rd_kafka_error_t *outcome = rd_kafka_seek_partitions(handle_of(group), list, -1);
    rd_kafka_resp_err_t code = rd_kafka_error_code(outcome);
    rd_kafka_error_destroy(outcome);
    for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++)
        code = list->elems[i].err;
    return code;
}

/* A partition cannot seek until the library has got round to starting it. */
static gboolean
seek(TlKafkaGroup *group, TlKafkaPartitions *list, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + SEEK_WAIT;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (list->cnt > 0 && (code = try_seek(group, list)) == RD_KAFKA_RESP_ERR__STATE &&
           g_get_monotonic_time() < deadline)
        g_usleep(RETRY_MS * TL_MILLISECOND);
    group->broken |= code != RD_KAFKA_RESP_ERR_NO_ERROR;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           tl_kafka_fail(group->intake.kafka, code, NULL, error, "seek in \"%s\"", group->intake.topic);
}

static void
seek_retained(TlKafkaGroup *group)
{
    g_autoptr(TlKafkaPartitions) list = rd_kafka_topic_partition_list_new(0);
    for (guint i = 0; i < group->partitions->len; i++)
        if (partition_at(group, i)->fetching)
            add_cursor(group, list, i);
    if (!group->leaving && !group->broken)
        seek(group, list, &group->error);
}

static rd_kafka_error_t *
assign(TlKafkaGroup *group, TlKafkaPartitions *given)
{
    for (int i = 0; i < given->cnt; i++) {
        rd_kafka_topic_partition_t *element = &given->elems[i];
        rd_kafka_queue_t *queue = rd_kafka_queue_get_partition(handle_of(group), element->topic, element->partition);
        rd_kafka_queue_forward(queue, group->intake.queue);
        rd_kafka_queue_destroy(queue);
        element->offset = 0;
        *partition_at(group, (guint)element->partition) = (Partition){.owned = TRUE};
    }
    rd_kafka_pause_partitions(handle_of(group), given);
    seek_retained(group);
    group->rebalances++;
    group->rebalanced_at = g_get_monotonic_time();
    return rd_kafka_incremental_assign(handle_of(group), given);
}

static rd_kafka_error_t *
unassign(TlKafkaGroup *group, TlKafkaPartitions *taken)
{
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint));
    for (int i = 0; i < taken->cnt; i++)
        g_array_append_val(numbers, taken->elems[i].partition);
    if (!group->leaving && numbers->len > 0)
        group->options.revoke(group->options.user, numbers, rd_kafka_assignment_lost(handle_of(group)));
    for (int i = 0; i < taken->cnt; i++) {
        *partition_at(group, (guint)taken->elems[i].partition) = (Partition){0};
        *tl_kafka_intake_cursor(&group->intake, (guint)taken->elems[i].partition) = (TlKafkaCursor){0};
    }
    seek_retained(group);
    group->rebalanced_at = g_get_monotonic_time();
    return rd_kafka_incremental_unassign(handle_of(group), taken);
}

static void
rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event, TlKafkaPartitions *partitions, void *opaque)
{
    (void)handle;
    TlKafkaGroup *group = tl_kafka_owner(opaque);
    rd_kafka_error_t *outcome =
        event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? assign(group, partitions) : unassign(group, partitions);
    group->broken |=
        !tl_kafka_check(opaque, outcome, "follow a rebalance", group->error == NULL ? &group->error : NULL);
    group->changed = TRUE;
}

static void
set_callbacks(rd_kafka_conf_t *conf)
{
    rd_kafka_conf_set_rebalance_cb(conf, rebalance);
}

static void
signal_owner(rd_kafka_t *handle, void *opaque)
{
    (void)handle;
    const TlKafkaGroup *group = opaque;
    group->options.wake(group->options.user);
}

static TlKafka *
new_client(TlKafkaGroup *group, GError **error)
{
    const TlKafkaGroupOptions *options = &group->options;
    const char *const defaults[] = {
        TL_KAFKA_INTAKE_DEFAULTS,
        "session.timeout.ms",
        "6000",
        "heartbeat.interval.ms",
        "400",
        "topic.metadata.refresh.interval.ms",
        "5000",
        options->large_records ? "max.partition.fetch.bytes" : NULL,
        "1048576",
        NULL,
    };
    const char *const required[] = {
        TL_KAFKA_INTAKE_REQUIRED,        "group.id",           options->group,
        "partition.assignment.strategy", "cooperative-sticky", NULL,
    };
    return tl_kafka_new(options->config, &(TlKafkaOptions){RD_KAFKA_CONSUMER, defaults, required, set_callbacks, group},
                        error);
}

TlKafkaGroup *
tl_kafka_group_join(const TlKafkaGroupOptions *options, GError **error)
{
    g_autofree TlKafkaGroup *group = g_new0(TlKafkaGroup, 1);
    group->options = *options;
    g_autoptr(TlKafka) kafka = new_client(group, error);
    guint count;
    if (kafka == NULL || !tl_kafka_await_topic(kafka, options->topic, &count, error))
        return NULL;
    tl_kafka_intake_init(&group->intake, g_steal_pointer(&kafka), options->topic);
    group->partitions = g_array_new(FALSE, TRUE, sizeof(Partition));
    rd_kafka_poll_set_consumer(handle_of(group));
    group->events = rd_kafka_queue_get_consumer(handle_of(group));
    rd_kafka_queue_cb_event_enable(group->events, signal_owner, group);
    rd_kafka_queue_cb_event_enable(group->intake.queue, signal_owner, group);

    g_autoptr(TlKafkaPartitions) topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, options->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(handle_of(group), topics);
    return g_steal_pointer(&group);
}

static void
serve_a_moment(TlKafkaGroup *group)
{
    rd_kafka_message_t *message = rd_kafka_consumer_poll(handle_of(group), RETRY_MS);
    if (message != NULL)
        rd_kafka_message_destroy(message);
}

static gboolean
close_in_time(TlKafkaGroup *group)
{
    gint64 deadline = g_get_monotonic_time() + LEAVE_WAIT;
    while (group->rebalances == 0 && g_get_monotonic_time() < deadline - LEAVE_WAIT / 8)
        serve_a_moment(group);
    /* Closing alone does not tell the group when the member has no partition, and the group would wait for it. */
    rd_kafka_unsubscribe(handle_of(group));
    rd_kafka_queue_t *closing = rd_kafka_queue_new(handle_of(group));
    rd_kafka_error_destroy(rd_kafka_consumer_close_queue(handle_of(group), closing));
    while (!rd_kafka_consumer_closed(handle_of(group)) && g_get_monotonic_time() < deadline)
        rd_kafka_queue_poll_callback(closing, RETRY_MS);
    rd_kafka_queue_destroy(closing);
    return rd_kafka_consumer_closed(handle_of(group));
}

/* Older libraries hang when a member that has not closed is destroyed, and crash on one that was never assigned. */
static void
abandon(TlKafkaGroup *group)
{
    static GMutex lock;
    static GSList *abandoned;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    abandoned = g_slist_prepend(abandoned, group);
}

void
tl_kafka_group_leave(TlKafkaGroup *group)
{
    group->leaving = TRUE;
    rd_kafka_queue_cb_event_enable(group->events, NULL, NULL);
    rd_kafka_queue_cb_event_enable(group->intake.queue, NULL, NULL);
    if (!close_in_time(group) || group->rebalances == 0) {
        abandon(group);
        return;
    }
    TlKafka *kafka = group->intake.kafka;
    rd_kafka_queue_destroy(group->events);
    tl_kafka_intake_clear(&group->intake);
    tl_kafka_free(kafka);
    g_array_unref(group->partitions);
    g_clear_error(&group->error);
    g_free(group);
}

TlKafka *
tl_kafka_group_client(const TlKafkaGroup *group)
{
    return group->intake.kafka;
}

/* Pauses and resumes partitions, to match what the owner has asked for. */
static gboolean
apply_changes(TlKafkaGroup *group, GError **error)
{
    g_autoptr(TlKafkaPartitions) pausing = rd_kafka_topic_partition_list_new(0);
    g_autoptr(TlKafkaPartitions) resuming = rd_kafka_topic_partition_list_new(0);
    for (guint i = 0; i < group->partitions->len; i++) {
        Partition *partition = partition_at(group, i);
        gboolean wanted = partition->started && !group->held;
        if (partition->fetching && (!wanted || partition->moved))
            add_cursor(group, pausing, i);
        if (wanted && (!partition->fetching || partition->moved))
            add_cursor(group, resuming, i);
        partition->fetching = tl_kafka_intake_cursor(&group->intake, i)->reading = wanted;
        partition->moved = FALSE;
    }
    group->changed = FALSE;
    if (pausing->cnt > 0)
        rd_kafka_pause_partitions(handle_of(group), pausing);
    if (!seek(group, resuming, error))
        return FALSE;
    if (resuming->cnt > 0)
        rd_kafka_resume_partitions(handle_of(group), resuming);
    tl_kafka_intake_wake(&group->intake);
    return TRUE;
}

static gboolean
check_ranges(TlKafkaGroup *group, GError **error)
{
    for (guint i = 0; i < group->intake.cursors->len; i++) {
        const TlKafkaCursor *cursor = tl_kafka_intake_cursor(&group->intake, i);
        if (cursor->out_of_range) {
            /* The library has stopped the partition, and no seek starts it again. */
            group->broken = TRUE;
            return tl_fail(error, TL_ERROR_TRANSIENT, "partition %u of \"%s\" does not hold offset %" G_GINT64_FORMAT,
                           i, group->intake.topic, cursor->next);
        }
    }
    return TRUE;
}

/* The library mends lost connections and memberships by itself. */
static gboolean
check_event(TlKafkaGroup *group, const rd_kafka_message_t *event, GError **error)
{
    g_autoptr(GError) cause = NULL;
    tl_kafka_fail(group->intake.kafka, event->err, rd_kafka_message_errstr(event), &cause, "read \"%s\"",
                  group->intake.topic);
    if (cause->code == TL_ERROR_TRANSIENT && event->err != RD_KAFKA_RESP_ERR__FATAL &&
        event->err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && event->err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        return TRUE;
    group->broken = TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

static gboolean
serve_events(TlKafkaGroup *group, GError **error)
{
    do {
        rd_kafka_message_t *event = rd_kafka_consumer_poll(handle_of(group), 0);
        gboolean sound = event == NULL || check_event(group, event, error);
        g_clear_pointer(&event, rd_kafka_message_destroy);
        if (!sound)
            return FALSE;
    } while (group->error == NULL && rd_kafka_queue_length(group->events) > 0);
    if (group->error == NULL)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&group->error));
    return FALSE;
}

gboolean
tl_kafka_group_poll(TlKafkaGroup *group, TlKafkaTake take, void *user, GError **error)
{
    return (!group->changed || apply_changes(group, error)) &&
           tl_kafka_intake_drain(&group->intake, 0, take, user, error) && check_ranges(group, error) &&
           serve_events(group, error) && (!group->changed || apply_changes(group, error));
}

/* A heartbeat is how a member hears of a rebalance, and the library sends one only when its main thread wakes: once a
 * second, unless some question such as this wakes it. Its fetchers, too, may oversleep the end of a rebalance. */
TlTime
tl_kafka_group_hasten(TlKafkaGroup *group)
{
    gint64 now = g_get_monotonic_time();
    if (now - group->rebalanced_at > UNSETTLED_FOR)
        return TL_TIME_MAX;
    if (now - group->woken_at >= NUDGE_INTERVAL) {
        group->woken_at = now;
        rd_kafka_mem_free(handle_of(group), rd_kafka_memberid(handle_of(group)));
        tl_kafka_intake_wake(&group->intake);
    }
    return NUDGE_INTERVAL;
}

gboolean
tl_kafka_group_broken(const TlKafkaGroup *group)
{
    return group->broken;
}

guint
tl_kafka_group_rebalances(const TlKafkaGroup *group)
{
    return group->rebalances;
}

GArray *
tl_kafka_group_partitions(const TlKafkaGroup *group, gboolean started)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < group->partitions->len; i++)
        if (partition_at(group, i)->owned && partition_at(group, i)->started == started)
            g_array_append_val(numbers, i);
    return numbers;
}

void
tl_kafka_group_start(TlKafkaGroup *group, guint partition, gint64 offset)
{
    Partition *state = partition_at(group, partition);
    g_assert(state->owned && offset >= 0);
    state->started = state->moved = group->changed = TRUE;
    *tl_kafka_intake_cursor(&group->intake, partition) = (TlKafkaCursor){.next = offset, .to = TL_KAFKA_NO_END};
}

void
tl_kafka_group_reset(TlKafkaGroup *group)
{
    for (guint i = 0; i < group->partitions->len; i++)
        partition_at(group, i)->started = FALSE;
    group->held = FALSE;
    group->changed = TRUE;
}

void
tl_kafka_group_hold(TlKafkaGroup *group, gboolean held)
{
    group->changed |= held != group->held;
    group->held = held;
}

gboolean
tl_kafka_group_reached_end(TlKafkaGroup *group, guint partition, gint64 *offset)
{
    TlKafkaCursor *cursor = tl_kafka_intake_cursor(&group->intake, partition);
    gboolean reached = cursor->at_end;
    cursor->at_end = FALSE;
    *offset = cursor->next;
    return reached;
}

gint64
tl_kafka_group_lag(TlKafkaGroup *group)
{
    gint64 lag = 0;
    for (guint i = 0; i < group->partitions->len; i++) {
        int64_t start, end;
        if (partition_at(group, i)->started &&
            rd_kafka_get_watermark_offsets(handle_of(group), group->intake.topic, (int)i, &start, &end) == 0)
            lag += MAX(end - tl_kafka_intake_cursor(&group->intake, i)->next, 0);
    }
    return lag;
}

gboolean
tl_kafka_committed(TlKafka *member, TlKafkaPartitions *partitions, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + STABLE_WAIT;
    rd_kafka_resp_err_t code;
    do {
        code = rd_kafka_committed(tl_kafka_handle(member), partitions, TL_KAFKA_TIMEOUT_MS);
        for (int i = 0; i < partitions->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++)
            code = partitions->elems[i].err;
    } while (code == RD_KAFKA_RESP_ERR__TIMED_OUT && g_get_monotonic_time() < deadline);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           tl_kafka_fail(member, code, code == RD_KAFKA_RESP_ERR__TIMED_OUT ? TL_KAFKA_STALLED : NULL, error,
                         "get the committed offsets");
}
