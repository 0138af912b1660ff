/* Each match waits with the time of its next row. Those that fall due in the order they were taken, as on a grid nearly
 * all do, wait in a queue at no cost; the others in a heap. A silent match waits for its next reading, so a silence
 * costs nothing however long it is. */
#include "common/engine/row_times.h"

#include "common/engine/series.h"

/* A time and a member in one number, so that one comparison orders both. */
typedef unsigned __int128 Due;
#define NEVER (~(Due)0)

/* For "on": a series that gives rows, at its next reading. Those of one match lie together in memory. */
typedef struct {
    TlTime next;
    guint32 tag, place;
} Trigger;

struct TlRowTimes {
    const TlPlan *plan;
    guint32 *hints; /* By tag. */
    const TlSlice *slice;
    TlMatchSet matches;
    TlTime end;
    TlTime now, following; /* The last grid time taken, and the one after it. */

    size_t capacity;
    TlTime *awake_until;   /* By member: it has a row at every grid time up to here. */
    size_t *first_trigger; /* By member, and one more. */
    GArray *triggers;
    Due *queue; /* A ring. */
    size_t queue_head, queue_count;
    Due last_queued;
    Due *heap;
    size_t heap_count;
};

TlRowTimes *
tl_row_times_new(const TlPlan *plan, guint32 *hints)
{
    TlRowTimes *agenda = g_new0(TlRowTimes, 1);
    agenda->plan = plan;
    agenda->triggers = g_array_new(FALSE, FALSE, sizeof(Trigger));
    agenda->hints = hints;
    return agenda;
}

void
tl_row_times_free(TlRowTimes *agenda)
{
    if (agenda == NULL)
        return;
    g_free(agenda->awake_until);
    g_free(agenda->first_trigger);
    g_array_unref(agenda->triggers);
    g_free(agenda->queue);
    g_free(agenda->heap);
    g_free(agenda);
}

static void
heap_rise(Due *heap, size_t place, Due due)
{
    for (; place > 0 && heap[(place - 1) / 2] > due; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = due;
}

/* Moves the hole down to a leaf first, which takes no branch on the data. */
static Due
heap_take(TlRowTimes *agenda)
{
    Due *heap = agenda->heap;
    Due first = heap[0];
    size_t count = --agenda->heap_count;
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += heap[child + 1] < heap[child];
        heap[hole] = heap[child];
    }
    heap_rise(heap, MIN(hole, count), heap[count]);
    return first;
}

static inline void
wait_for(TlRowTimes *agenda, guint32 member, TlTime time)
{
    if (time >= agenda->end)
        return;
    Due due = (Due)(guint64)(time - 2 * TL_TIME_MIN) << 64 | member;
    if (time <= agenda->following && (agenda->queue_count == 0 || due > agenda->last_queued)) {
        agenda->queue[(agenda->queue_head + agenda->queue_count++) & (agenda->capacity - 1)] = due;
        agenda->last_queued = due;
    } else {
        heap_rise(agenda->heap, agenda->heap_count++, due);
    }
}

static inline Due
take_first(TlRowTimes *agenda)
{
    Due queued = agenda->queue_count > 0 ? agenda->queue[agenda->queue_head] : NEVER;
    if (agenda->heap_count > 0 && agenda->heap[0] < queued)
        return heap_take(agenda);
    agenda->queue_head = (agenda->queue_head + 1) & (agenda->capacity - 1);
    agenda->queue_count--;
    return queued;
}

TlWindow
tl_readings_around(const TlPlan *plan, const TlSlice *slice, guint32 match, TlTime time, guint32 *hints)
{
    const TlFill *fills = tl_matches_fill(plan->matches, match, 0);
    TlWindow around = TL_ALL_TIME;
    for (guint slot = 0; slot < plan->matches->slot_count; slot++) {
        for (guint32 i = 0; plan->timeline->triggers[slot] && i < fills[slot].count; i++) {
            guint32 tag = fills[slot].members[i].tag;
            if (tag == TL_NONE)
                continue;
            const TlSeries *series = &slice->series[tag];
            size_t seen = tl_series_seek(series, hints[tag], time);
            hints[tag] = (guint32)seen;
            if (seen > 0)
                around.from = MAX(around.from, (TlTime)series->points[seen - 1].time);
            if (seen > 0 && time - around.from <= plan->timeline->max_gap / 2)
                return (TlWindow){around.from, time + 1};
            if (seen < series->count)
                around.to = MIN(around.to, (TlTime)series->points[seen].time);
        }
    }
    return around;
}

void
tl_prefetch_ahead(const TlPlan *plan, const TlSlice *slice, TlMatchSet matches, guint32 member, const guint32 *hints)
{
    const TlFill *fills =
        tl_matches_fill(plan->matches, matches.numbers[MIN(member + TL_SERIES_AHEAD / 2, matches.count - 1)], 0);
    for (const TlFill *fill = fills; fill < fills + plan->matches->slot_count; fill++)
        if (fill->count > 0 && fill->members->tag != TL_NONE)
            tl_series_prefetch(&slice->series[fill->members->tag], hints[fill->members->tag]);
}

static inline void
aim(Trigger *trigger, const TlSeries *series, size_t place)
{
    trigger->place = (guint32)place;
    trigger->next = place < series->count ? series->points[place].time : TL_TIME_MAX;
    if (place + 4 < series->count)
        __builtin_prefetch(&series->points[place + 4]);
}

