/* Fills in the defaults of a task's output, refuses what does not suit its endpoint, and describes the result. */
#include "common/io/registry.h"
#include "common/sink/draft.h"
#include "common/sink/lake.h"
#include "common/sink/targets.h"

#define BIT(choice) (1U << (choice))
#define FILE_FORMATS                                                                                                   \
    (BIT(TL_FORMAT_CSV) | BIT(TL_FORMAT_JSON) | BIT(TL_FORMAT_JSONL) | BIT(TL_FORMAT_AVRO) | BIT(TL_FORMAT_PARQUET))
#define JSON_FORMATS (BIT(TL_FORMAT_JSON) | BIT(TL_FORMAT_JSONL))
#define TABLE_MODES (BIT(TL_MODE_REPLACE) | BIT(TL_MODE_INSERT) | BIT(TL_MODE_KEEP_EXISTING))

/* What an endpoint takes from a task, as bits, and the defaults. */
typedef struct {
    guint formats, modes;
    TlFormat format;
    TlMode mode;
} Choices;

static gboolean
holds_rows(const TlEndpoint *endpoint)
{
    return endpoint->type == TL_ENDPOINT_POSTGRES || endpoint->type == TL_ENDPOINT_KAFKA;
}

static gboolean
is_document(const TlPlan *plan)
{
    return plan->schema != NULL && plan->schema->document;
}

static Choices
find_choices(const TlPlan *plan, const TlEndpoint *endpoint)
{
    if (tl_is_lake(endpoint))
        return (Choices){BIT(TL_FORMAT_PARQUET), BIT(TL_MODE_APPEND), TL_FORMAT_PARQUET, TL_MODE_APPEND};
    if (!holds_rows(endpoint))
        return (Choices){is_document(plan) ? JSON_FORMATS : FILE_FORMATS, BIT(TL_MODE_REPLACE) | BIT(TL_MODE_APPEND),
                         is_document(plan) ? TL_FORMAT_JSON : TL_FORMAT_CSV, TL_MODE_REPLACE};
    Choices choices = {.modes = TABLE_MODES, .mode = plan->keyed ? TL_MODE_REPLACE : TL_MODE_INSERT};
    if (endpoint->type == TL_ENDPOINT_KAFKA)
        choices = (Choices){BIT(TL_FORMAT_JSON) | (is_document(plan) ? 0 : BIT(TL_FORMAT_AVRO)),
                            BIT(TL_MODE_REPLACE) | BIT(TL_MODE_INSERT), TL_FORMAT_JSON, choices.mode};
    if (plan->writes_back) {
        choices.modes |= BIT(TL_MODE_INSERT_COMPRESSED);
        choices.mode = TL_MODE_INSERT;
    }
    return choices;
}

static json_t *
list_choices(guint bits, const char *const *names)
{
    json_t *list = json_array();
    for (int i = 0; names[i] != NULL; i++)
        if ((bits & BIT(i)) != 0)
            json_array_append_new(list, json_string(names[i]));
    return list;
}

static void
require_choice(const char *path, int choice, guint allowed, const char *const *names, const char *subject,
               TlProblems *problems)
{
    if (choice == 0 || (allowed & BIT(choice)) != 0)
        return;
    g_autoptr(GString) fix = g_string_new(allowed == 0 ? "remove it" : "use");
    for (int i = 0; names[i] != NULL; i++)
        if ((allowed & BIT(i)) != 0)
            g_string_append_printf(fix, "%s \"%s\"",
                                   (allowed & (BIT(i) - 1)) == 0 ? ""
                                   : allowed >> i == 1           ? " or"
                                                                 : ",",
                                   names[i]);
    tl_problem(problems, path, "\"%s\" does not suit %s; %s", names[choice], subject, fix->str);
}

