/* On disk, each add is a Block and then its columns: a ColumnHead, the cells as they are in memory, and their text.
 * Only the process that wrote the file reads it. */
#include "common/sink/held_rows.h"

#include "common/base/error.h"
#include "common/base/names.h"
#include "common/codec/csv_reader.h"

enum {
    BATCH_TEXT_MAX = 32 << 20
};

#define BIT(type) (1U << (type))
#define INTEGERS (BIT(TL_INT32) | BIT(TL_INT64))
#define NUMBERS (INTEGERS | BIT(TL_FLOAT) | BIT(TL_DOUBLE))
#define NULLS (BIT(TL_NULL) | BIT(TL_ABSENT))
#define HUGE_INTEGER BIT(TL_ABSENT + 1) /* One that a double would round. */

typedef struct {
    size_t rows, columns;
} Block;

typedef struct {
    size_t number, text_size;
} ColumnHead;

struct TlHeldRows {
    TlScratch *scratch;
    TlSpool *spool;
    gboolean typed;
    TlNames *names;  /* NULL unless the columns vary. */
    GArray *columns; /* TlColumn */
    GArray *seen;    /* guint, by column: the types of its cells, as bits. */
    TlSchema schema;
    size_t count, largest_block;
};

static void
add_column(TlHeldRows *held, TlColumn column)
{
    guint seen = BIT(column.type);
    g_array_append_val(held->columns, column);
    g_array_append_val(held->seen, seen);
}

TlHeldRows *
tl_held_rows_new(TlScratch *scratch, const TlSchema *schema, gboolean typed)
{
    TlHeldRows *held = g_new0(TlHeldRows, 1);
    held->scratch = scratch;
    held->spool = tl_spool_new(scratch);
    held->typed = typed;
    held->names = schema == NULL ? tl_names_new(FALSE) : NULL;
    held->columns = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    held->seen = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; schema != NULL && i < schema->count; i++)
        add_column(held, schema->columns[i]);
    return held;
}

void
tl_held_rows_free(TlHeldRows *held)
{
    tl_spool_free(held->spool);
    g_clear_pointer(&held->names, tl_names_free);
    g_array_unref(held->columns);
    g_array_unref(held->seen);
    g_free(held);
}

static size_t
number_column(TlHeldRows *held, const TlColumn *column)
{
    guint32 number = tl_names_add(held->names, tl_text(column->name));
    if (number == held->columns->len)
        add_column(held, (TlColumn){tl_names_get(held->names, number).data, column->type, .nullable = TRUE});
    return number;
}

static gboolean
write_column(TlHeldRows *held, size_t number, const TlValue *cells, size_t count, GError **error)
{
    const gint64 exact = G_GINT64_CONSTANT(1) << 53;
    g_autoptr(GString) text = g_string_new(NULL);
    guint seen = 0;
    for (const TlValue *cell = cells; cell < cells + count; cell++) {
        seen |= BIT(cell->type);
        if (tl_type_is_text(cell->type))
            tl_string_append(text, cell->text, cell->length);
        else if (cell->type == TL_INT64 && (cell->integer > exact || cell->integer < -exact))
            seen |= HUGE_INTEGER;
    }
    g_array_index(held->seen, guint, number) |= seen;
    ColumnHead head = {number, text->len};
    return tl_spool_write(held->spool, &head, sizeof head, error) &&
           tl_spool_write(held->spool, cells, count * sizeof *cells, error) &&
           tl_spool_write(held->spool, text->str, text->len, error);
}

gboolean
tl_held_rows_add(TlHeldRows *held, const TlRows *rows, GError **error)
{
    Block block = {rows->count, rows->schema->count};
    if (!tl_spool_write(held->spool, &block, sizeof block, error))
        return FALSE;
    for (guint i = 0; i < block.columns; i++) {
        size_t number = held->names != NULL ? number_column(held, &rows->schema->columns[i]) : i;
        if (number >= TL_COLUMNS_MAX)
            return tl_fail(error, TL_ERROR_FATAL,
                           "the records have more than %d different fields; choose some in mapping.columns, or write "
                           "jsonl",
                           TL_COLUMNS_MAX);
        if (!write_column(held, number, rows->cells[i], rows->count, error))
            return FALSE;
    }
    held->count += rows->count;
    held->largest_block = MAX(held->largest_block, rows->count);
    return TRUE;
}

