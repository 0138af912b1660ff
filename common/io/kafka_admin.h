/* kafka_admin.h: creating, describing and deleting topics and groups, with any client. Safe on any thread. */
#pragma once

#include "common/io/kafka.h"

typedef struct {
    const char *name;
    guint partitions;
    const char *const *settings; /* Such as "cleanup.policy", "compact", NULL; or NULL. */
} TlKafkaTopic;

/* With the brokers' default replication. One that exists is left as it is. */
gboolean tl_kafka_create_topics(TlKafka *kafka, const TlKafkaTopic *topics, size_t count, GError **error);

/* names is NULL-terminated. One that does not exist is no error; a group that still has members is transient. */
gboolean tl_kafka_delete_topics(TlKafka *kafka, const char *const *names, GError **error);
/* In an outage its request outlives the call, and older libraries abort when that expires: free the client soon. */
gboolean tl_kafka_delete_groups(TlKafka *kafka, const char *const *names, GError **error);

/* A topic's setting, such as "cleanup.policy", which the caller frees; empty if it has none. */
char *tl_kafka_topic_setting(TlKafka *kafka, const char *topic, const char *name, GError **error);

/* Asks for the records below offset to be deleted. It does not wait, and may fail unseen. */
void tl_kafka_trim(TlKafka *kafka, const char *topic, guint partition, gint64 offset);
