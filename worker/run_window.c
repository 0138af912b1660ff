#include "worker/run_window.h"

#include "common/engine/reach.h"
#include "common/plan/mapping.h"
#include "worker/run_targets.h"

gboolean
tl_run_repeats(const TlPlan *plan)
{
    return plan->cluster.schedule != NULL || plan->source->poll > 0;
}

gboolean
tl_run_reads_only_new(const TlPlan *plan)
{
    TlRead read = plan->source->read;
    return plan->source->poll > 0 && (read == TL_READ_RECORDS || read == TL_READ_RAW || read == TL_READ_ALARMS);
}

/* The others give all that their source holds at every run. */
static gboolean
has_times(const TlPlan *plan)
{
    TlRead read = plan->source->read;
    return read == TL_READ_READINGS || read == TL_READ_RAW || read == TL_READ_AGGREGATED || read == TL_READ_ALARMS ||
           read == TL_READ_FAULTS || (read == TL_READ_RECORDS && plan->source->place == TL_FROM_TOPIC);
}

static gboolean
has_frames(const TlPlan *plan)
{
    return plan->timeline != NULL && plan->timeline->kind == TL_ROWS_FRAMES;
}

/* Followed files are written as parts, like a topic's. */
static gboolean
replaces_files(const TlPlan *plan, const TlDestination *destination)
{
    TlEndpointType type = destination->endpoint->type;
    return destination->mode == TL_MODE_REPLACE && plan->source->poll == 0 &&
           (type == TL_ENDPOINT_FILES || type == TL_ENDPOINT_S3);
}

gboolean
tl_run_rewrites(const TlPlan *plan, const TlDestination *destination)
{
    if (replaces_files(plan, destination))
        return !plan->mapping->named_by_run;
    return destination->mode == TL_MODE_REPLACE && destination->endpoint->type == TL_ENDPOINT_POSTGRES;
}

gboolean
tl_run_may_use_none(const TlPlan *plan, const TlDestination *destination)
{
    return tl_run_repeats(plan) && !(replaces_files(plan, destination) && plan->target != NULL);
}

/* The first row that a reading at time or later can change. */
static TlTime
first_affected(const TlPlan *plan, TlTime time)
{
    if (plan->source->read == TL_READ_AGGREGATED)
        return tl_grid_floor(plan->zone, plan->source->interval, time - plan->source->interval);
    if (plan->timeline == NULL)
        return time;
    g_autofree TlTime *look_ahead = tl_reach_look_ahead(plan);
    TlTime longest = 0;
    for (guint32 tag = 0; tag < tl_names_count(plan->matches->tags); tag++)
        longest = MAX(longest, look_ahead[tag]);
    return tl_reach_affected(plan, longest, TL_TIME_MIN, time, TL_TIME_MAX).from;
}

/* The rows before this cover only time that the clock has passed. */
static TlTime
first_unfinished(const TlPlan *plan, TlTime clock)
{
    if (plan->source->read == TL_READ_AGGREGATED)
        return tl_grid_floor(plan->zone, plan->source->interval, clock);
    return plan->timeline != NULL ? tl_reach_final(plan, clock) : clock;
}

/* Followed files may be catching up with the past, so there the clock does not show that an interval is over. */
static gboolean
waits_for_readings(const TlPlan *plan)
{
    const TlTimeline *timeline = plan->timeline;
    return plan->source->poll > 0 && (plan->source->read == TL_READ_AGGREGATED ||
                                      (timeline != NULL && timeline->kind == TL_ROWS_EVERY && timeline->aggregates));
}

/* Back to the start of the file that holds since. A frame's row may lie in any older one. */
static TlTime
widen_to_files(const TlPlan *plan, TlTime since, TlRunMark *mark)
{
    g_autofree char *signature = tl_targets_signature(plan);
    if (g_strcmp0(signature, mark->target) != 0) {
        g_free(mark->target);
        mark->target = g_steal_pointer(&signature);
        mark->target_from = plan->mapping->named_by_run ? since : TL_TIME_MIN;
    }
    return has_frames(plan) ? mark->target_from : MAX(mark->target_from, tl_targets_start(plan, since));
}

TlRunWindow
tl_run_window_next(TlPlan *plan, const TlDestination *destination, TlTime late, TlRunMark *mark)
{
    TlWindow rows = plan->source->window;
    mark->clock = plan->bundle->now - plan->cluster.lateness;
    if (!tl_run_repeats(plan) || !has_times(plan) || tl_run_reads_only_new(plan))
        return (TlRunWindow){rows, rows, TL_TIME_MAX};

    gboolean rewrites = tl_run_rewrites(plan, destination);
    TlTime since = mark->covered;
    if (rewrites && late < since)
        since = has_frames(plan) ? TL_TIME_MIN : first_affected(plan, late);
    if (replaces_files(plan, destination))
        since = widen_to_files(plan, since, mark);
    if (!rewrites || !tl_read_takes_readings(plan->source->read))
        rows.to = MIN(rows.to, first_unfinished(plan, mark->clock));
    if (!rewrites && waits_for_readings(plan))
        rows.to = MIN(rows.to, first_unfinished(plan, mark->newest));
    if (has_frames(plan))
        plan->timeline->frames.open &= rewrites;
    if (since > TL_TIME_MIN && has_frames(plan)) {
        /* A frame has its row when it ends, however long ago it started. */
        plan->timeline->frames.ended_from = since;
        return (TlRunWindow){{MIN(rows.from, mark->first_from), rows.to}, {since, since}, mark->clock};
    }
    /* A relative "from" says where the first run starts, and must not make a later one skip what was missed. */
    if (since > TL_TIME_MIN)
        rows.from = MAX(since, MIN(rows.from, mark->first_from));
    else
        mark->first_from = rows.from;
    rows.to = MAX(rows.from, rows.to);
    plan->source->window = rows;
    return (TlRunWindow){rows, rows, mark->clock};
}

void
tl_run_window_done(const TlPlan *plan, const TlDestination *destination, const TlRunWindow *window, TlTime newest,
                   TlRunMark *mark)
{
    mark->waiting = FALSE;
    if (window->clock == TL_TIME_MAX || (tl_read_takes_readings(plan->source->read) && newest == TL_TIME_MIN))
        return;
    TlTime covered = window->rows.to;
    if (tl_read_takes_readings(plan->source->read) && tl_run_rewrites(plan, destination)) {
        covered = MIN(covered, first_affected(plan, MIN(newest, window->clock)));
        mark->waiting = newest > window->clock;
    } else if (tl_read_takes_readings(plan->source->read)) {
        covered = MIN(covered, MIN(newest, window->clock) + 1);
        mark->waiting = newest >= window->clock || (waits_for_readings(plan) && newest > mark->newest);
    }
    mark->newest = MAX(mark->newest, newest);
    mark->covered = MAX(mark->covered, covered);
}

TlRunWindow
tl_run_window_replay(const TlPlan *plan, const TlDestination *destination, const TlJob *job, const TlRunMark *mark)
{
    TlWindow rows = job->window;
    if (job->into == NULL && replaces_files(plan, destination))
        rows = (TlWindow){MAX(tl_targets_start(plan, rows.from), plan->source->window.from), plan->source->window.to};
    else if (job->into == NULL && tl_run_repeats(plan) && !tl_run_rewrites(plan, destination))
        rows.to = MAX(rows.from, MIN(rows.to, mark->covered)); /* Later rows are the next run's to write. */
    return (TlRunWindow){rows, job->into == NULL ? rows : (TlWindow){0, 0}, TL_TIME_MAX};
}
