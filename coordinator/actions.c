#include "coordinator/actions.h"

#include "common/base/log.h"
#include "common/sink/sink.h"
#include "coordinator/task_topics.h"

enum {
    PAUSE_PATIENCE = 15 * TL_SECOND
};

static gboolean
workers_have_acted(TlBoard *board, const TlTaskRecord *record)
{
    g_autoptr(TlTaskReports) reports = tl_board_task(board, record);
    for (guint i = 0; i < reports->parts->len; i++) {
        const TlReport *part = reports->parts->pdata[i];
        if ((guint64)part->task.revision < record->revision && tl_board_is_alive(board, part->worker_id))
            return FALSE;
    }
    return TRUE;
}

static gboolean
edit_pause(TlCluster *cluster G_GNUC_UNUSED, TlEdit *edit, void *user G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    edit->unchanged = edit->record->paused;
    edit->record->paused = TRUE;
    return TRUE;
}

TlTaskRecord *
tl_pause(TlCluster *cluster, const char *name, GError **error)
{
    TlTaskRecord *record = tl_cluster_change(cluster, name, FALSE, edit_pause, NULL, error);
    if (record == NULL)
        return NULL;
    tl_log(TL_LOG_INFO, name, "paused");
    g_autoptr(GMutexLocker) locker = tl_board_lock(cluster->board);
    gint64 deadline = g_get_monotonic_time() + PAUSE_PATIENCE;
    while (!workers_have_acted(cluster->board, record) && tl_board_wait(cluster->board, deadline)) {
    }
    return record;
}

static gboolean
edit_resume(TlCluster *cluster G_GNUC_UNUSED, TlEdit *edit, void *accept_gap, GError **error G_GNUC_UNUSED)
{
    edit->record->paused = FALSE;
    if (accept_gap != NULL)
        edit->record->gap_revision = edit->record->revision;
    return TRUE;
}

TlTaskRecord *
tl_resume(TlCluster *cluster, const char *name, gboolean accept_gap, GError **error)
{
    TlTaskRecord *record = tl_cluster_change(cluster, name, FALSE, edit_resume, GINT_TO_POINTER(accept_gap), error);
    if (record != NULL)
        tl_log(TL_LOG_INFO, name, "resumed%s", accept_gap ? ", accepting a gap in the source" : "");
    return record;
}

static gboolean
edit_trigger(TlCluster *cluster G_GNUC_UNUSED, TlEdit *edit, void *user G_GNUC_UNUSED, GError **error)
{
    TlTaskRecord *record = edit->record;
    if (record->kind != TL_TASK_RUN)
        tl_refuse(error, TL_REFUSAL_CONFLICT,
                  "task \"%s\" follows its topic and has no runs to trigger; 'tagloom replay' redoes a window",
                  record->name);
    else if (record->paused)
        tl_refuse(error, TL_REFUSAL_CONFLICT, "task \"%s\" is paused; resume it first", record->name);
    record->triggers++;
    return record->kind == TL_TASK_RUN && !record->paused;
}

TlTaskRecord *
tl_trigger(TlCluster *cluster, const char *name, GError **error)
{
    return tl_cluster_change(cluster, name, FALSE, edit_trigger, NULL, error);
}

/* The plan says where the task's progress is kept, and its chunks go with the record. */
static gboolean
edit_delete(TlCluster *cluster, TlEdit *edit, void *user, GError **error G_GNUC_UNUSED)
{
    TlVersion **version = user;
    g_clear_pointer(version, tl_control_version_free);
    *version = tl_control_version(cluster->control, edit->record, edit->record->versions->len - 1, NULL);
    edit->deleted = TRUE;
    return TRUE;
}

static gboolean
forget_progress(TlCluster *cluster, const TlTaskRecord *record, const TlVersion *version, GError **error)
{
    if (version == NULL)
        return tl_fail(error, TL_ERROR_FATAL, "its newest version cannot be read");
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlSinkOptions options = {
        .plan = version->plan, .config = cluster->config, .incarnation = record->incarnation, .confined = TRUE};
    tl_sink_resolve(version->plan, cluster->config, &options.destination, problems);
    return tl_problems_pass(problems, error) && tl_sink_forget(&options, error);
}

static void
warn_of(json_t *warnings, const TlTaskRecord *record, const char *what, GError **cause)
{
    g_autofree char *text = g_strdup_printf("the task is deleted, but its %s, marked %s, remain: %s", what,
                                            record->incarnation, (*cause)->message);
    json_array_append_new(warnings, tl_json_text(text));
    g_clear_error(cause);
}

json_t *
tl_delete(TlCluster *cluster, const char *name, GError **error)
{
    g_autoptr(TlVersion) version = NULL;
    g_autoptr(TlTaskRecord) record = tl_cluster_change(cluster, name, FALSE, edit_delete, &version, error);
    if (record == NULL)
        return NULL;
    tl_log(TL_LOG_INFO, name, "deleted");
    json_t *warnings = json_array();
    GError *cause = NULL;
    /* The groups go first: once they are empty, no worker writes any of the rest again. */
    if (!tl_task_groups_delete(cluster, record, &cause))
        warn_of(warnings, record, "consumer groups", &cause);
    if (!tl_task_topics_delete(cluster, record, &cause))
        warn_of(warnings, record, "topics", &cause);
    if (!forget_progress(cluster, record, version, &cause))
        warn_of(warnings, record, "checkpoints at its endpoint", &cause);
    if (!tl_task_reports_delete(cluster, record, &cause))
        warn_of(warnings, record, "reports", &cause);
    return warnings;
}
