/* history.h: the cluster's status, sampled by a thread of its own and kept for an hour. Any thread may call it. */
#pragma once

#include "coordinator/cluster.h"

typedef struct TlHistory TlHistory;

TlHistory *tl_history_start(TlCluster *cluster);
void tl_history_stop(TlHistory *history);

/* The API's History. */
json_t *tl_history_of_task(TlHistory *history, const TlTaskRecord *record);

/* Sets the rates of the API's Task. */
void tl_history_add_rates(TlHistory *history, json_t *task);
