/* cluster_operations.c: the operations on a cluster's tasks. */
#include "common/protocol/bundle_codec.h"
#include "coordinator/actions.h"
#include "coordinator/apply.h"
#include "coordinator/difference.h"
#include "coordinator/journal.h"
#include "coordinator/operation.h"
#include "coordinator/replay.h"
#include "coordinator/settle.h"
#include "coordinator/status.h"
#include "coordinator/uploads.h"

/* Leaves *number as it is when the query has none. */
static gboolean
query_number(const TlApiCall *call, const char *name, gint64 least, gint64 most, gint64 *number, GError **error)
{
    const char *text = tl_request_query(call->request, name);
    return text == NULL || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           tl_fail(error, TL_ERROR_INVALID, "%s must be a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                   name, least, most);
}

/* Takes record, which is NULL after an error. */
static json_t *
describe(const TlApiCall *call, TlTaskRecord *record)
{
    if (record == NULL)
        return NULL;
    json_t *task = tl_status_of_task(call->cluster, record);
    tl_history_add_rates(call->history, task);
    tl_task_record_unref(record);
    return task;
}

static json_t *
get_status(const TlApiCall *call, GError **error)
{
    json_t *status = tl_status_of_cluster(call->cluster, error), *task;
    size_t i;
    json_array_foreach (json_object_get(status, "tasks"), i, task)
        tl_history_add_rates(call->history, task);
    return status;
}

static json_t *
get_task(const TlApiCall *call, GError **error)
{
    return describe(call, tl_cluster_task(call->cluster, call->name, error));
}

static json_t *
apply_task(const TlApiCall *call, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(GError) cause = NULL;
    g_autoptr(TlBundle) bundle = tl_draft_bundle(&call->draft, problems, &cause);
    if (bundle != NULL && !tl_draft_prepare(&call->draft, bundle, problems))
        g_clear_pointer(&bundle, tl_bundle_unref);
    json_t *applied = cause == NULL ? tl_apply(call->cluster, bundle, problems, &cause) : NULL;
    if (applied != NULL)
        return tl_answer_with_problems(applied, problems);
    if (g_error_matches(cause, TL_REFUSAL, TL_REFUSAL_INVALID_TASK))
        tl_respond_json(call->request, TL_REFUSAL_INVALID_TASK,
                        tl_answer_with_problems(json_pack("{s:o}", "error", tl_json_text(cause->message)), problems));
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static json_t *
delete_task(const TlApiCall *call, GError **error)
{
    json_t *warnings = tl_delete(call->cluster, call->name, error);
    return warnings != NULL ? json_pack("{s:s, s:o}", "name", call->name, "warnings", warnings) : NULL;
}

static json_t *
get_definition(const TlApiCall *call, GError **error)
{
    g_autoptr(TlTaskRecord) record = tl_cluster_task(call->cluster, call->name, error);
    gint64 version = record != NULL ? record->versions->len : 0;
    if (record == NULL || !query_number(call, "version", 1, version, &version, error))
        return NULL;
    g_autoptr(TlBundle) bundle = tl_control_bundle(call->cluster->control, record, (guint)version - 1, NULL, error);
    if (bundle == NULL)
        return NULL;
    g_autoptr(json_t) files = json_object();
    GHashTableIter named;
    void *name, *bytes;
    for (g_hash_table_iter_init(&named, bundle->files); g_hash_table_iter_next(&named, &name, &bytes);) {
        g_autofree char *id = tl_uploads_add(call->draft.uploads, bytes, error);
        if (id == NULL)
            return NULL;
        json_object_set_new(files, name, json_string(id));
    }
    return json_pack("{s:I, s:o, s:o, s:O}", "version", (json_int_t)version, "applied", tl_json_time(bundle->now),
                     "task", tl_bundle_quote_task(bundle), "files", files);
}

static json_t *
find_difference(const TlApiCall *call, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_draft_bundle(&call->draft, problems, error);
    if (bundle == NULL)
        return problems->errors->len > 0 ? tl_answer_with_problems(json_object(), problems) : NULL;
    if (!tl_cluster_sync(call->cluster, error))
        return NULL;
    const char *name = json_string_value(json_object_get(bundle->task, "name"));
    g_autoptr(TlTaskRecord) record = name != NULL ? tl_control_task(call->cluster->control, name) : NULL;
    g_autoptr(TlBundle) running = NULL;
    if (record != NULL &&
        (running = tl_control_bundle(call->cluster->control, record, record->versions->len - 1, NULL, error)) == NULL)
        return NULL;
    return tl_answer_with_problems(json_pack("{s:o?, s:o}", "version",
                                             record != NULL ? json_integer(record->versions->len) : NULL, "changes",
                                             tl_difference(running, bundle)),
                                   problems);
}

static json_t *
get_history(const TlApiCall *call, GError **error)
{
    g_autoptr(TlTaskRecord) record = tl_cluster_task(call->cluster, call->name, error);
    return record != NULL ? tl_history_of_task(call->history, record) : NULL;
}

static json_t *
get_rejects(const TlApiCall *call, GError **error)
{
    gint64 skip = 0, limit = 100;
    const char *reason = tl_request_query(call->request, "reason");
    g_autoptr(TlTaskRecord) record = tl_cluster_task(call->cluster, call->name, error);
    if (record == NULL || !query_number(call, "skip", 0, G_MAXINT, &skip, error) ||
        !query_number(call, "limit", 0, TL_JOURNAL_PAGE_MAX, &limit, error))
        return NULL;
    return tl_journal_rejects(call->cluster, record, reason != NULL && *reason != '\0' ? reason : NULL, (guint)skip,
                              (guint)limit, error);
}

static json_t *
get_logs(const TlApiCall *call, GError **error)
{
    gint64 after = 0, limit = 200;
    g_autoptr(TlTaskRecord) record = tl_cluster_task(call->cluster, call->name, error);
    if (record == NULL || !query_number(call, "after", 0, G_MAXINT64, &after, error) ||
        !query_number(call, "limit", 0, TL_JOURNAL_PAGE_MAX, &limit, error))
        return NULL;
    return tl_journal_logs(call->cluster, record, after, (guint)limit, error);
}

static json_t *
wait_for_task(const TlApiCall *call, GError **error)
{
    g_autoptr(TlTaskRecord) record = tl_cluster_task(call->cluster, call->name, error);
    if (record == NULL)
        return NULL;
    json_t *given = json_object_get(call->draft.request, "goal");
    g_autoptr(json_t) goal = json_is_object(given) ? json_incref(given) : tl_settle_goal(call->cluster, record, error);
    gboolean done;
    if (goal == NULL || !tl_settle_wait(call->cluster, record, goal, &done, error))
        return NULL;
    return json_pack("{s:b, s:O, s:o}", "done", done, "goal", goal, "task", describe(call, g_steal_pointer(&record)));
}

static json_t *
pause_task(const TlApiCall *call, GError **error)
{
    return describe(call, tl_pause(call->cluster, call->name, error));
}

static json_t *
resume_task(const TlApiCall *call, GError **error)
{
    gboolean accept_gap = json_is_true(json_object_get(call->draft.request, "accept_gap"));
    return describe(call, tl_resume(call->cluster, call->name, accept_gap, error));
}

static json_t *
trigger_task(const TlApiCall *call, GError **error)
{
    return describe(call, tl_trigger(call->cluster, call->name, error));
}

static json_t *
replay_task(const TlApiCall *call, GError **error)
{
    return describe(call, tl_replay(call->cluster, call->name, call->draft.request, error));
}

const TlOperation tl_cluster_operations[] = {
    {"GET", "/status", TL_ACCESS_READ, FALSE, get_status},
    {"POST", "/tasks", TL_ACCESS_WRITE, FALSE, apply_task},
    {"GET", "/tasks/*", TL_ACCESS_READ, FALSE, get_task},
    {"DELETE", "/tasks/*", TL_ACCESS_WRITE, FALSE, delete_task},
    {"GET", "/tasks/*/definition", TL_ACCESS_READ, FALSE, get_definition},
    {"GET", "/tasks/*/history", TL_ACCESS_READ, FALSE, get_history},
    {"GET", "/tasks/*/rejects", TL_ACCESS_READ, FALSE, get_rejects},
    {"GET", "/tasks/*/logs", TL_ACCESS_READ, FALSE, get_logs},
    {"POST", "/tasks/*/wait", TL_ACCESS_READ, FALSE, wait_for_task},
    {"POST", "/tasks/*/pause", TL_ACCESS_WRITE, FALSE, pause_task},
    {"POST", "/tasks/*/resume", TL_ACCESS_WRITE, FALSE, resume_task},
    {"POST", "/tasks/*/trigger", TL_ACCESS_WRITE, FALSE, trigger_task},
    {"POST", "/tasks/*/replay", TL_ACCESS_WRITE, FALSE, replay_task},
    {"POST", "/draft/difference", TL_ACCESS_READ, FALSE, find_difference},
    {0},
};
