#include "worker/backlog.h"

#include "common/io/kafka_admin.h"

#define PROGRESS_GROUP "progress"

enum {
    DEFAULT_BUDGET = 1 << 30,
    CHECKS_PER_BUDGET = 16,
    RECHECK = TL_SECOND
};

void
tl_backlog_store(TlLoop *loop, const TlKafkaPartitions *offsets)
{
    g_autofree char *group = tl_running_name(loop->running, PROGRESS_GROUP);
    tl_kafka_store_offsets(loop->host->kafka, group, offsets);
}

/* -1 if the brokers do not tell. */
static gint64
count_unwritten(TlLoop *loop)
{
    g_autofree char *group = tl_running_name(loop->running, PROGRESS_GROUP);
    g_autofree char *topic = tl_running_name(loop->running, TL_WORK_TOPIC);
    g_autoptr(GArray) ends = tl_kafka_offsets(loop->host->kafka, topic, TL_KAFKA_END, NULL);
    g_autoptr(TlKafkaPartitions) stored =
        ends != NULL ? tl_kafka_stored_offsets(loop->host->kafka, group, topic, ends->len, NULL) : NULL;
    if (stored == NULL)
        return -1;
    gint64 count = 0;
    for (guint shard = 0; shard < ends->len; shard++) {
        const rd_kafka_topic_partition_t *done = rd_kafka_topic_partition_list_find(stored, topic, (int)shard);
        /* The last offset is a transaction's marker, which no shard is fed. */
        count += MAX(g_array_index(ends, gint64, shard) - 1 - (done != NULL ? MAX(done->offset, 0) : 0), 0);
    }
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
    gint64 unwritten = count_unwritten(loop);
    backlog->checked_at = g_get_monotonic_time();
    if (unwritten >= 0)
        backlog->over_budget = (double)unwritten * backlog->offset_size > (double)budget;
}
