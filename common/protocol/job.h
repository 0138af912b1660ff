/* job.h: the changes that a running task goes through, in the order that every worker applies them. */
#pragma once

#include "common/plan/plan.h"

typedef enum {
    TL_JOB_VERSION,
    TL_JOB_REPLAY
} TlJobKind;

/* A task's jobs are only ever appended to. The first is its first version. */
typedef struct {
    TlJobKind kind;
    guint version;   /* From 0: the one that takes over, or that the replay writes with, which is the newest. */
    TlWindow window; /* The rest are for a replay. */
    TlMode mode;     /* TL_MODE_DEFAULT replaces. */
    char *into;      /* NULL for the task's own targets. */
    gint64 request;  /* The number that its caller gave it, or 0. */
} TlJob;
