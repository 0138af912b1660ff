/* snapshot.h: the shard's checkpoint and status at one moment. */
#pragma once

#include "worker/shard/state.h"

TlSnapshot tl_snapshot_take(const TlShard *shard);
void tl_snapshot_clear(TlSnapshot *snapshot);
