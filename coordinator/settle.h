/* settle.h: waits until all that was in a task's source at one moment is settled in its target.
 *
 * The goal is JSON that the client holds between calls, so a wait outlives its coordinator. It pins the source's ends,
 * the jobs and the triggers. A shard that has been routed all of that is marked with its work offset and its newest
 * reading, and is done once it has repaired and written up to those. */
#pragma once

#include "coordinator/cluster.h"

json_t *tl_settle_goal(TlCluster *cluster, const TlTaskRecord *record, GError **error);

/* Waits a moment at most, and adds to goal. Refuses for a task that is paused, stopped or not the goal's. */
gboolean tl_settle_wait(TlCluster *cluster, const TlTaskRecord *record, json_t *goal, gboolean *done, GError **error);