static void
check_rows(const TlPlan *plan, const TlDestination *destination, TlProblems *problems)
{
    guint before = problems->errors->len;
    tl_plan_require_key(plan, problems);
    gboolean needs_key = destination->mode == TL_MODE_REPLACE || destination->mode == TL_MODE_KEEP_EXISTING;
    if (needs_key && !plan->keyed && problems->errors->len == before)
        tl_problem(problems, "output.mode",
                   "\"%s\" needs a key; mark the columns that identify a row with \"key\": true",
                   tl_mode_names[destination->mode]);
}

static void
check_lake(const TlPlan *plan, const TlEndpoint *endpoint, TlProblems *problems)
{
    TlIngest ingest = tl_lake_ingest(plan);
    if (ingest == TL_INGEST_VIEW && endpoint->type == TL_ENDPOINT_SNOWFLAKE)
        tl_problem(problems, "output.ingest",
                   "only Databricks has \"view\"; use \"copy_into\", \"none\" or \"custom\"");
    if (is_document(plan))
        tl_problem(problems, "mapping.document", "a lakehouse takes columns; use mapping.columns");
    if (ingest == TL_INGEST_NONE)
        return;
    if (!tl_draft_is_typed(plan))
        tl_problem(
            problems, "mapping.columns",
            "a lakehouse table needs its types before any row is read; list the columns, each with its \"type\"");
    if (endpoint->type == TL_ENDPOINT_DATABRICKS && tl_endpoint_string(endpoint, "warehouse_id", NULL) == NULL)
        tl_problem(problems, "output.ingest",
                   "\"%s\" runs SQL, so endpoints.%s needs a warehouse_id; add one, or use \"none\"",
                   tl_ingest_names[ingest], endpoint->name);
}

static void
check_store(const TlPlan *plan, const TlConfig *config, const TlEndpoint *endpoint, TlProblems *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlFileStore) store = tl_file_store_open(config, endpoint, plan->bundle->folder, FALSE, &error);
    if (store == NULL)
        tl_problem(problems, "output.endpoint", "%s", error->message);
    if (tl_is_lake(endpoint))
        check_lake(plan, endpoint, problems);
    else if (plan->cluster.schedule != NULL && plan->output->mode == TL_MODE_DEFAULT)
        tl_problem(
            problems, "output.mode",
            "a scheduled task must say what each run does to its files: \"append\" adds to them, and \"replace\" "
            "writes them anew");
}

/* Settings that would otherwise do nothing, in silence. */
static void
check_strays(const TlPlan *plan, const TlConfig *config, const TlDestination *destination, TlProblems *problems)
{
    const TlOutputSpec *spec = plan->output;
    const char *stray = spec->ingest != TL_INGEST_DEFAULT ? "output.ingest"
                        : spec->table != NULL             ? "output.table"
                        : spec->partition_folders         ? "output.partition_folders"
                                                          : NULL;
    if (stray != NULL && !tl_is_lake(destination->endpoint))
        tl_problem(problems, stray, "is only for Databricks and Snowflake; elsewhere mapping.name names the target");
    if (spec->every_reading && plan->source->read != TL_READ_RAW)
        tl_problem(problems, "output.every_reading", "is only for a source with \"read\": \"raw\"; remove it");
    if (spec->registry == NULL)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(TlRegistry) registry = tl_registry_open(config, spec->registry, &error);
    if (destination->endpoint->type != TL_ENDPOINT_KAFKA || destination->format != TL_FORMAT_AVRO)
        tl_problem(problems, "output.registry", "is only for a topic with \"format\": \"avro\"");
    else if (registry == NULL)
        tl_problem(problems, "output.registry", "%s", error->message);
}

