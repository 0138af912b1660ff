/* replay.h: writes the window of a replay, a piece at a time, once its readings have been routed again. */
#pragma once

#include "worker/shard/state.h"

/* *busy says whether it has more to do at once. */
gboolean tl_replay_step(TlShard *shard, gboolean *busy, GError **error);

/* Of the job in hand, from 0 to 1. */
double tl_replay_progress(const TlShard *shard);
