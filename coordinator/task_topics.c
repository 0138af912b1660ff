#include "coordinator/task_topics.h"

#include "common/io/kafka_admin.h"
#include "common/io/kafka_producer.h"

enum {
    LEAVE_PATIENCE = 15 * TL_SECOND,
    LEAVE_PAUSE = 100 * TL_MILLISECOND
};

gboolean
tl_task_topics_create(TlCluster *cluster, const TlTaskRecord *record, GError **error)
{
    /* Trimming frees whole segments, and compaction leaves the open one alone, so both are kept small. */
    g_autofree char *largest = g_strdup_printf("%d", TL_WORK_MESSAGE_MAX);
    const char *const trimmed[] = {
        "cleanup.policy", "delete",        "retention.ms", "-1", "retention.bytes", "-1", "max.message.bytes",
        largest,          "segment.bytes", "268435456",    NULL};
    const char *const compacted[] = {"cleanup.policy", "compact",       "max.message.bytes", largest, "segment.ms",
                                     "600000",         "segment.bytes", "134217728",         NULL};
    g_autofree char *work = tl_task_name(cluster->config->cluster, record, TL_WORK_TOPIC);
    g_autofree char *rejects = tl_task_name(cluster->config->cluster, record, TL_REJECT_TOPIC);
    g_autofree char *checkpoints = tl_task_name(cluster->config->cluster, record, TL_CHECKPOINT_TOPIC);
    TlKafkaTopic topics[] = {
        {work, record->shards, trimmed}, {rejects, 1, compacted}, {checkpoints, record->shards, compacted}};
    return tl_kafka_create_topics(cluster->kafka, topics, G_N_ELEMENTS(topics), error);
}

gboolean
tl_task_topics_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error)
{
    g_autofree char *work = tl_task_name(cluster->config->cluster, record, TL_WORK_TOPIC);
    g_autofree char *rejects = tl_task_name(cluster->config->cluster, record, TL_REJECT_TOPIC);
    g_autofree char *checkpoints = tl_task_name(cluster->config->cluster, record, TL_CHECKPOINT_TOPIC);
    return tl_kafka_delete_topics(cluster->kafka, (const char *[]){work, rejects, checkpoints, NULL}, error);
}

gboolean
tl_task_groups_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error)
{
    g_autofree char *route = tl_task_name(cluster->config->cluster, record, TL_ROUTE_GROUP);
    g_autofree char *shard = tl_task_name(cluster->config->cluster, record, TL_SHARD_GROUP);
    /* In an outage the request stays pending, and librdkafka 2.0 aborts the process if it ever times out. Closing its
     * client cancels it, so it gets one of its own. */
    g_autoptr(TlKafka) kafka = tl_kafka_open(cluster->config, error);
    if (kafka == NULL)
        return FALSE;
    for (gint64 deadline = g_get_monotonic_time() + LEAVE_PATIENCE;; g_usleep(LEAVE_PAUSE)) {
        g_autoptr(GError) cause = NULL;
        if (tl_kafka_delete_groups(kafka, (const char *[]){route, shard, NULL}, &cause))
            return TRUE;
        if (cause->code != TL_ERROR_TRANSIENT || g_get_monotonic_time() > deadline) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
    }
}

gboolean
tl_task_reports_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error)
{
    if (!tl_board_sync(cluster->board, cluster->kafka, error))
        return FALSE;
    GMutexLocker *locker = tl_board_lock(cluster->board);
    g_auto(GStrv) keys = tl_board_keys(cluster->board, record);
    g_mutex_locker_free(locker);
    g_autofree char *topic = tl_cluster_name(cluster->config->cluster, TL_STATUS_TOPIC);
    g_autoptr(TlKafkaProducer) producer = tl_kafka_producer_new(cluster->config, NULL, error);
    for (char **key = keys; producer != NULL && *key != NULL; key++)
        if (!tl_kafka_send(producer, topic, 0, tl_text(*key), TL_KAFKA_NULL, error))
            return FALSE;
    return producer != NULL && tl_kafka_flush(producer, TL_KAFKA_TIMEOUT_MS, error);
}
