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

guint tl_regions_find(const GArray *regions, TlTime time);
guint tl_regions_count(const GArray *regions, TlRegionState state);
TlWindow tl_regions_hull(const GArray *regions, TlRegionState state);

/* Makes all of window clean or unwritten. */
void tl_regions_set(GArray *regions, TlWindow window, guint version, TlRegionState state);

/* Gives the parts of window that have like's version and the state before the rest of like. */
void tl_regions_change(GArray *regions, TlWindow window, TlRegionState before, TlRegion like);
