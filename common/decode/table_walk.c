#include "common/decode/table_walk.h"

#include "common/base/error.h"

enum {
    ROWS_HELD = 1024,
    COLUMNS_LISTED = 30
};

typedef struct {
    TlValue *input;
    guint column;
} Feed;

struct TlTableWalk {
    TlDecoding *decoding;
    TlReadingBatch *readings;
    TlRecordBatch *records;
    TlTable table;
    TlText *names;
    Feed feeds[TL_FIELD_INPUTS_MAX]; /* The inputs that are columns. */
    guint feed_count;
    TlValue *item_inputs[TL_FIELD_INPUTS_MAX]; /* Those that are [$name], and then those that are [$value]. */
    guint name_count, item_count;
    gboolean *is_item; /* By column, in a wide table. */
    TlArena *origins;
    TlOrigin *next_origin, *origins_end;
    guint32 items; /* Within the origin, on a topic, where rows have no line to tell them apart. */
    gboolean started;
};

static int
find_column(const TlTable *table, const TlFieldInput *input)
{
    const TlCsvLayout names = {.columns = (GStrv)table->names, .count = table->count};
    int column = -1;
    for (char **name = input->names; *name != NULL && column < 0; name++)
        column = tl_csv_column(&names, *name);
    return column;
}

static gboolean
report_missing(const TlTable *table, const TlFields *fields, const TlFieldInput *input, GError **error)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    for (guint i = 0; i < MIN(table->count, COLUMNS_LISTED); i++)
        g_string_append_printf(listed, "%s\"%.60s\"", i > 0 ? ", " : "", table->names[i]);
    g_autofree char *columns = g_utf8_make_valid(listed->str, -1);
    const char *part = tl_part_names[input->part];
    const char *other_ways =
        input->part == TL_PART_TAG && !fields->wide
            ? "; \"wide\": true makes a tag of each column, and \"tag\": \"[$file]\" of the file's name"
            : "";
    return tl_fail(
        error, TL_ERROR_INVALID,
        "there is no column \"%s\" for the readings' %s, only %s%s. Name the right one in the source's "
        "\"fields\", as in \"%s\": \"[%.60s]\"%s%s",
        input->names[0], part, columns, table->count > COLUMNS_LISTED ? " and more" : "", part, "column name",
        other_ways,
        table->layout != NULL ? ". If that is not the header, set \"header_row\", \"columns\" or \"delimiter\"" : "");
}

static void
add_item_inputs(TlTableWalk *walk, TlFieldKind kind)
{
    const TlFields *fields = walk->decoding->fields;
    for (guint i = 0; i < fields->input_count; i++)
        if (fields->inputs[i].kind == kind)
            walk->item_inputs[walk->item_count++] = walk->readings->columns[i];
}

static gboolean
bind_columns(TlTableWalk *walk, GError **error)
{
    const TlFields *fields = walk->decoding->fields;
    for (guint column = 0; column < walk->table.count; column++)
        walk->is_item[column] = TRUE;
    for (guint i = 0; i < fields->input_count; i++) {
        const TlFieldInput *input = &fields->inputs[i];
        int column = input->kind == TL_FIELD_NAMED ? find_column(&walk->table, input) : -1;
        if (column >= 0) {
            walk->is_item[column] = FALSE;
            walk->feeds[walk->feed_count++] = (Feed){walk->readings->columns[i], (guint)column};
        } else if (input->kind == TL_FIELD_NAMED && !input->optional) {
            return report_missing(&walk->table, fields, input, error);
        }
        for (size_t row = 0; column < 0 && row < TL_READING_BATCH; row++)
            walk->readings->columns[i][row] = TL_ABSENT_VALUE;
    }
    add_item_inputs(walk, TL_FIELD_ITEM_NAME);
    walk->name_count = walk->item_count;
    add_item_inputs(walk, TL_FIELD_ITEM_VALUE);
    return TRUE;
}

static gboolean
declare_columns(TlTableWalk *walk, GError **error)
{
    const TlCsvLayout *layout = walk->table.layout;
    const GArray *definition = walk->decoding->plan->source->definition;
    for (guint i = 0; layout != NULL && i < definition->len; i++) {
        const char *name = g_array_index(definition, TlColumn, i).name,
                   *nearest = tl_text_nearest(name, walk->table.names);
        if (tl_csv_column(layout, name) < 0)
            return tl_fail(error, TL_ERROR_INVALID, "there is no column \"%s\", which \"definition\" names%s%s", name,
                           nearest != NULL ? "; the nearest is " : "", nearest != NULL ? nearest : "");
    }
    g_autoptr(GArray) declared = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    for (guint i = 0; layout == NULL && i < walk->table.count; i++)
        g_array_append_val(declared, ((TlColumn){.name = walk->table.names[i], .type = walk->table.types[i]}));
    tl_record_batch_declare(walk->records, declared);
    return TRUE;
}

