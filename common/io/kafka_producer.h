/* kafka_producer.h: sending records, plainly or in transactions. */
#pragma once

#include "common/io/kafka.h"

/* A key or value that is absent. As a value, it makes a tombstone. */
#define TL_KAFKA_NULL ((TlText){NULL, 0})

/* As a partition: the one that a Java client would choose for the key. */
#define TL_KAFKA_BY_KEY ((int)RD_KAFKA_PARTITION_UA)

/* The most bytes of key and value that a topic with Kafka's default settings takes in a record. */
enum {
    TL_KAFKA_RECORD_MAX = 1000 * 1000
};

typedef struct {
    /* With an id, every record is sent in a transaction, and the last producer with that id is fenced. */
    const char *transactional_id;
    int transaction_timeout_ms; /* 0 for 5 s. The brokers abort a transaction that lasts longer. */
    size_t record_max;          /* 0 for TL_KAFKA_RECORD_MAX. */
    gboolean compact;           /* Its records are so dense that compressing them would not pay. */
} TlKafkaProducerOptions;

/* Any number of threads may share a plain producer; one thread uses each transactional one. After any error, free a
 * transactional producer and make another. */
typedef struct TlKafkaProducer TlKafkaProducer;

/* options is NULL for a plain one, which does no I/O yet. */
TlKafkaProducer *tl_kafka_producer_new(const TlConfig *config, const TlKafkaProducerOptions *options, GError **error);

/* Drops what is not flushed, and aborts an open transaction if the brokers answer soon. */
void tl_kafka_producer_free(TlKafkaProducer *producer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlKafkaProducer, tl_kafka_producer_free)

/* For a transactional producer, now and then. One that has long been unused gives up its threads and connections, which
 * cost even when idle, until its next use. */
void tl_kafka_producer_rest(TlKafkaProducer *producer);

/* For this client, a log's end is past the records of open transactions too. Valid until the producer rests. */
TlKafka *tl_kafka_producer_client(TlKafkaProducer *producer, GError **error);

/* The topic's, as of this producer's first use of it. It must exist. */
gboolean tl_kafka_producer_partitions(TlKafkaProducer *producer, const char *topic, guint *count, GError **error);

typedef struct {
    TlText key, value;
} TlKafkaPair;

/* Both copy, begin a transaction if one is needed, and wait only while the producer's buffer is full. */
gboolean tl_kafka_send(TlKafkaProducer *producer, const char *topic, int partition, TlText key, TlText value,
                       GError **error);
gboolean tl_kafka_send_many(TlKafkaProducer *producer, const char *topic, int partition, const TlKafkaPair *records,
                            size_t count, GError **error);

/* For a plain producer: returns once the brokers have all that was sent. Fails if any record since the last flush was
 * lost, or after timeout_ms. */
gboolean tl_kafka_flush(TlKafkaProducer *producer, int timeout_ms, GError **error);

/* Adds offsets of the consumer's group to the transaction. The brokers refuse them, and so the transaction, unless
 * the consumer is still a member of the group's present generation. */
gboolean tl_kafka_send_offsets(TlKafkaProducer *producer, TlKafka *consumer, const TlKafkaPartitions *offsets,
                               GError **error);

/* Commits the open transaction, if there is one. After an error nobody knows whether it did. */
gboolean tl_kafka_commit(TlKafkaProducer *producer, GError **error);

gboolean tl_kafka_in_transaction(const TlKafkaProducer *producer);
