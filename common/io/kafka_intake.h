/* kafka_intake.h: the queue through which a reader or a group's member takes the records of one topic.
 *
 * Records are taken by callback, which costs half of polling them one by one. The library's idea of our position then
 * runs ahead on topics with transactions, so the intake keeps each partition's next offset itself, and drops whatever
 * lies below it. One thread uses each intake. */
#pragma once

#include "common/io/kafka.h"

/* Borrowed for the call. An absent key or value has NULL data. */
typedef struct {
    TlText key, value;
    guint partition;
    gint64 offset;
    TlTime timestamp; /* -1 if it has none. */
    const rd_kafka_message_t *message;
} TlKafkaRecord;

/* The last header of that name; its data is NULL if there is none. Headers are parsed only when one is asked for. */
TlText tl_kafka_record_header(const TlKafkaRecord *record, const char *name);

/* FALSE stops the reading, which then fails with that error. */
typedef gboolean (*TlKafkaTake)(void *user, const TlKafkaRecord *record, GError **error);

#define TL_KAFKA_NO_END G_MAXINT64

typedef struct {
    gboolean reading;
    gint64 next; /* All below has been taken, or holds no committed record. */
    gint64 to;
    gboolean at_end;       /* The last thing to come was the end of the log. */
    gboolean out_of_range; /* The log no longer holds next, or never did. */
} TlKafkaCursor;

typedef struct {
    TlKafka *kafka;
    char *topic;
    rd_kafka_queue_t *queue;
    GArray *cursors; /* TlKafkaCursor by partition. */
} TlKafkaIntake;

/* The consumer properties that an intake relies on, and those that make it fast, for a TlKafkaOptions. */
#define TL_KAFKA_INTAKE_REQUIRED                                                                                       \
    "enable.auto.commit", "false", "enable.auto.offset.store", "false", "auto.offset.reset", "error",                  \
        "enable.partition.eof", "true", "isolation.level", "read_committed"
#define TL_KAFKA_INTAKE_DEFAULTS                                                                                       \
    "check.crcs", "true", "queued.min.messages", "20000", "queued.max.messages.kbytes", "4096", "fetch.max.bytes",     \
        "4194304", "receive.message.max.bytes", "134217728", "max.partition.fetch.bytes", "393216",                    \
        "fetch.error.backoff.ms", "50"

void tl_kafka_intake_init(TlKafkaIntake *intake, TlKafka *kafka, const char *topic);
void tl_kafka_intake_clear(TlKafkaIntake *intake);

/* Valid until the next call with a higher partition. */
TlKafkaCursor *tl_kafka_intake_cursor(TlKafkaIntake *intake, guint partition);

/* Waits up to timeout_ms for anything to come, and takes all that has. A partition that is out of range is only marked
 * so. After an error, records have been dropped, and each partition must be read again from its cursor. */
gboolean tl_kafka_intake_drain(TlKafkaIntake *intake, int timeout_ms, TlKafkaTake take, void *user, GError **error);

/* Makes the library's threads fetch now, where they might otherwise sleep for a second. */
void tl_kafka_intake_wake(TlKafkaIntake *intake);
