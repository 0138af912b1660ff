/* Readings in memory are one slice. Spilled ones are loaded a stretch of time after another, and each is evaluated the
 * same way, since how a window is split changes no row. */
#include "common/run/match_rows.h"

#include "common/engine/reach.h"
#include "common/run/gather.h"
#include "common/run/outlet.h"
#include "common/run/portions.h"

typedef struct {
    TlRunner *runner;
    const TlGathered *gathered;
    guint32 *all_matches;
    TlSlice slice;
    GArray *portions;
    double progress_from, progress_to;
    /* For spilled readings. */
    TlSeries *series;
    TlTime *loaded_to; /* By tag; TL_TIME_MIN if it is not loaded. */
    TlArena *arena;
} Evaluation;

static gboolean
evaluate_portion(void *user, TlHand *hand, gint64 job, GError **error)
{
    const Evaluation *evaluation = user;
    TlPortion portion = g_array_index(evaluation->portions, TlPortion, job);
    return tl_evaluate(tl_hand_evaluator(hand), &evaluation->slice, portion.matches, portion.window, &hand->receiver,
                       error);
}

static gboolean
evaluate_slice(Evaluation *evaluation, TlMatchSet matches, TlWindow window, GError **error)
{
    TlRunner *runner = evaluation->runner;
    g_autoptr(GArray) portions =
        tl_portions_cut(runner->plan, &evaluation->slice, matches, window, tl_run_outlet_job_rows(runner->outlet));
    evaluation->portions = portions;
    TlRowJobs jobs = {portions->len, evaluate_portion, evaluation, evaluation->progress_from, evaluation->progress_to};
    return tl_runner_write(runner, &jobs, error);
}

static void
unload(Evaluation *evaluation)
{
    g_clear_pointer(&evaluation->arena, tl_arena_free);
    evaluation->arena = tl_arena_new();
    for (guint32 tag = 0; tag < evaluation->gathered->counts->len; tag++) {
        evaluation->series[tag] = (TlSeries){0};
        evaluation->loaded_to[tag] = TL_TIME_MIN;
    }
}

static gboolean
load_match(Evaluation *evaluation, guint32 match, TlWindow readings, GError **error)
{
    const TlMatches *matches = evaluation->runner->plan->matches;
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        for (guint32 i = 0; i < fill->count; i++) {
            guint32 tag = fill->members[i].tag;
            if (tag == TL_NONE || evaluation->loaded_to[tag] >= readings.to)
                continue;
            evaluation->loaded_to[tag] = readings.to;
            if (!tl_gathered_series(evaluation->gathered, tag, readings, evaluation->arena, &evaluation->series[tag],
                                    error))
                return FALSE;
        }
    }
    return TRUE;
}

/* Loads the match as far as the frames that start before rows_to run, and no further. */
static gboolean
load_frames(Evaluation *evaluation, TlSampler *sampler, guint32 match, TlTime rows_to, GError **error)
{
    TlWindow readings = {evaluation->slice.complete.from, rows_to};
    for (;;) {
        if (!load_match(evaluation, match, readings, error))
            return FALSE;
        TlTime start = tl_frame_start(sampler, &evaluation->slice, match, readings.to);
        if (start == TL_TIME_MIN || start >= rows_to || readings.to > evaluation->slice.newest)
            return TRUE;
        readings.to = MIN(readings.to + 3 * (readings.to - start), TL_TIME_MAX);
    }
}

static gboolean
has_one_row_time(const TlPlan *plan, TlWindow window)
{
    const TlTimeline *timeline = plan->timeline;
    return timeline->kind == TL_ROWS_EVERY && !plan->paged && window.from > TL_TIME_MIN &&
           tl_grid_next(timeline->zone, timeline->every, window.from) >= window.to;
}

/* A day's total may need more readings than fit. Its rows share one time, so its matches can take turns. */
static gboolean
evaluate_stretch(Evaluation *evaluation, TlSampler *sampler, TlWindow window, GError **error)
{
    const TlPlan *plan = evaluation->runner->plan;
    gboolean in_turns = has_one_row_time(plan, window);
    evaluation->slice.complete = tl_reach_readings(plan, window);
    for (guint32 first = 0, end = 0; first < plan->matches->count; first = end) {
        unload(evaluation);
        do {
            if (!(plan->timeline->kind == TL_ROWS_FRAMES
                      ? load_frames(evaluation, sampler, end, window.to, error)
                      : load_match(evaluation, end, evaluation->slice.complete, error)))
                return FALSE;
            end++;
        } while (end < plan->matches->count &&
                 (!in_turns || tl_arena_bytes(evaluation->arena) < evaluation->gathered->budget * 3 / 4));
        if (!evaluate_slice(evaluation, (TlMatchSet){evaluation->all_matches + first, end - first}, window, error))
            return FALSE;
    }
    return TRUE;
}

