#include "worker/worker.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/error.h"
#include "worker/loop.h"
#include "worker/loop_records.h"
#include "worker/loop_run.h"
#include "worker/worker_metrics.h"

/* After a signal: by when the loops must have ended, and by when the process. */
enum {
    HANDOVER_LIMIT = 2400 * TL_MILLISECOND,
    EXIT_LIMIT = 2700 * TL_MILLISECOND
};

/* The loops that run each kind of task. */
static const TlLoopKind *const loop_kinds[][TL_LOOPS_MAX] = {
    [TL_TASK_SHARDED] = {&tl_route_loop, &tl_shard_loop},
    [TL_TASK_DIRECT] = {&tl_records_loop},
    [TL_TASK_RUN] = {&tl_run_loop},
};

/* This worker's part in one task. */
typedef struct {
    TlRunningTask *running;
    TlLoop *loops[TL_LOOPS_MAX];
    gboolean ending, deleted;
} Duty;

typedef struct {
    TlHost host;
    const TlWorkerOptions *options;
    TlTime started;
    GMutex lock;       /* Over changes to duties, for the server's threads. */
    GPtrArray *duties; /* Duty */
    sigset_t signals;
    int signalled; /* Atomic. */
    GThread *listener;
    TlBell finished;
} Worker;

static Duty *
duty_start(Worker *worker, TlTaskRecord *record)
{
    const TlLoopKind *const *kinds = loop_kinds[record->kind];
    guint count = 0;
    while (count < TL_LOOPS_MAX && kinds[count] != NULL)
        count++;
    Duty *duty = g_new0(Duty, 1);
    duty->running = tl_running_new(&worker->host, record, count);
    for (guint i = 0; i < count; i++)
        duty->loops[i] = tl_loop_start(duty->running, kinds[i], i);
    return duty;
}

static void
duty_end(Duty *duty, gboolean deleted)
{
    duty->ending = TRUE;
    duty->deleted |= deleted;
    for (guint i = 0; i < duty->running->loop_count; i++)
        tl_loop_end(duty->loops[i], !deleted);
}

static gboolean
duty_ended(const Duty *duty)
{
    for (guint i = 0; i < duty->running->loop_count; i++)
        if (!tl_loop_ended(duty->loops[i]))
            return FALSE;
    return duty->ending;
}

static void
duty_free(Duty *duty)
{
    TlRunningTask *running = duty->running;
    for (guint i = 0; i < running->loop_count; i++)
        tl_loop_free(duty->loops[i]);
    if (duty->deleted) {
        tl_reporter_retract(running->host->reporter,
                            &(TlReport){.kind = TL_REPORT_TASK, .incarnation = running->first->incarnation});
    } else {
        /* Its counts stand, but nobody should wait for it or show its errors. */
        TlTally *tally = tl_running_lock(running);
        for (guint i = 0; i < running->loop_count; i++) {
            g_clear_pointer(&tally->loops[i].error, g_free);
            tally->loops[i].revision = G_MAXINT64;
        }
        tl_running_unlock(running, TRUE);
    }
    tl_running_free(running);
    g_free(duty);
}

static void
reap_duties(Worker *worker)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->lock);
    for (guint i = worker->duties->len; i-- > 0;)
        if (duty_ended(g_ptr_array_index(worker->duties, i)))
            duty_free(g_ptr_array_steal_index(worker->duties, i));
}

static gboolean
is_ours(const Worker *worker, const TlTaskRecord *record)
{
    return strcmp(record->collection, worker->options->collection) == 0;
}

static void
update_duty(Worker *worker, Duty *duty, TlTaskRecord *record)
{
    if (record == NULL || !is_ours(worker, record)) {
        if (!duty->ending)
            tl_log(TL_LOG_INFO, duty->running->first->name, record == NULL ? "deleted" : "moved to another collection");
        duty_end(duty, record == NULL);
    } else if (tl_running_set_record(duty->running, record)) {
        for (guint i = 0; i < duty->running->loop_count; i++)
            tl_loop_wake(duty->loops[i]);
    }
}

/* A task that comes back while its last duty is still ending starts once that is reaped. */
static void
follow_tasks(Worker *worker)
{
    g_autoptr(GPtrArray) records = tl_control_tasks(worker->host.control);
    g_autoptr(GHashTable) unserved = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < records->len; i++)
        g_hash_table_insert(unserved, ((TlTaskRecord *)records->pdata[i])->incarnation, records->pdata[i]);
    for (guint i = 0; i < worker->duties->len; i++) {
        Duty *duty = g_ptr_array_index(worker->duties, i);
        update_duty(worker, duty, g_hash_table_lookup(unserved, duty->running->first->incarnation));
        g_hash_table_remove(unserved, duty->running->first->incarnation);
    }
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->lock);
    for (guint i = 0; i < records->len; i++) {
        TlTaskRecord *record = g_ptr_array_index(records, i);
        if (is_ours(worker, record) && g_hash_table_contains(unserved, record->incarnation))
            g_ptr_array_add(worker->duties, duty_start(worker, record));
    }
}

static void
report_worker(Worker *worker)
{
    TlWorkerReport about = {(char *)g_get_host_name(), (char *)worker->options->collection, worker->started,
                            (gint64)tl_resident_bytes()};
    tl_reporter_send(worker->host.reporter, &(TlReport){.kind = TL_REPORT_WORKER, .worker = about});
    /* Notices of lost connections would otherwise pile up for ever. */
    rd_kafka_poll(tl_kafka_handle(worker->host.kafka), 0);
}

