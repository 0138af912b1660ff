/* side.h: one side of a comparison: some matches of a version, with their readings as they were at a cut. */
#pragma once

#include "worker/shard/state.h"

typedef struct {
    TlShare *share;
    const TlChoice *choice; /* NULL for all the share's matches. */
    const TlCut *cut;       /* NULL for now. */
    TlTime known;
    TlView *view; /* One of the shard's. */
} TlSide;

/* Loads the readings for the rows of *window, and brings its end nearer if they are more than a step's worth. */
gboolean tl_side_load(TlShard *shard, TlSide *side, TlWindow *window, GError **error);

/* Frees the views that sides have loaded. With only_present, keeps the one at a cut, which no reading can outdate. */
void tl_sides_forget(TlShard *shard, gboolean only_present);

TlSlice tl_side_slice(const TlShard *shard, const TlSide *side);
gboolean tl_side_evaluate(const TlShard *shard, const TlSide *side, TlWindow window, const TlReceiver *receiver,
                          GError **error);

/* For each of the chosen matches, the start of the frame that is running just before time, or else time. */
gboolean tl_frame_starts(TlShard *shard, TlShare *share, const TlChoice *choice, TlTime time, TlTime *starts,
                         GError **error);
