/* kafka.h: clients of the cluster's Kafka, with safe settings and errors that choose the caller's next action.
 *
 * An outage is TL_ERROR_TRANSIENT and names the brokers. What retrying cannot mend, such as a missing permission, is
 * TL_ERROR_FATAL. A missing topic is TL_ERROR_TRANSIENT too, since brokers say the same of one that is just being made.
 */
#pragma once

#include <librdkafka/rdkafka.h>

#include "common/io/config.h"

/* How long one request may take. */
enum {
    TL_KAFKA_TIMEOUT_MS = 6000
};

typedef rd_kafka_topic_partition_list_t TlKafkaPartitions;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlKafkaPartitions, rd_kafka_topic_partition_list_destroy)

typedef struct {
    rd_kafka_type_t type;
    /* Properties as name, value, ..., NULL. The configuration's own override defaults, but not required. */
    const char *const *defaults, *const *required;
    void (*prepare)(rd_kafka_conf_t *conf); /* May be NULL. Sets callbacks, whose opaque is the TlKafka. */
    void *owner;
} TlKafkaOptions;

typedef struct TlKafka TlKafka;

/* Does no I/O. */
TlKafka *tl_kafka_new(const TlConfig *config, const TlKafkaOptions *options, GError **error);

/* A client for kafka_admin.h and for asking about topics, which any number of threads may share. */
TlKafka *tl_kafka_open(const TlConfig *config, GError **error);
void tl_kafka_free(TlKafka *kafka);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlKafka, tl_kafka_free)

rd_kafka_t *tl_kafka_handle(const TlKafka *kafka);
void *tl_kafka_owner(const TlKafka *kafka);

/* The cause to give when what lies behind an open transaction never comes. */
#define TL_KAFKA_STALLED                                                                                               \
    "timed out; if the brokers are up, look for a hanging transaction with kafka-transactions.sh find-hanging"

/* Sets error to "could not <format>: <cause>" and returns FALSE. detail may be NULL. */
gboolean tl_kafka_fail(TlKafka *kafka, rd_kafka_resp_err_t code, const char *detail, GError **error, const char *format,
                       ...) G_GNUC_PRINTF(5, 6);

/* TRUE if outcome is NULL. Otherwise frees it, and fails as above. */
gboolean tl_kafka_check(TlKafka *kafka, rd_kafka_error_t *outcome, const char *action, GError **error);

/* Returns once a broker has answered. */
gboolean tl_kafka_connect(TlKafka *kafka, GError **error);

/* Asks the brokers, and so refreshes the client's idea of the leaders. *count is 0 if there is no such topic. */
gboolean tl_kafka_partition_count(TlKafka *kafka, const char *topic, guint *count, GError **error);

/* The same for a topic that should exist, waiting a little for one that is being made. */
gboolean tl_kafka_await_topic(TlKafka *kafka, const char *topic, guint *count, GError **error);

/* For tl_kafka_offsets: the log's first offset, and its end. The end is that of committed records, unless the client
 * has the isolation.level read_uncommitted. */
#define TL_KAFKA_START ((gint64)RD_KAFKA_OFFSET_BEGINNING)
#define TL_KAFKA_END ((gint64)RD_KAFKA_OFFSET_END)

/* A gint64 by partition. at is one of the above, or a record timestamp in milliseconds, which gives the first offset
 * at or after it, or -1 where there is none. */
GArray *tl_kafka_offsets(TlKafka *kafka, const char *topic, gint64 at, GError **error);

/* Whether Kafka takes name as a topic's. */
gboolean tl_kafka_topic_name_valid(TlText name);
