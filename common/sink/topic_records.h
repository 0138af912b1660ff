/* topic_records.h: rows as the keys and values of Kafka records. No I/O, and safe on any thread. */
#pragma once

#include "common/io/kafka_producer.h"
#include "common/protocol/placement.h"
#include "common/sink/sink.h"

/* Records for one topic. */
typedef struct {
    char *topic;
    int lane; /* The partition, modulo the topic's count; or TL_KAFKA_BY_KEY. */
    GString *bytes;
    TlKafkaPair *records; /* They point into bytes. */
    size_t count;
    /* With a Schema Registry: the schemas whose ids are yet to be filled in. Otherwise NULL. */
    char *key_schema, *value_schema;
} TlTopicBatch;

typedef struct {
    const char *cluster;
    const char *followed; /* The topic whose records the task follows, and must not feed; or NULL. */
    TlFormat format;
    gboolean registry;
    const TlPlacement *placement; /* In a bounded run with a pattern: gives each match the lane it has in a cluster. */
} TlTopicStyle;

/* The topic that takes a plan's rows of that target. The caller frees it. */
char *tl_topic_of_target(const TlPlan *plan, TlText target);

/* TlTopicBatch, in the order to send. */
GPtrArray *tl_topic_encode(const TlTopicStyle *style, const TlWrite *write, const TlRejects *rejects);

void tl_topic_batch_set_ids(TlTopicBatch *batch, guint32 key_id, guint32 value_id);
