/* A table is created in a short transaction of its own, so that workers never wait for each other's rows to commit,
 * and a run can create more tables than a transaction has locks for. */
#include "common/sink/postgres_tables.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/sink/postgres_owner.h"
#include "common/sink/postgres_sql.h"
#include "common/sink/targets.h"

enum {
    MAX_LAYOUTS = 64
};

typedef struct {
    char *name;
    gboolean may_qualify;
    TlPostgresTable *description;
    GHashTable *layouts; /* By the shape's signature. */
    gboolean ours;       /* This task created it. */
    gboolean listed;     /* This task has written to it before. */
    gboolean listable;   /* It can be listed: the list exists, or this role may create it. */
    gboolean has_list;
    gboolean fresh; /* This sink created it. */
    gboolean warned;
} Table;

struct TlPgTables {
    TlPgSession *session, *side;
    char *writer, *comment;
    GHashTable *by_name;
};

static void
free_table(void *data)
{
    Table *table = data;
    g_free(table->name);
    g_hash_table_unref(table->layouts);
    tl_postgres_table_free(table->description);
    g_free(table);
}

TlPgTables *
tl_pg_tables_new(TlPgSession *session)
{
    TlPgTables *tables = g_new(TlPgTables, 1);
    *tables = (TlPgTables){session, NULL, tl_pg_writer_name(session->options->plan),
                           tl_pg_creator_comment(session->options->plan),
                           g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_table)};
    return tables;
}

void
tl_pg_tables_rest(TlPgTables *tables)
{
    g_clear_pointer(&tables->side, tl_pg_session_free);
}

void
tl_pg_tables_free(TlPgTables *tables)
{
    tl_pg_tables_rest(tables);
    g_hash_table_unref(tables->by_name);
    g_free(tables->writer);
    g_free(tables->comment);
    g_free(tables);
}

/* A session that has no transaction open. */
static TlPgSession *
idle_session(TlPgTables *tables, GError **error)
{
    if (!tables->session->in_transaction)
        return tables->session;
    if (tables->side == NULL)
        tables->side = tl_pg_session_open(tables->session->options, error);
    return tables->side;
}

static gboolean
describe(TlPgSession *session, Table *table, GError **error)
{
    TlPostgresTable *description = tl_postgres_describe(session->connection, table->name, table->may_qualify, error);
    if (description == NULL)
        return FALSE;
    g_hash_table_remove_all(table->layouts);
    tl_postgres_table_free(table->description);
    table->description = description;
    return TRUE;
}

static gboolean
create(TlPgTables *tables, Table *table, const TlPgShape *shape, GError **error)
{
    TlPgSession *session = idle_session(tables, error);
    if (session == NULL || !tl_pg_session_lock(session, table->description->sql_name, TRUE, error) ||
        !describe(session, table, error))
        return FALSE;
    if (!table->description->exists) {
        const char *name = table->description->sql_name;
        g_autofree char *definition = tl_pg_sql_create(shape, table->description);
        g_autoptr(GString) sql = g_string_new(definition);
        g_string_append_printf(sql, "comment on table %s is", name);
        tl_postgres_append_literal(sql, tables->comment);
        if (!tl_pg_session_execute(session, name, sql->str, error)) {
            g_prefix_error(error, "cannot create the table %s: ", name);
            return FALSE;
        }
        table->fresh = TRUE;
    }
    return tl_pg_session_commit(session, error) && (!table->fresh || describe(session, table, error));
}

/* The fields of the query in read_standing. */
enum {
    OURS,
    HAS_LIST,
    LISTABLE,
    WRITABLE
};

