/* portions.h: cuts a window's rows into portions of about equal work, by the data alone. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/plan.h"

typedef struct {
    TlWindow window;
    TlMatchSet matches;
} TlPortion;

/* Portions of about rows rows each, in the order of their rows. They borrow from matches. */
GArray *tl_portions_cut(const TlPlan *plan, const TlSlice *slice, TlMatchSet matches, TlWindow window, size_t rows);
