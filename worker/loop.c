#include "worker/loop.h"

#include "common/base/error.h"
#include "worker/route.h"

enum {
    SHORT_HISTORY = 100000,
    QUIET_PER_TICK = 16,
    LONGEST_TICK = TL_SECOND,
    FIRST_BACKOFF = 20 * TL_MILLISECOND,
    JOIN_SPREAD = 250 * TL_MILLISECOND,
    LONGEST_BACKOFF = 3 * TL_SECOND,
    RECOVERED_AFTER = 3 * TL_COMMIT_BEHIND / 2, /* Long enough to have committed, if there was anything to. */
    REJOIN_AFTER = 2 * TL_MINUTE,               /* A client that has failed for so long may itself be stuck. */
    /* A dead worker's transaction holds up its readers for this long, and up to 10 s more. */
    TRANSACTION_TIMEOUT_MS = 5000,
    LONGEST_TRANSACTION_TIMEOUT_MS = 320000,
};

typedef enum {
    GO_ON,
    END_WITH_COMMIT,
    END_AT_ONCE
} Ending;

typedef struct {
    TlLoop public;
    const TlLoopKind *kind;
    guint number;
    char *group_name, *transactional_id;
    GThread *thread;
    int ending, ended; /* Atomic. */

    void *state;
    gint64 opened_at, committed_at; /* Like every time here, monotonic; committed_at is 0 before the state's first. */
    int transaction_timeout_ms;
    GError *handover_error;

    gboolean stopped;
    gint64 failing_since, working_since; /* 0 when not so. */
    gint64 retry_at, active_at;
    TlTime backoff;
} Loop;

static void
set_error(Loop *loop, const char *message)
{
    TlLoopState *state = &tl_running_lock(loop->public.running)->loops[loop->number];
    g_free(state->error);
    *state = (TlLoopState){(gint64)loop->public.record->revision, g_strdup(message), loop->stopped};
    tl_running_unlock(loop->public.running, TRUE);
}

static void
close_state(Loop *loop)
{
    if (loop->state != NULL)
        loop->kind->free(g_steal_pointer(&loop->state));
    if (loop->public.group != NULL)
        tl_kafka_group_reset(loop->public.group);
}

static gboolean
commit(Loop *loop, GError **error)
{
    return loop->state == NULL || loop->kind->commit(loop->state, error);
}

static gboolean
commit_and_close(Loop *loop, GError **error)
{
    gboolean committed = commit(loop, error);
    close_state(loop);
    return committed;
}

static void
leave_group(Loop *loop)
{
    close_state(loop);
    g_clear_pointer(&loop->public.group, tl_kafka_group_leave);
}

static void
log_partitions(Loop *loop, const char *verb, const GArray *partitions)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < partitions->len; i++)
        g_string_append_printf(list, " %u", g_array_index(partitions, guint, i));
    tl_running_log(loop->public.running, TL_LOG_INFO, "%s %s%s", verb,
                   loop->kind->reads_source ? "source partitions" : "shards", list->str);
}

static void
hand_over(void *user, const GArray *partitions, gboolean lost)
{
    Loop *loop = user;
    if (loop->state == NULL)
        return;
    log_partitions(loop, lost ? "lost" : "handing over", partitions);
    g_autoptr(GArray) started = tl_kafka_group_partitions(loop->public.group, TRUE);
    if (lost || !commit(loop, &loop->handover_error) || loop->kind->drop == NULL || partitions->len >= started->len) {
        close_state(loop);
        return;
    }
    for (guint i = 0; i < partitions->len; i++)
        loop->kind->drop(loop->state, g_array_index(partitions, guint, i));
}

static void
ring(void *user)
{
    tl_bell_ring(&((TlLoop *)user)->bell);
}

static gboolean
join_group(Loop *loop, GError **error)
{
    TlKafkaGroupOptions options = {
        loop->public.host->config,
        loop->group_name,
        loop->public.topic,
        !loop->kind->reads_source,
        ring,
        hand_over,
        loop,
    };
    loop->public.group = tl_kafka_group_join(&options, error);
    return loop->public.group != NULL;
}

