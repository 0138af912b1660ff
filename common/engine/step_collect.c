/* A lookup's "collect": the file's dataType cell types one column, and merges the rows of a message into arrays. */
#include "common/codec/json_writer.h"
#include "common/engine/flow.h"
#include "common/plan/identity.h"

typedef struct {
    TlEvaluator *evaluator;
    const TlStep *step;
    TlSheet *sheet;
    TlValue *values; /* By row, converted. */
    guint32 *next;   /* By row: the next one in its array, or TL_NONE. */
    guint32 *last;   /* By array: its last row so far. */
    gboolean *heads; /* By row: whether an array starts there. */
} Collector;

/* A whole number stays exact. */
static gboolean
convert(const TlSheet *sheet, TlValue *value, TlType type)
{
    if (type == TL_DOUBLE && !tl_type_is_real(value->type) && tl_value_convert(value, TL_INT64, NULL, sheet->arena))
        return TRUE;
    return tl_value_convert(value, type, sheet->plan->zone, sheet->arena);
}

/* NULL if the row is rejected. */
static const TlDataType *
type_row(Collector *self, size_t row, TlValue cell)
{
    const TlRejects *rejects = &self->evaluator->receiver->rejects;
    const TlDataType *type = tl_data_type_find(cell);
    if (type == NULL) {
        tl_sheet_reject(self->sheet, row, rejects, "bad_data_type",
                        "%s gives the dataType %s; use number, string, boolean, array<number> or array<string>",
                        self->step->lookup.table->file, tl_sheet_quote(self->sheet, cell));
    } else if (!tl_is_null(self->values[row]) && !convert(self->sheet, &self->values[row], type->type)) {
        tl_sheet_reject(self->sheet, row, rejects, "bad_conversion",
                        "%s is %s, which does not convert to the dataType %s", self->step->column,
                        tl_sheet_quote(self->sheet, self->values[row]), type->name);
        return NULL;
    }
    return type;
}

/* TRUE if the row starts an array, and FALSE if it joins one. */
static gboolean
add_to_array(Collector *self, TlIdentities *arrays, guint32 row, const TlValue *results, const TlDataType *type)
{
    tl_identities_add_part(arrays, tl_int64(self->sheet->matches != NULL ? self->sheet->matches[row] : 0));
    tl_identities_add_part(arrays, tl_int64(type->type));
    for (guint i = 0; i < self->step->count; i++)
        tl_identities_add_part(arrays, results[i]);
    guint32 fresh = tl_names_count(arrays->seen);
    guint32 array = tl_identities_number(arrays);
    if (array != fresh)
        self->next[self->last[array]] = row;
    self->last[array] = row;
    self->next[row] = TL_NONE;
    return array == fresh;
}

static TlValue
write_array(const Collector *self, guint32 head)
{
    GString *text = g_string_assign(self->evaluator->text, "[");
    guint8 quality = TL_GOOD;
    for (guint32 row = head; row != TL_NONE; row = self->next[row]) {
        if (row != head)
            g_string_append_c(text, ',');
        tl_json_append_value(text, self->values[row]);
        quality = MAX(quality, self->values[row].quality);
    }
    g_string_append_c(text, ']');
    TlValue array = {.text = text->str, .length = (guint32)text->len, .type = TL_JSON, .quality = quality};
    return tl_value_keep(array, self->sheet->arena);
}

static gboolean
is_result(const TlStep *step, const char *name)
{
    for (guint i = 0; i < step->count; i++)
        if (strcmp(step->names[i], name) == 0)
            return TRUE;
    return FALSE;
}

/* The row of an array holds only the results and the array. */
static void
blank_other_columns(const Collector *self)
{
    TlSheet *sheet = self->sheet;
    for (TlSheetColumn *column = sheet->columns; column < sheet->columns + sheet->column_count; column++) {
        if (is_result(self->step, column->name) || g_ascii_strcasecmp(column->name, self->step->column) == 0)
            continue;
        TlValue *values = tl_arena_array(sheet->arena, TlValue, sheet->count);
        for (size_t row = 0; row < sheet->count; row++)
            values[row] = self->heads[row] ? TL_ABSENT_VALUE : column->values[row];
        column->values = values;
    }
}

gboolean
tl_step_collect(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, const guint32 *rows, GError **error)
{
    const TlLookup *table = step->lookup.table;
    size_t total = sheet->count;
    Collector self = {evaluator,
                      step,
                      sheet,
                      tl_arena_array(sheet->arena, TlValue, total),
                      tl_arena_array(sheet->arena, guint32, total),
                      tl_arena_array(sheet->arena, guint32, total),
                      tl_arena_array(sheet->arena, gboolean, total)};
    memcpy(self.values, tl_sheet_run(sheet, &step->term), total * sizeof(TlValue));
    guint32 *chosen = tl_arena_array(sheet->arena, guint32, total);
    size_t count = 0;
    g_auto(TlIdentities) arrays = tl_identities_new();
    for (guint32 row = 0; row < total; row++) {
        self.heads[row] = FALSE;
        if (rows[row] != TL_NONE) {
            const TlValue *results = &table->cells[(size_t)rows[row] * table->result_count];
            const TlDataType *type = type_row(&self, row, results[step->count]);
            if (type == NULL || (type->array && !add_to_array(&self, &arrays, row, results, type)))
                continue;
            self.heads[row] = type->array;
        }
        chosen[count++] = row;
    }
    for (guint32 row = 0; row < total; row++)
        if (self.heads[row])
            self.values[row] = write_array(&self, row);
    tl_sheet_replace(sheet, step->column, TL_NULL, self.values);
    blank_other_columns(&self);
    return tl_flow_on_some(evaluator, step, sheet, chosen, count, error);
}