static gboolean
read_standing(TlPgTables *tables, Table *table, GError **error)
{
    const TlPostgresTable *description = table->description;
    PGconn *connection = tables->session->connection;
    g_autofree char *list = g_strconcat(description->sql_schema, "." TL_PG_WRITERS, NULL);
    const char *const arguments[] = {description->oid, tables->comment, list, description->sql_schema, NULL};
    g_autoptr(PGresult) result = tl_postgres_query(
        connection,
        "select obj_description($1::oid, 'pg_class') = $2, to_regclass($3) is not null,"
        " coalesce(has_table_privilege(to_regclass($3), 'select') and has_table_privilege(to_regclass($3), 'insert'),"
        "  has_schema_privilege($4::regnamespace, 'create')),"
        " has_any_column_privilege($1::oid, 'insert')",
        arguments, error);
    if (result == NULL)
        return FALSE;
    if (PQgetvalue(result, 0, WRITABLE)[0] == 'f')
        return tl_fail(error, TL_ERROR_FATAL,
                       "PostgreSQL at %s:%s: the role \"%s\" lacks a permission (INSERT on %s); grant it that",
                       PQhost(connection), PQport(connection), PQuser(connection), description->sql_name);
    table->ours = PQgetvalue(result, 0, OURS)[0] == 't';
    table->has_list = PQgetvalue(result, 0, HAS_LIST)[0] == 't';
    table->listable = PQgetvalue(result, 0, LISTABLE)[0] == 't';
    if (!table->has_list || !table->listable)
        return TRUE;
    g_autofree char *sql = g_strdup_printf("select from %s where relation = $1::oid and task = $2", list);
    g_autoptr(PGresult) listed =
        tl_postgres_query(connection, sql, (const char *[]){description->oid, tables->writer, NULL}, error);
    table->listed = listed != NULL && PQntuples(listed) > 0;
    return listed != NULL;
}

static gboolean
enlist(TlPgTables *tables, Table *table, GError **error)
{
    if (table->listed || !table->listable)
        return TRUE;
    const TlPostgresTable *description = table->description;
    TlPgSession *session = idle_session(tables, error);
    if (session == NULL ||
        (!table->has_list && !tl_pg_session_install(session, description->sql_schema, "schemas/writers.sql", error)))
        return FALSE;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "insert into %s." TL_PG_WRITERS " values (", description->sql_schema);
    tl_postgres_append_literal(sql, description->oid);
    tl_postgres_append_literal(g_string_append(sql, ","), tables->writer);
    table->listed = TRUE;
    return tl_pg_session_execute(session, TL_PG_WRITERS, g_string_append(sql, ") on conflict do nothing")->str,
                                 error) &&
           tl_pg_session_commit(session, error);
}

static gboolean
refuse_column(const Table *table, const TlColumn *column, GError **error)
{
    const TlPostgresTable *description = table->description;
    g_autofree const char **names = g_new0(const char *, description->column_count + 1);
    for (guint i = 0; i < description->column_count; i++)
        names[i] = description->columns[i].name;
    const char *nearest = tl_text_nearest(column->name, names);
    g_autofree char *hint = nearest != NULL ? g_strdup_printf(" (did you mean \"%s\"?)", nearest) : g_strdup("");
    return tl_fail(error, TL_ERROR_FATAL,
                   "the table %s has no column \"%s\"%s; add it to the table as %s, or change the mapping",
                   description->sql_name, column->name, hint, tl_postgres_type_name(column->type));
}

/* What the table needs for this shape, as SQL. Someone else's table grows only for a task that it has taken before,
 * which tells a new version from a mistake. */
static char *
extension(const Table *table, const TlPgShape *shape, GError **error)
{
    g_autofree const TlPostgresColumn **paired = tl_pg_pair_columns(shape, table->description, !table->ours);
    for (guint i = 0; i < shape->schema.count; i++) {
        const TlColumn *column = &shape->schema.columns[i];
        gboolean may_add = (table->ours || table->listed) && !column->key;
        if (paired[i] == NULL && !may_add && (column->type != TL_NULL || column->key)) {
            refuse_column(table, column, error);
            return NULL;
        }
    }
    return tl_pg_sql_extend(shape, table->description, paired, table->ours);
}

