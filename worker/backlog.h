/* backlog.h: how far a task's sink is behind its work topic, as a router on any worker can tell.
 *
 * The shards' reports say how far they have got. Kafka tells no sizes, so a router estimates them from the blocks that
 * it sent itself. */
#pragma once

#include "worker/loop.h"

/* Starts zeroed. */
typedef struct {
    size_t bytes, offsets; /* Of the work topic, taken up since the last check. */
    gboolean over_budget;

    double offset_size;
    gint64 checked_at;
    gint64 status_offset; /* The status topic has been read up to here. */
    GHashTable *reports;  /* The key of each shard's report, and its newest value as GBytes. */
} TlBacklog;

/* Updates over_budget. Asks the brokers only after much was sent, or now and then while it is over. */
void tl_backlog_check(TlBacklog *backlog, TlLoop *loop);
void tl_backlog_clear(TlBacklog *backlog);
