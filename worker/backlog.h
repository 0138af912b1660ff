/* backlog.h: how far a task's sink is behind its work topic, which routers and shards on any workers can tell.
 *
 * Shards store their offsets under a group that has no members, since a member's own commit can cost it its partitions
 * during a rebalance. Kafka tells no sizes, so a router estimates them from the blocks that it sent itself. */
#pragma once

#include "worker/loop.h"

/* For shards. It does not wait, and may fail unseen. */
void tl_backlog_store(TlLoop *loop, const TlKafkaPartitions *offsets);

/* A router's. Starts zeroed. */
typedef struct {
    size_t bytes, offsets; /* Of the work topic, taken up since the last check. */
    double offset_size;
    gint64 checked_at;
    gboolean over_budget;
} TlBacklog;

/* Updates over_budget. Asks the brokers only after much was sent, or now and then while it is over. */
void tl_backlog_check(TlBacklog *backlog, TlLoop *loop);
