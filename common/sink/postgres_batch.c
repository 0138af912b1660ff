#include "common/sink/postgres_batch.h"

#include "common/codec/json_writer.h"
#include "common/sink/targets.h"

enum {
    TAG,
    TIME,
    VALUE,
    TEXT_VALUE,
    QUALITY,
    TASK,
    ARCHIVE_WIDTH
};

static const char archive_name[] = "archive";

static const TlColumn archive_columns[ARCHIVE_WIDTH] = {
    {.name = "tag", .type = TL_STRING, .key = TRUE},
    {.name = "time", .type = TL_TIMESTAMP, .key = TRUE},
    {.name = "value", .type = TL_DOUBLE, .nullable = TRUE},
    {.name = "text_value", .type = TL_STRING, .nullable = TRUE},
    {.name = "quality", .type = TL_STRING, .nullable = TRUE},
    {.name = "task", .type = TL_STRING, .nullable = TRUE},
};

static const TlSchema archive_schema = {archive_columns, ARCHIVE_WIDTH, FALSE};

/* An integer too large for a double is also kept as text, which is exact. */
static void
split_value(TlValue value, TlValue *number, TlValue *text)
{
    const gint64 exact = G_GINT64_CONSTANT(1) << 53;
    gboolean integer = tl_type_is_integer(value.type) || value.type == TL_BOOLEAN;
    gboolean real = tl_type_is_real(value.type);
    *number = integer ? tl_double((double)value.integer) : real ? tl_double(value.real) : TL_NULL_VALUE;
    *text = real || (integer && value.integer <= exact && value.integer >= -exact) ? TL_NULL_VALUE : value;
}

static TlRows
archive_rows(const TlWrite *write, TlArena *arena)
{
    const TlRows *written = write->rows;
    TlRows rows = {
        .schema = &archive_schema, .count = written->count, .times = written->times, .matches = written->matches};
    rows.cells = tl_arena_array(arena, TlValue *, ARCHIVE_WIDTH);
    rows.cells[TAG] = written->cells[TL_WRITTEN_TAG];
    rows.cells[TIME] = written->cells[TL_WRITTEN_TIME];
    rows.cells[QUALITY] = written->cells[TL_WRITTEN_QUALITY];
    rows.cells[VALUE] = tl_arena_array(arena, TlValue, rows.count);
    rows.cells[TEXT_VALUE] = tl_arena_array(arena, TlValue, rows.count);
    rows.cells[TASK] = tl_arena_array(arena, TlValue, rows.count);
    TlValue task = tl_string(tl_text(write->plan->name));
    for (size_t row = 0; row < rows.count; row++) {
        split_value(written->cells[TL_WRITTEN_VALUE][row], &rows.cells[VALUE][row], &rows.cells[TEXT_VALUE][row]);
        rows.cells[TASK][row] = task;
    }
    return rows;
}

static TlType
shared_type(const TlValue *cells, size_t count)
{
    TlType shared = TL_NULL;
    for (size_t row = 0; row < count; row++) {
        TlType type = tl_type_is_number(cells[row].type) ? TL_DOUBLE : cells[row].type;
        if (!tl_is_null(cells[row]))
            shared = shared == TL_NULL || shared == type ? type : TL_STRING;
    }
    return shared;
}

static TlPgAction
choose_action(const TlWrite *write, TlMode mode, gboolean keyed)
{
    gboolean inserts = mode == TL_MODE_INSERT || mode == TL_MODE_INSERT_COMPRESSED;
    if (write->change == TL_REMOVE)
        return !keyed || (inserts && !write->plan->writes_back) ? TL_PG_REMOVE_EXACT : TL_PG_REMOVE;
    if (!keyed)
        return TL_PG_APPEND;
    if (write->change == TL_REPLACE || mode == TL_MODE_REPLACE)
        return TL_PG_REPLACE;
    if (inserts)
        return write->plan->writes_back ? TL_PG_APPEND : TL_PG_INSERT;
    return TL_PG_KEEP;
}