/* Takes up a changed record. Its versions and jobs wait until they are needed. */
static gboolean
follow_record(Loop *loop, GError **error)
{
    g_autoptr(TlTaskRecord) record = tl_running_record(loop->public.running);
    if (record == loop->public.record)
        return TRUE;
    if (loop->public.record != NULL)
        loop->retry_at = 0;
    g_clear_pointer(&loop->public.record, tl_task_record_unref);
    loop->public.record = tl_task_record_ref(record);
    loop->stopped = FALSE;
    if (record->paused && !commit_and_close(loop, error))
        return FALSE;
    set_error(loop, NULL);
    return TRUE;
}

static gboolean
adopt_plan(Loop *loop, const TlPlan *plan, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlDestination after = {0};
    tl_sink_resolve(plan, loop->public.host->config, &after, problems);
    if (!tl_problems_pass(problems, error))
        return FALSE;
    const TlDestination *before = &loop->public.destination;
    if ((after.endpoint != before->endpoint || after.format != before->format || after.mode != before->mode) &&
        !commit_and_close(loop, error))
        return FALSE;
    loop->public.plan = plan;
    loop->public.destination = after;
    loop->public.task.rewritable = after.rewritable;
    loop->public.task.mode = after.mode;
    /* A topic keeps every rewrite, so its rows always wait. */
    loop->public.task.short_history = after.endpoint->type == TL_ENDPOINT_POSTGRES ? SHORT_HISTORY : G_MAXINT64;
    return TRUE;
}

static gboolean
load_jobs(Loop *loop, GError **error)
{
    const TlTaskRecord *record = loop->public.record;
    TlTask *task = &loop->public.task;
    if (task->versions->len < record->versions->len) {
        const TlVersion *newest = tl_running_version(loop->public.running, record, record->versions->len - 1, error);
        if (newest == NULL || !adopt_plan(loop, newest->plan, error))
            return FALSE;
    }
    while (task->versions->len < record->versions->len)
        g_ptr_array_add(task->versions, tl_running_version(loop->public.running, record, task->versions->len, NULL));
    while (task->jobs->len < record->jobs->len) {
        TlJob job = g_array_index(record->jobs, TlJob, task->jobs->len);
        job.into = g_strdup(job.into);
        g_array_append_val(task->jobs, job);
    }
    return TRUE;
}

static gboolean
start_partitions(Loop *loop, TlTime *wait, GError **error)
{
    g_autoptr(GArray) partitions = tl_kafka_group_partitions(loop->public.group, FALSE);
    if (partitions->len == 0)
        return TRUE;
    *wait = 0;
    if (loop->state != NULL && loop->kind->drop == NULL)
        return commit_and_close(loop, error);
    if (!commit(loop, error))
        return FALSE;
    if (loop->state == NULL) {
        loop->state = loop->kind->open(&loop->public, error);
        loop->opened_at = g_get_monotonic_time();
        loop->committed_at = 0;
    }
    if (loop->state == NULL || !loop->kind->start(loop->state, partitions, error))
        return FALSE;
    if (loop->failing_since == 0)
        log_partitions(loop, "took", partitions);
    return TRUE;
}

static gboolean
poll_group(Loop *loop, GError **error)
{
    gboolean polled = tl_kafka_group_poll(loop->public.group, loop->kind->take, loop->state, error);
    if (loop->handover_error == NULL)
        return polled;
    g_clear_error(error);
    g_propagate_error(error, g_steal_pointer(&loop->handover_error));
    return FALSE;
}

static void
note_success(Loop *loop)
{
    if (loop->failing_since == 0 || tl_kafka_group_rebalances(loop->public.group) == 0)
        return;
    gint64 now = g_get_monotonic_time();
    if (loop->working_since == 0)
        loop->working_since = now;
    if (now - loop->working_since < RECOVERED_AFTER)
        return;
    loop->failing_since = 0;
    loop->backoff = 0;
    set_error(loop, NULL);
    tl_running_log(loop->public.running, TL_LOG_INFO, "%s again", loop->kind->reads_source ? "reading" : "writing");
}

