/* route.h: source messages become blocks of readings for the shards that need them.
 *
 * A router does no I/O and reads no clock. Its driver feeds it the messages of its source partitions, sends the blocks
 * and rejects that come out, and commits them in one transaction with each partition's offset and state. After a
 * failed transaction, the driver makes a new router from what was committed.
 *
 * A new version or a replay may need a partition read again from its start. That second reading, a fetch, runs beside
 * the live one. One thread uses each router. */
#pragma once

#include "common/decode/decoder.h"
#include "worker/task.h"

typedef struct {
    /* Borrows block. The work partition is the shard's number. */
    void (*send)(void *user, guint shard, const void *block, size_t size);
    void *user;
    TlRejects rejects;
    TlSchemaFinder schemas;
} TlRouteTo;

typedef struct TlRouter TlRouter;

TlRouter *tl_router_new(const TlTask *task, const TlRouteTo *to);
void tl_router_free(TlRouter *router);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlRouter, tl_router_free)

/* Takes on a source partition at its committed offset and state, or at its first offset with NULL. */
gboolean tl_router_assign(TlRouter *router, guint partition, gint64 offset, const char *state, TlTime now,
                          GError **error);

/* Lets a partition go, with nothing uncommitted. */
void tl_router_drop(TlRouter *router, guint partition);

/* The partition is in the message's position. Messages below the partition's next offset are ignored. */
gboolean tl_router_take(TlRouter *router, const TlMessage *message, GError **error);

/* The partition has been read to its end, which is offset. */
void tl_router_at_end(TlRouter *router, guint partition, gint64 offset);

/* Reading has stopped for a while, so no partition is known to be at its end, and none may be taken for idle. */
void tl_router_forget_ends(TlRouter *router);

/* Whether the partition has a fetch to do, and of which offsets. A *from below the log's start means its start. */
gboolean tl_router_fetching(const TlRouter *router, guint partition, gint64 *from, gint64 *to);
gboolean tl_router_take_fetched(TlRouter *router, const TlMessage *message, GError **error);

/* The fetch has passed offset, though no message may be there. */
void tl_router_fetched_to(TlRouter *router, guint partition, gint64 offset);

/* Sends all that is held back, with the time marks, and starts any job that is due. Call it before each commit, and a
 * few times a second when there is no input. partition_count is the source topic's. *changed says whether there is
 * anything to commit. */
gboolean tl_router_flush(TlRouter *router, TlTime now, guint partition_count, gboolean *changed, GError **error);

/* After a flush: the offset to commit, and the text to commit with it, which the caller frees. */
char *tl_router_save(const TlRouter *router, guint partition, gint64 *offset);

TlDecodeCounts tl_router_take_counts(TlRouter *router);
