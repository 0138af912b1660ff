/* sampler.h: the first half of evaluation. Finds the rows of a window, and what each slot holds in each. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/plan.h"

/* Scratch memory for one thread. It keeps nothing between calls that changes a result. */
typedef struct TlSampler TlSampler;

TlSampler *tl_sampler_new(const TlPlan *plan);
void tl_sampler_free(TlSampler *sampler);

/* Starts on the rows of window. Borrows slice and matches until the last batch is taken. */
void tl_sampler_start(TlSampler *sampler, const TlSlice *slice, TlMatchSet matches, TlWindow window);

typedef struct {
    size_t count;
    TlTime *times;
    guint32 *matches;
    TlValue **inputs; /* A column for each of the plan's inputs; NULL from TL_INPUT_COLUMN on. */
} TlSampled;

/* The next few thousand rows, by time and then match, allocated in arena. FALSE when none is left. */
gboolean tl_sampler_next(TlSampler *sampler, TlArena *arena, TlSampled *batch);

/* The start of the match's frame, however short so far, that is running just before time. It is time itself when none
 * is, and TL_TIME_MIN when the frame was already running at the start of slice->complete. */
TlTime tl_frame_start(TlSampler *sampler, const TlSlice *slice, guint32 match, TlTime time);
