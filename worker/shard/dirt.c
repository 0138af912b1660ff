#include "worker/shard/dirt.h"

#include "common/engine/reach.h"

static void
set_all(TlShare *share, TlWindow dirty)
{
    for (guint32 place = 0; place < share->all.count; place++) {
        share->matches[place].dirty = dirty;
        share->matches[place].least_to = dirty.to;
    }
}

void
tl_dirt_suspect_all(TlShare *share)
{
    set_all(share, TL_ALL_TIME);
}

void
tl_dirt_clear(TlShare *share)
{
    set_all(share, TL_NO_WINDOW);
    for (guint32 i = 0; i < share->tag_count; i++)
        share->tags[i].last_late = TL_TIME_MIN;
}

void
tl_dirt_add(TlShare *share, guint32 place, TlTime from, TlTime least_to)
{
    TlShareMatch *match = &share->matches[place];
    match->dirty = tl_window_hull(match->dirty, (TlWindow){from, TL_TIME_MAX});
    match->least_to = MAX(match->least_to, least_to);
}

TlChoice *
tl_dirt_choose(const TlShare *share, TlWindow *window)
{
    TlChoice *choice = tl_choice_new();
    TlWindow hull = TL_NO_WINDOW;
    for (guint32 place = 0; place < share->all.count; place++) {
        TlWindow dirty = tl_window_overlap(share->matches[place].dirty, *window);
        if (!tl_window_is_empty(dirty)) {
            tl_choice_add(choice, share, place);
            hull = tl_window_hull(hull, dirty);
        }
    }
    *window = hull;
    return choice;
}

void
tl_dirt_narrow(TlShare *share, const TlChoice *choice, const TlSlice *slice)
{
    for (guint i = 0; i < choice->places->len; i++) {
        TlShareMatch *match = &share->matches[g_array_index(choice->places, guint32, i)];
        TlTime to = match->least_to;
        for (guint32 use = match->first_tag; use < match->first_tag + match->tag_count; use++) {
            const TlShareTag *tag = &share->tags[share->uses[use]];
            if (tag->last_late == TL_TIME_MIN)
                continue;
            const TlSeries *series = &slice->series[tag->plan_tag];
            size_t next = tl_points_before(series, tag->last_late + 1);
            TlTime next_time = next < series->count ? series->points[next].time : TL_TIME_MAX;
            to = MAX(to, tl_reach_affected(share->plan, 0, tag->last_late, tag->last_late, next_time).to);
        }
        match->dirty.to = MIN(match->dirty.to, to);
    }
}

void
tl_dirt_remove(TlShare *share, TlWindow window)
{
    for (guint32 place = 0; place < share->all.count; place++) {
        TlWindow *dirty = &share->matches[place].dirty;
        if (dirty->from >= window.from)
            dirty->from = MAX(dirty->from, window.to);
    }
}
