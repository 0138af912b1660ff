/* task.h: what routing and shards know of a task. */
#pragma once

#include "common/protocol/job.h"
#include "common/protocol/placement.h"

/* Its owner may append jobs, with their versions, between calls to the routers and shards that borrow it. */
typedef struct {
    GArray *jobs;        /* TlJob */
    GPtrArray *versions; /* TlVersion */
    /* gint64 by source partition: its end offset at the first apply. What lies below is history. */
    GArray *history_ends;
    gint64 short_history; /* With no more messages of it left than this, rows wait for its end. */
    gboolean rewritable;
    TlMode mode;
} TlTask;

static inline const TlVersion *
tl_task_version(const TlTask *task, guint number)
{
    return g_ptr_array_index(task->versions, number);
}

static inline const TlJob *
tl_task_job(const TlTask *task, guint number)
{
    return &g_array_index(task->jobs, TlJob, number);
}

static inline const TlVersion *
tl_task_newest(const TlTask *task)
{
    return tl_task_version(task, task->versions->len - 1);
}

static inline TlTime
tl_task_idle_after(const TlTask *task)
{
    TlTime given = tl_task_newest(task)->plan->cluster.idle_after;
    return given >= 0 ? given : task->rewritable ? 5 * TL_SECOND : TL_MINUTE;
}
