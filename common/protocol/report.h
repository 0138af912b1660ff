/* report.h: what workers tell of themselves and their tasks. Nothing that is written depends on it.
 *
 * The status topic is compacted, and its values are JSON:
 *   worker/WORKER               every few seconds; a tombstone when the worker exits
 *   INCARNATION/task/WORKER     one worker's part in a task
 *   INCARNATION/shard/NUMBER    by the shard's owner, after each commit that changes it, and every few seconds
 *   INCARNATION/run             by the worker that runs a bounded or scheduled task */
#pragma once

#include "common/base/reject.h"
#include "common/base/settings.h"

/* How often a worker reports itself. One that has missed a few is gone, whatever its other reports say. */
#define TL_REPORT_INTERVAL (5 * TL_SECOND)

typedef enum {
    TL_REPORT_WORKER,
    TL_REPORT_TASK,
    TL_REPORT_SHARD,
    TL_REPORT_RUN
} TlReportKind;

typedef struct {
    char *host, *collection;
    TlTime started;
    gint64 memory; /* Resident bytes. */
} TlWorkerReport;

/* The counts are of all that this worker has committed, so a task's are the sum over its workers, gone ones too. */
typedef struct {
    gint64 revision;  /* Of the task's record, once acted on: for a pause, when nothing more will be written. */
    char *error;      /* NULL when all is well. */
    gboolean stopped; /* The error is not retried until the revision rises. */
    GArray *offsets;  /* gint64 by source partition: the next to route, or -1 if it is another worker's. */
    gint64 messages, empty_messages, readings, unused_readings;
    json_t *rejects; /* An object of counts by reason. */
} TlTaskReport;

/* As TlShardStatus. For a task without shards, there is one for each source partition. */
typedef struct {
    gint64 number;
    gint64 offset, clean_offset;
    GArray *routed; /* gint64 by source partition. */
    gint64 jobs_done;
    double job_progress;
    gboolean history;
    TlTime newest, settled;
    TlWindow repairing, redo;
    gint64 rows, repaired_rows, removed_rows;
} TlShardReport;

typedef struct {
    gint64 number; /* Of the last run, from 1; 0 before the first. */
    gboolean running, ok;
    TlTime started, ended, next_due; /* 0 for none. */
    gint64 rows, rejects;
    char *error;
    gint64 jobs_done, triggers_done;
} TlRunReport;

/* To encode one, fill it with borrowed members; any pointer may be NULL. A decoded one owns its members, and only an
 * error or an incarnation may be NULL. */
typedef struct {
    TlReportKind kind;
    char *worker_id;
    char *incarnation; /* NULL for a worker's. */
    TlTime time;
    union {
        TlWorkerReport worker;
        TlTaskReport task;
        TlShardReport shard;
        TlRunReport run;
    };
} TlReport;

/* The caller frees both. */
char *tl_report_key(const TlReport *report);
char *tl_report_encode(const TlReport *report);

TlReport *tl_report_decode(TlText value, GError **error);
void tl_report_free(TlReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlReport, tl_report_free)

/* A task's rejects topic is compacted. The same reject always has the same key, so that one found again after a crash
 * counts once, and a tombstone withdraws it. The value is JSON: format, reason, message, place, time in microseconds,
 * and original in base64, with "truncated": true if that is only its start. The caller frees both. */
char *tl_reject_key(const TlReject *reject);
char *tl_reject_encode(const TlReject *reject, TlTime now);

/* The logs topic is keyed by incarnation. The value is JSON: format, time in microseconds, level, worker, message. */
char *tl_log_encode(TlTime now, const char *level, const char *worker_id, const char *message);
