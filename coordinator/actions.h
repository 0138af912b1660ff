/* actions.h: pausing, resuming, triggering and deleting a task. Those that give a record give a reference. */
#pragma once

#include "coordinator/cluster.h"

/* Returns once the live workers have written their last rows, or after a few seconds. */
TlTaskRecord *tl_pause(TlCluster *cluster, const char *name, GError **error);
TlTaskRecord *tl_resume(TlCluster *cluster, const char *name, gboolean accept_gap, GError **error);
TlTaskRecord *tl_trigger(TlCluster *cluster, const char *name, GError **error);

/* Gives an array of warnings, which name what could not be removed along with the task. */
json_t *tl_delete(TlCluster *cluster, const char *name, GError **error);