size_t
tl_held_rows_count(const TlHeldRows *held)
{
    return held->count;
}

static TlType
narrowest_type(guint seen)
{
    guint types = seen & ~(NULLS | HUGE_INTEGER);
    if (types == 0)
        return TL_STRING;
    if ((types & (types - 1)) == 0)
        return (TlType)g_bit_nth_lsf(types, -1);
    if (types == INTEGERS)
        return TL_INT64;
    return (seen & ~(NULLS | NUMBERS)) == 0 ? TL_DOUBLE : TL_STRING;
}

const TlSchema *
tl_held_rows_schema(TlHeldRows *held)
{
    TlColumn *columns = (TlColumn *)held->columns->data;
    for (guint i = 0; i < held->columns->len; i++)
        columns[i].type = held->typed ? narrowest_type(g_array_index(held->seen, guint, i)) : TL_NULL;
    held->schema = (TlSchema){columns, held->columns->len, FALSE};
    return &held->schema;
}

/* To a type that narrowest_type chose for it. */
static void
widen(TlValue *cell, TlType type, TlArena *arena)
{
    if (type == TL_STRING) {
        tl_value_convert(cell, TL_STRING, tl_zone_utc(), arena);
        return;
    }
    if (type == TL_DOUBLE && cell->type != TL_FLOAT)
        cell->real = (double)cell->integer;
    cell->type = type;
}

static gboolean
read_column(FILE *file, TlRows *rows, size_t count, TlArena *arena, size_t *text_size)
{
    ColumnHead head;
    if (fread(&head, sizeof head, 1, file) != 1)
        return FALSE;
    TlValue *cells = rows->cells[head.number] + rows->count;
    char *text = tl_arena_alloc(arena, head.text_size);
    if (fread(cells, sizeof *cells, count, file) != count || fread(text, 1, head.text_size, file) != head.text_size)
        return FALSE;
    TlType type = rows->schema->columns[head.number].type;
    for (TlValue *cell = cells; cell < cells + count; cell++) {
        if (tl_type_is_text(cell->type)) {
            cell->text = text;
            text += cell->length;
        }
        if (cell->type != type && type != TL_NULL && !tl_is_null(*cell))
            widen(cell, type, arena);
    }
    *text_size += head.text_size;
    return TRUE;
}

static gboolean
read_batch(TlHeldRows *held, FILE *file, size_t batch_rows, TlRows *rows, TlArena *arena)
{
    size_t capacity = MIN(held->count, batch_rows + held->largest_block), text_size = 0;
    rows->cells = tl_arena_array(arena, TlValue *, rows->schema->count);
    /* A cell that no block fills is then null. */
    for (guint i = 0; i < rows->schema->count; i++)
        rows->cells[i] = memset(tl_arena_array(arena, TlValue, capacity), 0, capacity * sizeof(TlValue));
    while (rows->count < MIN(batch_rows, held->count) && text_size < BATCH_TEXT_MAX) {
        Block block;
        if (fread(&block, sizeof block, 1, file) != 1)
            return FALSE;
        for (size_t i = 0; i < block.columns; i++)
            if (!read_column(file, rows, block.rows, arena, &text_size))
                return FALSE;
        rows->count += block.rows;
    }
    return TRUE;
}

gboolean
tl_held_rows_drain(TlHeldRows *held, size_t batch_rows, TlRowsFunc take, void *user, GError **error)
{
    if (held->count == 0)
        return TRUE;
    g_autoptr(TlSpool) spool = held->spool;
    held->spool = tl_spool_new(held->scratch);
    g_autoptr(FILE) file = tl_spool_open(spool, "rbe", error);
    if (file == NULL)
        return FALSE;
    g_autoptr(TlArena) arena = tl_arena_new();
    while (held->count > 0) {
        TlRows rows = {.schema = tl_held_rows_schema(held)};
        if (!read_batch(held, file, batch_rows, &rows, arena))
            return tl_fail_errno(error, "read back", "a temporary file");
        if (!take(user, &rows, error))
            return FALSE;
        held->count -= rows.count;
        tl_arena_reset(arena);
    }
    return TRUE;
}
