#include "common/decode/record_batch.h"

#include "common/decode/spelling.h"

/* A message that a step collects is one batch however large, up to a limit that only sparse records can reach. */
enum {
    BATCH_ROWS = 1024,
    BATCH_CELLS = 1 << 16,
    CELLS_MAX = 1 << 26
};

typedef struct {
    TlValue *cells;
    size_t count, capacity;
    TlType type;
    gboolean declared; /* The source's format gives it that type, so a time is ISO 8601 whatever "time_format" says. */
} Column;

struct TlRecordBatch {
    TlDecoding *decoding;
    TlArena *arena;
    GArray *declared; /* TlColumn */
    TlNames *names;
    GArray *columns; /* Column, by name. */
    GArray *items;   /* TlItem */
    GArray *messages;
    guint32 message, next_column; /* Records mostly have the same fields in the same order. */
    guint field_count;
    gboolean rejected;
};

TlRecordBatch *
tl_record_batch_new(TlDecoding *decoding)
{
    TlRecordBatch *batch = g_new0(TlRecordBatch, 1);
    batch->decoding = decoding;
    batch->arena = tl_arena_new();
    batch->declared = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    batch->names = tl_names_new(FALSE);
    batch->columns = g_array_new(FALSE, FALSE, sizeof(Column));
    batch->items = g_array_new(FALSE, FALSE, sizeof(TlItem));
    batch->messages = g_array_new(FALSE, FALSE, sizeof(guint32));
    return batch;
}

void
tl_record_batch_free(TlRecordBatch *batch)
{
    tl_arena_free(batch->arena);
    g_array_unref(batch->declared);
    tl_names_free(batch->names);
    g_array_unref(batch->columns);
    g_array_unref(batch->items);
    g_array_unref(batch->messages);
    g_free(batch);
}

TlArena *
tl_record_batch_arena(TlRecordBatch *batch)
{
    return batch->arena;
}

void
tl_record_batch_declare(TlRecordBatch *batch, const GArray *columns)
{
    g_array_set_size(batch->declared, 0);
    if (columns != NULL)
        g_array_append_vals(batch->declared, columns->data, columns->len);
}

static TlType
type_among(const GArray *columns, TlText name, TlType fallback)
{
    for (guint i = 0; i < columns->len; i++)
        if (tl_text_equal_fold(tl_text(g_array_index(columns, TlColumn, i).name), name))
            return g_array_index(columns, TlColumn, i).type;
    return fallback;
}

static Column *
find_column(TlRecordBatch *batch, TlText name)
{
    guint32 number = batch->next_column;
    if (number >= batch->columns->len || !tl_text_equal(tl_names_get(batch->names, number), name))
        number = tl_names_add(batch->names, name);
    if (number == batch->columns->len) {
        const TlDecoding *decoding = batch->decoding;
        TlType declared = type_among(batch->declared, name, decoding->layout != NULL ? TL_STRING : TL_NULL);
        TlType type = type_among(decoding->plan->source->definition, name, declared);
        g_array_append_val(batch->columns, ((Column){.type = type, .declared = type == declared}));
    }
    batch->next_column = number + 1;
    return &g_array_index(batch->columns, Column, number);
}

static void
resize_column(TlRecordBatch *batch, Column *column, size_t count)
{
    if (count > column->capacity) {
        column->capacity = MAX(2 * count, 64);
        TlValue *cells = tl_arena_array(batch->arena, TlValue, column->capacity);
        column->cells = column->count > 0 ? memcpy(cells, column->cells, column->count * sizeof *cells) : cells;
    }
    while (column->count < count)
        column->cells[column->count++] = TL_ABSENT_VALUE;
    column->count = count;
}

void
tl_record_batch_begin(TlRecordBatch *batch, TlItem item, gboolean continues_message)
{
    size_t count = batch->items->len;
    if ((count >= BATCH_ROWS || count * batch->columns->len >= BATCH_CELLS || batch->columns->len > TL_COLUMNS_MAX) &&
        !(continues_message && batch->decoding->plan->collects))
        tl_record_batch_flush(batch);
    batch->message += !continues_message && batch->items->len > 0;
    g_array_append_val(batch->items, item);
    g_array_append_val(batch->messages, batch->message);
    batch->next_column = batch->field_count = 0;
    batch->rejected = FALSE;
}

static const TlItem *
last_item(const TlRecordBatch *batch)
{
    return &g_array_index(batch->items, TlItem, batch->items->len - 1);
}

/* Returns what is wrong, or NULL. */
static const char *
convert_time(TlRecordBatch *batch, TlValue *value, TlType type)
{
    const TlDecoding *decoding = batch->decoding;
    const TlFileOrder *order = &decoding->stream.order;
    if (type == TL_TIMESTAMP && decoding->stream.survey == NULL)
        return tl_read_timestamp(decoding->fields, order, value);
    TlSpelledTime spelled;
    const char *problem = tl_read_time(decoding->fields, order, *value, &spelled);
    if (problem != NULL)
        return problem;
    if (decoding->stream.survey != NULL)
        tl_survey_see_date(decoding->stream.survey, spelled.proven);
    else if (spelled.time % TL_DAY != 0)
        return "has a time of day: define the column as a timestamp";
    *value = (TlValue){.integer = spelled.time, .type = (guint8)type};
    return NULL;
}

