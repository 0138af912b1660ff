/* Uses the library's simple consumer, which needs no group and so neither its coordinator nor a permission on it. */
#include "common/io/kafka_reader.h"

#include "common/base/error.h"

/* Longer than an abandoned transaction of ours can hold back the records behind it. */
enum {
    STALL_LIMIT = 30 * TL_SECOND,
    POLL_MS = 200
};

struct TlKafkaReader {
    TlKafkaIntake intake;
    rd_kafka_topic_t *topic;
    guint partition_count; /* As last seen; 0 when the brokers must be asked again. */
    guint range_count;
    gint64 progress, progressed_at; /* The sum of the next offsets, and when it last changed. */
};

TlKafkaReader *
tl_kafka_reader_new(const TlConfig *config, const char *topic, gboolean follows, GError **error)
{
    /* A new range waits behind the fetch that found the last one's end. */
    const char *const defaults[] = {TL_KAFKA_INTAKE_DEFAULTS, NULL};
    const char *const required[] = {TL_KAFKA_INTAKE_REQUIRED, "fetch.wait.max.ms", follows ? "500" : "5", NULL};
    if (!tl_kafka_topic_name_valid(tl_text(topic))) {
        tl_fail(error, TL_ERROR_INVALID,
                "\"%s\" cannot be a topic: a name is at most 249 letters, digits, dots, dashes and underscores", topic);
        return NULL;
    }
    TlKafkaOptions options = {.type = RD_KAFKA_CONSUMER, .defaults = defaults, .required = required};
    TlKafka *kafka = tl_kafka_new(config, &options, error);
    if (kafka == NULL)
        return NULL;
    TlKafkaReader *reader = g_new0(TlKafkaReader, 1);
    tl_kafka_intake_init(&reader->intake, kafka, topic);
    reader->topic = rd_kafka_topic_new(tl_kafka_handle(kafka), topic, NULL);
    return reader;
}

void
tl_kafka_reader_remove(TlKafkaReader *reader, guint partition)
{
    TlKafkaCursor *cursor = tl_kafka_intake_cursor(&reader->intake, partition);
    if (!cursor->reading)
        return;
    rd_kafka_consume_stop(reader->topic, (int)partition);
    cursor->reading = FALSE;
    reader->range_count--;
}

static void
remove_all(TlKafkaReader *reader)
{
    for (guint i = 0; i < reader->intake.cursors->len; i++)
        tl_kafka_reader_remove(reader, i);
}

void
tl_kafka_reader_free(TlKafkaReader *reader)
{
    if (reader == NULL)
        return;
    TlKafka *kafka = reader->intake.kafka;
    remove_all(reader);
    tl_kafka_intake_clear(&reader->intake);
    rd_kafka_topic_destroy(reader->topic);
    tl_kafka_free(kafka);
    g_free(reader);
}

TlKafka *
tl_kafka_reader_client(const TlKafkaReader *reader)
{
    return reader->intake.kafka;
}

gboolean
tl_kafka_reader_add(TlKafkaReader *reader, guint partition, gint64 from, gint64 to, GError **error)
{
    TlKafkaIntake *intake = &reader->intake;
    tl_kafka_reader_remove(reader, partition);
    /* A range from the start is empty when the log is, which only its end tells. */
    *tl_kafka_intake_cursor(intake, partition) = (TlKafkaCursor){.next = MIN(MAX(from, 0), to), .to = to};
    if (MAX(from, 0) >= to)
        return TRUE;
    if (partition >= reader->partition_count &&
        !tl_kafka_await_topic(intake->kafka, intake->topic, &reader->partition_count, error))
        return FALSE;
    if (rd_kafka_consume_start_queue(reader->topic, (int)partition, from, intake->queue) != 0)
        return tl_kafka_fail(intake->kafka, rd_kafka_last_error(), NULL, error, "read \"%s\"", intake->topic);
    tl_kafka_intake_cursor(intake, partition)->reading = TRUE;
    reader->range_count++;
    reader->progress = -1;
    return TRUE;
}

