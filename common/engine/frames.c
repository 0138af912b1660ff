/* A condition can change only at a moment: a reading of a slot that it reads, or the instant when one goes stale. The
 * moments of one match are listed a block at a time, sampled like rows, and run through the condition. The last moment
 * before a window says whether a frame is running there, so no window looks further back than that. */
#include "common/engine/frames.h"

#include "common/engine/series.h"

enum {
    MOST_MOMENTS = 512,
    FIRST_MOMENTS_PAST_WINDOW = 4
};

typedef struct {
    const TlSeries *series;
    size_t seen;
    TlTime stale_after;
    TlTime next; /* Its next moment. */
} Cursor;

struct TlFrameFinder {
    const TlPlan *plan;
    guint32 *hints;
    gboolean *reads; /* By slot: whether the condition reads it. */
    GArray *cursors;
    TlArena *scratch;
    GString *held_text;
    GArray *found;
    TlArena *found_texts;
};

/* A walk through the moments of one match. */
typedef struct {
    const TlSlice *slice;
    guint32 match, member;
    TlWindow window;
    gboolean collects; /* Frames are kept, and followed past the window to their end. */
    gboolean running;
    TlTime start; /* Of the running frame. Before the window, it only says that the frame is not this window's. */
    TlValue value;
} Walk;

TlFrameFinder *
tl_frame_finder_new(const TlPlan *plan, guint32 *hints)
{
    TlFrameFinder *finder = g_new(TlFrameFinder, 1);
    *finder = (TlFrameFinder){
        .plan = plan,
        .hints = hints,
        .reads = g_new0(gboolean, plan->matches->slot_count),
        .cursors = g_array_new(FALSE, FALSE, sizeof(Cursor)),
        .scratch = tl_arena_new(),
        .held_text = g_string_new(NULL),
        .found = g_array_new(FALSE, FALSE, sizeof(TlFrame)),
        .found_texts = tl_arena_new(),
    };
    guint count;
    const guint *inputs = tl_program_inputs(plan->timeline->frames.condition, &count);
    for (guint i = 0; i < count; i++)
        if (tl_input_reads_slot(&plan->inputs[inputs[i]]))
            finder->reads[plan->inputs[inputs[i]].slot] = TRUE;
    return finder;
}

void
tl_frame_finder_free(TlFrameFinder *finder)
{
    if (finder == NULL)
        return;
    g_free(finder->reads);
    g_array_unref(finder->cursors);
    tl_arena_free(finder->scratch);
    g_string_free(finder->held_text, TRUE);
    g_array_unref(finder->found);
    tl_arena_free(finder->found_texts);
    g_free(finder);
}

/* The last instant that the slice knows about. */
static TlTime
horizon(const TlSlice *slice)
{
    return MIN(slice->newest, slice->complete.to - 1);
}

/* Moves past time, and gives the cursor's last moment at or before it. */
static inline TlTime
pass(Cursor *cursor, TlTime time)
{
    const TlSeries *series = cursor->series;
    cursor->seen = tl_series_seek(series, cursor->seen, time);
    cursor->next = cursor->seen < series->count ? series->points[cursor->seen].time : TL_TIME_MAX;
    if (cursor->seen == 0)
        return TL_TIME_MIN;
    TlTime last = series->points[cursor->seen - 1].time;
    TlTime expiry = last + cursor->stale_after;
    if (expiry <= time)
        return expiry;
    cursor->next = MIN(cursor->next, expiry);
    return last;
}

/* Sets a cursor on each series that the condition reads, and gives the last moment before the window. */
static TlTime
open_cursors(TlFrameFinder *finder, const Walk *walk)
{
    const TlMatches *matches = finder->plan->matches;
    TlTime last = TL_TIME_MIN;
    g_array_set_size(finder->cursors, 0);
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        const TlFill *fill = tl_matches_fill(matches, walk->match, slot);
        for (guint32 i = 0; finder->reads[slot] && i < fill->count; i++) {
            guint32 tag = fill->members[i].tag;
            if (tag == TL_NONE)
                continue;
            Cursor cursor = {&walk->slice->series[tag], finder->hints[tag], MAX(matches->slots[slot].stale_after, 1),
                             0};
            TlTime moment = pass(&cursor, walk->window.from - 1);
            last = MAX(last, moment);
            g_array_append_val(finder->cursors, cursor);
        }
    }
    return last;
}

/* Lists up to most moments before end. */
static size_t
list_moments(TlFrameFinder *finder, TlTime end, TlTime *moments, size_t most)
{
    Cursor *cursors = (Cursor *)(void *)finder->cursors->data;
    size_t count = 0;
    while (count < most) {
        TlTime next = TL_TIME_MAX;
        for (guint i = 0; i < finder->cursors->len; i++)
            next = MIN(next, cursors[i].next);
        if (next >= end)
            break;
        moments[count++] = next;
        for (guint i = 0; i < finder->cursors->len; i++)
            if (cursors[i].next == next)
                pass(&cursors[i], next);
    }
    return count;
}

