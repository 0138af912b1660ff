/* The row times or the frame finder say when rows are; this file numbers them within their pages, and has them sampled.
 */
#include "common/engine/sampler.h"

#include "common/engine/frames.h"
#include "common/engine/row_times.h"

/* A batch is large enough to come back to a series while it is still in the cache, unless its rows are wide. */
enum {
    BATCH_CELLS = 80000,
    LEAST_BATCH_ROWS = 256,
    BATCH_ROWS = 4096
};

typedef struct {
    gint64 page;
    guint32 rows;
} PageCount;

struct TlSampler {
    const TlPlan *plan;
    size_t batch_rows;
    guint32 *hints;
    TlRowTimes *row_times; /* One of these two is NULL. */
    TlFrameFinder *finder;
    GArray *page_counts; /* By member of the set; NULL unless an input is the index. */

    const TlSlice *slice;
    TlMatchSet matches;
    TlTime from;
    const TlFrame *frames; /* Those not yet given. */
    size_t frame_count;
};

TlSampler *
tl_sampler_new(const TlPlan *plan)
{
    TlSampler *sampler = g_new0(TlSampler, 1);
    sampler->plan = plan;
    guint width = 1 + plan->input_count + (plan->schema != NULL ? plan->schema->count : 0);
    sampler->batch_rows = CLAMP(BATCH_CELLS / width, LEAST_BATCH_ROWS, BATCH_ROWS);
    sampler->hints = g_new0(guint32, tl_names_count(plan->matches->tags));
    if (plan->timeline->kind == TL_ROWS_FRAMES)
        sampler->finder = tl_frame_finder_new(plan, sampler->hints);
    else
        sampler->row_times = tl_row_times_new(plan, sampler->hints);
    for (guint i = 0; i < plan->input_count && sampler->page_counts == NULL; i++)
        if (plan->inputs[i].kind == TL_INPUT_INDEX)
            sampler->page_counts = g_array_new(FALSE, TRUE, sizeof(PageCount));
    return sampler;
}

void
tl_sampler_free(TlSampler *sampler)
{
    if (sampler == NULL)
        return;
    tl_row_times_free(sampler->row_times);
    tl_frame_finder_free(sampler->finder);
    g_clear_pointer(&sampler->page_counts, g_array_unref);
    g_free(sampler->hints);
    g_free(sampler);
}

void
tl_sampler_start(TlSampler *sampler, const TlSlice *slice, TlMatchSet matches, TlWindow window)
{
    sampler->slice = slice;
    sampler->matches = matches;
    sampler->from = window.from;
    if (sampler->page_counts != NULL) {
        /* The earlier rows of the first page are counted, and not given. */
        window.from = MAX(tl_timeline_page_start(sampler->plan->timeline, window.from), TL_TIME_MIN);
        g_array_set_size(sampler->page_counts, 0);
        g_array_set_size(sampler->page_counts, matches.count);
    }
    if (sampler->finder != NULL)
        sampler->frames = tl_frames_find(sampler->finder, slice, matches, window, &sampler->frame_count);
    else
        tl_row_times_start(sampler->row_times, slice, matches, window);
}

static size_t
take_rows(TlSampler *sampler, TlTime *times, guint32 *members)
{
    if (sampler->row_times != NULL)
        return tl_row_times_take(sampler->row_times, sampler->batch_rows, times, members);
    size_t count = MIN(sampler->frame_count, sampler->batch_rows);
    for (size_t row = 0; row < count; row++, sampler->frames++) {
        times[row] = sampler->frames->start;
        members[row] = sampler->frames->member;
    }
    sampler->frame_count -= count;
    return count;
}

static void
number_rows(TlSampler *sampler, size_t count, const TlTime *times, const guint32 *members, guint32 *indexes)
{
    for (size_t row = 0; row < count; row++) {
        PageCount *counted = &g_array_index(sampler->page_counts, PageCount, members[row]);
        gint64 page = tl_timeline_page(sampler->plan->timeline, times[row]);
        if (page != counted->page)
            *counted = (PageCount){page, 0};
        indexes[row] = counted->rows++;
    }
}

static const TlInterval *
intervals_of(const TlSampling *rows)
{
    const TlTimeline *timeline = rows->plan->timeline;
    TlInterval *intervals = tl_arena_array(rows->arena, TlInterval, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        TlTime time = rows->times[row];
        if (rows->frames != NULL) {
            /* An open frame holds the newest reading too. */
            TlTime end = rows->frames[row].end;
            intervals[row] = (TlInterval){time, end, end, end + rows->frames[row].open};
        } else if (row > 0 && time == rows->times[row - 1]) {
            intervals[row] = intervals[row - 1];
        } else {
            intervals[row] =
                tl_interval(time, tl_grid_next(timeline->zone, timeline->every, time), rows->slice->newest);
        }
    }
    return intervals;
}

/* The rows of one batch, before they are sampled. */
typedef struct {
    TlTime times[BATCH_ROWS];
    guint32 members[BATCH_ROWS], indexes[BATCH_ROWS];
    TlFrame *frames;
} Taken;

/* Leaves out the rows that are only counted: those before the window, and frames that an earlier run gave. */
static size_t
keep_given_rows(const TlSampler *sampler, Taken *taken, size_t count)
{
    if (sampler->finder == NULL && taken->times[0] >= sampler->from)
        return count;
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        const TlFrame *frame = sampler->finder != NULL ? sampler->frames - count + row : NULL;
        if (taken->times[row] < sampler->from ||
            (frame != NULL && frame->end < sampler->plan->timeline->frames.ended_from))
            continue;
        taken->times[kept] = taken->times[row];
        taken->members[kept] = taken->members[row];
        if (sampler->page_counts != NULL)
            taken->indexes[kept] = taken->indexes[row];
        if (frame != NULL)
            taken->frames[kept] = *frame;
        kept++;
    }
    return kept;
}

gboolean
tl_sampler_next(TlSampler *sampler, TlArena *arena, TlSampled *batch)
{
    Taken taken;
    taken.frames = tl_arena_array(arena, TlFrame, MIN(sampler->frame_count, sampler->batch_rows));
    size_t count;
    do {
        if ((count = take_rows(sampler, taken.times, taken.members)) == 0)
            return FALSE;
        if (sampler->page_counts != NULL)
            number_rows(sampler, count, taken.times, taken.members, taken.indexes);
    } while ((count = keep_given_rows(sampler, &taken, count)) == 0);

    *batch = (TlSampled){count, tl_arena_array(arena, TlTime, count), tl_arena_array(arena, guint32, count), NULL};
    for (size_t row = 0; row < count; row++) {
        batch->times[row] = taken.times[row];
        batch->matches[row] = sampler->matches.numbers[taken.members[row]];
    }
    TlSampling rows = {
        .plan = sampler->plan,
        .slice = sampler->slice,
        .hints = sampler->hints,
        .arena = arena,
        .count = count,
        .times = batch->times,
        .matches = batch->matches,
        .frames = sampler->finder != NULL ? taken.frames : NULL,
        .indexes = sampler->page_counts != NULL ? taken.indexes : NULL,
    };
    if (sampler->plan->timeline->aggregates)
        rows.intervals = intervals_of(&rows);
    batch->inputs = tl_sample_inputs(&rows, NULL, 0);
    return TRUE;
}

TlTime
tl_frame_start(TlSampler *sampler, const TlSlice *slice, guint32 match, TlTime time)
{
    return sampler->finder != NULL ? tl_frames_running_since(sampler->finder, slice, match, time) : time;
}
