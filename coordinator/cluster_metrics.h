/* cluster_metrics.h: the cluster's status as Prometheus metrics. */
#pragma once

#include "coordinator/cluster.h"

void tl_cluster_write_metrics(TlCluster *cluster, GString *out);