/* Moves the member's triggers that stand at time to their next readings, and gives the earliest of all. */
static inline TlTime
next_reading(TlRowTimes *agenda, guint32 member, TlTime time)
{
    TlTime next = TL_TIME_MAX;
    for (size_t i = agenda->first_trigger[member]; i < agenda->first_trigger[member + 1]; i++) {
        Trigger *trigger = &g_array_index(agenda->triggers, Trigger, i);
        if (trigger->next == time)
            aim(trigger, &agenda->slice->series[trigger->tag], trigger->place + 1);
        next = MIN(next, trigger->next);
    }
    return next;
}

/* Leaves out the series that have no reading from from to the end. */
static void
add_triggers(TlRowTimes *agenda, guint32 member, TlTime from)
{
    const TlPlan *plan = agenda->plan;
    const TlFill *fills = tl_matches_fill(plan->matches, agenda->matches.numbers[member], 0);
    agenda->first_trigger[member] = agenda->triggers->len;
    for (guint slot = 0; slot < plan->matches->slot_count; slot++) {
        for (guint32 i = 0; plan->timeline->triggers[slot] && i < fills[slot].count; i++) {
            Trigger trigger = {.tag = fills[slot].members[i].tag};
            if (trigger.tag == TL_NONE)
                continue;
            const TlSeries *series = &agenda->slice->series[trigger.tag];
            aim(&trigger, series, tl_series_seek(series, agenda->hints[trigger.tag], from - 1));
            agenda->hints[trigger.tag] = trigger.place;
            if (trigger.next < agenda->end)
                g_array_append_val(agenda->triggers, trigger);
        }
    }
    agenda->first_trigger[member + 1] = agenda->triggers->len;
}

/* The member's first row at or after time, which is on the grid. */
static TlTime
first_grid_row(TlRowTimes *agenda, guint32 member, TlTime time)
{
    const TlTimeline *timeline = agenda->plan->timeline;
    while (time < agenda->end) {
        TlWindow around =
            tl_readings_around(agenda->plan, agenda->slice, agenda->matches.numbers[member], time, agenda->hints);
        if (around.from > TL_TIME_MIN && time - around.from <= timeline->max_gap) {
            agenda->awake_until[member] = around.from + timeline->max_gap;
            return time;
        }
        if (around.to > agenda->slice->newest)
            return TL_TIME_MAX;
        if (timeline->aggregates)
            return tl_grid_floor(timeline->zone, timeline->every, around.to);
        time = tl_grid_next(timeline->zone, timeline->every, around.to - 1);
    }
    return TL_TIME_MAX;
}

static void
make_room(TlRowTimes *agenda, size_t members)
{
    if (members <= agenda->capacity)
        return;
    agenda->capacity = (size_t)1 << g_bit_storage(members);
    agenda->awake_until = g_renew(TlTime, agenda->awake_until, agenda->capacity);
    agenda->first_trigger = g_renew(size_t, agenda->first_trigger, agenda->capacity + 1);
    agenda->queue = g_renew(Due, agenda->queue, agenda->capacity);
    agenda->heap = g_renew(Due, agenda->heap, agenda->capacity);
}

void
tl_row_times_start(TlRowTimes *agenda, const TlSlice *slice, TlMatchSet matches, TlWindow window)
{
    const TlTimeline *timeline = agenda->plan->timeline;
    make_room(agenda, matches.count);
    agenda->slice = slice;
    agenda->matches = matches;
    agenda->end = MIN(window.to, slice->newest + 1);
    agenda->queue_head = agenda->queue_count = agenda->heap_count = 0;
    agenda->now = TL_TIME_MIN;
    agenda->following = TL_TIME_MAX;
    if (window.from >= agenda->end)
        return;
    if (timeline->kind == TL_ROWS_ON) {
        g_array_set_size(agenda->triggers, 0);
        for (guint32 member = 0; member < matches.count; member++) {
            tl_prefetch_ahead(agenda->plan, slice, matches, member, agenda->hints);
            add_triggers(agenda, member, window.from);
            wait_for(agenda, member, next_reading(agenda, member, window.from - 1));
        }
        return;
    }
    agenda->following =
        window.from > TL_TIME_MIN ? tl_grid_next(timeline->zone, timeline->every, window.from - 1) : TL_TIME_MIN;
    for (guint32 member = 0; member < matches.count; member++) {
        tl_prefetch_ahead(agenda->plan, slice, matches, member, agenda->hints);
        agenda->awake_until[member] = TL_TIME_MIN;
        wait_for(agenda, member, first_grid_row(agenda, member, agenda->following));
    }
}

static inline TlTime
row_after(TlRowTimes *agenda, guint32 member, TlTime time)
{
    const TlTimeline *timeline = agenda->plan->timeline;
    if (timeline->kind == TL_ROWS_ON)
        return next_reading(agenda, member, time);
    if (time != agenda->now) {
        agenda->now = time;
        agenda->following = tl_grid_next(timeline->zone, timeline->every, time);
    }
    if (agenda->following <= agenda->awake_until[member])
        return agenda->following;
    return first_grid_row(agenda, member, agenda->following);
}

size_t
tl_row_times_take(TlRowTimes *agenda, size_t most, TlTime *times, guint32 *members)
{
    size_t count = 0;
    for (; count < most && agenda->queue_count + agenda->heap_count > 0; count++) {
        Due due = take_first(agenda);
        times[count] = (TlTime)(due >> 64) + 2 * TL_TIME_MIN;
        members[count] = (guint32)due;
        wait_for(agenda, members[count], row_after(agenda, members[count], times[count]));
    }
    return count;
}
