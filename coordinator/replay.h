/* replay.h: asks a task's shards to write a window again. */
#pragma once

#include "coordinator/cluster.h"

/* request is the API's body. Gives a reference to the task. */
TlTaskRecord *tl_replay(TlCluster *cluster, const char *name, json_t *request, GError **error);
