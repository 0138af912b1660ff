/* intake.h: takes the records that were fed into the journal and the cache, and marks what they make dirty. */
#pragma once

#include "worker/shard/state.h"

/* Makes a share of each version that the task has gained. */
void tl_intake_follow_task(TlShard *shard);

/* Starts watching for late readings from the journal's present state. */
void tl_intake_reset(TlShard *shard);

gboolean tl_intake(TlShard *shard, GError **error);
