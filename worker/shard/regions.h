/* regions.h: edits a checkpoint's regions, which stay sorted, without gaps, and merged where alike. */
#pragma once

#include "common/protocol/progress.h"

static inline const TlRegion *
tl_region(const GArray *regions, guint number)
{
    return &g_array_index(regions, TlRegion, number);
}

static inline TlWindow
tl_region_window(const GArray *regions, guint number)
{
    return (TlWindow){tl_region(regions, number)->from,
                      number + 1 < regions->len ? tl_region(regions, number + 1)->from : TL_TIME_MAX};
}

#define TL_NO_WINDOW ((TlWindow){TL_TIME_MAX, TL_TIME_MIN})

static inline gboolean
tl_window_is_empty(TlWindow window)
{
    return window.from >= window.to;
}

static inline TlWindow
tl_window_overlap(TlWindow a, TlWindow b)
{
    return (TlWindow){MAX(a.from, b.from), MIN(a.to, b.to)};
}

/* The least window that holds both. */
static inline TlWindow
tl_window_hull(TlWindow a, TlWindow b)
{
    if (tl_window_is_empty(a) || tl_window_is_empty(b))
        return tl_window_is_empty(a) ? b : a;
    return (TlWindow){MIN(a.from, b.from), MAX(a.to, b.to)};
}

guint tl_regions_find(const GArray *regions, TlTime time);
guint tl_regions_count(const GArray *regions, TlRegionState state);
TlWindow tl_regions_hull(const GArray *regions, TlRegionState state);

/* Makes all of window clean or unwritten. */
void tl_regions_set(GArray *regions, TlWindow window, guint version, TlRegionState state);

/* Gives the parts of window that have like's version and the state before the rest of like. Returns their hull. */
TlWindow tl_regions_change(GArray *regions, TlWindow window, TlRegionState before, TlRegion like);
