/* status.h: the API's Task and Status, from the records, the reports and the sources' ends. */
#pragma once

#include "coordinator/cluster.h"

/* The rates are left at 0, for the history to fill in. */
json_t *tl_status_of_task(TlCluster *cluster, const TlTaskRecord *record);
json_t *tl_status_of_cluster(TlCluster *cluster, GError **error);
