#include "worker/backlog.h"

#include "common/io/kafka_reader.h"

enum {
    DEFAULT_BUDGET = 1 << 30,
    CHECKS_PER_BUDGET = 16,
    RECHECK = TL_SECOND
};

typedef struct {
    const char *incarnation;
    GHashTable *reports;
} Search;

static gboolean
keep_report(void *user, const TlKafkaRecord *record, GError **error)
{
    (void)error;
    const Search *search = user;
    size_t length = strlen(search->incarnation);
    if (record->key.length > length && memcmp(record->key.data, search->incarnation, length) == 0)
        g_hash_table_insert(search->reports, g_strndup(record->key.data, record->key.length),
                            g_bytes_new(record->value.data, record->value.length));
    return TRUE;
}

static gboolean
read_reports(TlBacklog *backlog, TlLoop *loop)
{
    if (backlog->reports == NULL)
        backlog->reports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autofree char *topic = tl_cluster_name(loop->host->config->cluster, TL_STATUS_TOPIC);
    g_autoptr(GArray) ends = tl_kafka_offsets(loop->host->kafka, topic, TL_KAFKA_END, NULL);
    g_autoptr(TlKafkaReader) reader = ends != NULL ? tl_kafka_reader_new(loop->host->config, topic, FALSE, NULL) : NULL;
    if (reader == NULL)
        return FALSE;
    gint64 from = backlog->status_offset > 0 ? backlog->status_offset : TL_KAFKA_START;
    gint64 end = g_array_index(ends, gint64, 0);
    Search search = {loop->record->incarnation, backlog->reports};
    gboolean read = tl_kafka_read(reader, 0, from, end, keep_report, &search, NULL);
    backlog->status_offset = read ? end : 0;
    return read;
}

static gint64
written_offset(const TlBacklog *backlog, const TlLoop *loop, guint shard)
{
    TlReport wanted = {.kind = TL_REPORT_SHARD, .incarnation = loop->record->incarnation, .shard.number = shard};
    g_autofree char *key = tl_report_key(&wanted);
    GBytes *value = g_hash_table_lookup(backlog->reports, key);
    if (value == NULL)
        return 0;
    g_autoptr(TlReport) report = tl_report_decode(tl_bytes_text(value), NULL);
    return report != NULL && report->kind == TL_REPORT_SHARD ? report->shard.offset : 0;
}

/* -1 if the brokers do not tell. */
static gint64
count_unwritten(TlBacklog *backlog, TlLoop *loop)
{
    g_autofree char *topic = tl_running_name(loop->running, TL_WORK_TOPIC);
    g_autoptr(GArray) ends = tl_kafka_offsets(loop->host->kafka, topic, TL_KAFKA_END, NULL);
    if (ends == NULL || !read_reports(backlog, loop))
        return -1;
    gint64 count = 0;
    /* The last offset is a transaction's marker, which no shard is fed. */
    for (guint shard = 0; shard < ends->len; shard++)
        count += MAX(g_array_index(ends, gint64, shard) - 1 - written_offset(backlog, loop, shard), 0);
    return count;
}

void
tl_backlog_check(TlBacklog *backlog, TlLoop *loop)
{
    size_t budget = loop->host->config->backlog > 0 ? loop->host->config->backlog : DEFAULT_BUDGET;
    if (backlog->over_budget ? g_get_monotonic_time() - backlog->checked_at < RECHECK
                             : backlog->bytes <= budget / CHECKS_PER_BUDGET)
        return;
    if (backlog->offsets > 0)
        backlog->offset_size = (double)backlog->bytes / (double)backlog->offsets;
    backlog->bytes = backlog->offsets = 0;
    gint64 unwritten = count_unwritten(backlog, loop);
    backlog->checked_at = g_get_monotonic_time();
    if (unwritten >= 0)
        backlog->over_budget = (double)unwritten * backlog->offset_size > (double)budget;
}

void
tl_backlog_clear(TlBacklog *backlog)
{
    g_clear_pointer(&backlog->reports, g_hash_table_unref);
}
