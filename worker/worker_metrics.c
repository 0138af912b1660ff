#include "worker/worker_metrics.h"

#include "worker/running.h"

#define COUNT(name, member, help)                                                                                      \
    {                                                                                                                  \
        "tagloom_worker_" name, help, offsetof(TlTally, member), 1                                                     \
    }

static const struct {
    const char *name, *help;
    size_t offset; /* Of a gint64. */
    double unit;
} numbers[] = {
    COUNT("messages_total", messages, "Source messages read."),
    COUNT("empty_messages_total", empty_messages, "Tombstones and empty messages skipped."),
    COUNT("readings_total", readings, "Readings decoded."),
    COUNT("unused_readings_total", unused_readings, "Readings of tags that the task does not use."),
    COUNT("rows_total", rows, "Rows written."),
    COUNT("repaired_rows_total", repaired_rows, "Rows rewritten because of late data."),
    COUNT("removed_rows_total", removed_rows, "Rows removed by a repair or replay."),
    COUNT("commits_total", commits, "Commits to Kafka and to the output."),
    {"tagloom_worker_commit_seconds_total", "Time spent in commits.", offsetof(TlTally, commit_time), TL_SECOND},
    COUNT("failures_total", failures, "Errors after which work was redone or the task stopped."),
    COUNT("source_lag_messages", source_lag, "Offsets between this worker's source partitions and their ends."),
    COUNT("shards", shards, "Shards held."),
    COUNT("repairing_shards", repairing_shards, "Shards with rows waiting for repair."),
};

static void
write_numbers(const GPtrArray *tasks, GString *out)
{
    for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++) {
        tl_metric_family(out, numbers[n].name, numbers[n].help);
        for (guint i = 0; i < tasks->len; i++) {
            TlRunningTask *task = g_ptr_array_index(tasks, i);
            gint64 value = G_STRUCT_MEMBER(gint64, tl_running_lock(task), numbers[n].offset);
            tl_running_unlock(task, FALSE);
            tl_metric_sample(out, numbers[n].name, (double)value / numbers[n].unit, "task", task->first->name, NULL);
        }
    }
}

static void
write_rejects(const GPtrArray *tasks, GString *out)
{
    static const char name[] = "tagloom_worker_rejects_total";
    tl_metric_family(out, name, "Messages and rows rejected, by reason.");
    for (guint i = 0; i < tasks->len; i++) {
        TlRunningTask *task = g_ptr_array_index(tasks, i);
        json_t *rejects = tl_running_lock(task)->rejects;
        const char *reason;
        json_t *count;
        json_object_foreach (rejects, reason, count)
            tl_metric_sample(out, name, json_number_value(count), "task", task->first->name, "reason", reason, NULL);
        tl_running_unlock(task, FALSE);
    }
}

static void
write_troubles(const GPtrArray *tasks, GString *out)
{
    static const char name[] = "tagloom_worker_task_trouble";
    tl_metric_family(out, name, "1 while the task is retrying, stopped by an error, or held back by its output.");
    for (guint i = 0; i < tasks->len; i++) {
        TlRunningTask *task = g_ptr_array_index(tasks, i);
        const TlTally *tally = tl_running_lock(task);
        gboolean retrying = FALSE, stopped = FALSE;
        for (const TlLoopState *loop = tally->loops; loop < tally->loops + task->loop_count; loop++) {
            stopped |= loop->stopped;
            retrying |= loop->error != NULL && !loop->stopped;
        }
        tl_metric_sample(out, name, retrying, "task", task->first->name, "kind", "retrying", NULL);
        tl_metric_sample(out, name, stopped, "task", task->first->name, "kind", "stopped", NULL);
        tl_metric_sample(out, name, tally->held_back, "task", task->first->name, "kind", "held_back", NULL);
        tl_running_unlock(task, FALSE);
    }
}

void
tl_worker_write_metrics(const GPtrArray *tasks, GString *out)
{
    write_numbers(tasks, out);
    write_rejects(tasks, out);
    write_troubles(tasks, out);
}
