/* source_resume.h: where a loop goes on reading the source topic. */
#pragma once

#include "worker/loop.h"

/* The offset and metadata that the loop's group committed for each of partitions (guint), or the log's start and NULL
 * for one that is new. Fatal where going on would skip records, unless the user has accepted that.
 *
 * So that lost offsets are not taken for a new partition, it may send notes in producer's transaction. Commit that
 * promptly, with these partitions' offsets. The caller frees the result. */
TlKafkaPartitions *tl_source_resume(TlLoop *loop, const GArray *partitions, TlKafkaProducer *producer, GError **error);

/* Stops the task, since its saved offset lies outside the partition's log, and says how to go on. Returns FALSE. */
gboolean tl_source_fail_on_gap(const TlLoop *loop, const rd_kafka_topic_partition_t *saved, gint64 start, gint64 end,
                               GError **error);
