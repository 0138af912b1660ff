#include "common/sink/postgres_owner.h"

#include "common/base/time_text.h"

static gboolean
has_parameters(const TlPlan *plan)
{
    return json_object_size(json_object_get(plan->bundle->task, "parameters")) > 0;
}

static char *
dump_pair(json_t *object, const char *first, const char *second)
{
    g_autoptr(json_t) pair = json_pack("[O?O?]", json_object_get(object, first), json_object_get(object, second));
    return json_dumps(pair, JSON_COMPACT | JSON_SORT_KEYS);
}

static char *
with_hash(const char *text, const char *hashed)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, hashed, -1);
    return g_strdup_printf("%s (%.12s)", text, hash);
}

/* Runs of one task whose parameters pick other assets, one for each site perhaps, are different writers. */
char *
tl_pg_writer_name(const TlPlan *plan)
{
    g_autofree char *choice = dump_pair(plan->bundle->task, "assets", "pattern");
    return has_parameters(plan) ? with_hash(plan->name, choice) : g_strdup(plan->name);
}

static char *
naming(const TlPlan *plan)
{
    return dump_pair(json_object_get(plan->bundle->task, "mapping"), "name", "preset");
}

/* Where rows name their tables, the comment also tells those of one naming from those of another. */
char *
tl_pg_creator_comment(const TlPlan *plan)
{
    g_autofree char *writer = tl_pg_writer_name(plan), *names = naming(plan);
    g_autofree char *comment = g_strconcat("Tagloom table, format 1, created by the task ", writer, NULL);
    return plan->target == NULL ? with_hash(comment, names) : g_steal_pointer(&comment);
}

static void
append_bound(GString *sql, const char *column, const char *comparison, TlTime time, TlTime unit)
{
    tl_postgres_append_name(g_string_append(sql, " and "), column);
    g_autofree char *text = tl_time_to_string(time);
    if (unit == 0)
        g_string_append_printf(sql, " %s '%s'", comparison, text);
    else
        g_string_append_printf(sql, " %s %" G_GINT64_FORMAT, comparison, tl_floor_divide(time + unit - 1, unit));
}

static void
append_window(GString *sql, const TlPlan *plan, TlWindow window)
{
    const char *column = "time";
    TlTime unit = 0;
    if (!plan->writes_back) {
        column = plan->schema->columns[plan->time_column].name;
        if (plan->schema->columns[plan->time_column].type != TL_TIMESTAMP)
            unit = plan->time_form == TL_AS_UTCSEC ? TL_SECOND : TL_MILLISECOND;
    }
    append_bound(sql, column, ">=", window.from, unit);
    append_bound(sql, column, "<", window.to, unit);
}

/* A row whose transaction is older than ours is one that we have not written. */
static gboolean
sweep_table(TlPgSession *session, const char *table, TlWindow window, GError **error)
{
    const TlPlan *plan = session->options->plan;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "delete from %s where age(xmin) > 0", table);
    append_window(sql, plan, window);
    if (plan->writes_back)
        tl_postgres_append_literal(g_string_append(sql, " and task ="), plan->name);
    /* The archive cannot tell the runs of a task with parameters apart, but by their tags. */
    if (plan->writes_back && has_parameters(plan)) {
        g_string_append_printf(sql, " and tag in (select tag from %s where age(xmin) <= 0", table);
        append_window(sql, plan, window);
        g_string_append(sql, ")");
    }
    return tl_pg_session_execute(session, table, sql->str, error);
}

/* The fields of the query in sweep_created. */
enum {
    SQL_NAME,
    SQL_SCHEMA,
    VISIBLE,
    TABLE_OID
};

static gboolean
sweep_if_alone(TlPgSession *session, const PGresult *found, int row, TlWindow window, GError **error)
{
    g_autofree char *writer = tl_pg_writer_name(session->options->plan);
    g_autofree char *sql =
        g_strdup_printf("select bool_and(task = $2) from %s." TL_PG_WRITERS " where relation = $1::oid",
                        PQgetvalue(found, row, SQL_SCHEMA));
    const char *const arguments[] = {PQgetvalue(found, row, TABLE_OID), writer, NULL};
    g_autoptr(PGresult) alone = tl_postgres_query(session->connection, sql, arguments, error);
    return alone != NULL &&
           (PQgetvalue(alone, 0, 0)[0] != 't' || sweep_table(session, PQgetvalue(found, row, SQL_NAME), window, error));
}

/* Where rows name their tables, one that this run gave no row is swept too, unless each run has tables of its own. */
static gboolean
sweep_created(TlPgSession *session, GHashTable *written, TlWindow window, GError **error)
{
    const TlPlan *plan = session->options->plan;
    g_autofree char *comment = tl_pg_creator_comment(plan), *names = naming(plan);
    gboolean unwritten_too = plan->target == NULL && strcasestr(names, "[run.") == NULL;
    g_autoptr(PGresult) found = tl_postgres_query(
        session->connection,
        "select format('%I.%I', n.nspname, c.relname), quote_ident(n.nspname), pg_table_is_visible(c.oid), c.oid"
        " from pg_description d join pg_class c on (d.classoid, d.objoid, d.objsubid) = (c.tableoid, c.oid, 0)"
        " join pg_namespace n on n.oid = c.relnamespace"
        " join pg_attribute a on a.attrelid = c.oid and a.attname = $2::name"
        " where d.description = $1 and exists (select from pg_class w"
        "  where (w.relname, w.relnamespace) = ('" TL_PG_WRITERS "', n.oid))"
        " order by 1",
        (const char *[]){comment, plan->schema->columns[plan->time_column].name, NULL}, error);
    for (int row = 0; found != NULL && row < PQntuples(found); row++) {
        void *wanted;
        if (!g_hash_table_lookup_extended(written, PQgetvalue(found, row, SQL_NAME), NULL, &wanted))
            wanted = GINT_TO_POINTER(unwritten_too && PQgetvalue(found, row, VISIBLE)[0] == 't');
        if (wanted != NULL && !sweep_if_alone(session, found, row, window, error))
            return FALSE;
    }
    return found != NULL;
}

gboolean
tl_pg_sweep(TlPgSession *session, GHashTable *written, TlWindow window, GError **error)
{
    const TlPlan *plan = session->options->plan;
    if (window.from >= window.to)
        return TRUE;
    if (!plan->writes_back)
        return plan->schema == NULL || plan->time_column < 0 || sweep_created(session, written, window, error);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, written);
    for (void *table, *wanted; g_hash_table_iter_next(&iterator, &table, &wanted);)
        if (wanted != NULL && !sweep_table(session, table, window, error))
            return FALSE;
    return TRUE;
}
