/* Kafka drops a group's offsets when their topic is deleted, or after a week with no member. A note in the task's
 * checkpoints topic outlives both: it says that the partition has been read, and under which acceptance of a gap. */
#include "worker/source_resume.h"

#include "common/base/error.h"
#include "common/io/kafka_reader.h"

typedef struct {
    TlLoop *loop;
    TlKafkaProducer *producer;
    char *topic;
    GArray *ends;
    TlKafkaReader *reader;
} Notes;

static void
notes_clear(Notes *notes)
{
    g_free(notes->topic);
    g_clear_pointer(&notes->ends, g_array_unref);
    tl_kafka_reader_free(notes->reader);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Notes, notes_clear)

static char *
note_key(int partition)
{
    return g_strdup_printf("source/%d", partition);
}

/* *acceptance is -1 without a note. */
static gboolean
read_note(Notes *notes, int partition, gint64 *acceptance, GError **error)
{
    const TlHost *host = notes->loop->host;
    *acceptance = -1;
    if (notes->ends == NULL && (notes->ends = tl_kafka_offsets(host->kafka, notes->topic, TL_KAFKA_END, error)) == NULL)
        return FALSE;
    gint64 end = g_array_index(notes->ends, gint64, 0);
    if (end == 0)
        return TRUE;
    if (notes->reader == NULL &&
        (notes->reader = tl_kafka_reader_new(host->config, notes->topic, FALSE, error)) == NULL)
        return FALSE;
    g_autofree char *key = note_key(partition);
    g_autoptr(GBytes) value = NULL;
    if (!tl_kafka_read_last(notes->reader, 0, end, tl_text(key), &value, error))
        return FALSE;
    g_autoptr(json_t) note =
        value != NULL ? json_loadb(g_bytes_get_data(value, NULL), g_bytes_get_size(value), 0, NULL) : NULL;
    *acceptance = value != NULL ? json_integer_value(json_object_get(note, "accepted")) : -1;
    return TRUE;
}

static gboolean
write_note(Notes *notes, int partition, GError **error)
{
    g_autofree char *key = note_key(partition);
    g_autofree char *value =
        g_strdup_printf("{\"format\":1,\"accepted\":%" G_GUINT64_FORMAT "}", notes->loop->record->gap_revision);
    return tl_kafka_send(notes->producer, notes->topic, 0, tl_text(key), tl_text(value), error);
}

gboolean
tl_source_fail_on_gap(const TlLoop *loop, const rd_kafka_topic_partition_t *saved, gint64 start, gint64 end,
                      GError **error)
{
    g_autofree char *cause = NULL;
    if (saved->offset < 0)
        cause = g_strdup("Kafka no longer has the saved offset: the topic was deleted and made again, or no worker ran "
                         "for longer than the brokers keep offsets");
    else if (saved->offset < start)
        cause = g_strdup_printf("the saved offset is %" G_GINT64_FORMAT " but the log now starts at %" G_GINT64_FORMAT
                                ", so %" G_GINT64_FORMAT " records were deleted before they were read",
                                saved->offset, start, start - saved->offset);
    else
        cause = g_strdup_printf("the saved offset is %" G_GINT64_FORMAT " but the log ends at %" G_GINT64_FORMAT
                                ": the topic was made again, or lost records",
                                saved->offset, end);
    return tl_fail(error, TL_ERROR_FATAL,
                   "partition %d of \"%s\" has a gap: %s. To accept that and go on from offset %" G_GINT64_FORMAT
                   ", run: tagloom resume %s --accept-gap",
                   saved->partition, loop->topic, cause, start, loop->record->name);
}

static gboolean
settle_start(Notes *notes, rd_kafka_topic_partition_t *saved, gint64 start, gint64 end, GError **error)
{
    gint64 newest_acceptance = (gint64)notes->loop->record->gap_revision;
    gboolean intact = saved->offset >= start && saved->offset <= end;
    if (intact)
        return newest_acceptance == 0 || write_note(notes, saved->partition, error);
    gint64 used_acceptance;
    if (!read_note(notes, saved->partition, &used_acceptance, error))
        return FALSE;
    gboolean fresh = saved->offset < 0 && used_acceptance < 0;
    if (!fresh && newest_acceptance <= MAX(used_acceptance, 0))
        return tl_source_fail_on_gap(notes->loop, saved, start, end, error);
    if (saved->offset < 0 || saved->offset > end) {
        g_clear_pointer(&saved->metadata, free);
        saved->metadata_size = 0;
    }
    saved->offset = start;
    return write_note(notes, saved->partition, error);
}

TlKafkaPartitions *
tl_source_resume(TlLoop *loop, const GArray *partitions, TlKafkaProducer *producer, GError **error)
{
    g_autoptr(TlKafkaPartitions) saved = rd_kafka_topic_partition_list_new((int)partitions->len);
    for (guint i = 0; i < partitions->len; i++)
        rd_kafka_topic_partition_list_add(saved, loop->topic, g_array_index(partitions, int, i));
    if (!tl_kafka_committed(tl_kafka_group_client(loop->group), saved, error))
        return NULL;
    g_autoptr(GArray) starts = tl_kafka_offsets(loop->host->kafka, loop->topic, TL_KAFKA_START, error);
    g_autoptr(GArray) ends =
        starts != NULL ? tl_kafka_offsets(loop->host->kafka, loop->topic, TL_KAFKA_END, error) : NULL;
    if (ends == NULL)
        return NULL;
    g_auto(Notes) notes = {loop, producer, .topic = tl_running_name(loop->running, TL_CHECKPOINT_TOPIC)};
    for (int i = 0; i < saved->cnt; i++) {
        guint partition = (guint)saved->elems[i].partition;
        if (partition >= MIN(starts->len, ends->len)) {
            tl_fail(error, TL_ERROR_TRANSIENT, "the topic \"%s\" has no partition %u", loop->topic, partition);
            return NULL;
        }
        if (!settle_start(&notes, &saved->elems[i], g_array_index(starts, gint64, partition),
                          g_array_index(ends, gint64, partition), error))
            return NULL;
    }
    return g_steal_pointer(&saved);
}
