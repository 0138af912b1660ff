/* records_progress.h: how far a task on records has got in one partition of its source. It is that partition's
 * checkpoint, and commits with its rows. */
#pragma once

#include "worker/loop.h"

typedef struct {
    gint64 offset; /* The next to read. */
    gint64 rows;
    guint64 gap_revision; /* The task's, when the partition was last started. A gap needs a newer one. */
} TlRecordsProgress;

GBytes *tl_records_progress_encode(const TlRecordsProgress *progress);

/* Where to go on, in a partition whose log runs from start to end. checkpoint is NULL for one that is new. Fatal where
 * going on would skip records, unless the user has accepted that. */
gboolean tl_records_progress_resume(const TlLoop *loop, guint partition, GBytes *checkpoint, gint64 start, gint64 end,
                                    TlRecordsProgress *progress, GError **error);

void tl_records_progress_report(const TlLoop *loop, guint partition, const TlRecordsProgress *progress);
