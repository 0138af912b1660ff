/* running.h: one task on this worker: what its loops share, and what they tell of it. Any thread may call it. */
#pragma once

#include "common/base/log.h"
#include "common/decode/decoder.h"
#include "common/io/control_follower.h"
#include "common/io/kafka.h"
#include "worker/bell.h"
#include "worker/reporter.h"
#include "worker/turns.h"

/* What all of a worker's tasks share. */
typedef struct {
    const TlConfig *config;
    char *id;       /* Of this process, and never used again. */
    TlKafka *kafka; /* For questions about topics and groups. */
    TlControl *control;
    TlReporter *reporter;
    TlBell bell;     /* The worker's own thread's. */
    int shard_count; /* Atomic: how many shards share the memory budget. */
    TlTurns turns;
} TlHost;

enum {
    TL_LOOPS_MAX = 2
}; /* Of one task. */

typedef struct {
    gint64 revision; /* Of the record that it has acted on. */
    char *error;
    gboolean stopped;
} TlLoopState;

/* All that this worker has done for the task, as of its last commits. */
typedef struct {
    TlLoopState loops[TL_LOOPS_MAX];
    GArray *offsets;    /* As in TlTaskReport. */
    gboolean held_back; /* Routing waits for a sink that has fallen far behind. */
    gint64 messages, empty_messages, readings, unused_readings;
    gint64 rows, repaired_rows, removed_rows;
    json_t *rejects, *withdrawn; /* Objects of counts by reason. */
    gint64 source_lag, shards, repairing_shards;
    gint64 commits, failures;
    TlTime commit_time;
} TlTally;

typedef struct {
    TlHost *host;
    TlTaskRecord *first; /* For the members that never change. */
    guint loop_count;
    GMutex lock; /* Over newest and tally. */
    TlTaskRecord *newest;
    TlTally tally;
    GMutex compiling;
    GPtrArray *versions;
} TlRunningTask;

TlRunningTask *tl_running_new(TlHost *host, TlTaskRecord *record, guint loop_count);
void tl_running_free(TlRunningTask *running);

/* FALSE if it had that record already. */
gboolean tl_running_set_record(TlRunningTask *running, TlTaskRecord *record);
TlTaskRecord *tl_running_record(TlRunningTask *running); /* A new reference. */

/* Compiles each version once for all loops. It lives as long as running. */
TlVersion *tl_running_version(TlRunningTask *running, const TlTaskRecord *record, guint number, GError **error);

/* The name of one of the task's topics, groups or transactional ids. The caller frees it. */
char *tl_running_name(const TlRunningTask *running, const char *part);

/* Locks the tally. Unlocking may also send it as the task's report. */
TlTally *tl_running_lock(TlRunningTask *running);
void tl_running_unlock(TlRunningTask *running, gboolean report);

/* Adds to the locked tally. */
void tl_tally_input(TlTally *tally, TlDecodeCounts counts);

/* Adds amount to a reason's count, in an object of counts. */
void tl_count_reason(json_t *counts, const char *reason, gint64 amount);

/* Writes to standard error, and to the task's log in the cluster. */
void tl_running_log(TlRunningTask *running, TlLogLevel level, const char *format, ...) G_GNUC_PRINTF(3, 4);