static gboolean
owns_running_frame(const Walk *walk)
{
    return walk->collects && walk->running && walk->start >= walk->window.from && walk->start < walk->window.to;
}

static void
end_frame(TlFrameFinder *finder, Walk *walk, TlTime end, gboolean open)
{
    if (owns_running_frame(walk) && end - walk->start >= finder->plan->timeline->frames.least_duration) {
        TlFrame frame = {walk->start, end, tl_value_keep(walk->value, finder->found_texts), walk->member, open};
        g_array_append_val(finder->found, frame);
    }
    walk->running = FALSE;
}

static void
start_frame(TlFrameFinder *finder, Walk *walk, TlTime start, TlValue value)
{
    walk->running = TRUE;
    walk->start = start;
    walk->value = value;
    if (value.type == TL_STRING || value.type == TL_JSON) {
        g_string_truncate(finder->held_text, 0);
        tl_string_append(finder->held_text, value.text, value.length);
        walk->value.text = finder->held_text->str;
    }
}

static void
visit(TlFrameFinder *finder, Walk *walk, const TlTime *moments, size_t count)
{
    const TlTimeline *timeline = finder->plan->timeline;
    tl_arena_reset(finder->scratch);
    guint32 *matches = tl_arena_array(finder->scratch, guint32, count);
    for (size_t i = 0; i < count; i++)
        matches[i] = walk->match;
    TlSampling sampling = {.plan = finder->plan,
                           .slice = walk->slice,
                           .hints = finder->hints,
                           .arena = finder->scratch,
                           .count = count,
                           .times = moments,
                           .matches = matches,
                           .conditions = TRUE};
    guint input_count;
    const guint *inputs = tl_program_inputs(timeline->frames.condition, &input_count);
    const TlValue *const *columns = (const TlValue *const *)tl_sample_inputs(&sampling, inputs, input_count);
    const TlValue *values = tl_program_run(timeline->frames.condition, columns, count, finder->scratch);

    gboolean by_value = timeline->frames.by_value;
    for (size_t i = 0; i < count; i++) {
        gboolean holds = by_value ? !tl_is_null(values[i]) : values[i].type == TL_BOOLEAN && values[i].integer != 0;
        if (walk->running && (!holds || (by_value && tl_value_compare(values[i], walk->value) != 0)))
            end_frame(finder, walk, moments[i], FALSE);
        if (holds && !walk->running)
            start_frame(finder, walk, moments[i], values[i]);
    }
}

static void
walk_window(TlFrameFinder *finder, Walk *walk)
{
    TlTime moments[MOST_MOMENTS];
    moments[0] = open_cursors(finder, walk);
    size_t count = moments[0] > TL_TIME_MIN;
    while ((count += list_moments(finder, walk->window.to, moments + count, MOST_MOMENTS - count)) > 0) {
        visit(finder, walk, moments, count);
        count = 0;
    }
    for (size_t most = FIRST_MOMENTS_PAST_WINDOW; owns_running_frame(walk); most = MIN(2 * most, MOST_MOMENTS)) {
        count = list_moments(finder, horizon(walk->slice) + 1, moments, most);
        if (count == 0)
            break;
        visit(finder, walk, moments, count);
    }
    if (owns_running_frame(walk) && finder->plan->timeline->frames.open)
        end_frame(finder, walk, horizon(walk->slice), TRUE);
}

static int
compare_frames(const void *a, const void *b)
{
    const TlFrame *first = a;
    const TlFrame *second = b;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return (first->member > second->member) - (first->member < second->member);
}

const TlFrame *
tl_frames_find(TlFrameFinder *finder, const TlSlice *slice, TlMatchSet matches, TlWindow window, size_t *count)
{
    g_array_set_size(finder->found, 0);
    tl_arena_reset(finder->found_texts);
    window.to = MIN(window.to, horizon(slice) + 1);
    for (guint32 member = 0; member < matches.count && window.from < window.to; member++) {
        Walk walk = {
            .slice = slice, .match = matches.numbers[member], .member = member, .window = window, .collects = TRUE};
        walk_window(finder, &walk);
    }
    g_array_sort(finder->found, compare_frames);
    *count = finder->found->len;
    return (const TlFrame *)(void *)finder->found->data;
}

TlTime
tl_frames_running_since(TlFrameFinder *finder, const TlSlice *slice, guint32 match, TlTime time)
{
    /* Walks ever longer windows, further and further back, so the cost follows the length of the frame. */
    TlTime to = MIN(time, slice->newest + 1);
    for (TlTime span = TL_SECOND;; span *= 4) {
        Walk walk = {.slice = slice, .match = match, .window = {MIN(MAX(to - span, slice->complete.from), to), to}};
        walk_window(finder, &walk);
        if (!walk.running)
            return time;
        if (walk.start >= walk.window.from)
            return walk.start;
        if (walk.window.from <= slice->complete.from)
            return TL_TIME_MIN;
        to = walk.window.from;
    }
}
