#include "common/sink/lake.h"

#include "common/sink/targets.h"
#include "common/sink/warehouse.h"

enum {
    FILES_PER_STATEMENT = 1000
};

struct TlLake {
    TlWarehouse *warehouse;
    const TlFileStore *store;
    gboolean snowflake;
    GHashTable *prepared; /* The statements that ready a table, once they have run. */
};

/* As Databricks and Snowflake call them. */
static const char *const type_names[][2] = {
    [TL_BOOLEAN] = {"BOOLEAN", "BOOLEAN"}, [TL_INT32] = {"INT", "INTEGER"},
    [TL_INT64] = {"BIGINT", "BIGINT"},     [TL_FLOAT] = {"FLOAT", "FLOAT"},
    [TL_DOUBLE] = {"DOUBLE", "DOUBLE"},    [TL_STRING] = {"STRING", "VARCHAR"},
    [TL_DATE] = {"DATE", "DATE"},          [TL_TIMESTAMP] = {"TIMESTAMP", "TIMESTAMP_LTZ"},
    [TL_JSON] = {"STRING", "VARIANT"},
};

TlIngest
tl_lake_ingest(const TlPlan *plan)
{
    return plan->output->ingest != TL_INGEST_DEFAULT ? plan->output->ingest : TL_INGEST_COPY_INTO;
}

const char *
tl_lake_dataset(const TlPlan *plan, const char *into)
{
    return into != NULL ? into : plan->target != NULL ? plan->target : plan->name;
}

char *
tl_lake_table(const TlPlan *plan, const TlEndpoint *endpoint, const char *dataset)
{
    gboolean overridden = plan->output->table != NULL && g_str_equal(dataset, tl_lake_dataset(plan, NULL));
    /* Both services take the letters that a topic may have. */
    g_autofree char *name = overridden ? g_strdup(plan->output->table) : tl_target_topic(tl_text(dataset));
    const char *outer = endpoint->type == TL_ENDPOINT_SNOWFLAKE ? "database" : "catalog";
    const char *catalog = tl_endpoint_string(endpoint, outer, NULL),
               *schema = tl_endpoint_string(endpoint, "schema", NULL);
    GString *table = g_string_new(name);
    if (schema != NULL && strchr(name, '.') == NULL)
        g_string_prepend(g_string_prepend_c(table, '.'), schema);
    const char *dot = strchr(table->str, '.');
    if (catalog != NULL && dot != NULL && strchr(dot + 1, '.') == NULL)
        g_string_prepend(g_string_prepend_c(table, '.'), catalog);
    return g_string_free(table, FALSE);
}

/* A record has no time of its own, so its first time column stands in. */
static gboolean
find_day(const TlRows *rows, size_t row, gint64 *day)
{
    guint column = 0;
    while (rows->times == NULL && column < rows->schema->count && !tl_type_is_time(rows->cells[column][row].type))
        column++;
    if (rows->times == NULL && column == rows->schema->count)
        return FALSE;
    *day = tl_floor_divide(rows->times != NULL ? rows->times[row] : rows->cells[column][row].integer, TL_DAY);
    return TRUE;
}

TlRows
tl_lake_route(const TlWrite *write, TlArena *arena)
{
    const TlRows *rows = write->rows;
    const TlValue *names = write->target == NULL ? rows->targets : NULL;
    TlRows routed = *rows;
    routed.targets = tl_arena_array(arena, TlValue, rows->count);
    g_autoptr(GString) folder = g_string_new(NULL);
    gint64 last_day = 0;
    for (size_t row = 0; row < rows->count; row++) {
        gint64 day = G_MININT64;
        gboolean dated = write->plan->output->partition_folders && find_day(rows, row, &day);
        if (row > 0 && day == last_day && (names == NULL || tl_value_same(names[row], names[row - 1]))) {
            routed.targets[row] = routed.targets[row - 1];
            continue;
        }
        g_string_assign(folder, tl_lake_dataset(write->plan, write->target));
        if (names != NULL)
            tl_value_append(g_string_append_c(folder, '/'), names[row]);
        if (dated) {
            TlCivil date = tl_civil_from_time(day * TL_DAY);
            g_string_append_printf(folder, "/%04d/%02d/%02d", date.year, date.month, date.day);
        }
        routed.targets[row] = tl_value_keep(tl_string((TlText){folder->str, folder->len}), arena);
        last_day = day;
    }
    return routed;
}

