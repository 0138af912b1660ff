#include "common/io/kafka_intake.h"

/* A little under the queue's limits in TL_KAFKA_INTAKE_DEFAULTS. */
enum {
    FULL_RECORDS = 19000,
    FULL_BYTES = 3500 * 1000
};
enum {
    FIRST_WITH_QUEUE_BACKOFF = 0x02020000,
    WAKE_TIMEOUT_MS = 1
};

typedef struct {
    TlKafkaIntake *intake;
    TlKafkaTake take;
    void *user;
    size_t count, bytes;
    gboolean wakes; /* The queue was full, and has just been emptied. */
    GError *error;
} Drain;

void
tl_kafka_intake_init(TlKafkaIntake *intake, TlKafka *kafka, const char *topic)
{
    *intake = (TlKafkaIntake){kafka, g_strdup(topic), rd_kafka_queue_new(tl_kafka_handle(kafka)),
                              g_array_new(FALSE, TRUE, sizeof(TlKafkaCursor))};
}

void
tl_kafka_intake_clear(TlKafkaIntake *intake)
{
    g_clear_pointer(&intake->queue, rd_kafka_queue_destroy);
    g_clear_pointer(&intake->cursors, g_array_unref);
    g_clear_pointer(&intake->topic, g_free);
}

TlKafkaCursor *
tl_kafka_intake_cursor(TlKafkaIntake *intake, guint partition)
{
    if (partition >= intake->cursors->len)
        g_array_set_size(intake->cursors, partition + 1);
    return &g_array_index(intake->cursors, TlKafkaCursor, partition);
}

TlText
tl_kafka_record_header(const TlKafkaRecord *record, const char *name)
{
    rd_kafka_headers_t *headers;
    const void *value;
    size_t size;
    if (rd_kafka_message_headers(record->message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR ||
        rd_kafka_header_get_last(headers, name, &value, &size) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return (TlText){NULL, 0};
    return (TlText){value, size};
}

static void
take_notice(Drain *drain, TlKafkaCursor *cursor, const rd_kafka_message_t *message)
{
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        cursor->at_end = message->offset >= cursor->next;
        cursor->next = CLAMP(message->offset, cursor->next, cursor->to);
    } else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
        cursor->out_of_range = TRUE;
    } else {
        tl_kafka_fail(drain->intake->kafka, message->err, rd_kafka_message_errstr(message), &drain->error,
                      "read partition %d of \"%s\"", message->partition, drain->intake->topic);
    }
}

static void
take_message(rd_kafka_message_t *message, void *opaque)
{
    Drain *drain = opaque;
    GArray *cursors = drain->intake->cursors;
    drain->count++;
    drain->bytes += message->len;
    if (G_UNLIKELY(drain->wakes)) {
        drain->wakes = FALSE;
        tl_kafka_intake_wake(drain->intake);
    }
    if (G_UNLIKELY(drain->error != NULL || (guint)message->partition >= cursors->len))
        return;
    TlKafkaCursor *cursor = &g_array_index(cursors, TlKafkaCursor, message->partition);
    if (G_UNLIKELY(!cursor->reading))
        return;
    if (G_UNLIKELY(message->err != RD_KAFKA_RESP_ERR_NO_ERROR)) {
        take_notice(drain, cursor, message);
    } else if (G_UNLIKELY(message->offset >= cursor->to)) {
        cursor->next = cursor->to;
    } else if (G_LIKELY(message->offset >= cursor->next)) {
        gint64 stamp = rd_kafka_message_timestamp(message, NULL);
        TlKafkaRecord record = {{message->key, message->key_len},
                                {message->payload, message->len},
                                (guint)message->partition,
                                message->offset,
                                stamp >= 0 ? MIN(stamp, TL_TIME_MAX / TL_MILLISECOND) * TL_MILLISECOND : -1,
                                message};
        cursor->next = message->offset + 1;
        cursor->at_end = FALSE;
        drain->take(drain->user, &record, &drain->error);
    }
}

/* Any request will do, and its answer does not matter. */
void
tl_kafka_intake_wake(TlKafkaIntake *intake)
{
    g_autoptr(TlKafkaPartitions) list = rd_kafka_topic_partition_list_new((int)intake->cursors->len);
    for (guint i = 0; i < intake->cursors->len; i++)
        if (tl_kafka_intake_cursor(intake, i)->reading)
            rd_kafka_topic_partition_list_add(list, intake->topic, (int)i)->offset = TL_KAFKA_END;
    if (list->cnt > 0)
        rd_kafka_offsets_for_times(tl_kafka_handle(intake->kafka), list, WAKE_TIMEOUT_MS);
}

gboolean
tl_kafka_intake_drain(TlKafkaIntake *intake, int timeout_ms, TlKafkaTake take, void *user, GError **error)
{
    /* In older libraries a full queue stops fetching for a second. Where its length shows that, the fetcher is woken
     * with the first record, and works while we do. */
    gboolean stalls = rd_kafka_version() < FIRST_WITH_QUEUE_BACKOFF;
    size_t queued = rd_kafka_queue_length(intake->queue);
    gboolean early = stalls && queued >= FULL_RECORDS;
    Drain drain = {intake, take, user, .wakes = early};
    rd_kafka_consume_callback_queue(intake->queue, timeout_ms, take_message, &drain);
    if (drain.error != NULL) {
        g_propagate_error(error, drain.error);
        return FALSE;
    }
    /* What was fetched before a seek fills the queue too, and is dropped unseen. */
    gboolean dropped = drain.count < queued;
    if (stalls && (dropped || (!early && (drain.count >= FULL_RECORDS || drain.bytes >= FULL_BYTES))))
        tl_kafka_intake_wake(intake);
    return TRUE;
}
