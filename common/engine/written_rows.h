/* written_rows.h: builds the rows of a write-back: tag, time, value and quality. */
#pragma once

#include "common/plan/plan.h"

/* Empty, with room for most rows. */
static inline TlRows
tl_written_rows_new(const TlPlan *plan, size_t most, TlArena *arena)
{
    TlRows rows = {.schema = plan->schema,
                   .cells = tl_arena_array(arena, TlValue *, plan->schema->count),
                   .times = tl_arena_array(arena, TlTime, most),
                   .matches = tl_arena_array(arena, guint32, most),
                   .targets = plan->target == NULL ? tl_arena_array(arena, TlValue, most) : NULL};
    for (guint i = 0; i < plan->schema->count; i++)
        rows.cells[i] = tl_arena_array(arena, TlValue, most);
    return rows;
}

static inline void
tl_written_rows_add(TlRows *rows, TlValue tag, TlTime time, TlValue value, guint32 match, TlValue target)
{
    size_t row = rows->count++;
    rows->cells[TL_WRITTEN_TAG][row] = tag;
    rows->cells[TL_WRITTEN_TIME][row] = tl_timestamp(time);
    rows->cells[TL_WRITTEN_VALUE][row] = value;
    rows->cells[TL_WRITTEN_QUALITY][row] = tl_string(tl_text(tl_quality_name(value.quality)));
    rows->times[row] = time;
    rows->matches[row] = match;
    if (rows->targets != NULL)
        rows->targets[row] = target;
}