static gboolean
end_ranges(TlKafkaReader *reader, GError **error)
{
    TlKafkaIntake *intake = &reader->intake;
    gint64 progress = 0;
    gboolean awaited = FALSE;
    for (guint i = 0; i < intake->cursors->len; i++) {
        const TlKafkaCursor *cursor = tl_kafka_intake_cursor(intake, i);
        if (cursor->next >= cursor->to)
            tl_kafka_reader_remove(reader, i);
        if (cursor->reading && cursor->out_of_range)
            return tl_fail(error, TL_ERROR_FATAL,
                           "partition %u of the topic \"%s\" no longer holds offset %" G_GINT64_FORMAT
                           ": its records were deleted before they were read",
                           i, intake->topic, cursor->next);
        progress += cursor->next;
        awaited |= cursor->reading && cursor->to != TL_KAFKA_NO_END;
    }
    gint64 now = g_get_monotonic_time();
    if (progress != reader->progress || !awaited) {
        reader->progress = progress;
        reader->progressed_at = now;
    }
    return now - reader->progressed_at < STALL_LIMIT ||
           tl_kafka_fail(intake->kafka, RD_KAFKA_RESP_ERR__TIMED_OUT, TL_KAFKA_STALLED, error, "read \"%s\"",
                         intake->topic);
}

gboolean
tl_kafka_reader_poll(TlKafkaReader *reader, int timeout_ms, TlKafkaTake take, void *user, GError **error)
{
    /* Notices of lost connections would otherwise pile up for ever. */
    rd_kafka_poll(tl_kafka_handle(reader->intake.kafka), 0);
    if (tl_kafka_intake_drain(&reader->intake, timeout_ms, take, user, error) && end_ranges(reader, error))
        return TRUE;
    remove_all(reader);
    reader->partition_count = 0;
    return FALSE;
}

const TlKafkaCursor *
tl_kafka_reader_cursor(TlKafkaReader *reader, guint partition)
{
    return tl_kafka_intake_cursor(&reader->intake, partition);
}

gboolean
tl_kafka_reader_done(const TlKafkaReader *reader)
{
    return reader->range_count == 0;
}

gboolean
tl_kafka_read(TlKafkaReader *reader, guint partition, gint64 from, gint64 to, TlKafkaTake take, void *user,
              GError **error)
{
    if (!tl_kafka_reader_add(reader, partition, from, to, error))
        return FALSE;
    while (!tl_kafka_reader_done(reader))
        if (!tl_kafka_reader_poll(reader, POLL_MS, take, user, error))
            return FALSE;
    return TRUE;
}

typedef struct {
    TlText key;
    gboolean found;
    GBytes *value;
} Search;

static gboolean
keep_match(void *user, const TlKafkaRecord *record, GError **error)
{
    (void)error;
    Search *search = user;
    if (tl_text_equal(record->key, search->key)) {
        g_bytes_unref(search->value);
        search->value = record->value.data != NULL ? g_bytes_new(record->value.data, record->value.length) : NULL;
        search->found = TRUE;
    }
    return TRUE;
}

gboolean
tl_kafka_read_last(TlKafkaReader *reader, guint partition, gint64 end, TlText key, GBytes **value, GError **error)
{
    *value = NULL;
    if (end <= 0)
        return TRUE;
    g_autoptr(GArray) starts = tl_kafka_offsets(reader->intake.kafka, reader->intake.topic, TL_KAFKA_START, error);
    if (starts == NULL)
        return FALSE;
    gint64 start = partition < starts->len ? g_array_index(starts, gint64, partition) : 0;
    Search search = {.key = key};
    for (gint64 span = 4; end > start && !search.found; end -= span, span *= 8) {
        if (!tl_kafka_read(reader, partition, MAX(end - span, start), end, keep_match, &search, error)) {
            g_bytes_unref(search.value);
            return FALSE;
        }
    }
    *value = search.value;
    return TRUE;
}
