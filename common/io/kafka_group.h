/* kafka_group.h: one member of a consumer group, which shares out the partitions of one topic.
 *
 * The member commits nothing and chooses no offset. A partition that it is given waits until its owner has found out
 * where to go on, and starts it there. One thread uses each member. */
#pragma once

#include "common/io/kafka_intake.h"

typedef struct {
    const TlConfig *config;
    const char *group, *topic;
    gboolean large_records; /* Hundreds of kilobytes each. */
    /* Called on the library's threads when a poll would find something. It must only signal. */
    void (*wake)(void *user);
    /* Called within a poll, before the partitions (guint) go to another member. Unless they are lost already, a
     * transaction with the group's offsets can still commit. */
    void (*revoke)(void *user, const GArray *partitions, gboolean lost);
    void *user;
} TlKafkaGroupOptions;

typedef struct TlKafkaGroup TlKafkaGroup;

/* Fails, as transient, while the topic does not exist. */
TlKafkaGroup *tl_kafka_group_join(const TlKafkaGroupOptions *options, GError **error);

/* Takes at most two seconds, and does not call revoke. */
void tl_kafka_group_leave(TlKafkaGroup *group);

/* For tl_kafka_send_offsets. Other requests may wait behind an idle fetch, so use another client for them. */
TlKafka *tl_kafka_group_client(const TlKafkaGroup *group);

/* Gives the records that have come, and serves rebalances, without waiting. After an error, reset the member, or leave
 * and join again if it is broken. */
gboolean tl_kafka_group_poll(TlKafkaGroup *group, TlKafkaTake take, void *user, GError **error);
gboolean tl_kafka_group_broken(const TlKafkaGroup *group);

/* Speeds up rebalances that follow each other, as when members start together. Call it before sleeping, and sleep no
 * longer than it says. */
TlTime tl_kafka_group_hasten(TlKafkaGroup *group);

/* How many assignments it has had, empty ones too. A topic that gains partitions brings one to every member. */
guint tl_kafka_group_rebalances(const TlKafkaGroup *group);

/* The partitions (guint) that it owns and has started, or not yet, in order. The caller frees them. */
GArray *tl_kafka_group_partitions(const TlKafkaGroup *group, gboolean started);

/* The next poll starts an owned partition at offset. */
void tl_kafka_group_start(TlKafkaGroup *group, guint partition, gint64 offset);

/* Every partition waits to be started again. */
void tl_kafka_group_reset(TlKafkaGroup *group);

/* While held, it fetches nothing, and stays a member. */
void tl_kafka_group_hold(TlKafkaGroup *group, gboolean held);

/* Of a started partition: TRUE, once, each time it has been read to its end, which is *offset. */
gboolean tl_kafka_group_reached_end(TlKafkaGroup *group, guint partition, gint64 *offset);

/* How many offsets the started partitions were from their ends at the last fetch. Does no I/O. */
gint64 tl_kafka_group_lag(TlKafkaGroup *group);

/* Fills in the group's offsets, with their metadata, once no transaction that holds any of them is open. So when it
 * returns, no former owner of these partitions can commit any more. */
gboolean tl_kafka_committed(TlKafka *member, TlKafkaPartitions *partitions, GError **error);
