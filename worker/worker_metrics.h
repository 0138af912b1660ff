/* worker_metrics.h: what a worker has done for each of its tasks, for Prometheus. */
#pragma once

#include "common/io/metrics.h"

/* tasks holds TlRunningTask. */
void tl_worker_write_metrics(const GPtrArray *tasks, GString *out);