static const char *
convert(TlRecordBatch *batch, TlValue *value, const Column *column)
{
    const TlDecoding *decoding = batch->decoding;
    TlType type = column->type;
    if (tl_type_is_time(type) && (value->type != TL_STRING || (value->length > 0 && !column->declared)))
        return convert_time(batch, value, type);
    TlValue converted = *value;
    if (decoding->stream.survey != NULL)
        return NULL;
    const TlZone *zone = decoding->fields->zone;
    gboolean is_cell = decoding->layout != NULL && value->type == TL_STRING;
    if (is_cell ? !tl_csv_convert(decoding->layout, tl_value_text(*value), type, zone, batch->arena, &converted)
                : !tl_value_convert(&converted, type, zone, batch->arena)) {
        const char *doubt = is_cell ? tl_csv_number_doubt(decoding->layout, tl_value_text(*value)) : NULL;
        return doubt != NULL ? doubt : "is not of that type: change \"definition\", or list the text under \"missing\"";
    }
    *value = converted;
    return NULL;
}

gboolean
tl_record_batch_set(TlRecordBatch *batch, TlText name, TlValue value)
{
    if (batch->rejected)
        return FALSE;
    size_t rows = batch->items->len;
    if (++batch->field_count > TL_COLUMNS_MAX || rows * batch->columns->len > CELLS_MAX) {
        batch->rejected = TRUE;
        tl_decoding_reject(batch->decoding, last_item(batch), "too_large",
                           "the record, or the message that a step collects, has more than the limit of 1,000 fields");
        return FALSE;
    }
    Column *column = find_column(batch, name);
    if (tl_decoding_is_missing(batch->decoding, value))
        value = TL_NULL_VALUE;
    gboolean fits = column->type == TL_NULL || column->type == value.type || tl_is_null(value);
    const char *problem = fits ? NULL : convert(batch, &value, column);
    if (problem != NULL) {
        g_autofree char *excerpt = tl_value_excerpt(value);
        batch->rejected = TRUE;
        tl_decoding_reject(batch->decoding, last_item(batch), "bad_value", "in the %s column \"%.*s\", \"%s\" %s",
                           tl_type_name(column->type), TL_TEXT_ARGS(name), excerpt, problem);
        return FALSE;
    }
    resize_column(batch, column, rows);
    column->cells[rows - 1] = value;
    return TRUE;
}

void
tl_record_batch_end(TlRecordBatch *batch)
{
    if (!batch->rejected)
        return;
    guint rows = batch->items->len - 1;
    g_array_set_size(batch->items, rows);
    g_array_set_size(batch->messages, rows);
    for (guint i = 0; i < batch->columns->len; i++) {
        Column *column = &g_array_index(batch->columns, Column, i);
        column->count = MIN(column->count, rows);
    }
}

static void
describe(void *user, guint32 row, const char **place, TlText *original)
{
    TlRecordBatch *batch = user;
    tl_decoding_describe(batch->decoding, &g_array_index(batch->items, TlItem, row), place, original);
}

static void
give_records(TlRecordBatch *batch)
{
    TlDecoding *decoding = batch->decoding;
    TlColumn *columns = tl_arena_array(batch->arena, TlColumn, batch->columns->len);
    TlSchema schema = {.columns = columns};
    TlRows rows = {.schema = &schema,
                   .count = batch->items->len,
                   .cells = tl_arena_array(batch->arena, TlValue *, batch->columns->len),
                   .matches = &g_array_index(batch->messages, guint32, 0)};
    for (guint i = 0; i < batch->columns->len; i++) {
        Column *column = &g_array_index(batch->columns, Column, i);
        if (column->count == 0)
            continue;
        resize_column(batch, column, rows.count);
        rows.cells[schema.count] = column->cells;
        columns[schema.count++] =
            (TlColumn){.name = tl_names_get(batch->names, i).data, .type = column->type, .nullable = TRUE};
    }
    decoding->counts.records += rows.count;
    decoding->to.records(decoding->to.user, &rows, &(TlOrigins){describe, batch}, &decoding->failure);
}

void
tl_record_batch_flush(TlRecordBatch *batch)
{
    if (batch->items->len == 0 && batch->columns->len == 0)
        return;
    if (batch->items->len > 0 && batch->decoding->failure == NULL && batch->decoding->stream.survey == NULL)
        give_records(batch);
    tl_names_free(batch->names);
    batch->names = tl_names_new(FALSE);
    g_array_set_size(batch->columns, 0);
    g_array_set_size(batch->items, 0);
    g_array_set_size(batch->messages, 0);
    batch->message = 0;
    tl_arena_reset(batch->arena);
}

int
tl_records_column(const TlRows *records, const char *name)
{
    for (guint i = 0; i < records->schema->count; i++)
        if (g_ascii_strcasecmp(records->schema->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}
