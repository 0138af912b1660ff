#include "common/sink/topic_sink.h"

#include "common/io/kafka_admin.h"
#include "common/io/kafka_group.h"
#include "common/io/kafka_reader.h"
#include "common/io/registry.h"
#include "common/protocol/control.h"
#include "common/sink/targets.h"
#include "common/sink/topic_records.h"

/* A bounded run is one transaction, and this is the longest that brokers allow by default. */
enum {
    RUN_TIMEOUT_MS = 15 * 60 * 1000
};

typedef struct {
    TlSink base;
    const TlConfig *config;
    const TlFence *fence; /* NULL in a bounded run. */
    TlTopicStyle style;
    TlPlacement *placement;
    guint new_partitions; /* Of a topic that has to be created. */
    TlKafkaProducer *producer;
    TlRegistry *registry;
    GHashTable *topics;         /* Those that are known to exist: the name, and its partition count. */
    TlKafkaReader *checkpoints; /* Only while shards are being claimed. */
} TopicSink;

static gboolean
find_or_create(TopicSink *sink, const char *topic, guint *count, GError **error)
{
    *count = GPOINTER_TO_UINT(g_hash_table_lookup(sink->topics, topic));
    if (*count > 0)
        return TRUE;
    TlKafka *kafka = tl_kafka_producer_client(sink->producer, error);
    if (kafka == NULL || !tl_targets_admit(g_hash_table_size(sink->topics), error) ||
        !tl_kafka_partition_count(kafka, topic, count, error) ||
        (*count == 0 && !tl_kafka_create_topics(kafka, &(TlKafkaTopic){topic, sink->new_partitions, NULL}, 1, error)) ||
        !tl_kafka_producer_partitions(sink->producer, topic, count, error))
        return FALSE;
    g_hash_table_insert(sink->topics, g_strdup(topic), GUINT_TO_POINTER(*count));
    return TRUE;
}

static gboolean
register_schemas(TopicSink *sink, TlTopicBatch *batch, GError **error)
{
    g_autofree char *key_subject = g_strconcat(batch->topic, "-key", NULL);
    g_autofree char *value_subject = g_strconcat(batch->topic, "-value", NULL);
    guint32 key_id = 0, value_id;
    if ((batch->key_schema != NULL &&
         !tl_registry_register(sink->registry, key_subject, batch->key_schema, &key_id, error)) ||
        !tl_registry_register(sink->registry, value_subject, batch->value_schema, &value_id, error))
        return FALSE;
    tl_topic_batch_set_ids(batch, key_id, value_id);
    return TRUE;
}

static void *
topic_encode(TlSink *base, const TlWrite *write, const TlRejects *rejects)
{
    return tl_topic_encode(&((TopicSink *)base)->style, write, rejects);
}

static gboolean
topic_stage(TlSink *base, void *encoded, const TlRejects *rejects G_GNUC_UNUSED, GError **error)
{
    TopicSink *sink = (TopicSink *)base;
    g_autoptr(GPtrArray) batches = encoded;
    for (guint i = 0; i < batches->len; i++) {
        TlTopicBatch *batch = g_ptr_array_index(batches, i);
        guint count;
        if (!find_or_create(sink, batch->topic, &count, error) ||
            (batch->value_schema != NULL && !register_schemas(sink, batch, error)))
            return FALSE;
        int partition = batch->lane == TL_KAFKA_BY_KEY ? TL_KAFKA_BY_KEY : batch->lane % (int)count;
        if (!tl_kafka_send_many(sink->producer, batch->topic, partition, batch->records, batch->count, error))
            return FALSE;
    }
    return TRUE;
}

/* Kafka refuses no single row: one that it will not take fails the commit. */
static gboolean
topic_flush(TlSink *base, const TlRejects *rejects G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    TopicSink *sink = (TopicSink *)base;
    g_clear_pointer(&sink->checkpoints, tl_kafka_reader_free);
    if (sink->fence != NULL)
        tl_kafka_producer_rest(sink->producer);
    return TRUE;
}

static char *
checkpoint_key(guint shard)
{
    return g_strdup_printf("shard/%u", shard);
}

static gboolean
send_checkpoints(TopicSink *sink, const TlCheckpoint *checkpoints, guint count, GError **error)
{
    const TlFence *fence = sink->fence;
    guint partitions;
    if (!tl_kafka_producer_partitions(sink->producer, fence->checkpoint_topic, &partitions, error))
        return FALSE;
    g_autoptr(TlKafkaPartitions) offsets = rd_kafka_topic_partition_list_new((int)count);
    for (guint i = 0; i < count; i++) {
        guint shard = checkpoints[i].shard;
        g_autofree char *key = checkpoint_key(shard);
        TlText value = tl_bytes_text(checkpoints[i].bytes);
        if (!tl_kafka_send(sink->producer, fence->checkpoint_topic, (int)(shard % partitions), tl_text(key), value,
                           error))
            return FALSE;
        gint64 offset = fence->offset(fence->user, shard);
        rd_kafka_topic_partition_list_add(offsets, fence->topic, (int)shard)->offset = MAX(offset, 0);
    }
    return tl_kafka_send_offsets(sink->producer, fence->member, offsets, error);
}

