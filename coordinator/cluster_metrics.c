#include "coordinator/cluster_metrics.h"

#include "common/io/metrics.h"
#include "coordinator/status.h"

/* A member of each task that is a number is the sample; one that is a window or null is 1 or 0. */
static const struct {
    const char *name, *member, *help;
    gboolean window;
} task_metrics[] = {
    {"tagloom_task_version", "version", "The newest version, from 1.", FALSE},
    {"tagloom_task_readings_total", "readings", "Readings routed.", FALSE},
    {"tagloom_task_rows_total", "rows", "Rows written.", FALSE},
    {"tagloom_task_repaired_rows_total", "repaired_rows", "Rows that late readings rewrote.", FALSE},
    {"tagloom_task_removed_rows_total", "removed_rows", "Rows that late readings or replays removed.", FALSE},
    {"tagloom_task_lag_messages", "lag", "Source messages that have not reached every shard.", FALSE},
    {"tagloom_task_delay_seconds", "delay", "How far the written rows trail the newest reading.", FALSE},
    {"tagloom_task_repairing", "repairing", "1 while late readings are being repaired.", TRUE},
    {"tagloom_task_needs_replay", "redo", "1 when late readings changed rows that were not rewritten.", TRUE},
};

static const char *const states[] = {"waiting", "running", "retrying", "paused", "stopped", "idle"};

static void
write_members(GString *out, const json_t *tasks)
{
    for (size_t m = 0; m < G_N_ELEMENTS(task_metrics); m++) {
        tl_metric_family(out, task_metrics[m].name, task_metrics[m].help);
        for (size_t i = 0; i < json_array_size(tasks); i++) {
            const json_t *task = json_array_get(tasks, i), *value = json_object_get(task, task_metrics[m].member);
            if (task_metrics[m].window || json_is_number(value))
                tl_metric_sample(out, task_metrics[m].name, json_is_object(value) ? 1 : json_number_value(value),
                                 "task", tl_member_text(task, "name"), "collection", tl_member_text(task, "collection"),
                                 NULL);
        }
    }
}

static void
write_states_and_rejects(GString *out, const json_t *tasks)
{
    size_t i;
    json_t *task, *count;
    tl_metric_family(out, "tagloom_task_state", "1 for the state that the task is in.");
    json_array_foreach (tasks, i, task)
        for (size_t s = 0; s < G_N_ELEMENTS(states); s++)
            tl_metric_sample(out, "tagloom_task_state", g_str_equal(tl_member_text(task, "state"), states[s]), "task",
                             tl_member_text(task, "name"), "state", states[s], NULL);
    tl_metric_family(out, "tagloom_task_rejects_total", "Rejects, by reason.");
    json_array_foreach (tasks, i, task) {
        const char *reason;
        json_object_foreach (json_object_get(task, "rejects_by_reason"), reason, count)
            tl_metric_sample(out, "tagloom_task_rejects_total", json_number_value(count), "task",
                             tl_member_text(task, "name"), "reason", reason, NULL);
    }
}

void
tl_cluster_write_metrics(TlCluster *cluster, GString *out)
{
    g_autoptr(json_t) status = tl_status_of_cluster(cluster, NULL);
    tl_metric_family(out, "tagloom_kafka_up", "1 when the coordinator can read the cluster's state from Kafka.");
    tl_metric_sample(out, "tagloom_kafka_up", status != NULL, NULL);
    if (status == NULL)
        return;
    write_members(out, json_object_get(status, "tasks"));
    write_states_and_rejects(out, json_object_get(status, "tasks"));
    tl_metric_family(out, "tagloom_workers", "Live workers.");
    tl_metric_sample(out, "tagloom_workers", (double)json_array_size(json_object_get(status, "workers")), NULL);
}
