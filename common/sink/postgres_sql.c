/* A merge takes its rows as one array for each column, so it needs no staging table. In it the given rows are g, with
 * the columns c0, c1 and so on and their order n, and the table is t. */
#include "common/sink/postgres_sql.h"

/* Appends pattern for each field from first to end. In it @ is the column's name, # its number and $ its type. */
static void
append_each(GString *sql, const TlPgLayout *layout, guint first, guint end, const char *pattern, const char *separator)
{
    for (guint i = first; i < end; i++) {
        g_string_append(sql, i > first ? separator : "");
        for (const char *at = pattern; *at != '\0'; at++) {
            if (*at == '@')
                tl_postgres_append_name(sql, layout->fields[i].column->name);
            else if (*at == '#')
                g_string_append_printf(sql, "%u", i);
            else if (*at == '$')
                g_string_append(sql, layout->fields[i].column->cast);
            else
                g_string_append_c(sql, *at);
        }
    }
}

static void
append_table(GString *sql, const char *verb, const TlPgLayout *layout)
{
    g_string_append_printf(sql, "%s %s (", verb, layout->table->sql_name);
    append_each(sql, layout, 0, layout->count, "@", ", ");
    g_string_append(sql, ")");
}

char *
tl_pg_sql_copy(const TlPgLayout *layout)
{
    GString *sql = g_string_new(NULL);
    append_table(sql, "copy", layout);
    return g_string_free(g_string_append(sql, " from stdin (format binary)"), FALSE);
}

static void
append_given(GString *sql, const TlPgLayout *layout)
{
    g_string_append(sql, "with given as (select ");
    append_each(sql, layout, 0, layout->count, "c#::$ as c#, ", "");
    g_string_append(sql, "n from unnest(");
    for (guint i = 0; i < layout->count; i++)
        g_string_append_printf(sql, "%s$%u::%s[]", i > 0 ? ", " : "", i + 1,
                               layout->fields[i].as_text ? "text" : layout->fields[i].column->cast);
    g_string_append(sql, ") with ordinality as g (");
    append_each(sql, layout, 0, layout->count, "c#, ", "");
    g_string_append(sql, "n))");
}

static void
append_same_key(GString *sql, const TlPgLayout *layout)
{
    g_string_append(sql, " where true");
    for (guint i = 0; i < layout->key_count; i++)
        append_each(sql, layout, i, i + 1,
                    layout->fields[i].nullable ? " and t.@ is not distinct from g.c#" : " and t.@ = g.c#", "");
}

static void
append_key_is_free(GString *sql, const TlPgLayout *layout)
{
    g_string_append_printf(sql, " where not exists (select from %s t", layout->table->sql_name);
    append_same_key(sql, layout);
    g_string_append(sql, ")");
}

/* One row for each key: the first or the last. */
static void
append_chosen(GString *sql, const TlPgLayout *layout, gboolean only_free, const char *direction)
{
    g_string_append(sql, ", chosen as (select distinct on (");
    append_each(sql, layout, 0, layout->key_count, "c#", ", ");
    g_string_append(sql, ") * from given g");
    if (only_free)
        append_key_is_free(sql, layout);
    g_string_append(sql, " order by ");
    append_each(sql, layout, 0, layout->key_count, "c#, ", "");
    g_string_append_printf(sql, "n %s)", direction);
}

static void
append_insert(GString *sql, const TlPgLayout *layout, const char *rows)
{
    append_table(sql, " insert into", layout);
    g_string_append(sql, " select ");
    append_each(sql, layout, 0, layout->count, "c#", ", ");
    g_string_append_printf(sql, " from %s g", rows);
}

static void
append_on_conflict(GString *sql, const TlPgLayout *layout, const char *action)
{
    g_string_append(sql, " on conflict (");
    append_each(sql, layout, 0, layout->key_count, "@", ", ");
    g_string_append_printf(sql, ") do %s", action);
}

static void
append_delete(GString *sql, const TlPgLayout *layout, const char *rows)
{
    g_string_append_printf(sql, " delete from %s t using %s g", layout->table->sql_name, rows);
    append_same_key(sql, layout);
}

/* Compares the stored bytes, which needs no equality of the types. */
static void
append_differs(GString *sql, const TlPgLayout *layout)
{
    g_string_append(sql, " where (select row(");
    append_each(sql, layout, layout->key_count, layout->count, "t.@::$", ", ");
    g_string_append(sql, ")::record *= row(");
    append_each(sql, layout, layout->key_count, layout->count, "g.c#", ", ");
    g_string_append_printf(sql, ")::record from %s t", layout->table->sql_name);
    append_same_key(sql, layout);
    g_string_append(sql, ") is not true");
}

/* A replay leaves alone the rows that it would not change, which are usually most. A run writes them all, since that
 * is what marks them as rows that it still gives. */
static void
append_replace(GString *sql, const TlPgLayout *layout, const TlPgShape *shape)
{
    guint first_set = layout->key_count < layout->count ? layout->key_count : 0;
    append_chosen(sql, layout, FALSE, "desc");
    if (layout->unique) {
        append_insert(sql, layout, "chosen");
        if (shape->repairs)
            append_differs(sql, layout);
        append_on_conflict(sql, layout, "update set ");
        append_each(sql, layout, first_set, layout->count, "@ = excluded.@", ", ");
    } else if (shape->plan->writes_back) {
        /* It may hold several values of one time. Counting them makes the delete run first. */
        append_delete(g_string_append(sql, ", removed as ("), layout, "chosen");
        append_insert(g_string_append(sql, " returning 1)"), layout, "chosen");
        g_string_append(sql, " where (select count(*) from removed) >= 0");
    } else {
        g_string_append_printf(sql, ", updated as (update %s t set ", layout->table->sql_name);
        append_each(sql, layout, first_set, layout->count, "@ = g.c#", ", ");
        append_same_key(g_string_append(sql, " from chosen g"), layout);
        append_insert(g_string_append(sql, ")"), layout, "chosen");
        append_key_is_free(sql, layout);
    }
}

