/* row_times.h: the times of the rows that "on" and "every" give, by time and then match. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/plan.h"

/* The times of the match's last reading at or before time and of its first one after, among the slots that give rows;
 * TL_TIME_MIN and TL_TIME_MAX for none. It looks no further once it finds a reading within half of max_gap. hints, by
 * tag, says where each series was last read, and any values will do. */
TlWindow tl_readings_around(const TlPlan *plan, const TlSlice *slice, guint32 match, TlTime time, guint32 *hints);

/* Asks for the memory that will be read for a match a little further on in the set than member. */
void tl_prefetch_ahead(const TlPlan *plan, const TlSlice *slice, TlMatchSet matches, guint32 member,
                       const guint32 *hints);

typedef struct TlRowTimes TlRowTimes;

/* Borrows hints. */
TlRowTimes *tl_row_times_new(const TlPlan *plan, guint32 *hints);
void tl_row_times_free(TlRowTimes *agenda);

/* Borrows slice and matches until the last row is taken. */
void tl_row_times_start(TlRowTimes *agenda, const TlSlice *slice, TlMatchSet matches, TlWindow window);

/* Takes up to most rows, and says how many. A row's member is the place of its match in the set. */
size_t tl_row_times_take(TlRowTimes *agenda, size_t most, TlTime *times, guint32 *members);
