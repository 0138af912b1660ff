/* worker.h: a worker process, which takes a share of every task of its collection. */
#pragma once

#include "common/io/config.h"

typedef struct {
    const TlConfig *config;
    const char *collection;
    const char *listen; /* For /metrics, /healthz and /readyz; NULL for no port. */
} TlWorkerOptions;

/* Runs until SIGTERM or SIGINT, and then hands its work over. It outlasts outages, and fails only on wrong settings.
 * Call it before any other thread starts. If a thread will not end in time, it exits the process with status 0. */
gboolean tl_worker_run(const TlWorkerOptions *options, GError **error);
