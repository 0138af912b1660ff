#include "coordinator/apply.h"

#include "common/base/log.h"
#include "common/protocol/bundle_codec.h"
#include "common/sink/key_order.h"
#include "coordinator/admission.h"
#include "coordinator/task_topics.h"

typedef struct {
    const TlPlan *plan;
    const char *digest;
    TlProblems *problems;
    const char *incarnation; /* For a new task; the same in every attempt, so that none leaves topics behind. */
    const char *result;
} Application;

static gboolean
check_problems(const TlProblems *problems, GError **error)
{
    g_autoptr(GError) all = NULL;
    if (!tl_problems_pass(problems, &all))
        tl_refuse(error, TL_REFUSAL_INVALID_TASK, "%s", all->message);
    return all == NULL;
}

/* A worker asks again, as the topic may be made, or gain partitions, later. */
static gboolean
check_order(const TlCluster *cluster, const Application *application, guint partitions, GError **error)
{
    const TlPlan *plan = application->plan;
    g_autoptr(TlProblems) known = tl_problems_new();
    TlDestination destination;
    g_autoptr(GError) cause = NULL;
    if (tl_task_kind(plan) == TL_TASK_DIRECT && tl_sink_resolve(plan, cluster->config, &destination, known) &&
        tl_key_order(plan, &destination, partitions) == TL_KEY_ORDER_UNKNOWN &&
        !tl_key_order_refuse(plan, TL_KEY_ORDER_UNKNOWN, &cause))
        tl_problem(application->problems, "mapping", "%s", cause->message);
    return check_problems(application->problems, error);
}

static gboolean
create_task(TlCluster *cluster, TlEdit *edit, const Application *application, GError **error)
{
    const TlPlan *plan = application->plan;
    TlTaskRecord *record = edit->record = tl_task_record_new();
    record->name = g_strdup(plan->name);
    record->incarnation = g_strdup(application->incarnation);
    record->kind = tl_task_kind(plan);
    record->shards = record->kind == TL_TASK_SHARDED ? plan->cluster.shards : 1;
    record->topic = plan->source->place == TL_FROM_TOPIC ? g_strdup(plan->source->name) : NULL;
    record->revision = 1;
    g_autoptr(GArray) ends = tl_cluster_source_offsets(cluster, record, TL_KAFKA_END, error);
    if (ends == NULL || !check_order(cluster, application, ends->len, error))
        return FALSE;
    if (record->topic != NULL && ends->len == 0)
        tl_problem_warn(application->problems, "source.topic",
                        "there is no topic \"%s\" yet; the task will wait for it", record->topic);
    g_array_append_vals(record->history_ends, ends->data, ends->len);
    return tl_task_topics_create(cluster, record, error);
}

static void
append_version(TlEdit *edit, const Application *application, const TlPlacement *before)
{
    const TlPlan *plan = application->plan;
    TlTaskRecord *record = edit->record;
    g_autoptr(TlPlacement) placement = record->kind == TL_TASK_SHARDED ? tl_placement_new(plan, before) : NULL;
    g_autoptr(GBytes) placed = placement != NULL ? tl_placement_encode(placement) : NULL;
    edit->chunks = tl_bundle_pack(plan->bundle, placed);
    TlJob job = {.kind = TL_JOB_VERSION, .version = record->versions->len};
    TlVersionRecord version = {plan->bundle->now, g_strdup(application->digest), edit->chunks->len};
    g_array_append_val(record->jobs, job);
    g_array_append_val(record->versions, version);
    g_free(record->collection);
    record->collection = g_strdup(plan->cluster.collection);
}

static gboolean
edit_task(TlCluster *cluster, TlEdit *edit, void *user, GError **error)
{
    Application *application = user;
    if (edit->record == NULL) {
        application->result = "created";
        if (!create_task(cluster, edit, application, error))
            return FALSE;
        append_version(edit, application, NULL);
        return TRUE;
    }
    guint newest = edit->record->versions->len - 1;
    edit->unchanged =
        g_str_equal(g_array_index(edit->record->versions, TlVersionRecord, newest).digest, application->digest);
    application->result = edit->unchanged ? "unchanged" : "updated";
    if (edit->unchanged)
        return TRUE;
    g_autoptr(TlVersion) before = tl_control_version(cluster->control, edit->record, newest, error);
    if (before == NULL)
        return FALSE;
    tl_admit_version(application->plan, before->plan, cluster->config, application->problems);
    if (!check_problems(application->problems, error))
        return FALSE;
    append_version(edit, application, before->placement);
    return TRUE;
}

json_t *
tl_apply(TlCluster *cluster, TlBundle *bundle, TlProblems *problems, GError **error)
{
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    if (plan != NULL)
        tl_admit_task(plan, cluster->config, problems);
    if (!check_problems(problems, error) || plan == NULL)
        return NULL;
    g_autofree char *digest = tl_bundle_digest(bundle);
    g_autofree char *incarnation = g_strdup_printf("%08x%04x", g_random_int(), g_random_int() >> 16);
    Application application = {plan, digest, problems, incarnation, NULL};
    g_autoptr(TlTaskRecord) record = tl_cluster_change(cluster, plan->name, TRUE, edit_task, &application, error);
    if (record == NULL)
        return NULL;
    tl_log(TL_LOG_INFO, record->name, "%s, version %u", application.result, record->versions->len);
    return json_pack("{s:s, s:i, s:s}", "name", record->name, "version", record->versions->len, "result",
                     application.result);
}
