#include <math.h>

#include "common/base/time_text.h"
#include "common/lang/kernel.h"

/* With a variant of TRUE, in the task's zone; else in the value's own. */
void
tl_kernel_format(const TlWork *work)
{
    size_t room = tl_date_pattern_room(work->prepared);
    for (size_t i = 0; i < work->count; i++) {
        TlValue time = tl_operand(work->arguments[0], i);
        if (tl_is_null(time)) {
            work->out[i] = TL_NULL_VALUE;
            continue;
        }
        int offset = work->variant ? tl_zone_offset(work->zone, time.integer) / 60 : time.offset_minutes;
        char *start = tl_arena_alloc(work->arena, room);
        size_t length = (size_t)(tl_date_pattern_write(work->prepared, start, time.integer, offset) - start);
        tl_arena_shrink(work->arena, start, length);
        work->out[i] = tl_string((TlText){start, length});
    }
}

void
tl_kernel_date_part(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue time = tl_operand(work->arguments[0], i);
        if (tl_is_null(time)) {
            work->out[i] = TL_NULL_VALUE;
            continue;
        }
        TlCivil civil = tl_civil_from_time(time.integer + tl_zone_offset(work->zone, time.integer) * TL_SECOND);
        work->out[i] = tl_int64(G_STRUCT_MEMBER(int, &civil, work->variant));
    }
}

void
tl_kernel_time_difference(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue a = tl_operand(work->arguments[0], i), b = tl_operand(work->arguments[1], i);
        work->out[i] =
            tl_is_null(a) || tl_is_null(b) ? TL_NULL_VALUE : tl_double((double)(a.integer - b.integer) / TL_SECOND);
    }
}

/* The variant is the sign of the seconds. A time that showed in the task's zone still does. */
void
tl_kernel_time_shift(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue time = tl_operand(work->arguments[0], i), seconds = tl_operand(work->arguments[1], i);
        double shift = tl_real_of(seconds) * work->variant * TL_SECOND;
        if (tl_is_null(time) || tl_is_null(seconds) || fabs((double)time.integer + shift) >= (double)TL_TIME_MAX) {
            work->out[i] = TL_NULL_VALUE;
            continue;
        }
        time.integer += llround(shift);
        if (time.offset_minutes != 0)
            time.offset_minutes = (gint16)(tl_zone_offset(work->zone, time.integer) / 60);
        work->out[i] = time;
    }
}
