#include "common/engine/sheet.h"

#include "common/codec/json_writer.h"

TlSheet
tl_sheet_new(const TlPlan *plan, size_t count, TlArena *arena)
{
    TlSheet sheet = {.plan = plan, .arena = arena, .count = count};
    sheet.inputs = tl_arena_array(arena, const TlValue *, plan->input_count);
    for (guint i = 0; i < plan->input_count; i++)
        sheet.inputs[i] = NULL;
    return sheet;
}

TlValue *
tl_sheet_repeat(const TlSheet *sheet, TlValue value)
{
    TlValue *values = tl_arena_array(sheet->arena, TlValue, sheet->count);
    for (size_t row = 0; row < sheet->count; row++)
        values[row] = value;
    return values;
}

int
tl_sheet_find(const TlSheet *sheet, const char *name)
{
    for (guint i = 0; i < sheet->column_count; i++)
        if (strcmp(sheet->columns[i].name, name) == 0)
            return (int)i;
    for (guint i = 0; i < sheet->column_count; i++)
        if (g_ascii_strcasecmp(sheet->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

void
tl_sheet_put(TlSheet *sheet, guint position, TlSheetColumn column)
{
    for (guint i = 0; i < sheet->column_count; i++) {
        if (strcmp(sheet->columns[i].name, column.name) == 0) {
            column.pinned = column.pinned || sheet->columns[i].pinned;
            sheet->columns[i] = column;
            return;
        }
    }
    if (sheet->column_count == sheet->capacity) {
        sheet->capacity = 2 * sheet->capacity + 8;
        TlSheetColumn *columns = tl_arena_array(sheet->arena, TlSheetColumn, sheet->capacity);
        for (guint i = 0; i < sheet->column_count; i++)
            columns[i] = sheet->columns[i];
        sheet->columns = columns;
    }
    memmove(&sheet->columns[position + 1], &sheet->columns[position], (sheet->column_count - position) * sizeof column);
    sheet->columns[position] = column;
    sheet->column_count++;
}

/* Moves values into column in the rows that have a cell there, and leaves the rest of them in values. */
static gboolean
claim(const TlSheet *sheet, TlSheetColumn *column, TlType type, TlValue *values)
{
    TlValue *cells = tl_arena_array(sheet->arena, TlValue, sheet->count);
    gboolean kept = FALSE;
    gboolean left = FALSE;
    for (size_t row = 0; row < sheet->count; row++) {
        gboolean moves = column->values[row].type != TL_ABSENT && values[row].type != TL_ABSENT;
        cells[row] = moves ? values[row] : column->values[row];
        kept = kept || (!moves && cells[row].type != TL_ABSENT);
        if (moves)
            values[row] = TL_ABSENT_VALUE;
        left = left || values[row].type != TL_ABSENT;
    }
    column->type = kept && column->type != type ? TL_NULL : type;
    column->values = cells;
    return left;
}

void
tl_sheet_replace(TlSheet *sheet, const char *name, TlType type, const TlValue *values)
{
    size_t size = sheet->count * sizeof(TlValue);
    TlValue *unplaced = memcpy(tl_arena_alloc(sheet->arena, size), values, size);
    int best = tl_sheet_find(sheet, name);
    gboolean left = best < 0 || claim(sheet, &sheet->columns[best], type, unplaced);
    for (guint i = 0; left && i < sheet->column_count; i++)
        if ((int)i != best && g_ascii_strcasecmp(sheet->columns[i].name, name) == 0)
            left = claim(sheet, &sheet->columns[i], type, unplaced);
    if (!left)
        return;
    const TlValue *placed =
        best >= 0 && strcmp(sheet->columns[best].name, name) == 0 ? sheet->columns[best].values : NULL;
    tl_sheet_put(sheet, sheet->column_count,
                 (TlSheetColumn){.name = name, .type = type, .values = tl_sheet_either(sheet, placed, unplaced)});
}

guint
tl_sheet_vacate(TlSheet *sheet, const char *name)
{
    guint position = G_MAXUINT;
    guint kept = 0;
    for (guint i = 0; i < sheet->column_count; i++) {
        gboolean named = g_ascii_strcasecmp(sheet->columns[i].name, name) == 0;
        if (!named || sheet->columns[i].pinned)
            sheet->columns[kept++] = sheet->columns[i];
        if (named)
            position = MIN(position, kept);
    }
    sheet->column_count = kept;
    return MIN(position, kept);
}

const TlValue *
tl_sheet_either(const TlSheet *sheet, const TlValue *first, const TlValue *second)
{
    if (first == NULL || second == NULL)
        return first != NULL ? first : second;
    TlValue *values = tl_arena_array(sheet->arena, TlValue, sheet->count);
    for (size_t row = 0; row < sheet->count; row++)
        values[row] = first[row].type != TL_ABSENT ? first[row] : second[row];
    return values;
}

/* Records that spell a name in different cases must read the same whichever batch they share. NULL if none has it. */
static const TlValue *
read_column(const TlSheet *sheet, TlText name)
{
    const TlValue *exact = NULL;
    const TlValue *similar = NULL;
    for (guint i = 0; i < sheet->column_count; i++) {
        const TlSheetColumn *column = &sheet->columns[i];
        if (g_ascii_strncasecmp(column->name, name.data, name.length) != 0 || column->name[name.length] != '\0')
            continue;
        if (memcmp(column->name, name.data, name.length) == 0)
            exact = column->values;
        else
            similar = tl_sheet_either(sheet, similar, column->values);
    }
    return tl_sheet_either(sheet, exact, similar);
}

static const TlValue *
qualities_of(const TlSheet *sheet, const TlValue *values)
{
    TlValue names[TL_BAD + 1];
    for (TlQuality quality = TL_GOOD; quality <= TL_BAD; quality++)
        names[quality] = tl_string(tl_text(tl_quality_name(quality)));
    TlValue *qualities = tl_arena_array(sheet->arena, TlValue, sheet->count);
    for (size_t row = 0; row < sheet->count; row++)
        qualities[row] = names[values == NULL || tl_is_null(values[row]) ? TL_BAD : values[row].quality];
    return qualities;
}

static const TlValue *
read_field(const TlSheet *sheet, const char *name)
{
    const TlValue *whole = read_column(sheet, tl_text(name));
    const char *dot = strrchr(name, '.');
    if (dot == NULL)
        return whole;
    TlText key = {name, (size_t)(dot - name)};
    if (g_ascii_strcasecmp(dot, ".value") == 0)
        return tl_sheet_either(sheet, whole, read_column(sheet, key));
    if (g_ascii_strcasecmp(dot, ".quality") == 0)
        return tl_sheet_either(sheet, whole, qualities_of(sheet, read_column(sheet, key)));
    return whole;
}

static const TlValue *
absent_as_null(const TlSheet *sheet, const TlValue *values)
{
    size_t row = 0;
    while (row < sheet->count && values[row].type != TL_ABSENT)
        row++;
    return row == sheet->count ? values : tl_sheet_either(sheet, values, tl_sheet_repeat(sheet, TL_NULL_VALUE));
}

static const TlValue *
read_named(const TlSheet *sheet, const TlInput *input, gboolean sparse)
{
    const TlValue *values =
        input->kind == TL_INPUT_FIELD ? read_field(sheet, input->name) : read_column(sheet, tl_text(input->name));
    if (input->kind == TL_INPUT_COLUMN_QUALITY)
        return qualities_of(sheet, values);
    if (values == NULL)
        return tl_sheet_repeat(sheet, sparse ? TL_ABSENT_VALUE : TL_NULL_VALUE);
    return sheet->sparse && !sparse ? absent_as_null(sheet, values) : values;
}

const TlValue *
tl_sheet_run(TlSheet *sheet, const TlTerm *term)
{
    guint count;
    const guint *numbers = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++) {
        const TlInput *input = &sheet->plan->inputs[numbers[i]];
        if (input->name != NULL)
            sheet->inputs[numbers[i]] = read_named(sheet, input, term->sparse);
        else if (sheet->inputs[numbers[i]] == NULL)
            /* With no sampler, the only such inputs are the constants of the run. */
            sheet->inputs[numbers[i]] = tl_sheet_repeat(sheet, input->constants[0]);
    }
    return tl_term_run(term, sheet->inputs, sheet->count, sheet->arena);
}

#define DEFINE_GATHER(name, type)                                                                                      \
    static type *name(const type *from, const guint32 *chosen, size_t count, TlArena *arena)                           \
    {                                                                                                                  \
        if (from == NULL)                                                                                              \
            return NULL;                                                                                               \
        type *to = tl_arena_array(arena, type, count);                                                                 \
        for (size_t i = 0; i < count; i++)                                                                             \
            to[i] = from[chosen[i]];                                                                                   \
        return to;                                                                                                     \
    }

DEFINE_GATHER(gather_values, TlValue)
DEFINE_GATHER(gather_times, TlTime)
DEFINE_GATHER(gather_numbers, guint32)
DEFINE_GATHER(gather_branches, guint64)

TlSheet
tl_sheet_select(const TlSheet *sheet, const guint32 *chosen, size_t count, guint stage, TlArena *arena)
{
    const TlPlan *plan = sheet->plan;
    TlSheet result = tl_sheet_new(plan, count, arena);
    for (guint i = 0; i < plan->input_count; i++)
        if (plan->inputs[i].name == NULL && plan->inputs[i].last_use > stage)
            result.inputs[i] = gather_values(sheet->inputs[i], chosen, count, arena);
    result.column_count = result.capacity = sheet->column_count;
    result.columns = tl_arena_array(arena, TlSheetColumn, sheet->column_count);
    for (guint i = 0; i < sheet->column_count; i++) {
        result.columns[i] = sheet->columns[i];
        result.columns[i].values = gather_values(sheet->columns[i].values, chosen, count, arena);
    }
    result.sparse = sheet->sparse;
    result.times = gather_times(sheet->times, chosen, count, arena);
    result.matches = gather_numbers(sheet->matches, chosen, count, arena);
    result.branches = gather_branches(sheet->branches, chosen, count, arena);
    result.origins = sheet->origins;
    if (sheet->origins != NULL) {
        result.records = tl_arena_array(arena, guint32, count);
        for (size_t i = 0; i < count; i++)
            result.records[i] = tl_sheet_record(sheet, chosen[i]);
    }
    return result;
}

static void
keep_text(const TlSheet *copy, const TlValue *values)
{
    for (size_t row = 0; values != NULL && row < copy->count; row++)
        ((TlValue *)values)[row] = tl_value_keep(values[row], copy->arena);
}

TlSheet
tl_sheet_keep(const TlSheet *sheet, guint stage, TlArena *arena)
{
    guint32 *all = tl_arena_array(sheet->arena, guint32, sheet->count);
    for (size_t row = 0; row < sheet->count; row++)
        all[row] = (guint32)row;
    TlSheet copy = tl_sheet_select(sheet, all, sheet->count, stage, arena);
    for (guint i = 0; i < copy.plan->input_count; i++)
        keep_text(&copy, copy.inputs[i]);
    for (TlSheetColumn *column = copy.columns; column < copy.columns + copy.column_count; column++) {
        column->name = tl_arena_copy(arena, column->name, strlen(column->name));
        keep_text(&copy, column->values);
    }
    return copy;
}

static void
append_row(const TlSheet *sheet, size_t row, GString *out)
{
    g_string_append_c(out, '{');
    for (const TlSheetColumn *column = sheet->columns; column < sheet->columns + sheet->column_count; column++) {
        if (out->len > 1)
            g_string_append_c(out, ',');
        tl_json_append_string(out, tl_text(column->name));
        g_string_append_c(out, ':');
        tl_json_append_value(out, column->values[row]);
    }
    g_string_append_c(out, '}');
}

void
tl_sheet_reject(const TlSheet *sheet, size_t row, const TlRejects *rejects, const char *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new(NULL);
    TlText original = {NULL, 0};
    if (sheet->origins != NULL) {
        const char *where;
        sheet->origins->describe(sheet->origins->user, tl_sheet_record(sheet, row), &where, &original);
        g_string_append(place, where);
    } else {
        tl_matches_append_label(sheet->plan->matches, sheet->matches[row], place);
        g_string_append(place, " at ");
        tl_value_append(place, tl_timestamp(sheet->times[row]));
    }
    if (sheet->branches != NULL && sheet->branches[row] > 0)
        g_string_append_printf(place, " #%" G_GUINT64_FORMAT, sheet->branches[row] + 1);
    if (original.length == 0) {
        append_row(sheet, row, json);
        original = (TlText){json->str, json->len};
    }
    rejects->add(rejects->user, &(TlReject){reason, message, place->str, original});
}

const char *
tl_sheet_quote(const TlSheet *sheet, TlValue value)
{
    enum {
        SHOWN_MAX = 120
    };
    g_autoptr(GString) text = g_string_new(NULL);
    tl_json_append_value(text, value);
    if (text->len > SHOWN_MAX) {
        g_string_truncate(text, (gsize)(g_utf8_prev_char(text->str + SHOWN_MAX) - text->str));
        g_string_append(text, "...");
    }
    return tl_arena_copy(sheet->arena, text->str, text->len);
}
