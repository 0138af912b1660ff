/* repair.h: makes dirty regions clean, a piece at a time. */
#pragma once

#include "worker/shard/state.h"

/* *busy says whether it has more to do at once. */
gboolean tl_repair_step(TlShard *shard, gboolean *busy, GError **error);
