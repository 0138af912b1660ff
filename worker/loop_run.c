/* The task's work topic has one partition and no records: it only lets the group choose one worker. That worker decides
 * from the committed mark and the task's record whether a run is due, so a run that a crash cut short, or that fell due
 * with no worker up, is simply due still. */
#include "worker/loop_run.h"

#include "common/base/error.h"
#include "common/base/time_text.h"
#include "common/plan/schedule.h"
#include "worker/run_round.h"
#include "worker/run_window.h"

typedef struct {
    TlLoop *loop;
    TlRunMark mark; /* As committed. */
    /* The last attempt. After a failure it is ahead of mark, so that the next waits for its own time. */
    gint64 jobs_tried, triggers_tried;
    TlTime tried_at, polled_at, reported_at;
    char *failure;
    TlRound *round;
    const TlPlan *scheduled_plan;
    TlSchedule *schedule; /* Of that plan, or NULL. */
} Runs;

/* A run starts when its due time is lateness old, so that the stragglers up to then are in. 0 without a schedule. */
static TlTime
next_due(Runs *runs)
{
    const TlPlan *plan = runs->loop->plan;
    if (runs->scheduled_plan != plan) {
        g_autoptr(TlProblems) checked_already = tl_problems_new();
        g_clear_pointer(&runs->schedule, tl_schedule_free);
        if (plan->cluster.schedule != NULL)
            runs->schedule = tl_schedule_parse(plan->cluster.schedule, plan->zone, checked_already);
        runs->scheduled_plan = plan;
    }
    if (runs->schedule == NULL)
        return 0;
    TlTime applied = g_array_index(runs->loop->record->versions, TlVersionRecord, 0).applied;
    TlTime last =
        MAX(MAX(applied, runs->mark.clock), runs->failure != NULL ? runs->tried_at - plan->cluster.lateness : 0);
    return tl_schedule_next(runs->schedule, last) + plan->cluster.lateness;
}

static void
report(Runs *runs)
{
    gboolean running = runs->round != NULL;
    gboolean attempt = running || runs->failure != NULL;
    TlReport told = {
        .kind = TL_REPORT_RUN,
        .incarnation = runs->loop->record->incarnation,
        .run = {.number = runs->mark.number + attempt,
                .running = running,
                .ok = !attempt && runs->mark.number > 0,
                .started = attempt ? runs->tried_at : runs->mark.started,
                .ended = attempt ? 0 : runs->mark.ended,
                .next_due = next_due(runs),
                .rows = attempt ? 0 : runs->mark.rows,
                .rejects = attempt ? 0 : runs->mark.rejects,
                .error = running ? NULL : runs->failure,
                .jobs_done = running ? runs->mark.jobs_done : runs->jobs_tried,
                .triggers_done = running ? runs->mark.triggers_done : runs->triggers_tried},
    };
    tl_reporter_send(runs->loop->host->reporter, &told);
    runs->reported_at = g_get_monotonic_time();
}

static gboolean
is_following(const Runs *runs)
{
    return runs->loop->plan->source->poll > 0;
}

/* An outage is the loop's to retry. Any other failure stops a task that runs once, and costs the others one run. */
static gboolean
note_failure(Runs *runs, GError *failure, GError **error)
{
    if (failure->code == TL_ERROR_TRANSIENT || !tl_run_repeats(runs->loop->plan)) {
        g_propagate_prefixed_error(error, failure, "run %" G_GINT64_FORMAT " failed: ", runs->mark.number + 1);
        return FALSE;
    }
    if (!is_following(runs) || g_strcmp0(runs->failure, failure->message) != 0)
        tl_running_log(runs->loop->running, TL_LOG_ERROR, "run %" G_GINT64_FORMAT " failed: %s", runs->mark.number + 1,
                       failure->message);
    g_free(runs->failure);
    runs->failure = g_strdup(failure->message);
    g_error_free(failure);
    report(runs);
    return TRUE;
}

static void
log_success(const Runs *runs, TlWindow rows)
{
    const TlRunMark *mark = &runs->mark;
    if (is_following(runs) && mark->rows + mark->rejects == 0)
        return;
    g_autofree char *from = rows.from > TL_TIME_MIN ? tl_time_to_string(rows.from) : NULL;
    g_autofree char *to = rows.to < TL_TIME_MAX ? tl_time_to_string(rows.to) : NULL;
    tl_running_log(
        runs->loop->running, TL_LOG_INFO,
        "run %" G_GINT64_FORMAT " done in %.1f s: %" G_GINT64_FORMAT " rows, %" G_GINT64_FORMAT " rejects%s%s%s%s",
        mark->number, (double)(mark->ended - mark->started) / TL_SECOND, mark->rows, mark->rejects,
        from != NULL ? ", from " : "", from != NULL ? from : "", to != NULL ? ", before " : "", to != NULL ? to : "");
}

static gboolean
runs_commit(void *state, GError **error)
{
    Runs *runs = state;
    if (runs->round == NULL || !tl_round_finished(runs->round))
        return TRUE;
    TlWindow rows;
    GError *failure = NULL;
    gboolean committed = tl_round_commit(runs->round, &runs->mark, &rows, &failure);
    g_clear_pointer(&runs->round, tl_round_free);
    if (!committed)
        return note_failure(runs, failure, error);
    g_clear_pointer(&runs->failure, g_free);
    log_success(runs, rows);
    report(runs);
    return TRUE;
}

