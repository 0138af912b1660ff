#include "coordinator/status.h"

/* A source topic's offsets by partition; NULL where they could not be had. */
typedef struct {
    GArray *starts, *ends;
} Extent;

typedef struct {
    TlBoard *board;
    const TlTaskRecord *record;
    const TlTaskReports *reports;
    const Extent *extent;
} View;

static Extent *
find_extent(TlCluster *cluster, const TlTaskRecord *record)
{
    Extent *extent = g_new0(Extent, 1);
    if (record->kind != TL_TASK_RUN)
        extent->starts = tl_cluster_source_offsets(cluster, record, TL_KAFKA_START, NULL);
    if (extent->starts != NULL)
        extent->ends = tl_cluster_source_offsets(cluster, record, TL_KAFKA_END, NULL);
    return extent;
}

static void
free_extent(Extent *extent)
{
    g_clear_pointer(&extent->starts, g_array_unref);
    g_clear_pointer(&extent->ends, g_array_unref);
    g_free(extent);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Extent, free_extent)

static const TlReport *
shard_at(const View *view, guint number)
{
    return number < view->reports->shards->len ? view->reports->shards->pdata[number] : NULL;
}

static guint
count_partitions(const View *view)
{
    return view->extent->ends != NULL ? MIN(view->extent->ends->len, view->extent->starts->len) : 0;
}

static guint
count_shards(const View *view)
{
    return MAX(view->reports->shards->len, view->record->kind == TL_TASK_DIRECT ? count_partitions(view) : 0);
}

/* How many of the source's messages have not yet reached all the shards from first up to end. */
static json_int_t
measure_lag(const View *view, guint first, guint end)
{
    json_int_t lag = 0;
    for (guint partition = 0; partition < count_partitions(view); partition++) {
        gint64 last = g_array_index(view->extent->ends, gint64, partition), reached = last;
        for (guint i = first; i < end; i++)
            if (view->record->kind == TL_TASK_SHARDED || i == partition)
                reached = MIN(reached, tl_shard_report_routed(shard_at(view, i), partition));
        lag += last - MAX(reached, g_array_index(view->extent->starts, gint64, partition));
    }
    return lag;
}

static json_t *
describe_window(TlWindow window)
{
    if (window.from >= window.to)
        return json_null();
    return json_pack("{s:o, s:o}", "from", tl_json_time(window.from), "to", tl_json_time(window.to));
}

static json_t *
describe_shards(const View *view)
{
    json_t *shards = json_array();
    for (guint i = 0; i < count_shards(view); i++) {
        const TlReport *report = shard_at(view, i);
        const TlShardReport *shard = report != NULL ? &report->shard : &(TlShardReport){0};
        gboolean held = report != NULL && tl_board_is_alive(view->board, report->worker_id);
        json_array_append_new(shards, json_pack("{s:i, s:s?, s:I, s:I, s:o, s:o, s:b, s:o}", "shard", i, "worker",
                                                held ? report->worker_id : NULL, "rows", (json_int_t)shard->rows, "lag",
                                                measure_lag(view, i, i + 1), "newest", tl_json_time(shard->newest),
                                                "settled", tl_json_time(shard->settled), "history", shard->history,
                                                "repairing", describe_window(shard->repairing)));
    }
    return shards;
}

/* From 0 to 1, which only a job that is done reaches; negative while it waits for an earlier one. */
static double
measure_job(const View *view, guint number)
{
    const TlReport *run = view->reports->run;
    if (view->record->kind == TL_TASK_RUN)
        return run == NULL || run->run.jobs_done < number ? -1 : run->run.jobs_done > number;
    double sum = 0;
    gboolean started = FALSE;
    for (guint i = 0; i < count_shards(view); i++) {
        const TlReport *report = shard_at(view, i);
        if (report == NULL || report->shard.jobs_done < number)
            continue;
        started = TRUE;
        sum += report->shard.jobs_done > number ? 1 : CLAMP(report->shard.job_progress, 0, 0.99);
    }
    return started ? sum / count_shards(view) : -1;
}