/* Where the stretches end: on both sides of each interval or page that a cut falls in, so that a large one is alone. */
static GArray *
stretch_ends(const Evaluation *evaluation, TlWindow window)
{
    const TlPlan *plan = evaluation->runner->plan;
    const TlTimeline *timeline = plan->timeline;
    g_autoptr(GArray) cuts = tl_spill_cuts(evaluation->gathered->spill, evaluation->gathered->budget / 2);
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(TlTime));
    for (guint i = 0; i < cuts->len; i++) {
        TlTime cut = g_array_index(cuts, TlTime, i);
        TlTime sides[] = {cut, cut};
        if (plan->paged) {
            sides[0] = tl_timeline_page_start(timeline, cut);
            sides[1] = sides[0] + timeline->page;
        } else if (timeline->kind == TL_ROWS_EVERY && timeline->aggregates) {
            sides[0] = tl_grid_floor(timeline->zone, timeline->every, cut);
            sides[1] = tl_grid_next(timeline->zone, timeline->every, cut);
        }
        for (int side = 0; side < 2; side++) {
            if (sides[side] > window.from && sides[side] < window.to) {
                window.from = sides[side];
                g_array_append_val(ends, sides[side]);
            }
        }
    }
    return g_array_append_val(ends, window.to);
}

static gboolean
evaluate_spilled(Evaluation *evaluation, TlWindow window, GError **error)
{
    g_autofree TlSeries *series = g_new(TlSeries, evaluation->gathered->counts->len);
    g_autofree TlTime *loaded_to = g_new(TlTime, evaluation->gathered->counts->len);
    evaluation->slice.series = evaluation->series = series;
    evaluation->loaded_to = loaded_to;
    g_autoptr(GArray) ends = stretch_ends(evaluation, window);
    TlSampler *sampler = tl_sampler_new(evaluation->runner->plan);
    gboolean done = TRUE;
    for (guint i = 0; done && i < ends->len; i++) {
        TlWindow stretch = {i > 0 ? g_array_index(ends, TlTime, i - 1) : window.from, g_array_index(ends, TlTime, i)};
        evaluation->progress_from = (double)i / ends->len;
        evaluation->progress_to = (double)(i + 1) / ends->len;
        done = evaluate_stretch(evaluation, sampler, stretch, error);
    }
    tl_sampler_free(sampler);
    g_clear_pointer(&evaluation->arena, tl_arena_free);
    return done;
}

/* A tag that the task only writes is not missed. */
static void
note_unseen_tags(TlRunner *runner, const TlGathered *gathered)
{
    const TlPlan *plan = runner->plan;
    const TlMatches *matches = plan->matches;
    g_autofree guint8 *read = g_new0(guint8, gathered->counts->len + 1);
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        gboolean is_read = !plan->writes_back || plan->timeline->triggers[slot];
        for (guint32 match = 0; is_read && match < matches->count; match++) {
            const TlFill *fill = tl_matches_fill(matches, match, slot);
            for (guint32 i = 0; i < fill->count; i++)
                if (fill->members[i].tag != TL_NONE)
                    read[fill->members[i].tag] = TRUE;
        }
    }
    for (guint32 tag = 0; tag < gathered->counts->len; tag++)
        if (read[tag] && g_array_index(gathered->counts, guint64, tag) == 0)
            g_ptr_array_add(runner->result->unseen_tags, (void *)tl_names_get(matches->tags, tag).data);
}

gboolean
tl_run_matches(TlRunner *runner, GError **error)
{
    const TlMatches *matches = runner->plan->matches;
    g_autoptr(TlGathered) gathered = tl_gather(runner, matches->tags, error);
    if (gathered == NULL)
        return FALSE;
    note_unseen_tags(runner, gathered);
    if (!tl_gathered_require_any(gathered, runner, error))
        return FALSE;

    g_autofree guint32 *all_matches = g_new(guint32, matches->count);
    for (guint32 match = 0; match < matches->count; match++)
        all_matches[match] = match;
    Evaluation evaluation = {.runner = runner,
                             .gathered = gathered,
                             .all_matches = all_matches,
                             .slice = {gathered->series, TL_ALL_TIME, gathered->newest},
                             .progress_to = 1};
    if (gathered->spill != NULL)
        return evaluate_spilled(&evaluation, runner->options->window, error);
    return evaluate_slice(&evaluation, (TlMatchSet){all_matches, matches->count}, runner->options->window, error);
}
