/* Reads a table's columns and indexes from the catalog. */
#include "common/base/error.h"
#include "common/io/postgres.h"

/* $1 is the whole name; $2 and $3 are its parts around a dot, or empty. */
static const char locate_sql[] =
    "with wanted as (select coalesce("
    "  (select relnamespace from pg_class where oid = to_regclass(quote_ident($1))),"
    "  (select oid from pg_namespace where nspname = $2),"
    "  (select oid from pg_namespace where nspname = current_schema())) as space,"
    " case when to_regclass(quote_ident($1)) is null and exists (select from pg_namespace where nspname = $2)"
    "  then $3 else $1 end as name)"
    " select quote_ident(n.nspname), format('%I.%I', n.nspname, w.name), c.oid,"
    "  c.relkind in ('r', 'p') and not c.relrowsecurity, c.relhastriggers"
    " from wanted w join pg_namespace n on n.oid = w.space"
    " left join pg_class c on c.relnamespace = n.oid and c.relname = w.name::name";

static const char columns_sql[] =
    "select a.attname, format_type(a.atttypid, a.atttypmod),"
    " format_type(b.oid, case when b.typcategory = 'S' then -1 else greatest(a.atttypmod, t.typtypmod) end),"
    " b.oid, b.typcategory = 'S', not (a.attnotnull or t.typnotnull), a.atthasdef or t.typdefault is not null,"
    " a.attidentity <> '', a.attidentity = 'a' or a.attgenerated <> '', a.attnum"
    " from pg_attribute a join pg_type t on t.oid = a.atttypid"
    " join pg_type b on b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)"
    " where a.attrelid = $1::oid and a.attnum > 0 and not a.attisdropped order by a.attnum";

static const char indexes_sql[] =
    "select indkey, indnkeyatts, indisunique and indimmediate and indpred is null and indexprs is null,"
    " indnullsnotdistinct from pg_index where indrelid = $1::oid and indisvalid"
    " order by indisprimary desc, indexrelid";

static const char *
keep(TlPostgresTable *table, const PGresult *result, int row, int field)
{
    return tl_arena_copy(table->arena, PQgetvalue(result, row, field), (size_t)PQgetlength(result, row, field));
}

static gboolean
truth(const PGresult *result, int row, int field)
{
    return PQgetvalue(result, row, field)[0] == 't';
}

static guint
number(const PGresult *result, int row, int field)
{
    return (guint)g_ascii_strtoull(PQgetvalue(result, row, field), NULL, 10);
}

/* positions gives the column of each attribute number. */
static void
read_indexes(TlPostgresTable *table, TlPostgresColumn *columns, const guint *positions, const PGresult *result)
{
    TlPostgresUnique *uniques = tl_arena_array(table->arena, TlPostgresUnique, PQntuples(result));
    table->uniques = uniques;
    for (int row = 0; row < PQntuples(result); row++) {
        char *next = PQgetvalue(result, row, 0);
        guint count = number(result, row, 1);
        guint *members = tl_arena_array(table->arena, guint, count);
        for (guint i = 0; i < count; i++) {
            guint attribute = (guint)g_ascii_strtoull(next, &next, 10);
            members[i] = positions[attribute];
            columns[members[i]].indexed |= i == 0 && attribute > 0;
            columns[members[i]].key |= table->unique_count == 0 && truth(result, row, 2);
        }
        if (truth(result, row, 2))
            uniques[table->unique_count++] = (TlPostgresUnique){members, count, truth(result, row, 3)};
    }
}

static gboolean
read_columns(TlPostgresTable *table, PGconn *connection, GError **error)
{
    /* Indexes first, so that a column that is added meanwhile is known. */
    const char *const arguments[] = {table->oid, NULL};
    g_autoptr(PGresult) indexes = tl_postgres_query(connection, indexes_sql, arguments, error);
    g_autoptr(PGresult) result = indexes != NULL ? tl_postgres_query(connection, columns_sql, arguments, error) : NULL;
    if (result == NULL)
        return FALSE;
    enum {
        MAX_ATTRIBUTE_NUMBER = 1664
    };
    guint positions[MAX_ATTRIBUTE_NUMBER + 1] = {0};
    TlPostgresColumn *columns = tl_arena_array(table->arena, TlPostgresColumn, PQntuples(result) + 1);
    for (int row = 0; row < PQntuples(result); row++) {
        columns[row] = (TlPostgresColumn){
            .name = keep(table, result, row, 0),
            .declared = keep(table, result, row, 1),
            .cast = keep(table, result, row, 2),
            .oid = number(result, row, 3),
            .type = tl_postgres_type(number(result, row, 3)),
            .textual = truth(result, row, 4),
            .nullable = truth(result, row, 5),
            .has_default = truth(result, row, 6),
            .identity = truth(result, row, 7),
            .generated = truth(result, row, 8),
        };
        positions[number(result, row, 9)] = (guint)row;
    }
    table->columns = columns;
    table->column_count = (guint)PQntuples(result);
    read_indexes(table, columns, positions, indexes);
    return TRUE;
}

TlPostgresTable *
tl_postgres_describe(PGconn *connection, const char *name, gboolean may_qualify, GError **error)
{
    const char *dot = may_qualify ? strchr(name, '.') : NULL;
    g_autofree char *schema = g_strndup(name, dot != NULL ? (size_t)(dot - name) : 0);
    const char *const arguments[] = {name, schema, dot != NULL ? dot + 1 : "", NULL};
    g_autoptr(PGresult) result = tl_postgres_query(connection, locate_sql, arguments, error);
    if (result == NULL)
        return NULL;
    if (PQntuples(result) == 0) {
        tl_fail(error, TL_ERROR_FATAL,
                "PostgreSQL at %s:%s: the role \"%s\" has no schema for the table \"%s\"; grant it the permission to "
                "use one on its search_path",
                PQhost(connection), PQport(connection), PQuser(connection), name);
        return NULL;
    }
    g_autoptr(TlPostgresTable) table = g_new0(TlPostgresTable, 1);
    table->arena = tl_arena_new();
    table->sql_schema = keep(table, result, 0, 0);
    table->sql_name = keep(table, result, 0, 1);
    table->exists = !PQgetisnull(result, 0, 2);
    table->oid = keep(table, result, 0, 2);
    table->takes_copy = truth(result, 0, 3);
    table->has_triggers = truth(result, 0, 4);
    if (table->exists && !read_columns(table, connection, error))
        return NULL;
    return g_steal_pointer(&table);
}

void
tl_postgres_table_free(TlPostgresTable *table)
{
    if (table == NULL)
        return;
    tl_arena_free(table->arena);
    g_free(table);
}
