/* upkeep.h: keeps recovery short and the work partition finite. */
#pragma once

#include "worker/shard/state.h"

/* Appends a keyframe when one is due, and raises the checkpoint's floor as the horizon moves on. */
gboolean tl_upkeep(TlShard *shard, GError **error);
