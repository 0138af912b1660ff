#include "coordinator/journal.h"

#include "common/io/kafka_reader.h"

/* Reads what the topic holds of the offsets from from up to *to, which it lowers to the topic's end. */
static gboolean
read_topic(TlCluster *cluster, const char *topic, gint64 from, gint64 *to, TlKafkaTake take, void *user, GError **error)
{
    g_autoptr(GArray) starts = tl_kafka_offsets(cluster->kafka, topic, TL_KAFKA_START, error);
    g_autoptr(GArray) ends = starts != NULL ? tl_kafka_offsets(cluster->kafka, topic, TL_KAFKA_END, error) : NULL;
    if (ends == NULL)
        return FALSE;
    from = MAX(from, g_array_index(starts, gint64, 0));
    *to = MIN(*to, g_array_index(ends, gint64, 0));
    if (from >= *to)
        return TRUE;
    g_autoptr(TlKafkaReader) reader = tl_kafka_reader_new(cluster->config, topic, FALSE, error);
    return reader != NULL && tl_kafka_read(reader, 0, from, *to, take, user, error);
}

/* With its time as text. NULL for a tombstone. */
static json_t *
decode_entry(TlText value)
{
    json_t *entry = value.data != NULL ? json_loadb(value.data, value.length, JSON_ALLOW_NUL, NULL) : NULL;
    json_object_set_new(entry, "time", tl_json_time(json_integer_value(json_object_get(entry, "time"))));
    json_object_del(entry, "format");
    return entry;
}

/* There may be millions of rejects, so the first pass keeps only this of each, and a second fetches those to show. */
typedef struct {
    guint64 key_hash;
    gint64 offset;
    const char *reason; /* Interned. */
} Standing;

static gboolean
note_standing(void *standing, const TlKafkaRecord *record, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) reject = decode_entry(record->value);
    Standing entry = {tl_text_hash(record->key), record->offset,
                      g_intern_string(json_string_value(json_object_get(reject, "reason")))};
    if (entry.reason != NULL)
        g_hash_table_add(standing, g_memdup2(&entry, sizeof entry));
    else
        g_hash_table_remove(standing, &entry);
    return TRUE;
}

static int
compare_offsets(const void *a, const void *b)
{
    gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
    return (left > right) - (left < right);
}

typedef struct {
    GArray *offsets;
    json_t *rejects;
} Page;

static gboolean
add_to_page(void *user, const TlKafkaRecord *record, GError **error G_GNUC_UNUSED)
{
    Page *page = user;
    if (!g_array_binary_search(page->offsets, &record->offset, compare_offsets, NULL))
        return TRUE;
    json_t *reject = decode_entry(record->value);
    const char *encoded = json_string_value(json_object_get(reject, "original"));
    size_t size;
    g_autofree guchar *bytes = g_base64_decode(encoded != NULL ? encoded : "", &size);
    g_autofree char *text = g_utf8_make_valid((const char *)bytes, (gssize)size);
    json_object_set_new(reject, "original_base64", json_string(encoded != NULL ? encoded : ""));
    json_object_set_new(reject, "original", json_string(text));
    json_array_append_new(page->rejects, reject);
    return TRUE;
}

/* Counts all by reason, and gives the sorted offsets of those with the wanted one. */
static GArray *
tally(GHashTable *standing, const char *wanted, json_t *reasons)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(gint64));
    GHashTableIter entries;
    Standing *entry;
    for (g_hash_table_iter_init(&entries, standing); g_hash_table_iter_next(&entries, (void **)&entry, NULL);) {
        json_int_t count = json_integer_value(json_object_get(reasons, entry->reason));
        json_object_set_new(reasons, entry->reason, json_integer(count + 1));
        if (wanted == NULL || g_str_equal(wanted, entry->reason))
            g_array_append_val(offsets, entry->offset);
    }
    g_array_sort(offsets, compare_offsets);
    return offsets;
}

json_t *
tl_journal_rejects(TlCluster *cluster, const TlTaskRecord *record, const char *reason, guint skip, guint limit,
                   GError **error)
{
    g_autofree char *topic = tl_task_name(cluster->config->cluster, record, TL_REJECT_TOPIC);
    g_autoptr(GHashTable) standing = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (!read_topic(cluster, topic, 0, &(gint64){TL_KAFKA_NO_END}, note_standing, standing, error))
        return NULL;
    g_autoptr(json_t) reasons = json_object();
    g_autoptr(json_t) rejects = json_array();
    g_autoptr(GArray) offsets = tally(standing, reason, reasons);
    guint total = offsets->len;
    g_array_set_size(offsets, total - MIN(skip, total));
    g_array_remove_range(offsets, 0, offsets->len - MIN(limit, offsets->len));
    if (offsets->len > 0 && !read_topic(cluster, topic, g_array_index(offsets, gint64, 0),
                                        &(gint64){g_array_index(offsets, gint64, offsets->len - 1) + 1}, add_to_page,
                                        &(Page){offsets, rejects}, error))
        return NULL;
    return json_pack("{s:i, s:O, s:O}", "total", total, "reasons", reasons, "rejects", rejects);
}

typedef struct {
    TlText incarnation;
    guint limit;
    GQueue values; /* GBytes */
} Tail;

static gboolean
add_to_tail(void *user, const TlKafkaRecord *record, GError **error G_GNUC_UNUSED)
{
    Tail *tail = user;
    if (tl_text_equal(record->key, tail->incarnation))
        g_queue_push_tail(&tail->values, g_bytes_new(record->value.data, record->value.length));
    if (tail->values.length > tail->limit)
        g_bytes_unref(g_queue_pop_head(&tail->values));
    return TRUE;
}

json_t *
tl_journal_logs(TlCluster *cluster, const TlTaskRecord *record, gint64 after, guint limit, GError **error)
{
    g_autofree char *topic = tl_cluster_name(cluster->config->cluster, TL_LOG_TOPIC);
    Tail tail = {tl_text(record->incarnation), limit, G_QUEUE_INIT};
    gint64 next = TL_KAFKA_NO_END;
    gboolean read = read_topic(cluster, topic, after, &next, add_to_tail, &tail, error);
    g_autoptr(json_t) lines = json_array();
    while (tail.values.length > 0) {
        g_autoptr(GBytes) value = g_queue_pop_head(&tail.values);
        json_array_append_new(lines, decode_entry(tl_bytes_text(value)));
    }
    return read ? json_pack("{s:O, s:I}", "lines", lines, "next", (json_int_t)next) : NULL;
}
