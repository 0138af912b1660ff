#include "common/run/pipeline.h"

#include "common/base/error.h"

enum {
    JOBS_AHEAD_PER_THREAD = 2,
    WAITING_BYTES_PER_JOB = 8 << 20
};

typedef struct {
    GQueue parcels;
    size_t bytes;
    gboolean done;
} Job;

typedef struct {
    const TlPipeline *pipeline;
    GMutex lock;
    GCond changed;
    Job *jobs; /* A ring. */
    guint ring_size, in_flight;
    gint64 next_job, next_delivery;
    gboolean delivering, stopped;
    GError *error;
} Shared;

struct TlLane {
    Shared *shared;
    guint number;
    Job *job;
    GThread *thread;
};

/* These three are called with the lock held. */

static void
stop(Shared *shared, GError *error)
{
    if (shared->error == NULL && !shared->stopped)
        shared->error = error;
    else
        g_clear_error(&error);
    shared->stopped = TRUE;
    g_cond_broadcast(&shared->changed);
}

static gboolean
goes_on(Shared *shared)
{
    if (!shared->stopped && shared->pipeline->cancel != NULL && g_atomic_int_get(shared->pipeline->cancel))
        stop(shared, g_error_new_literal(TL_ERROR, TL_ERROR_FATAL, "the run was stopped before it finished"));
    return !shared->stopped;
}

static void
deliver_ready(Shared *shared)
{
    if (shared->delivering)
        return;
    shared->delivering = TRUE;
    while (goes_on(shared)) {
        Job *job = &shared->jobs[shared->next_delivery % shared->ring_size];
        g_autofree TlParcel *parcel = g_queue_pop_head(&job->parcels);
        if (parcel == NULL && !job->done)
            break;
        GError *error = NULL;
        g_mutex_unlock(&shared->lock);
        gboolean delivered = parcel == NULL || parcel->deliver(parcel->user, parcel->data, &error);
        if (parcel == NULL && shared->pipeline->delivered != NULL)
            shared->pipeline->delivered(shared->pipeline->user, shared->next_delivery);
        g_mutex_lock(&shared->lock);

        gboolean held_up = job->bytes > WAITING_BYTES_PER_JOB;
        if (!delivered) {
            stop(shared, error);
        } else if (parcel != NULL) {
            job->bytes -= parcel->bytes;
        } else {
            job->done = FALSE;
            shared->next_delivery++;
            shared->in_flight--;
        }
        if (held_up || parcel == NULL)
            g_cond_broadcast(&shared->changed);
    }
    shared->delivering = FALSE;
}

gboolean
tl_lane_send(TlLane *lane, TlParcel parcel)
{
    Shared *shared = lane->shared;
    TlParcel *kept = g_memdup2(&parcel, sizeof parcel);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    g_queue_push_tail(&lane->job->parcels, kept);
    lane->job->bytes += parcel.bytes;
    deliver_ready(shared);
    while (goes_on(shared) && lane->job->bytes > WAITING_BYTES_PER_JOB)
        g_cond_wait(&shared->changed, &shared->lock);
    return !shared->stopped;
}

guint
tl_lane_number(const TlLane *lane)
{
    return lane->number;
}

/* Called without the lock. job is the next by count, unless the pipeline takes its own. */
static gboolean
do_job(TlLane *lane, gint64 job, GError **error)
{
    const TlPipeline *pipeline = lane->shared->pipeline;
    lane->job = NULL;
    if (pipeline->take != NULL && !pipeline->take(pipeline->user, lane, &job, error))
        return FALSE;
    if (job < 0 || (pipeline->take == NULL && job >= pipeline->job_count))
        return TRUE;
    lane->job = &lane->shared->jobs[job % lane->shared->ring_size];
    return pipeline->work(pipeline->user, lane, job, error);
}

static void *
run_lane(void *data)
{
    TlLane *lane = data;
    Shared *shared = lane->shared;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shared->lock);
    while (goes_on(shared)) {
        if (shared->in_flight == shared->ring_size) {
            g_cond_wait(&shared->changed, &shared->lock);
            continue;
        }
        shared->in_flight++;
        gint64 job = shared->next_job++;
        GError *error = NULL;
        g_mutex_unlock(&shared->lock);
        gboolean done = do_job(lane, job, &error);
        g_mutex_lock(&shared->lock);
        if (!done) {
            stop(shared, error);
        } else if (lane->job == NULL) {
            shared->in_flight--;
            g_cond_broadcast(&shared->changed);
            break;
        } else {
            lane->job->done = TRUE;
            deliver_ready(shared);
        }
    }
    return NULL;
}

static void
discard_parcel(void *data)
{
    TlParcel *parcel = data;
    parcel->discard(parcel->user, parcel->data);
    g_free(parcel);
}

gboolean
tl_pipeline_run(const TlPipeline *pipeline, GError **error)
{
    guint threads =
        pipeline->take != NULL ? pipeline->threads : (guint)CLAMP(pipeline->job_count, 1, pipeline->threads);
    Shared shared = {.pipeline = pipeline, .ring_size = JOBS_AHEAD_PER_THREAD * threads};
    shared.jobs = g_new0(Job, shared.ring_size);
    g_mutex_init(&shared.lock);
    g_cond_init(&shared.changed);

    g_autofree TlLane *lanes = g_new(TlLane, threads);
    for (guint i = 0; i < threads; i++) {
        lanes[i] = (TlLane){.shared = &shared, .number = i};
        /* A thread that cannot be had only leaves more jobs to the others. */
        if (i > 0)
            lanes[i].thread = g_thread_try_new("run", run_lane, &lanes[i], NULL);
    }
    run_lane(&lanes[0]);
    for (guint i = 1; i < threads; i++)
        if (lanes[i].thread != NULL)
            g_thread_join(lanes[i].thread);

    for (guint i = 0; i < shared.ring_size; i++)
        g_queue_clear_full(&shared.jobs[i].parcels, discard_parcel);
    g_free(shared.jobs);
    g_mutex_clear(&shared.lock);
    g_cond_clear(&shared.changed);
    if (shared.error != NULL)
        g_propagate_error(error, shared.error);
    return !shared.stopped;
}
