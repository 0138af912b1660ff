#include "common/sink/postgres_layout.h"

#include "common/base/error.h"
#include "common/sink/postgres_sql.h"
#include "common/sink/targets.h"

enum {
    NAME_BYTES = 63,
    OID_SMALLINT = 21,
    OID_JSON = 114,
    OID_NUMERIC = 1700
};

static int
rank(const TlColumn *column)
{
    return !column->key ? 2 : tl_type_is_time(column->type) ? 0 : 1;
}

guint *
tl_pg_shape_order(const TlPgShape *shape)
{
    guint *order = g_new0(guint, shape->schema.count), count = 0;
    for (int wanted = 0; wanted <= 2; wanted++)
        for (guint i = 0; i < shape->schema.count; i++)
            if (rank(&shape->schema.columns[i]) == wanted)
                order[count++] = i;
    return order;
}

/* A task's own names have been checked to differ where PostgreSQL cuts them. Those of records may come from the data.
 */
char *
tl_pg_column_name(const TlPgShape *shape, guint column)
{
    const char *name = shape->schema.columns[column].name;
    if (shape->plan->matches == NULL)
        return tl_target_table(tl_text(name));
    const char *end;
    g_utf8_validate_len(name, MIN(strlen(name), NAME_BYTES), &end);
    return g_strndup(name, (size_t)(end - name));
}

const TlPostgresColumn **
tl_pg_pair_columns(const TlPgShape *shape, const TlPostgresTable *table, gboolean fold)
{
    g_autoptr(TlNames) names = tl_names_new(fold);
    for (guint i = 0; i < table->column_count; i++)
        tl_names_add(names, tl_text(table->columns[i].name));
    const TlPostgresColumn **paired = g_new0(const TlPostgresColumn *, shape->schema.count);
    g_autofree gboolean *taken = g_new0(gboolean, table->column_count);
    for (gboolean exact = TRUE; exact >= FALSE; exact--) {
        for (guint i = 0; i < shape->schema.count; i++) {
            g_autofree char *name = tl_pg_column_name(shape, i);
            guint32 found = tl_names_find(names, tl_text(name));
            if (found == TL_NONE || taken[found] || exact != g_str_equal(name, table->columns[found].name))
                continue;
            taken[found] = TRUE;
            paired[i] = &table->columns[found];
        }
    }
    return paired;
}

/* Whether values of the type are of the column's kind. Each is still checked as it is converted. */
static gboolean
suits(TlType type, const TlPostgresColumn *column)
{
    if (column->textual || column->type == TL_JSON || column->type == type)
        return TRUE;
    if (tl_type_is_number(column->type))
        return tl_type_is_number(type) || type == TL_BOOLEAN || (type == TL_TIMESTAMP && column->type == TL_INT64);
    return tl_type_is_time(column->type) ? tl_type_is_time(type) : column->type == TL_STRING && type == TL_JSON;
}

static gboolean
check_column(const TlPgShape *shape, guint source, const TlPostgresTable *table, const TlPostgresColumn *column,
             GError **error)
{
    TlType type = shape->schema.columns[source].type;
    if (column->generated)
        return tl_fail(error, TL_ERROR_FATAL, "the table %s generates its column \"%s\"; leave it out of the mapping",
                       table->sql_name, column->name);
    gboolean untyped = shape->loose[source] || (shape->plan->matches == NULL && type == TL_STRING);
    if (!untyped && !suits(type, column))
        return tl_fail(error, TL_ERROR_FATAL,
                       "the column \"%s\" of the table %s is %s, and the task gives it a %s; set the column's \"type\" "
                       "to \"%s\" in the mapping, or change the table",
                       column->name, table->sql_name, column->declared, tl_type_name(type), tl_type_name(column->type));
    return TRUE;
}

