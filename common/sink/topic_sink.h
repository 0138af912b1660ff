/* topic_sink.h: rows as Kafka records, committed with their checkpoints in one transaction. */
#pragma once

#include "common/io/kafka_producer.h"
#include "common/sink/sink.h"

/* Ties a sink's commits to its worker's membership of the consumer group that shares out the shards. Each transaction
 * carries offsets of that group, which the brokers refuse from a member that has been replaced. */
typedef struct TlFence {
    TlKafka *member;
    const char *topic;                         /* The group's: a shard is one of its partitions. */
    gint64 (*offset)(void *user, guint shard); /* What the shard is to read next. */
    void *user;
    const char *checkpoint_topic;
    TlKafkaProducerOptions producer;
} TlFence;

TlSink *tl_topic_sink_open(const TlSinkOptions *options, GError **error);