static const TlPgShape *
make_shape(const TlWrite *write, TlMode mode, TlArena *arena)
{
    const TlPlan *plan = write->plan;
    const TlSchema *given = write->rows->schema;
    TlColumn *columns = tl_arena_array(arena, TlColumn, given->count);
    gboolean *loose = tl_arena_array(arena, gboolean, given->count), keyed = FALSE;
    g_autoptr(GString) signature = g_string_new(NULL);
    for (guint i = 0; i < given->count; i++) {
        TlColumn *column = &columns[i];
        *column = given->columns[i];
        column->name = tl_arena_copy(arena, column->name, strlen(column->name));
        column->key &= plan->keyed || plan->writes_back || plan->schema == NULL;
        loose[i] = column->type == TL_NULL;
        if (loose[i] && write->rows->count > 0)
            column->type = shared_type(write->rows->cells[i], write->rows->count);
        keyed |= column->key;
        g_string_append_printf(signature, "%d %d%d%d%d %zu %s,", column->type, loose[i], column->key, column->nullable,
                               column->index, strlen(column->name), column->name);
    }
    TlPgAction action = choose_action(write, mode, keyed);
    /* In the archive only the mode replace touches what other tasks wrote. */
    gboolean own =
        plan->writes_back && (action == TL_PG_REMOVE || (action == TL_PG_REPLACE && mode != TL_MODE_REPLACE));
    if (own)
        columns[TASK].key = TRUE;
    g_string_append_printf(signature, "%d %d %d", action, own, write->change);

    TlPgShape *shape = tl_arena_array(arena, TlPgShape, 1);
    *shape = (TlPgShape){plan,
                         action,
                         write->change != TL_ADD,
                         {columns, given->count, given->document},
                         loose,
                         tl_arena_copy(arena, signature->str, signature->len)};
    return shape;
}

static const char *
table_name(TlText target, TlArena *arena)
{
    g_autofree char *name = tl_target_table(target);
    return tl_arena_copy(arena, name, strlen(name));
}

TlPgBatch *
tl_pg_batch_new(const TlWrite *write, TlMode mode)
{
    g_autoptr(TlArena) scratch = tl_arena_new();
    TlWrite shaped = *write;
    TlRows archived;
    if (write->plan->writes_back) {
        archived = archive_rows(write, scratch);
        shaped.rows = &archived;
        shaped.target = write->target != NULL ? write->target : archive_name;
    }
    TlArena *arena = tl_arena_new();
    TlPgBatch *batch = tl_arena_array(arena, TlPgBatch, 1);
    const TlTargetRows *groups = tl_targets_group(&shaped, scratch, &batch->count);
    const TlPgShape *shape = make_shape(&shaped, mode, arena);
    batch->arena = arena;
    batch->pieces = tl_arena_array(arena, TlPgPiece, batch->count);
    for (guint i = 0; i < batch->count; i++) {
        TlRows rows = groups[i].rows;
        rows.schema = &shape->schema;
        rows.targets = NULL;
        batch->pieces[i] =
            (TlPgPiece){shape, table_name(groups[i].name, arena), shaped.target == NULL && write->plan->target == NULL,
                        tl_rows_keep(&rows, arena)};
    }
    return batch;
}

void
tl_pg_batch_free(void *batch)
{
    tl_arena_free(((TlPgBatch *)batch)->arena);
}

gboolean
tl_pg_piece_of_plan(const TlPlan *plan, TlMode mode, TlArena *arena, TlPgPiece *piece)
{
    TlRows rows = {.schema = plan->writes_back ? &archive_schema : plan->schema};
    const char *target = plan->writes_back ? archive_name : plan->target;
    if (rows.schema == NULL || target == NULL)
        return FALSE;
    for (guint i = 0; i < rows.schema->count; i++)
        if (rows.schema->columns[i].type == TL_NULL)
            return FALSE;
    const TlPgShape *shape = make_shape(&(TlWrite){.plan = plan, .rows = &rows}, mode, arena);
    *piece = (TlPgPiece){shape, table_name(tl_text(target), arena), FALSE, {.schema = &shape->schema}};
    return TRUE;
}

TlReject
tl_pg_piece_reject(const TlPgPiece *piece, size_t row, const char *reason, const char *message, TlArena *arena)
{
    const TlRows *rows = &piece->rows;
    const TlMatches *matches = piece->shape->plan->matches;
    g_autoptr(GString) text = g_string_new(NULL);
    if (matches != NULL && rows->matches != NULL)
        tl_matches_append_label(matches, rows->matches[row], text);
    else
        g_string_append(text, piece->table);
    if (rows->times != NULL)
        tl_value_append(g_string_append(text, " at "), tl_timestamp(rows->times[row]));
    TlReject reject = {
        reason, tl_arena_copy(arena, message, strlen(message)), tl_arena_copy(arena, text->str, text->len), {0}};
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(rows->schema, FALSE);
    tl_json_writer_row(writer, rows, row, g_string_truncate(text, 0));
    reject.original = (TlText){tl_arena_copy(arena, text->str, text->len), text->len};
    return reject;
}