char *
tl_pg_sql_merge(const TlPgLayout *layout, const TlPgShape *shape)
{
    GString *sql = g_string_new(NULL);
    append_given(sql, layout);
    switch (shape->action) {
    case TL_PG_APPEND:
        append_insert(sql, layout, "given");
        break;
    case TL_PG_INSERT:
        append_chosen(sql, layout, TRUE, "asc");
        append_insert(g_string_append(sql, ", added as ("), layout, "chosen");
        g_string_append(sql, ") select n from given except select n from chosen order by n");
        break;
    case TL_PG_KEEP:
        append_chosen(sql, layout, !layout->unique, "asc");
        append_insert(sql, layout, "chosen");
        if (layout->unique)
            append_on_conflict(sql, layout, "nothing");
        break;
    case TL_PG_REPLACE:
        append_replace(sql, layout, shape);
        break;
    case TL_PG_REMOVE:
        append_delete(sql, layout, "given");
        break;
    case TL_PG_REMOVE_EXACT:
        /* As text, since some types have no equality; through the type, which pads or rounds as the table did. */
        append_delete(sql, layout, "given");
        append_each(sql, layout, layout->key_count, layout->count, " and t.@::text is not distinct from g.c#::text",
                    "");
        break;
    }
    return g_string_free(sql, FALSE);
}

char *
tl_pg_sql_unique_index(const TlPgLayout *layout)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE UNIQUE INDEX ON %s (", layout->table->sql_name);
    append_each(sql, layout, 0, layout->key_count, "@", ", ");
    gboolean nullable = FALSE;
    for (guint i = 0; i < layout->key_count; i++)
        nullable |= layout->fields[i].nullable;
    return g_string_free(g_string_append(sql, nullable ? ") NULLS NOT DISTINCT" : ")"), FALSE);
}

gboolean
tl_pg_needs_column(const TlPgShape *shape, guint column)
{
    return shape->schema.columns[column].type != TL_NULL || shape->schema.columns[column].key || column == 0;
}

static void
append_column_name(GString *sql, const TlPgShape *shape, guint column)
{
    g_autofree char *name = tl_pg_column_name(shape, column);
    tl_postgres_append_name(sql, name);
}

/* Loose numbers may be integers now and fractions later, and only numeric holds both exactly. */
static void
append_definition(GString *sql, const TlPgShape *shape, guint column)
{
    TlType type = shape->schema.columns[column].type;
    append_column_name(sql, shape, column);
    g_string_append_printf(sql, " %s",
                           shape->loose[column] && type == TL_DOUBLE ? "numeric" : tl_postgres_type_name(type));
}

static void
append_index(GString *sql, const TlPgShape *shape, const TlPostgresTable *table, guint column)
{
    g_string_append_printf(sql, "create index on %s (", table->sql_name);
    append_column_name(sql, shape, column);
    g_string_append(sql, ");");
}

/* The archive's key is not unique: the insert modes add a value beside any that is there. */
static void
append_key(GString *sql, const TlPgShape *shape, const TlPostgresTable *table, const guint *order)
{
    const TlColumn *columns = shape->schema.columns;
    guint count = 0;
    gboolean nullable = FALSE;
    for (; count < shape->schema.count && columns[order[count]].key; count++)
        nullable |= columns[order[count]].nullable;
    if (count == 0)
        return;
    if (shape->plan->writes_back)
        g_string_append_printf(sql, "create index on %s (", table->sql_name);
    else
        g_string_append_printf(sql, "alter table %s add %s (", table->sql_name,
                               nullable ? "unique nulls not distinct" : "primary key");
    for (guint i = 0; i < count; i++)
        append_column_name(g_string_append(sql, i > 0 ? ", " : ""), shape, order[i]);
    g_string_append(sql, ");");
}

char *
tl_pg_sql_create(const TlPgShape *shape, const TlPostgresTable *table)
{
    const TlColumn *columns = shape->schema.columns;
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "create table %s (", table->sql_name);
    for (guint i = 0; i < shape->schema.count; i++) {
        if (!tl_pg_needs_column(shape, i))
            continue;
        append_definition(g_string_append(sql, i > 0 ? ", " : ""), shape, i);
        g_string_append(sql, columns[i].nullable ? "" : " not null");
    }
    g_string_append(sql, ");");
    g_autofree guint *order = tl_pg_shape_order(shape);
    append_key(sql, shape, table, order);
    for (guint i = 0; i < shape->schema.count; i++)
        if (columns[i].index && tl_pg_needs_column(shape, i) && !(columns[i].key && i == order[0]))
            append_index(sql, shape, table, i);
    return g_string_free(sql, FALSE);
}

char *
tl_pg_sql_extend(const TlPgShape *shape, const TlPostgresTable *table, const TlPostgresColumn *const *paired,
                 gboolean indexes)
{
    GString *sql = g_string_new(NULL);
    for (guint i = 0; i < shape->schema.count; i++) {
        if (paired[i] == NULL && shape->schema.columns[i].type == TL_NULL)
            continue;
        if (paired[i] == NULL) {
            g_string_append_printf(sql, "alter table %s add column ", table->sql_name);
            append_definition(sql, shape, i);
            g_string_append(sql, ";");
        }
        if (indexes && shape->schema.columns[i].index && (paired[i] == NULL || !paired[i]->indexed))
            append_index(sql, shape, table, i);
    }
    return g_string_free(sql, FALSE);
}
