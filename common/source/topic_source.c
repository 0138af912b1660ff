/* A topic, partition by partition, up to where each ended when it was opened. */
#include "common/base/error.h"
#include "common/io/kafka_reader.h"
#include "common/source/place.h"
#include "common/source/topic_message.h"

enum {
    POLL_MS = 100,
    PIECE_MESSAGES = 1 << 15
};

typedef struct {
    TlPlaceReader place;
    TlKafkaReader *reader;
    GArray *starts, *ends;
    guint next_partition;
} Topic;

typedef struct {
    const TlSourceSpec *source;
    TlPiece *piece;
    size_t bytes;
} Filling;

static TlText
keep(TlPiece *piece, TlText text)
{
    return (TlText){text.length > 0 ? tl_arena_copy(piece->arena, text.data, text.length) : "", text.length};
}

static gboolean
add_record(void *user, const TlKafkaRecord *record, GError **error G_GNUC_UNUSED)
{
    Filling *filling = user;
    TlMessage message = tl_topic_message(filling->source, record);
    message.value = keep(filling->piece, message.value);
    message.key = keep(filling->piece, message.key);
    message.schema_id = keep(filling->piece, message.schema_id);
    g_array_append_val(filling->piece->messages, message);
    filling->bytes += message.value.length;
    return TRUE;
}

static gboolean
take(TlPlaceReader *place, TlPiece *piece, gboolean *found, GError **error)
{
    Topic *topic = (Topic *)place;
    Filling filling = {place->plan->source, piece, 0};
    while (filling.bytes < TL_PIECE_BYTES && piece->messages->len < PIECE_MESSAGES) {
        if (!tl_kafka_reader_done(topic->reader)) {
            if (!tl_kafka_reader_poll(topic->reader, POLL_MS, add_record, &filling, error))
                return FALSE;
            continue;
        }
        if (topic->next_partition == MIN(topic->starts->len, topic->ends->len))
            break;
        guint partition = topic->next_partition++;
        gint64 start = g_array_index(topic->starts, gint64, partition),
               end = g_array_index(topic->ends, gint64, partition);
        if (start < end && !tl_kafka_reader_add(topic->reader, partition, start, end, error))
            return FALSE;
    }
    place->taken += piece->messages->len;
    *found = piece->messages->len > 0;
    return TRUE;
}

static gboolean
decode(TlPlaceReader *place G_GNUC_UNUSED, const TlPiece *piece, TlDecoder *decoder, const TlDecodeTo *to G_GNUC_UNUSED,
       GError **error)
{
    for (guint i = 0; i < piece->messages->len; i++)
        if (!tl_decoder_add(decoder, &g_array_index(piece->messages, TlMessage, i), error))
            return FALSE;
    return tl_decoder_flush(decoder, error);
}

static void
free_topic(TlPlaceReader *place)
{
    Topic *topic = (Topic *)place;
    g_clear_pointer(&topic->reader, tl_kafka_reader_free);
    g_clear_pointer(&topic->starts, g_array_unref);
    g_clear_pointer(&topic->ends, g_array_unref);
    g_free(topic);
}

static gboolean
find_ranges(Topic *topic, const char *name, GError **error)
{
    TlKafka *kafka = tl_kafka_reader_client(topic->reader);
    guint partitions;
    if (!tl_kafka_partition_count(kafka, name, &partitions, error))
        return FALSE;
    if (partitions == 0)
        return tl_fail(error, TL_ERROR_FATAL,
                       "there is no topic \"%s\": check its name, or make it with `tagloom publish`", name);
    if ((topic->starts = tl_kafka_offsets(kafka, name, TL_KAFKA_START, error)) == NULL ||
        (topic->ends = tl_kafka_offsets(kafka, name, TL_KAFKA_END, error)) == NULL)
        return FALSE;
    for (guint i = 0; i < MIN(topic->starts->len, topic->ends->len); i++)
        topic->place.total +=
            (guint64)MAX(0, g_array_index(topic->ends, gint64, i) - g_array_index(topic->starts, gint64, i));
    return TRUE;
}

TlPlaceReader *
tl_topic_open(const TlPlan *plan, const TlConfig *config, GError **error)
{
    static const TlPlaceOps ops = {take, decode, NULL, free_topic};
    Topic *topic = g_new(Topic, 1);
    *topic = (Topic){{&ops, plan, 0, 0}, .reader = tl_kafka_reader_new(config, plan->source->name, FALSE, error)};
    if (topic->reader != NULL && find_ranges(topic, plan->source->name, error))
        return &topic->place;
    free_topic(&topic->place);
    return NULL;
}
