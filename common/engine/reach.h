/* reach.h: which readings a row depends on, and so which rows a reading can change. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/plan.h"

/* The readings that the rows of window are computed from, neighbours aside: out to whole intervals and pages. For
 * frames it runs to TL_TIME_MAX, though a frame that has ended needs nothing after its end. */
TlWindow tl_reach_readings(const TlPlan *plan, TlWindow rows);

/* By tag: how far past the end of tl_reach_readings its next reading can still matter, through interpolation or a
 * slope; else 0. The caller frees it. */
TlTime *tl_reach_look_ahead(const TlPlan *plan);

/* The rows that a reading at time can change, given its tag's look-ahead and the times of that tag's neighbouring
 * readings (TL_TIME_MIN and TL_TIME_MAX where there is none, or it is not known). For frames, the rows of the frames
 * that run at either end change too: see tl_frame_start (and in a paged plan, the rest of their pages). A reading
 * that raises the slice's newest also changes, in every match, the rows from tl_reach_final(the old newest) on, and
 * open frames. */
TlWindow tl_reach_affected(const TlPlan *plan, TlTime look_ahead, TlTime previous, TlTime time, TlTime next);

/* With every reading before clock known, the rows before the result are final, but for look-ahead and open frames. */
TlTime tl_reach_final(const TlPlan *plan, TlTime clock);