TlLake *
tl_lake_new(const TlEndpoint *endpoint, const TlFileStore *store)
{
    TlLake *lake = g_new0(TlLake, 1);
    *lake = (TlLake){tl_warehouse_new(endpoint), store, endpoint->type == TL_ENDPOINT_SNOWFLAKE,
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return lake;
}

void
tl_lake_free(TlLake *lake)
{
    tl_warehouse_free(lake->warehouse);
    g_hash_table_unref(lake->prepared);
    g_free(lake);
}

static gboolean
is_plain(const char *name)
{
    return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, G_REGEX_DOLLAR_ENDONLY, 0);
}

/* In Snowflake a plain name is in capitals, which is how a query that leaves out the quotes finds it. */
static void
append_name(const TlLake *lake, GString *sql, const char *name)
{
    char quote = lake->snowflake ? '"' : '`';
    gboolean capitals = lake->snowflake && is_plain(name);
    g_string_append_c(sql, quote);
    for (; *name != '\0'; name++) {
        if (*name == quote)
            g_string_append_c(sql, quote);
        g_string_append_c(sql, capitals ? g_ascii_toupper(*name) : *name);
    }
    g_string_append_c(sql, quote);
}

static char *
quote_dotted(const TlLake *lake, const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", -1);
    GString *sql = g_string_new(NULL);
    for (guint i = 0; parts[i] != NULL; i++)
        append_name(lake, g_string_append(sql, i > 0 ? "." : ""), parts[i]);
    return g_string_free(sql, FALSE);
}

static void
append_literal(GString *sql, const char *text)
{
    g_string_append_c(sql, '\'');
    for (; *text != '\0'; text++)
        g_string_append_c(g_string_append(sql, *text == '\'' || *text == '\\' ? "\\" : ""), *text);
    g_string_append_c(sql, '\'');
}

static char *
column_list(const TlLake *lake, const TlSchema *schema, const char *prefix, gboolean typed)
{
    GString *sql = g_string_new(NULL);
    for (guint i = 0; i < schema->count; i++) {
        g_string_append_printf(sql, "%s%s", i > 0 ? ", " : "", prefix);
        append_name(lake, sql, schema->columns[i].name);
        if (typed)
            g_string_append_printf(sql, " %s", type_names[schema->columns[i].type][lake->snowflake]);
    }
    return g_string_free(sql, FALSE);
}

/* Takes sql. */
static gboolean
execute_once(TlLake *lake, char *sql, GError **error)
{
    g_autofree char *owned = sql;
    return g_hash_table_contains(lake->prepared, sql) ||
           (tl_warehouse_execute(lake->warehouse, sql, error) && g_hash_table_add(lake->prepared, g_strdup(sql)));
}

static gboolean
create_table(TlLake *lake, const TlSchema *schema, const char *table, GError **error)
{
    gboolean maps_columns = FALSE;
    for (guint i = 0; i < schema->count; i++)
        maps_columns |= !lake->snowflake && strpbrk(schema->columns[i].name, " ,;{}()\n\t=") != NULL;
    g_autofree char *columns = column_list(lake, schema, "", TRUE);
    g_autofree char *additions = column_list(lake, schema, "IF NOT EXISTS ", TRUE);
    const char *properties = maps_columns ? "\nTBLPROPERTIES ('delta.columnMapping.mode' = 'name')" : "";
    return execute_once(lake, g_strdup_printf("CREATE TABLE IF NOT EXISTS %s\n(%s)%s", table, columns, properties),
                        error) &&
           (!lake->snowflake ||
            execute_once(lake, g_strdup_printf("ALTER TABLE %s\nADD COLUMN %s", table, additions), error));
}

