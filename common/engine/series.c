#include "common/engine/series.h"

size_t
tl_series_search(const TlSeries *series, size_t hint, TlTime time)
{
    const TlPoint *points = series->points;
    size_t low = MIN(hint, series->count);
    size_t high = low;
    for (size_t step = 1; low > 0 && points[low - 1].time > time; step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < series->count && points[high].time <= time; step *= 2) {
        low = high + 1;
        high = MIN(high + step, series->count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (points[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Out of line, so that the callers' values stay in registers. */
G_GNUC_NO_INLINE TlValue
tl_point_convert(const TlPoint *point, TlType datatype, TlArena *arena)
{
    TlValue value = tl_point_value(point);
    return tl_value_convert(&value, datatype, tl_zone_utc(), arena) && !tl_is_null(value) ? value : TL_NULL_VALUE;
}
