#include "coordinator/admission.h"

#include "common/io/kafka.h"
#include "common/protocol/control.h"
#include "common/sink/raw_order.h"

enum {
    NAME_SIZE_MAX = 200
};

/* It must survive as an argument, in a URL's path and in a log. */
static gboolean
is_usable_name(const char *name)
{
    for (const char *c = name; *c != '\0'; c++)
        if (g_ascii_iscntrl(*c))
            return FALSE;
    return *name != '.' && *name != '-' && strlen(name) <= NAME_SIZE_MAX;
}

/* Only by the name: the worker follows the links of each file that it opens. */
static gboolean
is_named_beneath_a_root(const char *name, const TlConfig *config)
{
    for (char **root = config->roots; *root != NULL; root++) {
        g_autofree char *folder = g_canonicalize_filename(*root, NULL);
        g_autofree char *prefix = g_build_filename(folder, "/", NULL);
        g_autofree char *path = g_canonicalize_filename(name, folder);
        g_autofree char *parent = g_path_get_dirname(path);
        if (g_str_has_prefix(path, prefix) || tl_path_is_beneath(parent, (const char *[]){*root, NULL}))
            return TRUE;
    }
    return FALSE;
}

static void
admit_source(const TlSourceSpec *source, const TlConfig *config, TlProblems *problems)
{
    if (source->place == TL_FROM_TOPIC && !tl_kafka_topic_name_valid(tl_text(source->name)))
        tl_problem(problems, "source.topic",
                   "\"%s\" cannot be a topic: a name is at most 249 letters, digits, dots, dashes and underscores",
                   source->name);
    else if (source->place == TL_FROM_FILE && g_str_equal(source->name, "-"))
        tl_problem(problems, "source.file", "a task in the cluster has no standard input; name a file or a topic");
    else if (source->place == TL_FROM_FILE && !is_named_beneath_a_root(source->name, config))
        tl_problem(
            problems, "source.file",
            "a task in the cluster reads files only beneath the \"root\" of a files endpoint, and \"%s\" is not; "
            "configure one for the coordinator and the workers, or publish the readings to a topic",
            source->name);
    g_autoptr(GError) error = NULL;
    if (source->endpoint != NULL && tl_config_endpoint(config, source->endpoint, &error) == NULL)
        tl_problem(problems, "source.endpoint", "%s", error->message);
}

static gboolean
has_open_frames(const TlPlan *plan)
{
    const json_t *frames = json_object_get(json_object_get(plan->bundle->task, "rows"), "frames");
    return tl_json_says(json_object_get(frames, "open"), TRUE);
}

void
tl_admit_task(const TlPlan *plan, const TlConfig *config, TlProblems *problems)
{
    if (!is_usable_name(plan->name))
        tl_problem(problems, "name",
                   "a task in the cluster needs a name of at most %d bytes, with no control character, that does not "
                   "start with a dot or a dash",
                   NAME_SIZE_MAX);
    if (plan->sequential != NULL && tl_task_kind(plan) != TL_TASK_RUN)
        tl_problem(problems, plan->sequential,
                   "this needs all of the input in order, so it cannot follow a topic; give the task a \"schedule\"");
    admit_source(plan->source, config, problems);
    TlDestination destination;
    if (!tl_sink_resolve(plan, config, &destination, problems))
        return;
    const TlEndpoint *endpoint = destination.endpoint;
    if (endpoint->type == TL_ENDPOINT_STDOUT)
        tl_problem(problems, "output.endpoint",
                   "a task in the cluster cannot write to standard output; name an endpoint, such as \"postgres\" or "
                   "\"kafka\"");
    else if (endpoint->type == TL_ENDPOINT_FILES && tl_endpoint_string(endpoint, "root", NULL) == NULL)
        tl_problem(
            problems, "output.endpoint",
            "a task in the cluster writes files only beneath a configured root; add an endpoint such as "
            "{\"type\": \"files\", \"root\": \"/data/exports\"} for the coordinator and the workers, and name it");
    else if (tl_task_kind(plan) == TL_TASK_SHARDED && !destination.rewritable && has_open_frames(plan))
        tl_problem(problems, "rows.frames.open",
                   "an open frame is rewritten when it ends, which this output cannot do; leave \"open\" out, or write "
                   "to a topic or a keyed table");
    else
        tl_raw_order_admit(plan, config, problems);
}

static char *
describe_key(const TlSchema *schema)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; schema != NULL && i < schema->count; i++)
        if (schema->columns[i].key)
            g_string_append_printf(text, "%s%s %s", text->len > 0 ? ", " : "", schema->columns[i].name,
                                   tl_type_name(schema->columns[i].type));
    return g_string_free(text, FALSE);
}

/* A run starts afresh each time, so only what its saved place depends on must stay. */
static gboolean
same_source(const TlPlan *plan, const TlPlan *before)
{
    const TlSourceSpec *now = plan->source, *then = before->source;
    if (tl_task_kind(plan) == TL_TASK_RUN)
        return now->place == then->place && (now->poll > 0) == (then->poll > 0) &&
               ((now->place != TL_FROM_TOPIC && now->poll == 0) || g_strcmp0(now->name, then->name) == 0);
    g_autoptr(json_t) a = json_copy(json_object_get(plan->bundle->task, "source"));
    g_autoptr(json_t) b = json_copy(json_object_get(before->bundle->task, "source"));
    json_object_del(a, "description");
    json_object_del(b, "description");
    return json_equal(a, b);
}

static void
refuse_change(TlProblems *problems, const TlPlan *plan, const char *path, const char *what)
{
    tl_problem(problems, path,
               "a new version cannot change %s; apply this under another name, or first run 'tagloom delete %s', which "
               "keeps the output and starts again from the source's beginning",
               what, plan->name);
}

static void
admit_destination(const TlPlan *plan, const TlPlan *before, const TlConfig *config, TlProblems *problems)
{
    g_autoptr(TlProblems) ignored = tl_problems_new();
    TlDestination now, then;
    if (!tl_sink_resolve(plan, config, &now, ignored))
        return;
    gboolean streams = tl_task_kind(plan) != TL_TASK_RUN;
    if (!tl_sink_resolve(before, config, &then, ignored) || now.endpoint != then.endpoint)
        refuse_change(problems, plan, "output.endpoint", "the endpoint, where the task's progress is kept");
    else if (streams && now.format != then.format)
        refuse_change(problems, plan, "output.format", "the format");
    else if (streams && now.mode != then.mode)
        refuse_change(problems, plan, "output.mode", "the mode, by which older rows are still repaired");
}

void
tl_admit_version(const TlPlan *plan, const TlPlan *before, const TlConfig *config, TlProblems *problems)
{
    g_autofree char *key = describe_key(plan->schema), *key_before = describe_key(before->schema);
    g_autofree char *key_change = g_strdup_printf("the key from (%s) to (%s)", key_before, key);
    if (!g_str_equal(key, key_before))
        refuse_change(problems, plan, "mapping", key_change);
    if (!same_source(plan, before))
        refuse_change(problems, plan, "source", "the source");
    else if (tl_task_kind(plan) != tl_task_kind(before))
        refuse_change(problems, plan, "", "whether the task has a pattern or a schedule");
    if (plan->zone != before->zone)
        refuse_change(problems, plan, "timezone", "the time zone");
    if (tl_task_kind(plan) == TL_TASK_SHARDED && plan->cluster.shards != before->cluster.shards)
        refuse_change(problems, plan, "shards", "the number of shards");
    admit_destination(plan, before, config, problems);
}