static gboolean
topic_commit(TlSink *base, const TlCheckpoint *checkpoints, guint count, GError **error)
{
    TopicSink *sink = (TopicSink *)base;
    g_assert(sink->fence == NULL || count > 0);
    return (sink->fence == NULL || send_checkpoints(sink, checkpoints, count, error)) &&
           tl_kafka_commit(sink->producer, error);
}

/* A former owner that has sent its offsets may still commit, so first wait for that. Its checkpoint may then lie behind
 * another's open transaction, so read to the true end of the log. */
static gboolean
topic_claim(TlSink *base, guint shard, GBytes **checkpoint, GError **error)
{
    TopicSink *sink = (TopicSink *)base;
    const TlFence *fence = sink->fence;
    g_autoptr(TlKafkaPartitions) claimed = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(claimed, fence->topic, (int)shard);
    if (!tl_kafka_committed(fence->member, claimed, error))
        return FALSE;
    TlKafka *kafka = tl_kafka_producer_client(sink->producer, error);
    g_autoptr(GArray) ends =
        kafka != NULL ? tl_kafka_offsets(kafka, fence->checkpoint_topic, TL_KAFKA_END, error) : NULL;
    if (ends == NULL)
        return FALSE;
    if (sink->checkpoints == NULL &&
        (sink->checkpoints = tl_kafka_reader_new(sink->config, fence->checkpoint_topic, FALSE, error)) == NULL)
        return FALSE;
    guint partition = shard % ends->len;
    g_autofree char *key = checkpoint_key(shard);
    return tl_kafka_read_last(sink->checkpoints, partition, g_array_index(ends, gint64, partition), tl_text(key),
                              checkpoint, error);
}

static void
topic_free(TlSink *base)
{
    TopicSink *sink = (TopicSink *)base;
    tl_kafka_reader_free(sink->checkpoints);
    tl_kafka_producer_free(sink->producer);
    g_clear_pointer(&sink->registry, tl_registry_free);
    g_clear_pointer(&sink->placement, tl_placement_free);
    g_hash_table_unref(sink->topics);
    g_free(sink);
}

static const TlSinkOps topic_ops = {
    .encode = topic_encode,
    .stage = topic_stage,
    .flush = topic_flush,
    .commit = topic_commit,
    .claim = topic_claim,
    .discard = (GDestroyNotify)g_ptr_array_unref,
    .free = topic_free,
};

/* Runs of one task share an id, so that the next one aborts what a killed one left open. */
static TlKafkaProducer *
new_run_producer(const TlSinkOptions *options, GError **error)
{
    g_autofree char *part = g_strconcat("run.", options->plan->name, NULL);
    g_autofree char *id = tl_cluster_name(options->config->cluster, part);
    return tl_kafka_producer_new(
        options->config, &(TlKafkaProducerOptions){.transactional_id = id, .transaction_timeout_ms = RUN_TIMEOUT_MS},
        error);
}

static gboolean
connect_sink(TopicSink *sink, const TlSinkOptions *options, GError **error)
{
    const TlPlan *plan = options->plan;
    if (sink->style.registry &&
        (sink->registry = tl_registry_open(options->config, plan->output->registry, error)) == NULL)
        return FALSE;
    sink->producer = sink->fence != NULL ? tl_kafka_producer_new(options->config, &sink->fence->producer, error)
                                         : new_run_producer(options, error);
    if (sink->producer == NULL || plan->target == NULL)
        return sink->producer != NULL;
    g_autofree char *topic = tl_topic_of_target(plan, tl_text(plan->target));
    guint count;
    return find_or_create(sink, topic, &count, error);
}

TlSink *
tl_topic_sink_open(const TlSinkOptions *options, GError **error)
{
    const TlPlan *plan = options->plan;
    TopicSink *sink = g_new0(TopicSink, 1);
    sink->base.ops = &topic_ops;
    sink->config = options->config;
    sink->fence = options->fence;
    sink->new_partitions = plan->cluster.shards;
    sink->topics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if ((sink->fence == NULL || options->scheduled) && plan->matches != NULL && !plan->writes_back)
        sink->placement = tl_placement_new(plan, NULL);
    TlFormat format = options->destination.format;
    gboolean follows = sink->fence != NULL && tl_task_kind(plan) == TL_TASK_DIRECT;
    sink->style = (TlTopicStyle){options->config->cluster, follows ? plan->source->name : NULL, format,
                                 format == TL_FORMAT_AVRO && plan->output->registry != NULL, sink->placement};
    if (connect_sink(sink, options, error))
        return &sink->base;
    topic_free(&sink->base);
    return NULL;
}
