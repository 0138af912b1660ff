/* Each match waits with the time of its next row. Those that fall due in the order they were taken, as on a grid nearly
 * all do, wait in a queue at no cost; the others in a heap. A silent match waits for its next reading, so a silence
 * costs nothing however long it is. */
#include "common/engine/schedule.h"

#include "common/engine/series.h"

/* A time and a member in one number, so that one comparison orders both. */
typedef unsigned __int128 Due;
#define NEVER (~(Due)0)

struct TlSchedule {
    const TlPlan *plan;
    guint32 *hints; /* By tag. */
    const TlSlice *slice;
    TlMatchSet matches;
    TlTime end;
    TlTime now, following; /* The last grid time taken, and the one after it. */

    size_t capacity;
    TlTime *awake_until; /* By member: it has a row at every grid time up to here. */
    Due *queue;          /* A ring. */
    size_t queue_head, queue_count;
    Due last_queued;
    Due *heap;
    size_t heap_count;
};

TlSchedule *
tl_schedule_new(const TlPlan *plan)
{
    TlSchedule *schedule = g_new0(TlSchedule, 1);
    schedule->plan = plan;
    schedule->hints = g_new0(guint32, tl_names_count(plan->matches->tags));
    return schedule;
}

void
tl_schedule_free(TlSchedule *schedule)
{
    if (schedule == NULL)
        return;
    g_free(schedule->hints);
    g_free(schedule->awake_until);
    g_free(schedule->queue);
    g_free(schedule->heap);
    g_free(schedule);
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
heap_take(TlSchedule *schedule)
{
    Due *heap = schedule->heap;
    Due first = heap[0];
    size_t count = --schedule->heap_count;
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += heap[child + 1] < heap[child];
        heap[hole] = heap[child];
    }
    heap_rise(heap, MIN(hole, count), heap[count]);
    return first;
}

static inline void
wait_for(TlSchedule *schedule, guint32 member, TlTime time)
{
    if (time >= schedule->end)
        return;
    Due due = (Due)(guint64)(time - 2 * TL_TIME_MIN) << 64 | member;
    if (time <= schedule->following && (schedule->queue_count == 0 || due > schedule->last_queued)) {
        schedule->queue[(schedule->queue_head + schedule->queue_count++) & (schedule->capacity - 1)] = due;
        schedule->last_queued = due;
    } else {
        heap_rise(schedule->heap, schedule->heap_count++, due);
    }
}

static inline Due
take_first(TlSchedule *schedule)
{
    Due queued = schedule->queue_count > 0 ? schedule->queue[schedule->queue_head] : NEVER;
    if (schedule->heap_count > 0 && schedule->heap[0] < queued)
        return heap_take(schedule);
    schedule->queue_head = (schedule->queue_head + 1) & (schedule->capacity - 1);
    schedule->queue_count--;
    return queued;
}

/* The member's last reading at or before time, and its first one after, among the slots that give rows. */
static TlWindow
readings_around(TlSchedule *schedule, guint32 member, TlTime time)
{
    const TlMatches *matches = schedule->plan->matches;
    const TlFill *fills = tl_matches_fill(matches, schedule->matches.numbers[member], 0);
    TlWindow around = TL_ALL_TIME;
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        for (guint32 i = 0; schedule->plan->timeline->triggers[slot] && i < fills[slot].count; i++) {
            guint32 tag = fills[slot].members[i].tag;
            if (tag == TL_NONE)
                continue;
            const TlSeries *series = &schedule->slice->series[tag];
            size_t seen = tl_series_seek(series, schedule->hints[tag], time);
            schedule->hints[tag] = (guint32)seen;
            if (seen > 0)
                around.from = MAX(around.from, (TlTime)series->points[seen - 1].time);
            if (seen < series->count)
                around.to = MIN(around.to, (TlTime)series->points[seen].time);
        }
    }
    return around;
}

/* The member's first row at or after time, which is on the grid. */
static TlTime
first_grid_row(TlSchedule *schedule, guint32 member, TlTime time)
{
    const TlTimeline *timeline = schedule->plan->timeline;
    while (time < schedule->end) {
        TlWindow around = readings_around(schedule, member, time);
        if (around.from > TL_TIME_MIN && time - around.from <= timeline->max_gap) {
            schedule->awake_until[member] = around.from + timeline->max_gap;
            return time;
        }
        if (around.to > schedule->slice->newest)
            return TL_TIME_MAX;
        if (timeline->aggregates)
            return tl_grid_floor(timeline->zone, timeline->every, around.to);
        time = tl_grid_next(timeline->zone, timeline->every, around.to - 1);
    }
    return TL_TIME_MAX;
}

static void
make_room(TlSchedule *schedule, size_t members)
{
    if (members <= schedule->capacity)
        return;
    schedule->capacity = (size_t)1 << g_bit_storage(members);
    schedule->awake_until = g_renew(TlTime, schedule->awake_until, schedule->capacity);
    schedule->queue = g_renew(Due, schedule->queue, schedule->capacity);
    schedule->heap = g_renew(Due, schedule->heap, schedule->capacity);
}

void
tl_schedule_start(TlSchedule *schedule, const TlSlice *slice, TlMatchSet matches, TlWindow window)
{
    const TlTimeline *timeline = schedule->plan->timeline;
    make_room(schedule, matches.count);
    schedule->slice = slice;
    schedule->matches = matches;
    schedule->end = MIN(window.to, slice->newest + 1);
    schedule->queue_head = schedule->queue_count = schedule->heap_count = 0;
    schedule->now = TL_TIME_MIN;
    schedule->following = TL_TIME_MAX;
    if (window.from >= schedule->end)
        return;
    if (timeline->kind == TL_ROWS_ON) {
        for (guint32 member = 0; member < matches.count; member++)
            wait_for(schedule, member, readings_around(schedule, member, window.from - 1).to);
        return;
    }
    schedule->following =
        window.from > TL_TIME_MIN ? tl_grid_next(timeline->zone, timeline->every, window.from - 1) : TL_TIME_MIN;
    for (guint32 member = 0; member < matches.count; member++) {
        schedule->awake_until[member] = TL_TIME_MIN;
        wait_for(schedule, member, first_grid_row(schedule, member, schedule->following));
    }
}

static inline TlTime
row_after(TlSchedule *schedule, guint32 member, TlTime time)
{
    const TlTimeline *timeline = schedule->plan->timeline;
    if (timeline->kind == TL_ROWS_ON)
        return readings_around(schedule, member, time).to;
    if (time != schedule->now) {
        schedule->now = time;
        schedule->following = tl_grid_next(timeline->zone, timeline->every, time);
    }
    if (schedule->following <= schedule->awake_until[member])
        return schedule->following;
    return first_grid_row(schedule, member, schedule->following);
}

size_t
tl_schedule_take(TlSchedule *schedule, size_t most, TlTime *times, guint32 *members)
{
    size_t count = 0;
    for (; count < most && schedule->queue_count + schedule->heap_count > 0; count++) {
        Due due = take_first(schedule);
        times[count] = (TlTime)(due >> 64) + 2 * TL_TIME_MIN;
        members[count] = (guint32)due;
        wait_for(schedule, members[count], row_after(schedule, members[count], times[count]));
    }
    return count;
}
