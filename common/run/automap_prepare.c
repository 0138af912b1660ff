#include "common/run/automap_prepare.h"

#include "common/base/error.h"
#include "common/io/postgres.h"
#include "common/plan/automap.h"
#include "common/run/preview.h"
#include "common/sink/targets.h"

enum {
    NUMERIC_OID = 1700,
    SAMPLE_ROWS = 1000
};

/* The same task, writing all its columns. NULL if it is invalid. */
static TlPlan *
compile_unmapped(const TlBundle *bundle)
{
    g_autoptr(json_t) task = json_deep_copy(bundle->task);
    json_object_del(json_object_get(task, "mapping"), "automap");
    json_object_del(json_object_get(task, "mapping"), "columns");
    g_autoptr(TlBundle) copy = tl_bundle_restore(task, bundle->files, bundle->now);
    copy->folder = g_strdup(bundle->folder);
    g_autoptr(TlProblems) problems = tl_problems_new();
    return tl_plan_compile(copy, problems);
}

static json_t *
describe_column(const TlPostgresColumn *column)
{
    json_t *json = json_pack("{ss ss sb sb sb sb}", "name", column->name, "sql_type", column->declared, "nullable",
                             column->nullable, "has_default", column->has_default || column->identity, "generated",
                             column->identity || column->generated, "key", column->key);
    if (column->oid == NUMERIC_OID)
        json_object_set_new(json, "type", json_null());
    else if (column->type != TL_STRING || column->textual)
        json_object_set_new(json, "type", json_string(tl_type_name(column->type)));
    return json;
}

static TlPostgresTable *
find_table(const TlPlan *plan, const TlConfig *config, GError **error)
{
    const char *name = plan->output->endpoint != NULL ? plan->output->endpoint : "stdout";
    const TlEndpoint *endpoint = tl_config_endpoint(config, name, error);
    if (endpoint == NULL)
        return NULL;
    if (endpoint->type != TL_ENDPOINT_POSTGRES) {
        tl_fail(error, TL_ERROR_INVALID,
                "it maps to an existing table, but the endpoint \"%s\" is not PostgreSQL; set output.endpoint", name);
        return NULL;
    }
    g_autoptr(PGconn) connection = tl_postgres_connect(endpoint, error);
    g_autofree char *table_name = tl_target_table(tl_text(plan->target));
    g_autoptr(TlPostgresTable) table =
        connection != NULL ? tl_postgres_describe(connection, table_name, TRUE, error) : NULL;
    if (table == NULL || table->exists)
        return g_steal_pointer(&table);
    tl_fail(error, TL_ERROR_INVALID,
            "there is no table %s; create it, correct mapping.name, or leave automap out to have it created",
            table->sql_name);
    return NULL;
}

static gboolean
add_sample(const TlPlan *plan, const TlSourceOptions *source, json_t *description, GError **error)
{
    /* Standard input can be read only once. */
    gboolean readable = g_strcmp0(source->input != NULL ? source->input : plan->source->name, "-") != 0;
    g_autoptr(json_t) sample = NULL;
    if (readable &&
        (sample = tl_preview(plan, &(TlPreviewOptions){.source = *source, .rows = SAMPLE_ROWS}, error)) == NULL)
        return FALSE;
    json_t *columns = json_object_get(sample, "columns");
    gboolean whole = sample != NULL && !json_is_true(json_object_get(sample, "sampled")) &&
                     json_integer_value(json_object_get(sample, "examined_rows")) <= SAMPLE_ROWS &&
                     plan->source->place != TL_FROM_TOPIC && plan->source->poll == 0;
    gboolean untyped = json_array_size(columns) == 0;
    size_t i;
    json_t *column;
    json_array_foreach (columns, i, column)
        untyped = untyped || g_strcmp0(json_string_value(json_object_get(column, "type")), "any") == 0;
    json_object_set(description, "incoming", columns != NULL ? columns : json_null());
    json_object_set_new(description, "varies", json_boolean(untyped && !(whole && json_array_size(columns) > 0)));
    return TRUE;
}

static json_t *
describe(const TlPlan *plan, const TlSourceOptions *source, GError **error)
{
    g_autoptr(TlPostgresTable) table = find_table(plan, source->config, error);
    if (table == NULL)
        return NULL;
    json_t *columns = json_array();
    for (guint i = 0; i < table->column_count; i++)
        json_array_append_new(columns, describe_column(&table->columns[i]));
    g_autoptr(json_t) description =
        json_pack("{si ss so}", "version", TL_AUTOMAP_VERSION, "table", table->sql_name, "columns", columns);
    return plan->schema != NULL || add_sample(plan, source, description, error) ? g_steal_pointer(&description) : NULL;
}

gboolean
tl_automap_prepare(TlBundle *bundle, const TlSourceOptions *source, GError **error)
{
    const json_t *automap = json_object_get(json_object_get(bundle->task, "mapping"), "automap");
    g_autoptr(TlPlan) plan = automap != NULL && !tl_json_says(automap, FALSE) ? compile_unmapped(bundle) : NULL;
    if (plan == NULL || plan->target == NULL)
        return TRUE;
    g_autoptr(json_t) description = describe(plan, source, error);
    if (description == NULL) {
        g_prefix_error(error, "mapping.automap: ");
        return FALSE;
    }
    char *text = json_dumps(description, JSON_COMPACT);
    g_hash_table_insert(bundle->files, g_strdup(TL_AUTOMAP_FILE),
                        g_bytes_new_with_free_func(text, strlen(text), free, text));
    return TRUE;
}
