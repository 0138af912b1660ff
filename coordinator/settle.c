#include "coordinator/settle.h"

enum {
    PATIENCE = TL_SECOND
};

json_t *
tl_settle_goal(TlCluster *cluster, const TlTaskRecord *record, GError **error)
{
    g_autoptr(GArray) offsets = tl_cluster_source_offsets(cluster, record, TL_KAFKA_END, error);
    if (offsets == NULL)
        return NULL;
    json_t *ends = json_array();
    for (guint i = 0; i < offsets->len; i++)
        json_array_append_new(ends, json_integer(g_array_index(offsets, gint64, i)));
    return json_pack("{s:s, s:o, s:i, s:i, s:{}}", "incarnation", record->incarnation, "ends", ends, "jobs",
                     record->jobs->len, "triggers", record->triggers, "marks");
}

static gboolean
has_been_routed(const TlReport *report, const json_t *goal, guint partition)
{
    return tl_shard_report_routed(report, partition) >=
           json_integer_value(json_array_get(json_object_get(goal, "ends"), partition));
}

static gboolean
shard_is_settled(const TlReport *report, json_t *goal)
{
    if (report == NULL)
        return FALSE;
    const TlShardReport *shard = &report->shard;
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, shard->number);
    json_t *marks = json_object_get(goal, "marks");
    if (json_object_get(marks, number) == NULL) {
        if (shard->history || shard->jobs_done < tl_member_integer(goal, "jobs"))
            return FALSE;
        for (guint i = 0; i < json_array_size(json_object_get(goal, "ends")); i++)
            if (!has_been_routed(report, goal, i))
                return FALSE;
        json_object_set_new(
            marks, number,
            json_pack("{s:I, s:I}", "offset", (json_int_t)shard->offset, "newest", (json_int_t)shard->newest));
    }
    const json_t *mark = json_object_get(marks, number);
    return mark != NULL && shard->clean_offset >= tl_member_integer(mark, "offset") &&
           shard->settled >= tl_member_integer(mark, "newest");
}

static gboolean
is_settled(const TlTaskRecord *record, const TlTaskReports *reports, json_t *goal)
{
    gboolean settled = TRUE;
    switch (record->kind) {
    case TL_TASK_SHARDED:
        for (guint i = 0; i < record->shards; i++)
            settled &= shard_is_settled(reports->shards->pdata[i], goal);
        return settled;
    case TL_TASK_DIRECT:
        for (guint i = 0; i < json_array_size(json_object_get(goal, "ends")); i++) {
            const TlReport *report = i < reports->shards->len ? reports->shards->pdata[i] : NULL;
            settled &= report != NULL && report->shard.jobs_done >= tl_member_integer(goal, "jobs") &&
                       has_been_routed(report, goal, i);
        }
        return settled;
    default:
        return reports->run != NULL && !reports->run->run.running &&
               reports->run->run.jobs_done >= tl_member_integer(goal, "jobs") &&
               reports->run->run.triggers_done >= tl_member_integer(goal, "triggers");
    }
}

static gboolean
check_progress(TlBoard *board, const TlTaskRecord *record, json_t *goal, gboolean *done, GError **error)
{
    g_autoptr(TlTaskReports) reports = tl_board_task(board, record);
    const TlTaskReport *trouble = tl_board_trouble(board, record, reports);
    *done = is_settled(record, reports, goal);
    if (trouble != NULL && trouble->stopped)
        tl_refuse(error, TL_REFUSAL_CONFLICT, "task \"%s\" has stopped: %s", record->name, trouble->error);
    else if (*done && record->kind == TL_TASK_RUN && reports->run->run.error != NULL)
        tl_refuse(error, TL_REFUSAL_CONFLICT, "the last run of task \"%s\" failed: %s", record->name,
                  reports->run->run.error);
    else if (!*done && record->paused)
        tl_refuse(error, TL_REFUSAL_CONFLICT, "task \"%s\" is paused; 'tagloom resume %s' lets it go on", record->name,
                  record->name);
    else
        return TRUE;
    return FALSE;
}

gboolean
tl_settle_wait(TlCluster *cluster, const TlTaskRecord *record, json_t *goal, gboolean *done, GError **error)
{
    if (g_strcmp0(json_string_value(json_object_get(goal, "incarnation")), record->incarnation) != 0) {
        tl_refuse(error, TL_REFUSAL_CONFLICT, "task \"%s\" was deleted during the wait", record->name);
        return FALSE;
    }
    g_autoptr(GMutexLocker) locker = tl_board_lock(cluster->board);
    gint64 deadline = g_get_monotonic_time() + PATIENCE;
    do {
        if (!check_progress(cluster->board, record, goal, done, error))
            return FALSE;
    } while (!*done && tl_board_wait(cluster->board, deadline));
    return TRUE;
}
