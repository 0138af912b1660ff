/* Rows are not counted but sampled: about one in every few hundred is marked with its time, and the sorted marks show
 * where to cut, whether the rows lie evenly or in bursts. The strides between marks are random, from a fixed seed, so
 * that no rhythm in the data lines them up. */
#include "common/run/portions.h"

#include "common/engine/row_times.h"
#include "common/engine/series.h"

enum {
    MARKS_PER_PORTION = 64,
    MOST_MARKS = 1 << 20
};

typedef struct {
    GArray *marks;
    GArray *earlier; /* The series of the match in hand that are done. */
    GRand *random;
    double stride; /* The mean, in rows. */
    double due;    /* Rows until the next mark. */
} Marker;

/* TL_TIME_MIN passes over this mark. */
static void
mark(Marker *marker, TlTime time)
{
    GArray *marks = marker->marks;
    if (time > TL_TIME_MIN)
        g_array_append_val(marks, time);
    if (marks->len == MOST_MARKS) {
        for (guint i = 0; i < MOST_MARKS / 2; i++)
            g_array_index(marks, TlTime, i) = g_array_index(marks, TlTime, 2 * i);
        g_array_set_size(marks, MOST_MARKS / 2);
        marker->stride *= 2;
    }
    marker->due += marker->stride * g_rand_double_range(marker->random, 0.5, 1.5);
}

/* A match has a row at each grid time until it has been silent for too long. */
static void
mark_grid(Marker *marker, const TlPlan *plan, const TlSlice *slice, guint32 match, TlWindow window, guint32 *hints)
{
    const TlTimeline *timeline = plan->timeline;
    for (TlTime time = window.from; time < window.to;) {
        TlWindow around = tl_readings_around(plan, slice, match, time, hints);
        TlTime asleep = MIN(around.from + timeline->max_gap + 1, window.to);
        if (around.from == TL_TIME_MIN || asleep <= time) {
            time = around.to;
            continue;
        }
        double rows = (double)(asleep - time) / (double)timeline->every;
        while (marker->due < rows)
            mark(marker, time + (TlTime)(marker->due * (double)timeline->every));
        marker->due -= rows;
        time = asleep;
    }
}

/* Readings that share a time give one row, which is counted for the first of them. */
static gboolean
is_counted_earlier(const GArray *earlier, TlTime time)
{
    for (guint i = 0; i < earlier->len; i++) {
        const TlSeries *series = &g_array_index(earlier, TlSeries, i);
        size_t seen = tl_series_search(series, 0, time);
        if (seen > 0 && series->points[seen - 1].time == time)
            return TRUE;
    }
    return FALSE;
}

/* Otherwise its work lies where its readings do. */
static void
mark_readings(Marker *marker, const TlPlan *plan, const TlSlice *slice, guint32 match, TlWindow window)
{
    g_array_set_size(marker->earlier, 0);
    for (guint slot = 0; slot < plan->matches->slot_count; slot++) {
        const TlFill *fill = tl_matches_fill(plan->matches, match, slot);
        for (guint32 i = 0; plan->timeline->triggers[slot] && i < fill->count; i++) {
            if (fill->members[i].tag == TL_NONE)
                continue;
            const TlSeries *series = &slice->series[fill->members[i].tag];
            size_t first = tl_series_search(series, 0, window.from - 1);
            double rows = (double)(tl_series_search(series, series->count, window.to - 1) - first);
            while (marker->due < rows) {
                TlTime time = series->points[first + (size_t)marker->due].time;
                mark(marker, is_counted_earlier(marker->earlier, time) ? TL_TIME_MIN : time);
            }
            marker->due -= rows;
            g_array_append_val(marker->earlier, *series);
        }
    }
}

static GArray *
mark_rows(const TlPlan *plan, const TlSlice *slice, TlMatchSet matches, TlWindow window, size_t rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree guint32 *hints = g_new0(guint32, tl_names_count(plan->matches->tags));
    double stride = (double)rows / MARKS_PER_PORTION;
    g_autoptr(GArray) earlier = g_array_new(FALSE, FALSE, sizeof(TlSeries));
    Marker marker = {g_array_new(FALSE, FALSE, sizeof(TlTime)), earlier, random, stride, stride};
    window.to = MIN(window.to, slice->newest + 1);
    for (guint32 i = 0; i < matches.count && window.from < window.to; i++) {
        tl_prefetch_ahead(plan, slice, matches, i, hints);
        if (plan->timeline->kind == TL_ROWS_EVERY)
            mark_grid(&marker, plan, slice, matches.numbers[i], window, hints);
        else
            mark_readings(&marker, plan, slice, matches.numbers[i], window);
    }
    g_array_sort(marker.marks, tl_time_compare);
    return marker.marks;
}

/* The place to cut at or before time. A page is evaluated whole, so a paged plan is cut between pages. */
static TlTime
cut_before(const TlPlan *plan, TlTime time)
{
    const TlTimeline *timeline = plan->timeline;
    if (plan->paged)
        return tl_timeline_page_start(timeline, time);
    return timeline->kind == TL_ROWS_EVERY ? tl_grid_floor(timeline->zone, timeline->every, time) : time;
}

static void
add_portions(GArray *portions, TlWindow window, TlMatchSet matches, guint parts)
{
    for (guint64 part = 0; part < parts && window.from < window.to; part++) {
        guint32 first = (guint32)(matches.count * part / parts);
        TlPortion portion = {window, {matches.numbers + first, (guint32)(matches.count * (part + 1) / parts) - first}};
        g_array_append_val(portions, portion);
    }
}

GArray *
tl_portions_cut(const TlPlan *plan, const TlSlice *slice, TlMatchSet matches, TlWindow window, size_t rows)
{
    /* Each portion looks at all its matches once, which must stay small beside its rows. */
    guint least_marks = MARKS_PER_PORTION * (guint)(1 + matches.count / rows);
    g_autoptr(GArray) marks = mark_rows(plan, slice, matches, window, rows);
    GArray *portions = g_array_new(FALSE, FALSE, sizeof(TlPortion));
    TlTime from = window.from;
    guint pending = 0;
    for (guint i = 0, end = 0; i < marks->len; i = end) {
        TlTime cut = cut_before(plan, g_array_index(marks, TlTime, i));
        while (end < marks->len && cut_before(plan, g_array_index(marks, TlTime, end)) == cut)
            end++;
        /* The rows of one instant are in the order of their matches, so they can be shared out by match. */
        guint parts = plan->paged ? 1 : (end - i) / MARKS_PER_PORTION;
        if (cut >= from && (pending >= least_marks || parts > 1)) {
            add_portions(portions, (TlWindow){from, cut}, matches, 1);
            from = cut;
            pending = 0;
        }
        if (cut == from && parts > 1) {
            from = cut + 1;
            add_portions(portions, (TlWindow){cut, from}, matches, parts);
        } else {
            pending += end - i;
        }
    }
    add_portions(portions, (TlWindow){from, window.to}, matches, 1);
    return portions;
}