static const TlEndpoint *
find_endpoint(const TlPlan *plan, const TlConfig *config, TlProblems *problems)
{
    const char *name = plan->output->endpoint;
    if (name == NULL)
        name = !plan->writes_back ? "stdout" : plan->source->place == TL_FROM_TOPIC ? "kafka" : "postgres";
    g_autoptr(GError) error = NULL;
    const TlEndpoint *endpoint = tl_config_endpoint(config, name, &error);
    if (endpoint == NULL)
        tl_problem(problems, "output.endpoint", "%s", error->message);
    else if (endpoint->type == TL_ENDPOINT_REGISTRY)
        tl_problem(problems, "output.endpoint", "\"%s\" is a schema registry; name it in output.registry", name);
    return endpoint != NULL && endpoint->type != TL_ENDPOINT_REGISTRY ? endpoint : NULL;
}

static TlFormat
format_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (int format = TL_FORMAT_CSV; dot != NULL && tl_format_names[format] != NULL; format++)
        if (g_ascii_strcasecmp(dot + 1, tl_format_names[format]) == 0)
            return format;
    return dot != NULL && g_ascii_strcasecmp(dot, ".ndjson") == 0 ? TL_FORMAT_JSONL : TL_FORMAT_DEFAULT;
}

/* What was asked for, which may be no format or mode. */
static TlDestination
find_request(const TlPlan *plan, const TlConfig *config, const TlOutputOverrides *overrides, TlProblems *problems)
{
    static const TlEndpoint one_file = {"--output", TL_ENDPOINT_STDOUT, NULL};
    TlDestination request = {&one_file, .format = plan->output->format, .mode = plan->output->mode};
    if (overrides->path == NULL) {
        request.endpoint = find_endpoint(plan, config, problems);
    } else {
        request.format = format_of_path(overrides->path) ?: request.format;
        request.mode =
            request.mode == TL_MODE_APPEND && request.format != TL_FORMAT_JSON ? request.mode : TL_MODE_DEFAULT;
    }
    request.format = overrides->format ?: request.format;
    request.mode = overrides->mode ?: request.mode;
    return request;
}

gboolean
tl_sink_resolve_run(const TlPlan *plan, const TlConfig *config, const TlOutputOverrides *overrides,
                    TlDestination *destination, TlProblems *problems)
{
    const guint before = problems->errors->len;
    *destination = find_request(plan, config, overrides, problems);
    const TlEndpoint *endpoint = destination->endpoint;
    if (endpoint == NULL)
        return FALSE;
    Choices choices = find_choices(plan, endpoint);
    g_autofree char *subject =
        g_strdup_printf("%s bound for %s",
                        is_document(plan)   ? "documents"
                        : plan->writes_back ? "readings"
                                            : "rows",
                        overrides->path != NULL ? "a file" : tl_endpoint_type_names[endpoint->type]);
    require_choice("output.format", destination->format, choices.formats, tl_format_names, subject, problems);
    require_choice("output.mode", destination->mode, choices.modes, tl_mode_names, subject, problems);
    destination->format = destination->format ?: choices.format;
    destination->mode = destination->mode ?: choices.mode;
    destination->rewritable = holds_rows(endpoint) && plan->keyed && destination->mode != TL_MODE_KEEP_EXISTING;
    destination->commit_interval = holds_rows(endpoint) ? 0 : plan->output->part_interval;
    destination->batch_rows = destination->format == TL_FORMAT_PARQUET ? tl_draft_group_rows(plan->schema) : 0;

    gboolean streams =
        overrides->path != NULL ? g_str_equal(overrides->path, "-") : endpoint->type == TL_ENDPOINT_STDOUT;
    if (holds_rows(endpoint))
        check_rows(plan, destination, problems);
    else if (destination->format == TL_FORMAT_JSON && destination->mode == TL_MODE_APPEND && !streams)
        tl_problem(
            problems, "output.mode",
            "a json file is one array, which cannot be appended to; use \"format\": \"jsonl\", or \"replace\" with "
            "a dated mapping.name");
    if (!holds_rows(endpoint) && endpoint->type != TL_ENDPOINT_STDOUT)
        check_store(plan, config, endpoint, problems);
    if (overrides->path == NULL)
        check_strays(plan, config, destination, problems);
    return problems->errors->len == before;
}