/* While it backs off or is paused it still polls, so that the group's other members are not kept waiting. */
static gboolean
take_turn(Loop *loop, TlTime *wait, GError **error)
{
    if (!follow_record(loop, error))
        return FALSE;
    TlTime backoff = loop->stopped ? TL_MINUTE : loop->retry_at - g_get_monotonic_time();
    if (backoff > 0) {
        *wait = backoff;
        return loop->public.group == NULL || poll_group(loop, error);
    }
    if ((loop->public.group == NULL && !join_group(loop, error)) || !load_jobs(loop, error) ||
        !poll_group(loop, error) || (!loop->public.record->paused && !start_partitions(loop, wait, error)))
        return FALSE;
    if (loop->state != NULL && *wait > 0 && !loop->kind->work(loop->state, wait, error))
        return FALSE;
    note_success(loop);
    return TRUE;
}

static gboolean
repeats_error(Loop *loop, const char *message)
{
    TlTally *tally = tl_running_lock(loop->public.running);
    gboolean repeats = g_strcmp0(tally->loops[loop->number].error, message) == 0;
    tally->failures++;
    tl_running_unlock(loop->public.running, FALSE);
    return repeats;
}

/* Work that never fits into a transaction would otherwise be tried for ever. */
static void
adapt_transaction_timeout(Loop *loop, gint64 now)
{
    if (loop->state == NULL)
        return;
    if (loop->committed_at != 0)
        loop->transaction_timeout_ms = MAX(loop->transaction_timeout_ms / 2, TRANSACTION_TIMEOUT_MS);
    else if (now - loop->opened_at > loop->transaction_timeout_ms * TL_MILLISECOND)
        loop->transaction_timeout_ms = MIN(loop->transaction_timeout_ms * 2, LONGEST_TRANSACTION_TIMEOUT_MS);
}

static void
recover(Loop *loop, const GError *error)
{
    gint64 now = g_get_monotonic_time();
    adapt_transaction_timeout(loop, now);
    loop->stopped = !g_error_matches(error, TL_ERROR, TL_ERROR_TRANSIENT);
    if (loop->stopped)
        tl_running_log(loop->public.running, TL_LOG_ERROR, "stopped: %s", error->message);
    if (!repeats_error(loop, error->message) && !loop->stopped)
        tl_running_log(loop->public.running, TL_LOG_WARNING, "%s; trying again", error->message);

    gboolean stuck = loop->failing_since != 0 && now - loop->failing_since > REJOIN_AFTER;
    if (loop->failing_since == 0 || stuck)
        loop->failing_since = now;
    loop->working_since = 0;
    close_state(loop);
    set_error(loop, error->message);
    if (loop->stopped || stuck || (loop->public.group != NULL && tl_kafka_group_broken(loop->public.group)))
        leave_group(loop);
    loop->backoff = CLAMP(loop->backoff * 3, FIRST_BACKOFF, LONGEST_BACKOFF);
    loop->retry_at = g_get_monotonic_time() + loop->backoff;
}

static void
rest(Loop *loop, TlTime wait)
{
    TlTime limit = loop->public.group != NULL ? tl_kafka_group_hasten(loop->public.group) : wait;
    if (wait <= 0 || tl_bell_wait(&loop->public.bell, g_get_monotonic_time() + MIN(wait, limit)))
        loop->active_at = g_get_monotonic_time();
}

/* The longer nothing has happened, the less it matters when a timeout is noticed. */
static TlTime
tick(const Loop *loop)
{
    return CLAMP((g_get_monotonic_time() - loop->active_at) / QUIET_PER_TICK, TL_LOOP_TICK, LONGEST_TICK);
}

