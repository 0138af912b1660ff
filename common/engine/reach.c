#include "common/engine/reach.h"

static gboolean
has_intervals(const TlTimeline *timeline)
{
    return timeline->kind == TL_ROWS_EVERY && timeline->aggregates;
}

static gboolean
is_finite(TlTime time)
{
    return time > TL_TIME_MIN && time < TL_TIME_MAX;
}

static TlTime
interval_start(const TlTimeline *timeline, TlTime time)
{
    return has_intervals(timeline) && is_finite(time) ? tl_grid_floor(timeline->zone, timeline->every, time) : time;
}

static TlWindow
whole_pages(const TlPlan *plan, TlWindow window)
{
    if (plan->paged && is_finite(window.from))
        window.from = tl_timeline_page_start(plan->timeline, window.from);
    if (plan->paged && is_finite(window.to))
        window.to = tl_timeline_page_start(plan->timeline, window.to - 1) + plan->timeline->page;
    return (TlWindow){MAX(window.from, TL_TIME_MIN), MIN(window.to, TL_TIME_MAX)};
}

TlWindow
tl_reach_readings(const TlPlan *plan, TlWindow rows)
{
    const TlTimeline *timeline = plan->timeline;
    TlWindow readings = whole_pages(plan, rows);
    if (timeline->kind == TL_ROWS_FRAMES)
        readings.to = TL_TIME_MAX;
    else if (has_intervals(timeline) && is_finite(readings.to))
        readings.to = MIN(tl_grid_next(timeline->zone, timeline->every, readings.to - 1), TL_TIME_MAX);
    return readings;
}

static TlTime
member_look_ahead(const TlTimeline *timeline, const TlSlot *slot, const TlMember *member)
{
    if (slot->sample == TL_SAMPLE_INTERPOLATED)
        return timeline->reach;
    gboolean weighted = slot->sample == TL_SAMPLE_TIME_AVERAGE || slot->sample == TL_SAMPLE_TOTAL;
    return weighted && !member->attribute->stepped ? timeline->max_gap : 0;
}

TlTime *
tl_reach_look_ahead(const TlPlan *plan)
{
    const TlMatches *matches = plan->matches;
    TlTime *look_ahead = g_new0(TlTime, tl_names_count(matches->tags) + 1);
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        for (guint32 match = 0; matches->slots[slot].sample != TL_SAMPLE_PREVIOUS && match < matches->count; match++) {
            const TlFill *fill = tl_matches_fill(matches, match, slot);
            for (const TlMember *member = fill->members; member != fill->members + fill->count; member++)
                if (member->tag != TL_NONE)
                    look_ahead[member->tag] =
                        MAX(look_ahead[member->tag], member_look_ahead(plan->timeline, &matches->slots[slot], member));
        }
    }
    return look_ahead;
}

TlWindow
tl_reach_affected(const TlPlan *plan, TlTime look_ahead, TlTime previous, TlTime time, TlTime next)
{
    /* Whether a frame starts at the next reading depends on the value before it. */
    TlTime to = plan->timeline->kind == TL_ROWS_FRAMES ? next + 1 : next;
    return whole_pages(plan, (TlWindow){interval_start(plan->timeline, MAX(previous, time - look_ahead)), to});
}

TlTime
tl_reach_final(const TlPlan *plan, TlTime clock)
{
    TlTime final = interval_start(plan->timeline, clock);
    /* A row's index counts only earlier rows, but whether compression keeps it depends on later ones. */
    if (plan->output->mode == TL_MODE_INSERT_COMPRESSED && is_finite(final))
        return tl_timeline_page_start(plan->timeline, final);
    return final;
}
