/* kafka_reader.h: the committed records of ranges of one topic, outside any consumer group.
 *
 * A range ends properly where its last offsets are transaction markers, aborted records or gaps left by compaction.
 * One thread uses each reader. After an error every range is dropped, and the reader may be used again. */
#pragma once

#include "common/io/kafka_intake.h"

typedef struct TlKafkaReader TlKafkaReader;

/* Does no I/O. A reader that follows waits at the brokers for new records, so it is idle when they are; any other
 * starts each range sooner. */
TlKafkaReader *tl_kafka_reader_new(const TlConfig *config, const char *topic, gboolean follows, GError **error);
void tl_kafka_reader_free(TlKafkaReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlKafkaReader, tl_kafka_reader_free)

/* For tl_kafka_offsets and the like. */
TlKafka *tl_kafka_reader_client(const TlKafkaReader *reader);

/* Starts on the offsets from from, which may be TL_KAFKA_START, up to to, which may be TL_KAFKA_NO_END. It takes the
 * place of any range of that partition. */
gboolean tl_kafka_reader_add(TlKafkaReader *reader, guint partition, gint64 from, gint64 to, GError **error);
void tl_kafka_reader_remove(TlKafkaReader *reader, guint partition);

/* Waits up to timeout_ms for records, and gives all that have come, in order within a partition. An offset that the
 * log no longer holds is TL_ERROR_FATAL. A range with an end that makes no progress for half a minute is transient. */
gboolean tl_kafka_reader_poll(TlKafkaReader *reader, int timeout_ms, TlKafkaTake take, void *user, GError **error);

/* How far the partition's range has got. It stays after the range's end, when reading is FALSE. */
const TlKafkaCursor *tl_kafka_reader_cursor(TlKafkaReader *reader, guint partition);

/* Whether every range has been read to its end. */
gboolean tl_kafka_reader_done(const TlKafkaReader *reader);

/* Adds a range, and polls until the reader is done. */
gboolean tl_kafka_read(TlKafkaReader *reader, guint partition, gint64 from, gint64 to, TlKafkaTake take, void *user,
                       GError **error);

/* The value of a key's last record below the offset end, or NULL if there is none or it is a tombstone. Searches
 * backwards, so a recent one is found quickly however long the log is. */
gboolean tl_kafka_read_last(TlKafkaReader *reader, guint partition, gint64 end, TlText key, GBytes **value,
                            GError **error);
