/* apply.h: makes a task, or a new version of one. */
#pragma once

#include "coordinator/cluster.h"

/* Gives the API's Applied, less its warnings. With errors added to problems, the refusal is TL_REFUSAL_INVALID_TASK. */
json_t *tl_apply(TlCluster *cluster, TlBundle *bundle, TlProblems *problems, GError **error);