static void
serve(Worker *worker)
{
    gint64 report_at = 0;
    while (!g_atomic_int_get(&worker->signalled)) {
        reap_duties(worker);
        follow_tasks(worker);
        gint64 now = g_get_monotonic_time();
        /* The follower makes the status topic. */
        if (now >= report_at && tl_control_ready(worker->host.control)) {
            report_worker(worker);
            report_at = now + TL_REPORT_INTERVAL;
        }
        tl_bell_wait(&worker->host.bell, report_at > now ? report_at : now + TL_REPORT_INTERVAL);
    }
}

/* Whatever is not committed is redone by the next owner, so leaving abruptly loses nothing. */
static void
exit_abruptly(void)
{
    tl_log(TL_LOG_WARNING, NULL, "exiting without waiting any longer; other workers redo what was not committed");
    _exit(EXIT_SUCCESS);
}

static void *
await_signal(void *data)
{
    Worker *worker = data;
    int number;
    sigwait(&worker->signals, &number);
    g_atomic_int_set(&worker->signalled, TRUE);
    tl_bell_ring(&worker->host.bell);
    if (!tl_bell_wait(&worker->finished, g_get_monotonic_time() + EXIT_LIMIT))
        exit_abruptly();
    return NULL;
}

static void
hand_over(Worker *worker)
{
    gint64 since = g_get_monotonic_time();
    tl_log(TL_LOG_INFO, NULL, "handing over");
    for (guint i = 0; i < worker->duties->len; i++)
        duty_end(g_ptr_array_index(worker->duties, i), FALSE);
    for (reap_duties(worker); worker->duties->len > 0 && g_get_monotonic_time() < since + HANDOVER_LIMIT;
         reap_duties(worker))
        tl_bell_wait(&worker->host.bell, since + HANDOVER_LIMIT);
    if (tl_control_ready(worker->host.control))
        tl_reporter_retract(worker->host.reporter, &(TlReport){.kind = TL_REPORT_WORKER});
    tl_reporter_flush(worker->host.reporter);
    if (worker->duties->len > 0)
        exit_abruptly();
}

static void
write_metrics(void *user, GString *out)
{
    Worker *worker = user;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&worker->lock);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    for (guint i = 0; i < worker->duties->len; i++)
        if (!((Duty *)worker->duties->pdata[i])->ending)
            g_ptr_array_add(tasks, ((Duty *)worker->duties->pdata[i])->running);
    tl_worker_write_metrics(tasks, out);
}

static gboolean
is_ready(void *user, GError **error)
{
    Worker *worker = user;
    if (!tl_control_ready(worker->host.control))
        return tl_fail(error, TL_ERROR_TRANSIENT, "the control topic has not been read yet");
    return tl_reporter_connected(worker->host.reporter, error);
}

/* Fit for a transactional id. */
static char *
new_worker_id(void)
{
    g_autofree char *host = g_strndup(g_get_host_name(), 40);
    g_strcanon(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '-');
    return g_strdup_printf("%s-%d-%06x", host, getpid(), g_random_int() & 0xffffff);
}

/* Each task has several Kafka clients, and each of those a dozen or more descriptors. */
static void
allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static gboolean
run_connected(Worker *worker, GError **error)
{
    TlHost *host = &worker->host;
    g_autoptr(TlKafka) kafka = host->kafka = tl_kafka_open(host->config, error);
    g_autoptr(TlReporter) reporter = host->reporter =
        kafka != NULL ? tl_reporter_new(host->config, host->id, error) : NULL;
    g_autoptr(TlControl) control = host->control =
        reporter != NULL ? tl_control_follow(host->config, tl_bell_ring, &host->bell, error) : NULL;
    if (control == NULL)
        return FALSE;
    TlMonitor monitor = {write_metrics, is_ready, worker};
    const char *address = worker->options->listen;
    g_autoptr(TlServer) server = address != NULL ? tl_monitor_start(address, host->config, &monitor, error) : NULL;
    if (address != NULL && server == NULL)
        return FALSE;
    tl_log(TL_LOG_INFO, NULL, "worker %s of the collection \"%s\" started%s%s", host->id, worker->options->collection,
           server != NULL ? ", with metrics under " : "", server != NULL ? tl_server_url(server) : "");
    worker->listener = g_thread_new("signals", await_signal, worker);
    serve(worker);
    hand_over(worker);
    return TRUE;
}

gboolean
tl_worker_run(const TlWorkerOptions *options, GError **error)
{
    g_autofree char *id = new_worker_id();
    g_autoptr(GPtrArray) duties = g_ptr_array_new();
    Worker worker = {.host = {.config = options->config, .id = id},
                     .options = options,
                     .started = g_get_real_time(),
                     .duties = duties};
    sigemptyset(&worker.signals);
    sigaddset(&worker.signals, SIGTERM);
    sigaddset(&worker.signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &worker.signals, NULL);
    allow_many_files();
    if (!run_connected(&worker, error))
        return FALSE;
    tl_bell_ring(&worker.finished);
    g_thread_join(worker.listener);
    return TRUE;
}
