/* samples.h: fills the columns of a plan's inputs for given rows. */
#pragma once

#include "common/engine/aggregate.h"
#include "common/plan/plan.h"

typedef struct {
    TlTime start;
    TlTime end; /* For an open frame, how far it is known to run. */
    TlValue value;
    guint32 member; /* The place of its match in the set that was searched. */
    gboolean open;
} TlFrame;

/* The rows to sample, and the memory to do it with. */
typedef struct {
    const TlPlan *plan;
    const TlSlice *slice;
    guint32 *hints; /* By tag: where its series was last read. Any values will do. */
    TlArena *arena;

    size_t count;
    const TlTime *times;
    const guint32 *matches;
    const TlInterval *intervals; /* Only where the plan has aggregates. */
    const TlFrame *frames;       /* Only for the rows of frames. */
    const guint32 *indexes;      /* Only where an input is the index. */
    /* The rows are the moments at which a frame may start or end: every slot is sampled as "previous", and a reading
     * is stale from the very moment that it is stale_after old, so that its frame ends on a round time. */
    gboolean conditions;
} TlSampling;

/* A column for each of the plan's inputs, in the arena. Only those listed in chosen are filled, or with NULL all that
 * come before TL_INPUT_COLUMN; the others are NULL. */
TlValue **tl_sample_inputs(const TlSampling *sampling, const guint *chosen, guint chosen_count);

static inline gboolean
tl_input_reads_slot(const TlInput *input)
{
    return input->kind == TL_INPUT_SLOT_VALUE || input->kind == TL_INPUT_SLOT_QUALITY ||
           input->kind == TL_INPUT_SLOT_TIME;
}
