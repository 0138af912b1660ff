/* board.h: the workers' latest reports, kept current from the status topic. Any thread may call it. */
#pragma once

#include "common/io/kafka.h"
#include "common/protocol/control.h"
#include "common/protocol/report.h"

typedef struct TlBoard TlBoard;

TlBoard *tl_board_follow(const TlConfig *config, GError **error);
void tl_board_free(TlBoard *board);

gboolean tl_board_sync(TlBoard *board, TlKafka *kafka, GError **error);

/* All the functions below need the lock, and their reports are borrowed while it is held. */
GMutexLocker *tl_board_lock(TlBoard *board);

/* Lets go of the lock until a report comes. FALSE once the monotonic deadline has passed. */
gboolean tl_board_wait(TlBoard *board, gint64 deadline);

/* The TlReport of each live worker, by id. */
GPtrArray *tl_board_workers(TlBoard *board);
gboolean tl_board_is_alive(TlBoard *board, const char *worker_id);

/* What has been reported of one task. */
typedef struct {
    GPtrArray *parts;  /* TlReport of kind TL_REPORT_TASK: those of gone workers too. */
    GPtrArray *shards; /* TlReport by number; NULL for a shard that has not reported. */
    const TlReport *run;
} TlTaskReports;

TlTaskReports *tl_board_task(TlBoard *board, const TlTaskRecord *record);
void tl_task_reports_free(TlTaskReports *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlTaskReports, tl_task_reports_free)

/* The error that a live worker has with the task's present revision, one that stopped it first; or NULL. */
const TlTaskReport *tl_board_trouble(TlBoard *board, const TlTaskRecord *record, const TlTaskReports *reports);

/* The keys of the task's reports. */
GStrv tl_board_keys(TlBoard *board, const TlTaskRecord *record);

/* The offset below which the shard has all of a source partition; 0 when it has not said. report may be NULL. */
gint64 tl_shard_report_routed(const TlReport *report, guint partition);