static void *
run(void *data)
{
    Loop *loop = data;
    while (!tl_loop_ending(&loop->public)) {
        g_autoptr(GError) error = NULL;
        TlTime wait = tick(loop);
        if (!take_turn(loop, &wait, &error) && !tl_loop_ending(&loop->public))
            recover(loop, error);
        else if (error != NULL)
            close_state(loop);
        else
            rest(loop, wait);
    }
    g_autoptr(GError) error = NULL;
    if (g_atomic_int_get(&loop->ending) == END_WITH_COMMIT && !commit(loop, &error))
        tl_running_log(loop->public.running, TL_LOG_WARNING, "%s; the next owner redoes that work", error->message);
    leave_group(loop);
    TlBell *worker = &loop->public.host->bell;
    g_atomic_int_set(&loop->ended, TRUE);
    tl_bell_ring(worker);
    return NULL;
}

static void
job_clear(void *data)
{
    g_free(((TlJob *)data)->into);
}

TlLoop *
tl_loop_start(TlRunningTask *running, const TlLoopKind *kind, guint number)
{
    Loop *loop = g_new0(Loop, 1);
    loop->public = (TlLoop){
        .running = running,
        .host = running->host,
        .task = {.jobs = g_array_new(FALSE, FALSE, sizeof(TlJob)),
                 .versions = g_ptr_array_new(),
                 .history_ends = running->first->history_ends},
        .topic = kind->reads_source ? g_strdup(running->first->topic) : tl_running_name(running, TL_WORK_TOPIC),
    };
    g_array_set_clear_func(loop->public.task.jobs, job_clear);
    loop->kind = kind;
    loop->number = number;
    loop->group_name = tl_running_name(running, kind->group);
    loop->transactional_id = g_strconcat(loop->group_name, ".", running->host->id, NULL);
    loop->transaction_timeout_ms = TRANSACTION_TIMEOUT_MS;
    /* Workers hear of a task at the same moment. If their joins collide, the library leaves them all idle for two
     * seconds; if one is first, it works while the others join. */
    loop->retry_at = loop->active_at = g_get_monotonic_time() + g_random_int_range(0, JOIN_SPREAD);
    loop->thread = g_thread_new(kind->group, run, loop);
    return &loop->public;
}

void
tl_loop_wake(TlLoop *loop)
{
    ring(loop);
}

void
tl_loop_end(TlLoop *loop, gboolean commit)
{
    g_atomic_int_compare_and_exchange(&((Loop *)loop)->ending, GO_ON, commit ? END_WITH_COMMIT : END_AT_ONCE);
    ring(loop);
}

gboolean
tl_loop_ending(TlLoop *loop)
{
    return g_atomic_int_get(&((Loop *)loop)->ending) != GO_ON;
}

gboolean
tl_loop_ended(TlLoop *loop)
{
    return g_atomic_int_get(&((Loop *)loop)->ended);
}

void
tl_loop_free(TlLoop *public)
{
    Loop *loop = (Loop *)public;
    g_thread_join(loop->thread);
    g_clear_pointer(&public->record, tl_task_record_unref);
    g_array_unref(public->task.jobs);
    g_ptr_array_unref(public->task.versions);
    g_free(public->topic);
    g_free(loop->group_name);
    g_free(loop->transactional_id);
    g_free(loop);
}

TlKafkaProducerOptions
tl_loop_producer_options(TlLoop *public)
{
    const Loop *loop = (Loop *)public;
    return (TlKafkaProducerOptions){loop->transactional_id, loop->transaction_timeout_ms, TL_WORK_MESSAGE_MAX, FALSE};
}

void
tl_loop_committed(TlLoop *public, gint64 began)
{
    Loop *loop = (Loop *)public;
    loop->committed_at = g_get_monotonic_time();
    TlTally *tally = tl_running_lock(public->running);
    tally->commits++;
    tally->commit_time += loop->committed_at - began;
    tl_running_unlock(public->running, FALSE);
}

gboolean
tl_loop_commit_due(TlLoop *public, TlTime interval, TlTime *wait)
{
    const Loop *loop = (Loop *)public;
    TlTime remaining = loop->committed_at != 0 ? loop->committed_at + interval - g_get_monotonic_time() : 0;
    if (remaining > 0)
        *wait = MIN(*wait, remaining);
    return remaining <= 0;
}