static gboolean
prepare_table(TlLake *lake, const TlPlan *plan, const char *table, GError **error)
{
    if (plan->output->create_table)
        return create_table(lake, plan->schema, table, error);
    if (!lake->snowflake || tl_lake_ingest(plan) != TL_INGEST_COPY_INTO)
        return TRUE;
    /* Snowflake's COPY drops a column that the table lacks, and says nothing. */
    g_autofree char *columns = column_list(lake, plan->schema, "", FALSE);
    return execute_once(lake, g_strdup_printf("SELECT %s FROM %s LIMIT 0", columns, table), error);
}

/* The dataset's folder, as a statement names it. */
static char *
quote_folder(const TlLake *lake, const char *folder)
{
    const char *stage = tl_endpoint_string(lake->warehouse->endpoint, "stage", "");
    g_autofree char *root = lake->snowflake ? g_strconcat(*stage == '@' ? "" : "@", stage, NULL) : NULL;
    g_autofree char *path = g_build_path("/", lake->snowflake ? root : lake->store->location, folder, "/", NULL);
    GString *sql = g_string_new(NULL);
    append_literal(sql, path);
    return g_string_free(sql, FALSE);
}

static const char *
load_template(const TlLake *lake, const TlPlan *plan)
{
    if (tl_lake_ingest(plan) == TL_INGEST_CUSTOM)
        return plan->output->statement;
    if (lake->snowflake)
        return "COPY INTO {table}\nFROM {folder} FILES = ({files})\n"
               "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE";
    if (plan->output->create_table)
        return "COPY INTO {table}\nFROM {folder} FILEFORMAT = PARQUET FILES = ({files})\n"
               "FORMAT_OPTIONS ('mergeSchema' = 'true') COPY_OPTIONS ('mergeSchema' = 'true')";
    return "COPY INTO {table}\nFROM {folder} FILEFORMAT = PARQUET FILES = ({files})\n"
           "FORMAT_OPTIONS ('mergeSchema' = 'true')";
}

/* In one pass, so that a name that holds a placeholder stays a name. */
static char *
fill_template(const char *template, const char *table, const char *folder, const char *files)
{
    const char *const fills[][2] = {{"{table}", table}, {"{folder}", folder}, {"{files}", files}};
    GString *sql = g_string_new(NULL);
    while (*template != '\0') {
        size_t i = 0;
        while (i < G_N_ELEMENTS(fills) && !g_str_has_prefix(template, fills[i][0]))
            i++;
        gboolean found = i < G_N_ELEMENTS(fills);
        g_string_append_len(sql, found ? fills[i][1] : template, found ? -1 : 1);
        template += found ? strlen(fills[i][0]) : 1;
    }
    return g_string_free(sql, FALSE);
}

gboolean
tl_lake_load(TlLake *lake, const TlPlan *plan, const char *dataset, const GPtrArray *keys, GError **error)
{
    if (tl_lake_ingest(plan) == TL_INGEST_NONE)
        return TRUE;
    g_autofree char *name = tl_lake_table(plan, lake->warehouse->endpoint, dataset), *table = quote_dotted(lake, name);
    g_autofree char *path = tl_target_folder(tl_text(dataset)), *folder = quote_folder(lake, path);
    if (tl_lake_ingest(plan) == TL_INGEST_VIEW) {
        g_autofree char *columns = column_list(lake, plan->schema, "", FALSE);
        const char *view = "CREATE OR REPLACE VIEW %s AS\nSELECT %s FROM read_files(%s, format => 'parquet')";
        return execute_once(lake, g_strdup_printf(view, table, columns, folder), error);
    }
    if (!prepare_table(lake, plan, table, error))
        return FALSE;
    for (guint first = 0; first < keys->len; first += FILES_PER_STATEMENT) {
        g_autoptr(GString) files = g_string_new(NULL);
        for (guint i = first; i < MIN(keys->len, first + FILES_PER_STATEMENT); i++)
            append_literal(g_string_append(files, i > first ? ", " : ""),
                           (const char *)keys->pdata[i] + strlen(path) + 1);
        g_autofree char *sql = fill_template(load_template(lake, plan), table, folder, files->str);
        if (!tl_warehouse_execute(lake->warehouse, sql, error))
            return FALSE;
    }
    return TRUE;
}