gboolean
tl_sink_resolve(const TlPlan *plan, const TlConfig *config, TlDestination *destination, TlProblems *problems)
{
    return tl_sink_resolve_run(plan, config, &(TlOutputOverrides){0}, destination, problems);
}

/* Takes text, and adds it to the summary too. */
static void
describe_place(json_t *description, GString *summary, const char *key, char *text)
{
    g_autofree char *owned = text, *valid = g_utf8_make_valid(text, -1);
    json_object_set_new(description, key, json_string(valid));
    g_string_append_printf(summary, ", %s %s", key, valid);
}

static void
describe_files(const TlPlan *plan, const TlConfig *config, const TlDestination *destination, json_t *description,
               GString *summary)
{
    g_autoptr(TlFileStore) store = tl_file_store_open(config, destination->endpoint, plan->bundle->folder, FALSE, NULL);
    if (store == NULL)
        return;
    if (!tl_is_lake(destination->endpoint)) {
        g_autofree char *path = tl_target_path(tl_text(plan->target ?: "{name}"));
        g_autofree char *key = g_strconcat(path, ".", tl_format_names[destination->format], NULL);
        describe_place(description, summary, "file", g_build_path("/", store->location, key, NULL));
        g_autofree char *parts = g_build_path("/", store->location, path, NULL);
        json_object_set_new(description, "parts", json_string(parts));
        return;
    }
    const char *dataset = tl_lake_dataset(plan, NULL);
    g_autofree char *folder = tl_target_folder(tl_text(dataset));
    describe_place(description, summary, "ingest", g_strdup(tl_ingest_names[tl_lake_ingest(plan)]));
    if (tl_lake_ingest(plan) != TL_INGEST_NONE)
        describe_place(description, summary, "table", tl_lake_table(plan, destination->endpoint, dataset));
    describe_place(description, summary, "folder",
                   g_build_path("/", store->location, folder, plan->target == NULL ? "{name}" : "",
                                plan->output->partition_folders ? "yyyy/MM/dd" : "", NULL));
}

static char *
describe_name(const TlPlan *plan, char *(*make_legal)(TlText))
{
    return plan->target != NULL ? make_legal(tl_text(plan->target)) : g_strdup("{name}");
}

json_t *
tl_sink_describe(const TlPlan *plan, const TlConfig *config, const TlDestination *destination)
{
    const TlEndpoint *endpoint = destination->endpoint;
    Choices choices = find_choices(plan, endpoint);
    json_t *description =
        json_pack("{sssssbsoso}", "endpoint", endpoint->name, "type", tl_endpoint_type_names[endpoint->type],
                  "rewritable", destination->rewritable, "formats", list_choices(choices.formats, tl_format_names),
                  "modes", list_choices(choices.modes, tl_mode_names));
    g_autoptr(GString) summary = g_string_new(endpoint->name);
    gboolean to_source = plan->writes_back && plan->output->endpoint == NULL;
    if (endpoint->type == TL_ENDPOINT_POSTGRES)
        describe_place(description, summary, "table",
                       plan->writes_back ? g_strdup("archive") : describe_name(plan, tl_target_table));
    else if (endpoint->type == TL_ENDPOINT_KAFKA)
        describe_place(description, summary, "topic",
                       to_source ? g_strdup(plan->source->name) : describe_name(plan, tl_target_topic));
    else if (endpoint->type != TL_ENDPOINT_STDOUT)
        describe_files(plan, config, destination, description, summary);
    if (destination->format != TL_FORMAT_DEFAULT)
        describe_place(description, summary, "format", g_strdup(tl_format_names[destination->format]));
    if (endpoint->type != TL_ENDPOINT_STDOUT && !tl_is_lake(endpoint))
        describe_place(description, summary, "mode", g_strdup(tl_mode_names[destination->mode]));
    json_object_set_new(description, "summary", json_string(summary->str));
    return description;
}
