/* schedule.h: the times of the rows that "on" and "every" give, by time and then match. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/plan.h"

typedef struct TlSchedule TlSchedule;

TlSchedule *tl_schedule_new(const TlPlan *plan);
void tl_schedule_free(TlSchedule *schedule);

/* Borrows slice and matches until the last row is taken. */
void tl_schedule_start(TlSchedule *schedule, const TlSlice *slice, TlMatchSet matches, TlWindow window);

/* Takes up to most rows, and says how many. A row's member is the place of its match in the set. */
size_t tl_schedule_take(TlSchedule *schedule, size_t most, TlTime *times, guint32 *members);
