/* clock.h: time and jobs, as the source partitions' marks tell them. */
#pragma once

#include "worker/shard/state.h"

/* Takes the notes of a routed block. */
gboolean tl_clock_note(TlShard *shard, TlText notes, GError **error);

/* Lets each job that all partitions have been through take effect, and moves the clock. */
void tl_clock_advance(TlShard *shard);

/* How far the live rows may go now. */
TlTime tl_clock_ready(const TlShard *shard);

/* The rows of share before this need no reading from known on. */
TlTime tl_clock_final(const TlShare *share, TlTime known);

/* Readings before this are too late to repair rows. */
TlTime tl_clock_horizon(const TlShard *shard);

TlTime tl_clock_newest(const TlShard *shard);
gboolean tl_clock_in_history(const TlShard *shard);

/* What the shard has now. The caller releases it. */
TlCut *tl_clock_cut(const TlShard *shard);