static json_t *
describe_jobs(const View *view)
{
    json_t *jobs = json_array();
    for (guint i = 0; i < view->record->jobs->len; i++) {
        const TlJob *job = &g_array_index(view->record->jobs, TlJob, i);
        gboolean replay = job->kind == TL_JOB_REPLAY;
        double progress = measure_job(view, i);
        const char *state = progress >= 1 ? "done" : progress >= 0 ? "running" : "waiting";
        json_array_append_new(
            jobs, json_pack("{s:i, s:s, s:i, s:s, s:f, s:o*, s:s*, s:s*}", "number", i + 1, "kind",
                            replay ? "replay" : "version", "version", job->version + 1, "state", state, "progress",
                            MAX(progress, 0.0), "window", replay ? describe_window(job->window) : NULL, "mode",
                            job->mode != TL_MODE_DEFAULT ? tl_mode_names[job->mode] : NULL, "into", job->into));
    }
    return jobs;
}

static void
add_to(json_t *object, const char *key, gint64 amount)
{
    json_object_set_new(object, key, json_integer(tl_member_integer(object, key) + amount));
}

static TlWindow
join_windows(TlWindow a, TlWindow b)
{
    if (a.from >= a.to)
        return b;
    return b.from >= b.to ? a : (TlWindow){MIN(a.from, b.from), MAX(a.to, b.to)};
}

static void
add_shard_totals(const View *view, json_t *task)
{
    TlWindow repairing = {0}, redo = {0};
    TlTime delay = -1;
    for (guint i = 0; i < count_shards(view); i++) {
        const TlReport *report = shard_at(view, i);
        if (report == NULL)
            continue;
        const TlShardReport *shard = &report->shard;
        add_to(task, "rows", shard->rows);
        add_to(task, "repaired_rows", shard->repaired_rows);
        add_to(task, "removed_rows", shard->removed_rows);
        repairing = join_windows(repairing, shard->repairing);
        redo = join_windows(redo, shard->redo);
        if (shard->newest > 0 && shard->settled > 0)
            delay = MAX(delay, MAX(shard->newest - shard->settled, 0));
    }
    json_object_set_new(task, "delay", delay >= 0 ? json_real((double)delay / TL_SECOND) : json_null());
    json_object_set_new(task, "repairing", describe_window(repairing));
    json_object_set_new(task, "redo", describe_window(redo));
}

static void
add_worker_totals(const View *view, json_t *task)
{
    json_t *reasons = json_object();
    for (guint i = 0; i < view->reports->parts->len; i++) {
        const TlTaskReport *part = &((TlReport *)view->reports->parts->pdata[i])->task;
        add_to(task, "readings", part->readings);
        add_to(task, "unused_readings", part->unused_readings);
        add_to(task, "messages", part->messages);
        add_to(task, "empty_messages", part->empty_messages);
        const char *reason;
        json_t *count;
        json_object_foreach (part->rejects, reason, count) {
            add_to(reasons, reason, json_integer_value(count));
            add_to(task, "rejects", json_integer_value(count));
        }
    }
    json_object_set_new(task, "rejects_by_reason", reasons);
}

static void
add_run(const View *view, json_t *task)
{
    const TlRunReport *run = view->reports->run != NULL ? &view->reports->run->run : &(TlRunReport){0};
    add_to(task, "rows", run->rows);
    json_object_set_new(task, "next_run", tl_json_time(run->next_due));
    json_object_set_new(
        task, "last_run",
        run->number == 0
            ? json_null()
            : json_pack("{s:I, s:o, s:o, s:b, s:I, s:I, s:s?}", "number", (json_int_t)run->number, "started",
                        tl_json_time(run->started), "ended", tl_json_time(run->running ? 0 : run->ended), "ok", run->ok,
                        "rows", (json_int_t)run->rows, "rejects", (json_int_t)run->rejects, "error", run->error));
}

static gboolean
has_a_worker(const View *view)
{
    g_autoptr(GPtrArray) workers = tl_board_workers(view->board);
    for (guint i = 0; i < workers->len; i++)
        if (g_str_equal(((TlReport *)workers->pdata[i])->worker.collection, view->record->collection))
            return TRUE;
    return FALSE;
}

static const char *
find_state(const View *view, const TlTaskReport *trouble)
{
    if (view->record->paused)
        return "paused";
    if (trouble != NULL)
        return trouble->stopped ? "stopped" : "retrying";
    if (!has_a_worker(view))
        return "waiting";
    const TlReport *run = view->reports->run;
    return run != NULL && !run->run.running ? "idle" : "running";
}

