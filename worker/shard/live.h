/* live.h: moves the shard's known time up to its clock, and writes the rows that this completes. */
#pragma once

#include "worker/shard/state.h"

/* The first unwritten row that could be written, or TL_TIME_MAX. */
TlTime tl_live_backlog(const TlShard *shard);

/* *behind says whether it has more to do at once. */
gboolean tl_live_step(TlShard *shard, gboolean *behind, GError **error);