/* Starts a run that answers for the jobs and triggers tried so far. */
static gboolean
begin(Runs *runs, const char *cause, const TlJob *replay, GError **error)
{
    TlRunMark next = runs->mark;
    next.number++;
    next.started = runs->tried_at = g_get_real_time();
    next.jobs_done = runs->jobs_tried;
    next.triggers_done = runs->triggers_tried;
    GError *failure = NULL;
    if ((runs->round = tl_round_start(runs->loop, &next, replay, &failure)) == NULL)
        return note_failure(runs, failure, error);
    if (cause != NULL)
        tl_running_log(runs->loop->running, TL_LOG_INFO, "run %" G_GINT64_FORMAT " started: %s", next.number, cause);
    report(runs);
    return TRUE;
}

static gboolean
poll_files(Runs *runs, TlTime *wait, GError **error)
{
    TlTime now = g_get_monotonic_time();
    TlTime left = runs->polled_at + runs->loop->plan->source->poll - now;
    if (runs->polled_at != 0 && left > 0) {
        *wait = MIN(*wait, left);
        return TRUE;
    }
    runs->polled_at = now;
    gboolean found = runs->mark.waiting || runs->failure != NULL;
    GError *failure = NULL;
    if (!found && !tl_round_has_input(runs->loop, &runs->mark, &found, &failure))
        return note_failure(runs, failure, error);
    return !found || begin(runs, NULL, NULL, error);
}

static gboolean
begin_what_is_due(Runs *runs, TlTime *wait, GError **error)
{
    const TlLoop *loop = runs->loop;
    gboolean new_version = FALSE;
    while (runs->jobs_tried < loop->task.jobs->len) {
        const TlJob *job = tl_task_job(&loop->task, (guint)runs->jobs_tried);
        if (job->kind == TL_JOB_REPLAY && new_version)
            break;
        runs->jobs_tried++;
        if (job->kind == TL_JOB_REPLAY)
            return begin(runs, "a replay", job, error);
        /* A schedule takes a new version up at its next run. */
        new_version = loop->plan->cluster.schedule == NULL;
        runs->reported_at = 0;
    }
    gboolean triggered = runs->triggers_tried < loop->record->triggers;
    runs->triggers_tried = loop->record->triggers;
    if (new_version || triggered)
        return begin(runs, triggered ? "triggered" : "applied", NULL, error);
    TlTime due = next_due(runs);
    if (due == 0)
        return !is_following(runs) || poll_files(runs, wait, error);
    TlTime left = due - g_get_real_time();
    if (left > 0) {
        *wait = MIN(*wait, left);
        return TRUE;
    }
    g_autofree char *time = tl_time_to_string(due - loop->plan->cluster.lateness);
    g_autofree char *cause = g_strconcat("due at ", time, NULL);
    return begin(runs, cause, NULL, error);
}

static gboolean
runs_work(void *state, TlTime *wait, GError **error)
{
    Runs *runs = state;
    if (!runs_commit(runs, error) || (runs->round == NULL && !begin_what_is_due(runs, wait, error)))
        return FALSE;
    /* Said again and again, since a former owner's last report may arrive after this one's. */
    if (runs->reported_at == 0 || g_get_monotonic_time() - runs->reported_at > TL_REPORT_INTERVAL)
        report(runs);
    return TRUE;
}

static void *
runs_open(TlLoop *loop, GError **error G_GNUC_UNUSED)
{
    Runs *runs = g_new0(Runs, 1);
    runs->loop = loop;
    return runs;
}

static gboolean
runs_start(void *state, const GArray *partitions, GError **error)
{
    Runs *runs = state;
    if (partitions->len != 1 || g_array_index(partitions, guint, 0) != 0)
        return tl_fail(error, TL_ERROR_FATAL,
                       "the topic \"%s\" has gained partitions: delete the task and apply it again", runs->loop->topic);
    if (!tl_round_claim(runs->loop, &runs->mark, error))
        return FALSE;
    runs->jobs_tried = runs->mark.jobs_done;
    runs->triggers_tried = runs->mark.triggers_done;
    tl_kafka_group_start(runs->loop->group, 0, 0);
    return TRUE;
}

static gboolean
runs_take(void *state G_GNUC_UNUSED, const TlKafkaRecord *record G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return TRUE;
}

static void
runs_free(void *state)
{
    Runs *runs = state;
    if (runs->round != NULL) {
        g_clear_pointer(&runs->round, tl_round_free);
        tl_running_log(runs->loop->running, TL_LOG_INFO, "run %" G_GINT64_FORMAT " cancelled; it will be done again",
                       runs->mark.number + 1);
        runs->jobs_tried = runs->mark.jobs_done;
        runs->triggers_tried = runs->mark.triggers_done;
        report(runs);
    }
    g_clear_pointer(&runs->schedule, tl_schedule_free);
    tl_run_mark_clear(&runs->mark);
    g_free(runs->failure);
    g_free(runs);
}

const TlLoopKind tl_run_loop = {
    .group = TL_SHARD_GROUP,
    .open = runs_open,
    .start = runs_start,
    .take = runs_take,
    .work = runs_work,
    .commit = runs_commit,
    .free = runs_free,
};