TlTableWalk *
tl_table_walk_new(TlDecoding *decoding, TlReadingBatch *readings, TlRecordBatch *records, const TlTable *table,
                  GError **error)
{
    g_autoptr(TlTableWalk) walk = g_new(TlTableWalk, 1);
    *walk = (TlTableWalk){decoding,
                          readings,
                          records,
                          *table,
                          g_new(TlText, table->count),
                          .is_item = g_new(gboolean, table->count),
                          .origins = tl_arena_new()};
    for (guint i = 0; i < table->count; i++)
        walk->names[i] = tl_text(table->names[i]);
    decoding->layout = table->layout;
    return (readings != NULL ? bind_columns : declare_columns)(walk, error) ? g_steal_pointer(&walk) : NULL;
}

static void
flush(TlTableWalk *walk)
{
    if (walk->readings != NULL)
        tl_reading_batch_flush(walk->readings);
    else
        tl_record_batch_flush(walk->records);
    tl_arena_reset(walk->origins);
}

void
tl_table_walk_end(TlTableWalk *walk)
{
    flush(walk);
    if (walk->records != NULL)
        tl_record_batch_declare(walk->records, NULL);
    walk->decoding->layout = NULL;
    tl_arena_free(walk->origins);
    g_free(walk->names);
    g_free(walk->is_item);
    g_free(walk);
}

/* Times stay text, to be read like those of any other source. A number that is not finite is null. */
G_GNUC_NO_INLINE static TlValue
typed_cell(TlText cell, TlType type)
{
    TlValue value = tl_string(cell);
    if (cell.data == NULL)
        return TL_NULL_VALUE;
    if (type == TL_BOOLEAN)
        return tl_boolean(cell.data[0] == 't');
    return !tl_type_is_number(type) || tl_csv_number(&(TlCsvLayout){0}, cell, &value) ? value : TL_NULL_VALUE;
}

static inline void
put_cell(TlValue *value, const TlText *cells, const TlType *types, guint column)
{
    if (G_LIKELY(types == NULL))
        *value = (TlValue){.text = cells[column].data, .length = (guint32)cells[column].length, .type = TL_STRING};
    else
        *value = typed_cell(cells[column], types[column]);
}

static inline size_t
add_reading(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells)
{
    size_t row = tl_reading_batch_add(walk->readings, origin, (TlJson){0}, walk->items++);
    const TlType *types = walk->table.types;
    for (const Feed *feed = walk->feeds, *end = feed + walk->feed_count; feed < end; feed++)
        put_cell(&feed->input[row], cells, types, feed->column);
    return row;
}

static void
add_wide_row(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells)
{
    for (guint column = 0; column < walk->table.count; column++) {
        if (!walk->is_item[column] || cells[column].length == 0)
            continue;
        size_t row = add_reading(walk, origin, cells);
        for (guint i = 0; i < walk->name_count; i++)
            put_cell(&walk->item_inputs[i][row], walk->names, NULL, column);
        for (guint i = walk->name_count; i < walk->item_count; i++)
            put_cell(&walk->item_inputs[i][row], cells, walk->table.types, column);
    }
}

static void
add_record(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells)
{
    tl_record_batch_begin(walk->records, (TlItem){origin, {0}, walk->items++},
                          walk->started && walk->table.layout != NULL);
    for (guint column = 0; column < walk->table.count; column++) {
        TlValue value;
        put_cell(&value, cells, walk->table.types, column);
        tl_record_batch_set(walk->records, walk->names[column], value);
    }
    tl_record_batch_end(walk->records);
    walk->started = TRUE;
}

static inline TlOrigin *
new_origin(TlTableWalk *walk)
{
    if (walk->next_origin == walk->origins_end) {
        if (!walk->decoding->plan->collects)
            flush(walk);
        walk->next_origin = tl_arena_array(walk->origins, TlOrigin, ROWS_HELD);
        walk->origins_end = walk->next_origin + ROWS_HELD;
    }
    return walk->next_origin++;
}

static inline void
add_row(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells)
{
    if (walk->records != NULL)
        add_record(walk, origin, cells);
    else if (walk->decoding->fields->wide)
        add_wide_row(walk, origin, cells);
    else
        add_reading(walk, origin, cells);
}

void
tl_table_walk_row(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells)
{
    TlOrigin *kept = new_origin(walk);
    *kept = *origin;
    walk->items = 0;
    walk->decoding->counts.messages++;
    add_row(walk, kept, cells);
}

void
tl_table_walk_csv(TlTableWalk *walk, TlCsvReader *reader, const TlOrigin *base)
{
    for (TlCsvRow row; tl_csv_reader_next(reader, &row);) {
        TlOrigin *origin = new_origin(walk);
        *origin = *base;
        origin->original.data = row.original.data;
        origin->original.length = row.original.length;
        if (base->line > 0) {
            origin->line = row.line;
            origin->position += (TlPosition)(row.original.data - base->original.data);
            walk->items = 0;
            walk->decoding->counts.messages++;
        }
        if (G_LIKELY(row.problem == NULL))
            add_row(walk, origin, row.cells);
        else
            tl_decoding_reject(walk->decoding, &(TlItem){origin, {0}, walk->items++}, "bad_row", "%s", row.problem);
    }
}
