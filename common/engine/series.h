/* series.h: finding a time in a series, and reading a point as a slot's datatype. */
#pragma once

#include "common/engine/slice.h"

/* How many points lie at or before time. Any hint gives the right answer, at a cost of the logarithm of its error. */
size_t tl_series_search(const TlSeries *series, size_t hint, TlTime time);

/* A loop over many series asks for the one this far ahead, since each lies somewhere else in memory. */
enum {
    TL_SERIES_AHEAD = 16
};

static inline void
tl_series_prefetch(const TlSeries *series, size_t hint)
{
    if (series->count > 0)
        __builtin_prefetch(&series->points[MIN(hint, series->count - 1)]);
    __asm__ volatile(""); /* GCC drops the calls of a function that does nothing else. */
}

/* As tl_series_search, with no branch to mispredict when time has moved on by at most two points. */
static inline size_t
tl_series_seek(const TlSeries *series, size_t hint, TlTime time)
{
    if (hint > 0 && hint + 2 < series->count) {
        const TlPoint *near = series->points + hint;
        if (near[-1].time <= time && near[2].time > time)
            return hint + (near[0].time <= time) + (near[1].time <= time);
    }
    return tl_series_search(series, hint, time);
}

TlValue tl_point_convert(const TlPoint *point, TlType datatype, TlArena *arena);

/* Null if the reading is bad or does not convert. The datatype TL_NULL takes any value. */
static inline TlValue
tl_point_as(const TlPoint *point, TlType datatype, TlArena *arena)
{
    if (point->quality == TL_BAD || point->type == TL_NULL)
        return TL_NULL_VALUE;
    if (G_LIKELY(point->type == datatype) || datatype == TL_NULL)
        return tl_point_value(point);
    return tl_point_convert(point, datatype, arena);
}

/* Of a boolean, an int64 or a double. */
static inline double
tl_number_of(TlValue value)
{
    return value.type == TL_DOUBLE ? value.real : (double)value.integer;
}

/* What is not finite is null and bad, whatever the quality given. */
static inline TlValue
tl_double_of_quality(double real, TlQuality quality)
{
    TlValue value = tl_double(real);
    value.quality = MAX(value.quality, quality);
    return value;
}
