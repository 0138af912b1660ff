/* Consecutive pieces for one table go in one statement: a COPY where the layout has one, which is three times as fast
 * as a merge, until it meets a key that is taken. A statement that fails on its data is tried again on fewer rows, down
 * to the one at fault, and the number grows back with each success. */
#include "common/sink/postgres_writer.h"

#include "common/base/error.h"
#include "common/sink/postgres_binary.h"

enum {
    MERGE_SECONDS = 5,
    LEAST_REPAIR_COPY = 1000,
    SHRINK = 8
};

typedef struct {
    TlPgSession *session;
    TlPgRefusals *refusals;
    TlPgLayout *layout;
    GArray *rows; /* TlPgRow */
    TlArena *arena;
    GString *buffer;
} Writer;

TlPgRefusals *
tl_pg_refusals_new(void)
{
    TlPgRefusals *refusals = g_new(TlPgRefusals, 1);
    *refusals = (TlPgRefusals){g_array_new(FALSE, FALSE, sizeof(TlReject)), tl_arena_new()};
    return refusals;
}

void
tl_pg_refusals_free(void *data)
{
    TlPgRefusals *refusals = data;
    g_array_unref(refusals->rejects);
    tl_arena_free(refusals->arena);
    g_free(refusals);
}

/* A row that could never have been written has nothing to remove. */
static void
refuse(Writer *writer, const TlPgPiece *piece, size_t row, const char *reason, const char *cause)
{
    if (piece->shape->action >= TL_PG_REMOVE)
        return;
    g_autofree char *message =
        g_strdup_printf("the table %s refused the row: %s", writer->layout->table->sql_name, cause);
    TlReject reject = tl_pg_piece_reject(piece, row, reason, message, writer->refusals->arena);
    g_array_append_val(writer->refusals->rejects, reject);
}

static void
refuse_value(Writer *writer, const TlPgPiece *piece, size_t row, const TlPgField *field)
{
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_value_show(piece->rows.cells[field->source][row], buffer);
    g_autofree char *cause = g_strdup_printf("\"%.*s\" does not fit the column \"%s\", which is %s", TL_TEXT_ARGS(text),
                                             field->column->name, field->column->declared);
    refuse(writer, piece, row, "bad_conversion", cause);
}

/* The field's cells in its type. Marks and rejects the rows where that would change the value. */
static const TlValue *
convert(Writer *writer, const TlPgPiece *piece, const TlPgField *field, gboolean *refused)
{
    const TlValue *given = piece->rows.cells[field->source];
    TlValue *converted = NULL;
    for (size_t row = 0; row < piece->rows.count; row++) {
        if (G_LIKELY(given[row].type == field->type) || tl_is_null(given[row]) || refused[row])
            continue;
        if (converted == NULL)
            converted = memcpy(tl_arena_array(writer->arena, TlValue, piece->rows.count), given,
                               piece->rows.count * sizeof *given);
        refused[row] = !tl_value_convert(&converted[row], field->type, piece->shape->plan->zone, writer->arena);
        if (refused[row])
            refuse_value(writer, piece, row, field);
    }
    return converted != NULL ? converted : given;
}

static void
gather(Writer *writer, const TlPgPiece *piece)
{
    const TlPgLayout *layout = writer->layout;
    g_autofree gboolean *refused = g_new0(gboolean, piece->rows.count);
    const TlValue **cells = tl_arena_array(writer->arena, const TlValue *, layout->count);
    for (guint i = 0; i < layout->count; i++)
        cells[i] = convert(writer, piece, &layout->fields[i], refused);
    guint count = writer->rows->len;
    g_array_set_size(writer->rows, count + (guint)piece->rows.count);
    for (size_t row = 0; row < piece->rows.count; row++)
        if (!refused[row])
            g_array_index(writer->rows, TlPgRow, count++) = (TlPgRow){piece, cells, row};
    g_array_set_size(writer->rows, count);
}

static gboolean
should_copy(const TlPgLayout *layout, const TlPgShape *shape, size_t count)
{
    return layout->copy != NULL && g_get_monotonic_time() >= layout->merge_until &&
           (!shape->repairs || count >= LEAST_REPAIR_COPY);
}

