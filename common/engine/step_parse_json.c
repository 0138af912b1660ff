/* The parse_json step: a column for each property, with those of nested objects named by their path.
 *
 * Whether a name is taken is asked of each record alone, so that its result does not depend on its batch. */
#include "common/engine/flow.h"

typedef struct {
    const TlStep *step;
    TlSheet *sheet;
    TlNames *names;    /* Of the sheet's columns, and then of the new ones. */
    GArray *columns;   /* TlSheetColumn, numbered alike. */
    guint old_count;   /* How many of them the sheet had. */
    gboolean *own;     /* By old column: whether its values are a copy that may be written. */
    GString *path;     /* The source column's name and the delimiter, then the property's path. */
    size_t prefix;     /* The length of that first part. */
    gboolean too_wide; /* In this row. */
} Spread;

/* The cell under a name, which is made if it is new. NULL past the limit of columns. */
static TlValue *
find_cell(Spread *self, TlText name, size_t row, guint32 *number)
{
    *number = tl_names_find(self->names, name);
    if (*number == TL_NONE) {
        if (self->columns->len >= TL_COLUMNS_MAX)
            return NULL;
        *number = tl_names_add(self->names, name);
        TlSheetColumn column = {.name = tl_arena_copy(self->sheet->arena, name.data, name.length),
                                .values = tl_sheet_repeat(self->sheet, TL_ABSENT_VALUE)};
        g_array_append_val(self->columns, column);
    }
    TlSheetColumn *column = &g_array_index(self->columns, TlSheetColumn, *number);
    if (*number < self->old_count && !self->own[*number]) {
        size_t size = self->sheet->count * sizeof(TlValue);
        column->values = memcpy(tl_arena_alloc(self->sheet->arena, size), column->values, size);
        self->own[*number] = TRUE;
    }
    return (TlValue *)&column->values[row];
}

/* FALSE if the name is taken in this row, or its column's type does not hold the value. */
static gboolean
try_name(Spread *self, TlText name, size_t row, TlValue value, gboolean last_resort)
{
    guint32 number;
    TlValue *cell = find_cell(self, name, row, &number);
    if (cell == NULL) {
        self->too_wide = TRUE;
        return TRUE;
    }
    if (cell->type != TL_ABSENT && !self->step->json.map_to_existing && !last_resort)
        return FALSE;
    TlSheetColumn *column = &g_array_index(self->columns, TlSheetColumn, number);
    if (column->type != TL_NULL &&
        !tl_value_convert(&value, column->type, self->sheet->plan->zone, self->sheet->arena)) {
        if (!last_resort)
            return FALSE;
        value = TL_NULL_VALUE;
    }
    *cell = value;
    return TRUE;
}

static void
spread_object(Spread *self, TlJson object, size_t row, guint8 quality)
{
    size_t length = self->path->len;
    for (TlJsonItems items = tl_json_items(object); tl_json_next(&items);) {
        tl_string_append(g_string_truncate(self->path, length), items.name.data, items.name.length);
        if (tl_json_kind(items.value) == TL_JSON_OBJECT) {
            g_string_append(self->path, self->step->json.delimiter);
            spread_object(self, items.value, row, quality);
            continue;
        }
        TlValue value = tl_value_keep(tl_json_value(items.value, self->sheet->arena), self->sheet->arena);
        value.quality = MAX(value.quality, quality);
        TlText bare = {self->path->str + self->prefix, self->path->len - self->prefix};
        if (self->step->json.prefix || bare.length == 0 || !try_name(self, bare, row, value, FALSE))
            try_name(self, (TlText){self->path->str, self->path->len}, row, value, TRUE);
    }
}

static void
parse_cells(TlEvaluator *evaluator, const TlSheet *sheet, const TlValue *values, TlJson *roots, const char **problems)
{
    TlText *texts = tl_arena_array(sheet->arena, TlText, sheet->count);
    for (size_t row = 0; row < sheet->count; row++) {
        TlValue value = values[row];
        tl_value_convert(&value, TL_STRING, sheet->plan->zone, sheet->arena);
        gboolean blank = tl_is_null(value) || tl_text_trim(tl_value_text(value)).length == 0;
        texts[row] = blank ? tl_text("null") : tl_value_text(value);
    }
    if (evaluator->json == NULL)
        evaluator->json = tl_json_reader_new();
    tl_json_read(evaluator->json, texts, sheet->count, roots, problems);
}

/* NULL, or what is wrong with the row. */
static const char *
spread_row(Spread *self, TlJson root, size_t row, guint8 quality)
{
    if (tl_json_kind(root) == TL_JSON_NULL)
        return NULL;
    if (tl_json_kind(root) != TL_JSON_OBJECT)
        return "only an object has properties";
    self->too_wide = FALSE;
    g_string_truncate(self->path, self->prefix);
    spread_object(self, root, row, quality);
    return self->too_wide ? "its properties pass the limit of 1,000 columns" : NULL;
}

/* The new columns take the place of the one that they came from. */
static void
put_columns(const Spread *self, guint position)
{
    TlSheet *sheet = self->sheet;
    guint added = self->columns->len - self->old_count;
    sheet->column_count = sheet->capacity = self->columns->len;
    sheet->columns = tl_arena_array(sheet->arena, TlSheetColumn, sheet->capacity);
    for (guint i = 0; i < self->columns->len; i++) {
        guint place = i >= self->old_count ? position + i - self->old_count : i < position ? i : i + added;
        sheet->columns[place] = g_array_index(self->columns, TlSheetColumn, i);
    }
    sheet->sparse = TRUE;
}

/* Gives the rows that parsed, and their count. */
static size_t
spread_rows(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, guint32 *chosen)
{
    const TlValue *values = tl_sheet_run(sheet, &step->term);
    TlJson *roots = tl_arena_array(sheet->arena, TlJson, sheet->count);
    const char **problems = tl_arena_array(sheet->arena, const char *, sheet->count);
    parse_cells(evaluator, sheet, values, roots, problems);
    guint position = tl_sheet_vacate(sheet, step->column);

    g_autoptr(TlNames) names = tl_names_new(FALSE);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(TlSheetColumn));
    g_autofree gboolean *own = g_new0(gboolean, sheet->column_count + 1);
    for (guint i = 0; i < sheet->column_count; i++) {
        tl_names_add(names, tl_text(sheet->columns[i].name));
        g_array_append_val(columns, sheet->columns[i]);
    }
    g_string_printf(evaluator->text, "%s%s", step->column, step->json.delimiter);
    Spread self = {step, sheet, names, columns, sheet->column_count, own, evaluator->text, evaluator->text->len, FALSE};
    size_t count = 0;
    for (guint32 row = 0; row < sheet->count; row++) {
        const char *problem =
            problems[row] != NULL ? problems[row] : spread_row(&self, roots[row], row, values[row].quality);
        if (problem == NULL)
            chosen[count++] = row;
        else
            tl_sheet_reject(sheet, row, &evaluator->receiver->rejects, "bad_json",
                            "%s cannot parse %s, which is %s: %s", step->path, step->column,
                            tl_sheet_quote(sheet, values[row]), problem);
    }
    put_columns(&self, position);
    return count;
}

gboolean
tl_step_parse_json(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    guint32 *chosen = tl_arena_array(sheet->arena, guint32, sheet->count);
    size_t count = spread_rows(evaluator, step, sheet, chosen);
    return tl_flow_on_some(evaluator, step, sheet, chosen, count, error);
}