static json_t *
describe_task(TlBoard *board, const TlTaskRecord *record, const Extent *extent)
{
    static const char *const counts[] = {
        "messages",      "empty_messages", "readings", "unused_readings",     "rows",
        "repaired_rows", "removed_rows",   "rejects",  "readings_per_second", "rows_per_second"};
    g_autoptr(GMutexLocker) locker = tl_board_lock(board);
    g_autoptr(TlTaskReports) reports = tl_board_task(board, record);
    const View view = {board, record, reports, extent};
    const TlTaskReport *trouble = tl_board_trouble(board, record, reports);
    TlTime applied = g_array_index(record->versions, TlVersionRecord, record->versions->len - 1).applied;
    json_t *task =
        json_pack("{s:s, s:s, s:s, s:s, s:s?, s:s, s:i, s:o, s:s?, s:o}", "name", record->name, "incarnation",
                  record->incarnation, "kind", tl_task_kind_names[record->kind], "state", find_state(&view, trouble),
                  "error", trouble != NULL ? trouble->error : NULL, "collection", record->collection, "version",
                  record->versions->len, "applied", tl_json_time(applied), "source", record->topic, "lag",
                  extent->ends != NULL ? json_integer(measure_lag(&view, 0, count_shards(&view))) : json_null());
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        add_to(task, counts[i], 0);
    add_shard_totals(&view, task);
    add_worker_totals(&view, task);
    add_run(&view, task);
    json_object_set_new(task, "shards", describe_shards(&view));
    json_object_set_new(task, "jobs", describe_jobs(&view));
    return task;
}

json_t *
tl_status_of_task(TlCluster *cluster, const TlTaskRecord *record)
{
    g_autoptr(Extent) extent = find_extent(cluster, record);
    return describe_task(cluster->board, record, extent);
}

/* An object of the workers by id, with no shards yet. */
static json_t *
describe_workers(TlBoard *board)
{
    g_autoptr(GMutexLocker) locker = tl_board_lock(board);
    g_autoptr(GPtrArray) reports = tl_board_workers(board);
    json_t *workers = json_object();
    for (guint i = 0; i < reports->len; i++) {
        const TlReport *report = reports->pdata[i];
        json_object_set_new(workers, report->worker_id,
                            json_pack("{s:s, s:s, s:s, s:o, s:o, s:I, s:{}}", "id", report->worker_id, "host",
                                      report->worker.host, "collection", report->worker.collection, "started",
                                      tl_json_time(report->worker.started / TL_SECOND * TL_SECOND), "seen",
                                      tl_json_time(report->time), "memory", (json_int_t)report->worker.memory,
                                      "shards"));
    }
    return workers;
}

static void
give_shards_to_workers(const json_t *task, const char *name, json_t *workers)
{
    size_t i;
    json_t *shard;
    json_array_foreach (json_object_get(task, "shards"), i, shard) {
        const char *id = json_string_value(json_object_get(shard, "worker"));
        json_t *held = json_object_get(json_object_get(workers, id), "shards");
        if (json_object_get(held, name) == NULL)
            json_object_set_new(held, name, json_array());
        json_array_append(json_object_get(held, name), json_object_get(shard, "shard"));
    }
}

json_t *
tl_status_of_cluster(TlCluster *cluster, GError **error)
{
    if (!tl_cluster_sync(cluster, error))
        return NULL;
    g_autoptr(GPtrArray) records = tl_control_tasks(cluster->control);
    g_autoptr(GHashTable) extents = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)free_extent);
    g_autoptr(json_t) workers_by_id = describe_workers(cluster->board);
    json_t *tasks = json_array(), *workers = json_array(), *worker;
    for (guint i = 0; i < records->len; i++) {
        const TlTaskRecord *record = records->pdata[i];
        char *topic = record->kind != TL_TASK_RUN ? record->topic : "";
        if (!g_hash_table_contains(extents, topic))
            g_hash_table_insert(extents, topic, find_extent(cluster, record));
        json_t *task = describe_task(cluster->board, record, g_hash_table_lookup(extents, topic));
        give_shards_to_workers(task, record->name, workers_by_id);
        json_array_append_new(tasks, task);
    }
    const char *id;
    json_object_foreach (workers_by_id, id, worker)
        json_array_append(workers, worker);
    return json_pack("{s:s, s:o, s:o}", "cluster", cluster->config->cluster, "tasks", tasks, "workers", workers);
}
