/* journal.h: a task's rejects and log lines, read from their topics when asked for. */
#pragma once

#include "coordinator/cluster.h"

enum {
    TL_JOURNAL_PAGE_MAX = 10000
};

/* The API's Rejects. reason is NULL for all. */
json_t *tl_journal_rejects(TlCluster *cluster, const TlTaskRecord *record, const char *reason, guint skip, guint limit,
                           GError **error);

/* The API's Logs. */
json_t *tl_journal_logs(TlCluster *cluster, const TlTaskRecord *record, gint64 after, guint limit, GError **error);
