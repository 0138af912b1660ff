#include "worker/shard/regions.h"

guint
tl_regions_find(const GArray *regions, TlTime time)
{
    guint number = regions->len - 1;
    while (number > 0 && tl_region(regions, number)->from > time)
        number--;
    return number;
}

guint
tl_regions_count(const GArray *regions, TlRegionState state)
{
    guint count = 0;
    for (guint i = 0; i < regions->len; i++)
        count += tl_region(regions, i)->state == state;
    return count;
}

TlWindow
tl_regions_hull(const GArray *regions, TlRegionState state)
{
    TlWindow hull = TL_NO_WINDOW;
    for (guint i = 0; i < regions->len; i++)
        if (tl_region(regions, i)->state == state)
            hull = tl_window_hull(hull, tl_region_window(regions, i));
    return hull;
}

static TlRegion
copy_at(TlRegion region, TlTime from)
{
    region.from = from;
    if (region.cut != NULL)
        region.cut = g_rc_box_acquire(region.cut);
    return region;
}

/* The number of the region that now starts at time. */
static guint
split(GArray *regions, TlTime time)
{
    if (time >= TL_TIME_MAX)
        return regions->len;
    guint number = tl_regions_find(regions, time);
    if (tl_region(regions, number)->from >= time)
        return number;
    TlRegion rest = copy_at(*tl_region(regions, number), time);
    g_array_insert_val(regions, number + 1, rest);
    return number + 1;
}

static gboolean
alike(const TlRegion *a, const TlRegion *b)
{
    return a->version == b->version && a->state == b->state &&
           (a->state < TL_DIRTY || (a->cut->offset == b->cut->offset && a->known == b->known));
}

static void
overwrite(GArray *regions, TlWindow window, const TlRegionState *only, TlRegion like)
{
    if (tl_window_is_empty(window))
        return;
    guint first = split(regions, window.from), end = split(regions, window.to);
    for (guint i = first; i < end; i++) {
        TlRegion *region = &g_array_index(regions, TlRegion, i);
        if (only != NULL && (region->state != *only || region->version != like.version))
            continue;
        g_clear_pointer(&region->cut, g_rc_box_release);
        *region = copy_at(like, region->from);
    }
    for (guint i = regions->len - 1; i > 0; i--)
        if (alike(tl_region(regions, i - 1), tl_region(regions, i)))
            g_array_remove_index(regions, i);
}

void
tl_regions_set(GArray *regions, TlWindow window, guint version, TlRegionState state)
{
    overwrite(regions, window, NULL, (TlRegion){.version = version, .state = state});
}

void
tl_regions_change(GArray *regions, TlWindow window, TlRegionState before, TlRegion like)
{
    overwrite(regions, window, &before, like);
}
