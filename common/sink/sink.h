/* sink.h: where rows become durable.
 *
 * Rows are encoded, on any thread; staged, in order; and committed. A bounded run commits once. In the cluster one sink
 * serves all of a worker's shards of a task, and each commit carries the checkpoints of the shards that took part:
 * the rows and the checkpoints land together or not at all. After a TL_ERROR_TRANSIENT nobody knows which, so the
 * caller frees the sink, opens another, and claims its shards again. */
#pragma once

#include "common/base/reject.h"
#include "common/io/config.h"
#include "common/plan/plan.h"

typedef enum {
    TL_ADD,     /* Rows that the task has not written before. The mode says what happens when the key is taken. */
    TL_REPLACE, /* Rows that take the place of any with the same key. */
    /* Rows as they were written, to delete. Under the insert modes, a row that differs in any column is someone else's,
     * and stays. */
    TL_REMOVE,
} TlChange;

/* A task's output with the defaults filled in. */
typedef struct {
    const TlEndpoint *endpoint;
    TlFormat format;
    TlMode mode;
    gboolean rewritable; /* Whether it takes TL_REPLACE and TL_REMOVE. */
    /* In the cluster every commit that holds rows makes new files, so let this long pass from one such commit to the
     * next, unless shards are being handed over. 0 for tables and topics. */
    TlTime commit_interval;
    /* How many rows a write should hold, where there are that many; 0 if it does not matter. Each write of about this
     * size becomes a Parquet row group on the thread that encodes it. Far smaller ones are gathered, and encoded on the
     * thread that stages them. */
    size_t batch_rows;
} TlDestination;

/* Does no I/O. FALSE if it added to problems' errors: a format, mode or key that does not suit the endpoint. */
gboolean tl_sink_resolve(const TlPlan *plan, const TlConfig *config, TlDestination *destination, TlProblems *problems);

/* A bounded run's --output, --format and --mode, each zero unless given. */
typedef struct {
    const char *path;
    TlFormat format;
    TlMode mode;
} TlOutputOverrides;

/* The same with overrides. With a path the task's endpoint is not looked at, and the path's extension is the format
 * unless one is given. */
gboolean tl_sink_resolve_run(const TlPlan *plan, const TlConfig *config, const TlOutputOverrides *overrides,
                             TlDestination *destination, TlProblems *problems);

/* Rows bound for one sink. All but rows may be left zero. */
typedef struct {
    const TlPlan *plan; /* The version that gave them. It outlives the sink. */
    const TlRows *rows;
    TlChange change;
    TlMode mode;        /* In place of the destination's. */
    const char *target; /* In place of the rows' own. */
    guint shard;        /* On a topic, chooses the partition; for files, the checkpoint that records them. */
} TlWrite;

typedef struct {
    guint shard;
    GBytes *bytes;
} TlCheckpoint;

typedef struct TlSink TlSink;

typedef struct {
    /* No I/O, and safe on several threads at once. What cannot be encoded is a reject. */
    void *(*encode)(TlSink *sink, const TlWrite *write, const TlRejects *rejects);
    /* Takes encoded, whatever the result. A row that the target refuses is a reject, reported by the end of flush. */
    gboolean (*stage)(TlSink *sink, void *encoded, const TlRejects *rejects, GError **error);
    /* Returns once the target has accepted or refused every staged row. */
    gboolean (*flush)(TlSink *sink, const TlRejects *rejects, GError **error);
    /* Follows flush. Fails, as transient, if another worker has claimed one of the shards since this sink did. */
    gboolean (*commit)(TlSink *sink, const TlCheckpoint *checkpoints, guint count, GError **error);
    /* Fences the shard's last owner and gives its last committed checkpoint, or NULL. Only with nothing staged. */
    gboolean (*claim)(TlSink *sink, guint shard, GBytes **checkpoint, GError **error);
    GDestroyNotify discard; /* Frees what encode gave and stage did not take. */
    /* Drops whatever is not committed. */
    void (*free)(TlSink *sink);
} TlSinkOps;

/* The first member of each kind of sink. */
struct TlSink {
    const TlSinkOps *ops;
};

/* All of it is borrowed, and outlives the sink. */
typedef struct {
    const TlPlan *plan;
    const TlConfig *config;
    TlDestination destination;
    /* In the cluster, what tells this life of the task from others of its name. NULL in a bounded run. */
    const char *incarnation;
    /* For a topic in the cluster: the member of the shards' consumer group, whose offsets fence each commit. */
    struct TlFence *fence;
    /* With an incarnation, for a scheduled run: files are whole targets, as in a bounded run, and not parts. They still
     * land together with a checkpoint, so claim shard 0 first, and commit how far the run got. */
    gboolean scheduled;
    /* For a bounded run. */
    TlWindow window;   /* Under replace, the rows in it that are known to be this task's give way to the run's. */
    const char *path;  /* --output: the one file that takes every row, or "-". */
    gboolean confined; /* On a worker: files only beneath the endpoint's root. */
} TlSinkOptions;

TlSink *tl_sink_open(const TlSinkOptions *options, GError **error);
void tl_sink_free(TlSink *sink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSink, tl_sink_free)

/* Encodes and stages. */
gboolean tl_sink_write(TlSink *sink, const TlWrite *write, const TlRejects *rejects, GError **error);

/* Removes what a task's sinks stored of their own, such as checkpoints, and never its output. */
gboolean tl_sink_forget(const TlSinkOptions *options, GError **error);

/* Where the rows will go, with no I/O and no secret: an object with "endpoint", "type", "summary" (one line),
 * "rewritable", the "formats" and "modes" that the endpoint takes, and those of "format", "mode", "table", "topic",
 * "file", "parts" (the file's folder in the cluster), "folder" and "ingest" that apply. A name that each row resolves
 * shows as {name}. The caller owns the reference. */
json_t *tl_sink_describe(const TlPlan *plan, const TlConfig *config, const TlDestination *destination);

/* Connects to a files, S3, Databricks, Snowflake or registry endpoint, and writes and removes a hidden file where it
 * holds files. TRUE for the other types, which have clients of their own. */
gboolean tl_sink_test_endpoint(const TlConfig *config, const TlEndpoint *endpoint, GError **error);