static gboolean
send_rows(Writer *writer, const TlPgRow *rows, size_t count, gboolean *conflict, GError **error)
{
    TlPgLayout *layout = writer->layout;
    const TlPgShape *shape = rows->piece->shape;
    const char *table = layout->table->sql_name;
    TlPgLoad load = {layout, rows, count, writer->buffer};
    if (should_copy(layout, shape, count)) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(PGresult) copied =
            tl_pg_session_send(writer->session, table, tl_pg_send_copy, &load, conflict, &failure);
        if (copied != NULL)
            return TRUE;
        if (!*conflict || shape->action == TL_PG_APPEND) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        layout->merge_until = g_get_monotonic_time() + MERGE_SECONDS * TL_SECOND;
    }
    g_autoptr(PGresult) taken = tl_pg_session_send(writer->session, table, tl_pg_send_merge, &load, conflict, error);
    for (int i = 0; taken != NULL && i < PQntuples(taken); i++) {
        const TlPgRow *row = &rows[g_ascii_strtoull(PQgetvalue(taken, i, 0), NULL, 10) - 1];
        refuse(writer, row->piece, row->row, "duplicate_key",
               "its key is taken; to overwrite such rows, use the mode \"replace\"");
    }
    return taken != NULL;
}

static gboolean
send_isolating(Writer *writer, GError **error)
{
    size_t total = writer->rows->len, step = total;
    for (size_t done = 0; done < total;) {
        const TlPgRow *rows = &g_array_index(writer->rows, TlPgRow, done);
        size_t count = MIN(step, total - done);
        g_autoptr(GError) failure = NULL;
        gboolean conflict = FALSE;
        if (send_rows(writer, rows, count, &conflict, &failure)) {
            done += count;
            step = count * 2;
        } else if (failure->code != TL_ERROR_DATA) {
            g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                       "cannot write to %s: ", writer->layout->table->sql_name);
            return FALSE;
        } else if (count > 1) {
            step = MAX(count / SHRINK, 1);
        } else {
            refuse(writer, rows->piece, rows->row, conflict ? "duplicate_key" : "refused_row", failure->message);
            done++;
        }
    }
    return TRUE;
}

static gboolean
same_statement(const TlPgPiece *a, const TlPgPiece *b)
{
    return g_str_equal(a->table, b->table) && g_str_equal(a->shape->signature, b->shape->signature);
}

/* The sort is stable. Workers that go through tables in one order cannot deadlock on them. */
static int
compare_tables(const void *a, const void *b)
{
    return strcmp((*(const TlPgPiece *const *)a)->table, (*(const TlPgPiece *const *)b)->table);
}

static gboolean
write_pieces(Writer *writer, TlPgTables *tables, const TlPgPiece *const *pieces, guint count, GError **error)
{
    /* All tables first, since they are best created and changed before the transaction begins. */
    for (guint i = 0; i < count; i++)
        if ((i == 0 || !same_statement(pieces[i - 1], pieces[i])) &&
            tl_pg_tables_prepare(tables, pieces[i], error) == NULL)
            return FALSE;
    tl_pg_tables_rest(tables);

    for (guint first = 0, end = 0; first < count; first = end) {
        writer->layout = tl_pg_tables_prepare(tables, pieces[first], error);
        if (writer->layout == NULL)
            return FALSE;
        g_array_set_size(writer->rows, 0);
        tl_arena_reset(writer->arena);
        while (end < count && same_statement(pieces[first], pieces[end]))
            gather(writer, pieces[end++]);
        if (!send_isolating(writer, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
tl_pg_write(TlPgSession *session, TlPgTables *tables, const GPtrArray *batches, TlPgRefusals *refusals, GError **error)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    for (guint i = 0; i < batches->len; i++) {
        const TlPgBatch *batch = batches->pdata[i];
        for (guint j = 0; j < batch->count; j++)
            g_ptr_array_add(pieces, &batch->pieces[j]);
    }
    g_ptr_array_sort(pieces, compare_tables);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(TlPgRow));
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(GString) buffer = g_string_new(NULL);
    Writer writer = {session, refusals, NULL, rows, arena, buffer};
    return write_pieces(&writer, tables, (const TlPgPiece *const *)pieces->pdata, pieces->len, error);
}