/* A trigger may fill in what we leave out. */
static gboolean
check_unwritten(const TlPgLayout *layout, GError **error)
{
    const TlPostgresTable *table = layout->table;
    g_autofree gboolean *written = g_new0(gboolean, table->column_count);
    for (guint i = 0; i < layout->count; i++)
        written[layout->fields[i].column - table->columns] = TRUE;
    for (guint i = 0; i < table->column_count && !table->has_triggers; i++) {
        const TlPostgresColumn *column = &table->columns[i];
        if (!written[i] && !column->nullable && !column->has_default && !column->identity)
            return tl_fail(error, TL_ERROR_FATAL,
                           "the table %s needs a value in its column \"%s\", which the task does not write; add it to "
                           "the mapping, or give it a default or let it be null",
                           table->sql_name, column->name);
    }
    return TRUE;
}

static gboolean
is_our_key(const TlPgLayout *layout, const TlPostgresUnique *unique)
{
    guint found = 0;
    for (guint i = 0; i < layout->key_count; i++) {
        const TlPgField *field = &layout->fields[i];
        if (field->nullable && !unique->nulls_equal)
            return FALSE;
        for (guint j = 0; j < unique->count; j++)
            found += &layout->table->columns[unique->columns[j]] == field->column;
    }
    return found == layout->key_count && found == unique->count;
}

/* Binary COPY never casts, so it is only for the types whose binary form we write. */
static gboolean
takes_binary(const TlPostgresColumn *column)
{
    return column->oid != OID_SMALLINT && column->oid != OID_NUMERIC && (column->type != TL_STRING || column->textual);
}

static TlPgField
make_field(const TlPgShape *shape, guint source, const TlPostgresColumn *column)
{
    const TlColumn *ours = &shape->schema.columns[source];
    TlPgField field = {source, column, column->type, FALSE, ours->key, ours->nullable && column->nullable};
    field.as_text = !takes_binary(column) || column->type == TL_STRING || column->oid == OID_JSON;
    /* A numeric holds more digits than a double, so the server reads it from the value's own text. */
    if (column->oid == OID_NUMERIC && ours->type != TL_BOOLEAN)
        field.type = ours->type == TL_DOUBLE && !shape->loose[source] ? TL_DOUBLE : TL_STRING;
    return field;
}

TlPgLayout *
tl_pg_layout_new(const TlPgShape *shape, const TlPostgresTable *table, gboolean fold, GError **error)
{
    g_autofree const TlPostgresColumn **paired = tl_pg_pair_columns(shape, table, fold);
    g_autofree guint *order = tl_pg_shape_order(shape);
    g_autofree TlPgField *fields = g_new0(TlPgField, shape->schema.count);
    TlPgLayout layout = {.table = table, .fields = fields};
    gboolean binary = table->takes_copy;
    for (guint i = 0; i < shape->schema.count; i++) {
        const TlPostgresColumn *column = paired[order[i]];
        if (column == NULL)
            continue;
        if (!check_column(shape, order[i], table, column, error))
            return NULL;
        fields[layout.count++] = make_field(shape, order[i], column);
        layout.key_count += shape->schema.columns[order[i]].key;
        binary &= takes_binary(column);
    }
    if (shape->action <= TL_PG_REPLACE && shape->plan->schema != NULL && !check_unwritten(&layout, error))
        return NULL;
    for (guint i = 0; i < table->unique_count; i++)
        layout.unique |= is_our_key(&layout, &table->uniques[i]);

    if (binary && (shape->action == TL_PG_APPEND || (layout.unique && shape->action <= TL_PG_REPLACE)))
        layout.copy = tl_pg_sql_copy(&layout);
    layout.merge = tl_pg_sql_merge(&layout, shape);
    layout.fields = g_steal_pointer(&fields);
    return g_memdup2(&layout, sizeof layout);
}

void
tl_pg_layout_free(void *data)
{
    TlPgLayout *layout = data;
    g_free(layout->fields);
    g_free(layout->copy);
    g_free(layout->merge);
    g_free(layout);
}
