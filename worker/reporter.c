#include "worker/reporter.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/io/kafka_producer.h"
#include "common/protocol/control.h"

enum {
    LINES_KEPT = 1000,
    RETRY = TL_SECOND
};

typedef struct {
    GHashTable *reports; /* The key, and the value or NULL for a tombstone. */
    GPtrArray *lines;    /* Keys and values in turn. */
} Outbox;

struct TlReporter {
    const TlConfig *config;
    const char *worker_id;
    char *status_topic, *log_topic;
    TlKafkaProducer *producer;
    GThread *thread;
    GMutex lock;
    GCond changed;
    Outbox waiting;
    char *outage; /* NULL while Kafka answers. */
    gboolean finishing;
};

static Outbox
outbox_new(void)
{
    return (Outbox){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    g_ptr_array_new_with_free_func(g_free)};
}

static void
outbox_clear(Outbox *outbox)
{
    g_hash_table_unref(outbox->reports);
    g_ptr_array_unref(outbox->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outbox, outbox_clear)

static gboolean
deliver(TlReporter *reporter, const Outbox *outbox, GError **error)
{
    if (reporter->producer == NULL &&
        (reporter->producer = tl_kafka_producer_new(reporter->config, NULL, error)) == NULL)
        return FALSE;
    GHashTableIter each;
    g_hash_table_iter_init(&each, outbox->reports);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);)
        if (!tl_kafka_send(reporter->producer, reporter->status_topic, 0, tl_text(key),
                           value != NULL ? tl_text(value) : TL_KAFKA_NULL, error))
            return FALSE;
    for (guint i = 0; i < outbox->lines->len; i += 2)
        if (!tl_kafka_send(reporter->producer, reporter->log_topic, 0, tl_text(outbox->lines->pdata[i]),
                           tl_text(outbox->lines->pdata[i + 1]), error))
            return FALSE;
    return tl_kafka_flush(reporter->producer, TL_KAFKA_TIMEOUT_MS, error);
}

/* Puts back what nothing newer has replaced. */
static void
keep_for_retry(TlReporter *reporter, Outbox *failed)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, failed->reports);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);)
        if (!g_hash_table_contains(reporter->waiting.reports, key))
            g_hash_table_insert(reporter->waiting.reports, g_strdup(key), g_strdup(value));
    g_ptr_array_extend_and_steal(failed->lines, reporter->waiting.lines);
    reporter->waiting.lines = g_ptr_array_ref(failed->lines);
}

/* Runs under the lock, which it lets go while it sends. */
static gboolean
send_waiting(TlReporter *reporter)
{
    g_auto(Outbox) outbox = reporter->waiting;
    reporter->waiting = outbox_new();
    gboolean was_out = reporter->outage != NULL;
    g_mutex_unlock(&reporter->lock);

    g_autoptr(GError) error = NULL;
    gboolean delivered = deliver(reporter, &outbox, &error);
    if (!delivered)
        g_clear_pointer(&reporter->producer, tl_kafka_producer_free);
    if (!delivered && !was_out)
        tl_log(TL_LOG_WARNING, NULL, "%s; trying again", error->message);
    else if (delivered && was_out)
        tl_log(TL_LOG_INFO, NULL, "Kafka answers again");

    g_mutex_lock(&reporter->lock);
    g_free(reporter->outage);
    reporter->outage = delivered ? NULL : g_strdup(error->message);
    if (!delivered)
        keep_for_retry(reporter, &outbox);
    return delivered;
}

static void *
run(void *data)
{
    TlReporter *reporter = data;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reporter->lock);
    for (;;) {
        gboolean empty = g_hash_table_size(reporter->waiting.reports) == 0 && reporter->waiting.lines->len == 0;
        if (reporter->finishing && (empty || reporter->outage != NULL))
            break;
        if (empty) {
            g_cond_wait(&reporter->changed, &reporter->lock);
        } else if (!send_waiting(reporter)) {
            gint64 retry_at = g_get_monotonic_time() + RETRY;
            while (!reporter->finishing && g_cond_wait_until(&reporter->changed, &reporter->lock, retry_at))
                continue;
        }
    }
    return NULL;
}

TlReporter *
tl_reporter_new(const TlConfig *config, const char *worker_id, GError **error)
{
    TlKafkaProducer *producer = tl_kafka_producer_new(config, NULL, error);
    if (producer == NULL)
        return NULL;
    TlReporter *reporter = g_new0(TlReporter, 1);
    reporter->config = config;
    reporter->worker_id = worker_id;
    reporter->producer = producer;
    reporter->status_topic = tl_cluster_name(config->cluster, TL_STATUS_TOPIC);
    reporter->log_topic = tl_cluster_name(config->cluster, TL_LOG_TOPIC);
    reporter->waiting = outbox_new();
    g_mutex_init(&reporter->lock);
    g_cond_init(&reporter->changed);
    reporter->thread = g_thread_new("reporter", run, reporter);
    return reporter;
}

void
tl_reporter_flush(TlReporter *reporter)
{
    g_mutex_lock(&reporter->lock);
    reporter->finishing = TRUE;
    g_cond_broadcast(&reporter->changed);
    g_mutex_unlock(&reporter->lock);
    g_clear_pointer(&reporter->thread, g_thread_join);
}

void
tl_reporter_free(TlReporter *reporter)
{
    tl_reporter_flush(reporter);
    tl_kafka_producer_free(reporter->producer);
    outbox_clear(&reporter->waiting);
    g_mutex_clear(&reporter->lock);
    g_cond_clear(&reporter->changed);
    g_free(reporter->outage);
    g_free(reporter->status_topic);
    g_free(reporter->log_topic);
    g_free(reporter);
}

static void
post(TlReporter *reporter, TlReport *report, gboolean retracted)
{
    report->worker_id = (char *)reporter->worker_id;
    report->time = g_get_real_time();
    char *key = tl_report_key(report);
    char *value = retracted ? NULL : tl_report_encode(report);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reporter->lock);
    g_hash_table_insert(reporter->waiting.reports, key, value);
    g_cond_broadcast(&reporter->changed);
}

void
tl_reporter_send(TlReporter *reporter, TlReport *report)
{
    post(reporter, report, FALSE);
}

void
tl_reporter_retract(TlReporter *reporter, TlReport *report)
{
    post(reporter, report, TRUE);
}

void
tl_reporter_log(TlReporter *reporter, const char *incarnation, const char *level, const char *message)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reporter->lock);
    GPtrArray *lines = reporter->waiting.lines;
    if (lines->len >= 2 * LINES_KEPT)
        g_ptr_array_remove_range(lines, 0, LINES_KEPT);
    g_ptr_array_add(lines, g_strdup(incarnation));
    g_ptr_array_add(lines, tl_log_encode(g_get_real_time(), level, reporter->worker_id, message));
    g_cond_broadcast(&reporter->changed);
}

gboolean
tl_reporter_connected(TlReporter *reporter, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&reporter->lock);
    return reporter->outage == NULL || tl_fail(error, TL_ERROR_TRANSIENT, "%s", reporter->outage);
}
