/* shard.h: keeps a target equal to a view over one work partition.
 *
 * A shard reads no clock, and does its I/O through its log and sink. Its driver feeds it the work partition, lets it
 * step, and commits its checkpoint to the sink. After any error the driver frees the shard, claims it from a new sink,
 * and opens it again. One thread uses each shard. */
#pragma once

#include "common/sink/sink.h"
#include "worker/task.h"

typedef gboolean (*TlRecordFunc)(void *user, gint64 offset, const void *data, size_t size, GError **error);

/* One work partition. */
typedef struct {
    /* Gives the committed records with offsets from from up to to, in order. Those offsets have all been fed before. */
    gboolean (*read)(void *user, guint shard, gint64 from, gint64 to, TlRecordFunc take, void *taker, GError **error);
    /* Appends a record outside any transaction, without waiting. The shard is fed it in turn, unless it is lost. */
    void (*append)(void *user, guint shard, const void *data, size_t size);
    /* The records below offset will not be read again. It need not wait, or succeed. */
    void (*trim)(void *user, guint shard, gint64 offset);
    void *user;
} TlLog;

typedef struct {
    const TlTask *task;
    guint number;
    TlLog log;
    TlSink *sink;
    TlRejects rejects;   /* Must be durable before the next commit. After a crash the same ones may come again. */
    TlRejects withdrawn; /* Earlier rejects that a repair has made untrue. */
    size_t memory;       /* The budget for readings, in bytes. */
} TlShardOptions;

typedef struct TlShard TlShard;

/* checkpoint is what the sink's claim gave. Reads the log to get back to it. */
TlShard *tl_shard_open(const TlShardOptions *options, GBytes *checkpoint, GError **error);
void tl_shard_free(TlShard *shard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlShard, tl_shard_free)

void tl_shard_set_memory(TlShard *shard, size_t bytes);

/* The offset to feed next. Lower ones are ignored. */
gint64 tl_shard_offset(const TlShard *shard);

/* Copies the record. One that is from a job that the task does not have yet waits in the shard until it does. */
void tl_shard_feed(TlShard *shard, gint64 offset, const void *data, size_t size);

/* Does a bounded piece of work, and stages its rows. *busy says whether it has more to do at once; otherwise call it
 * after feeding, and a few times a second anyway. */
gboolean tl_shard_step(TlShard *shard, TlTime now, gboolean *busy, GError **error);

/* After the sink's flush: the checkpoint to commit, or NULL if nothing has changed. Once it is committed, say so. */
GBytes *tl_shard_checkpoint(TlShard *shard);
void tl_shard_committed(TlShard *shard);

/* As of the last commit. */
typedef struct {
    gint64 offset;       /* Of the work partition. */
    gint64 clean_offset; /* Every repair that the records below this called for is done. */
    guint partition_count;
    const gint64 *routed; /* By source partition: the shard has all that lies below this offset. */
    guint jobs_done;
    double job_progress; /* Of writing the job after those, from 0 to 1. */
    gboolean history;    /* It is still waiting for history to be routed. */
    TlTime newest;       /* The newest reading, or the wall clock if that is earlier; TL_TIME_MIN with none. */
    TlTime settled;      /* All rows that readings up to this time give are written, but for those that must wait. */
    TlWindow repairing;  /* Empty when from >= to, as is the next. */
    TlWindow redo;       /* Rows that late readings changed but could not rewrite, until a replay covers them. */
    guint64 rows, repaired_rows, removed_rows; /* Since the first apply. */
} TlShardStatus;

const TlShardStatus *tl_shard_status(const TlShard *shard);
