/* reopened.h: frames whose rows are in a target that cannot be rewritten, and whose ends a late reading has undone.
 * When such a frame ends again, its row is a change to report, not one to add. */
#pragma once

#include "worker/shard/side.h"

/* Takes note of written rows that the readings no longer give. */
void tl_reopened_add(TlShard *shard, const TlShare *share, const TlRows *rows);

gboolean tl_reopened_has(const TlShard *shard, const TlShare *share, const TlRows *rows, size_t row);

/* Forgets the side's frames from window that are not running at its known time. The side is loaded. */
void tl_reopened_settle(TlShard *shard, const TlSide *side, TlWindow window);