/* Within a transaction this cannot go to another connection, which would wait for our own rows. Nor may it wait for a
 * worker that is doing the same, and so waiting for ours. */
static gboolean
extend(TlPgTables *tables, Table *table, const TlPgShape *shape, GError **error)
{
    TlPgSession *session = tables->session;
    g_autoptr(GError) doubt = NULL;
    g_autofree char *guess = extension(table, shape, &doubt);
    if (guess != NULL && guess[0] == '\0')
        return TRUE;
    gboolean alone = !session->in_transaction;
    if (!tl_pg_session_lock(session, table->description->sql_name, alone, error) || !describe(session, table, error))
        return FALSE;
    g_autofree char *sql = extension(table, shape, error);
    if (sql == NULL)
        return FALSE;
    if (sql[0] != '\0' && !tl_pg_session_execute(session, table->description->sql_name, sql, error)) {
        g_prefix_error(error, "cannot extend the table %s: ", table->description->sql_name);
        return FALSE;
    }
    return describe(session, table, error) && (!alone || tl_pg_session_commit(session, error));
}

static Table *
adopt(TlPgTables *tables, const TlPgPiece *piece, GError **error)
{
    if (tables->session->options->incarnation == NULL && !tl_targets_admit(g_hash_table_size(tables->by_name), error))
        return NULL;
    Table *table = g_new(Table, 1);
    *table = (Table){.name = g_strdup(piece->table),
                     .may_qualify = !piece->named_by_data,
                     .layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, tl_pg_layout_free)};
    if (!describe(tables->session, table, error) ||
        (!table->description->exists && !create(tables, table, piece->shape, error)) ||
        !read_standing(tables, table, error)) {
        free_table(table);
        return NULL;
    }
    /* A live task goes through tables named by the day without end. */
    if (g_hash_table_size(tables->by_name) >= TL_TARGETS_MAX)
        g_hash_table_remove_all(tables->by_name);
    g_hash_table_insert(tables->by_name, table->name, table);
    return table;
}

static void
warn_of_index(const TlPgShape *shape, Table *table, const TlPgLayout *layout)
{
    if (table->warned || layout->unique || layout->key_count == 0 || shape->plan->writes_back)
        return;
    g_autofree char *index = tl_pg_sql_unique_index(layout);
    tl_log(TL_LOG_WARNING, shape->plan->name,
           "the table %s has no unique index on the key, so each batch has to search it; to write faster: %s",
           table->description->sql_name, index);
    table->warned = TRUE;
}

TlPgLayout *
tl_pg_tables_prepare(TlPgTables *tables, const TlPgPiece *piece, GError **error)
{
    const TlPgShape *shape = piece->shape;
    Table *table = g_hash_table_lookup(tables->by_name, piece->table);
    if (table == NULL && (table = adopt(tables, piece, error)) == NULL)
        return NULL;
    TlPgLayout *layout = g_hash_table_lookup(table->layouts, shape->signature);
    if (layout != NULL)
        return layout;
    if (!extend(tables, table, shape, error) ||
        (layout = tl_pg_layout_new(shape, table->description, !table->ours, error)) == NULL)
        return NULL;
    if (g_hash_table_size(table->layouts) >= MAX_LAYOUTS)
        g_hash_table_remove_all(table->layouts);
    g_hash_table_insert(table->layouts, g_strdup(shape->signature), layout);
    warn_of_index(shape, table, layout);
    return enlist(tables, table, error) ? layout : NULL;
}

gboolean
tl_pg_tables_sweep(TlPgTables *tables, TlWindow window, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tables->by_name);
    for (Table *table; g_hash_table_iter_next(&iterator, NULL, (void **)&table);)
        g_hash_table_insert(written, (char *)table->description->sql_name,
                            GINT_TO_POINTER(!table->fresh && (tables->session->options->plan->writes_back ||
                                                              (table->ours && table->listed))));
    return tl_pg_sweep(tables->session, written, window, error);
}
