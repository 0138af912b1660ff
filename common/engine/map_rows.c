/* The mapping: computes each value, rejects the rows that break a column's rules, and shapes the rest. */
#include "common/base/reading.h"
#include "common/codec/json_writer.h"
#include "common/engine/flow.h"
#include "common/engine/written_rows.h"

typedef struct {
    TlEvaluator *evaluator;
    const TlMapping *mapping;
    TlSheet out; /* A column for each of the mapping's values, then the rest. */
    const TlValue *targets;
    gboolean *rejected; /* By row; NULL while none is. */
} Mapper;

/* FALSE if the row has been rejected already, as it is to be only once. */
static gboolean
mark_rejected(Mapper *self, size_t row)
{
    size_t size = self->out.count * sizeof(gboolean);
    if (self->rejected == NULL)
        self->rejected = memset(tl_arena_alloc(self->out.arena, size), 0, size);
    gboolean fresh = !self->rejected[row];
    self->rejected[row] = TRUE;
    return fresh;
}

static const TlValue *
convert(Mapper *self, const TlValue *from, const char *name, TlType type)
{
    const TlSheet *out = &self->out;
    TlValue *to = tl_arena_array(out->arena, TlValue, out->count);
    for (size_t row = 0; row < out->count; row++) {
        to[row] = from[row];
        if (to[row].type == type || tl_is_null(to[row]) ||
            tl_value_convert(&to[row], type, out->plan->zone, out->arena))
            continue;
        if (mark_rejected(self, row))
            tl_sheet_reject(out, row, &self->evaluator->receiver->rejects, "bad_conversion",
                            "%s is %s, which does not convert to %s unchanged; change the type, or the value in a step",
                            name, tl_sheet_quote(out, from[row]), tl_type_name(type));
    }
    return to;
}

static void
refuse_nulls(Mapper *self, const TlValue *values, const TlColumn *column)
{
    for (size_t row = 0; row < self->out.count; row++)
        if (G_UNLIKELY(tl_is_null(values[row])) && mark_rejected(self, row))
            tl_sheet_reject(&self->out, row, &self->evaluator->receiver->rejects,
                            column->key ? "null_key" : "null_value",
                            "%s is null, but %s; filter the row out, or give it a value with coalesce", column->name,
                            column->key ? "is part of the key" : "is not nullable");
}

static gboolean
is_mapped(const Mapper *self, const TlSheetColumn *column)
{
    for (guint i = 0; i < self->mapping->count; i++)
        if (self->out.columns[i].values == column->values ||
            g_ascii_strcasecmp(self->out.columns[i].name, column->name) == 0)
            return TRUE;
    return FALSE;
}

static void
compute_values(Mapper *self, TlSheet *sheet)
{
    const TlMapping *mapping = self->mapping;
    TlSheet *out = &self->out;
    out->columns = tl_arena_array(out->arena, TlSheetColumn, mapping->count + sheet->column_count + 1);
    out->column_count = mapping->count;
    for (guint i = 0; i < mapping->count; i++) {
        const TlMapped *value = &mapping->values[i];
        out->columns[i] = (TlSheetColumn){
            .name = value->column.name, .type = value->column.type, .values = tl_sheet_run(sheet, &value->term)};
    }
    for (guint i = 0; mapping->rest != TL_REST_NONE && i < sheet->column_count; i++)
        if (mapping->rest == TL_REST_ALL || (sheet->columns[i].pinned && !is_mapped(self, &sheet->columns[i])))
            out->columns[out->column_count++] = sheet->columns[i];
}

static void
check_values(Mapper *self)
{
    for (guint i = 0; i < self->mapping->count; i++) {
        const TlMapped *value = &self->mapping->values[i];
        TlSheetColumn *column = &self->out.columns[i];
        if (column->type != value->term.type)
            column->values = convert(self, column->values, column->name, column->type);
        if (!value->column.nullable)
            refuse_nulls(self, column->values, &value->column);
    }
}

static void
compute_targets(Mapper *self, TlSheet *sheet)
{
    const TlTerm *target = self->mapping->target;
    self->targets = tl_sheet_run(sheet, target);
    if (target->type != TL_STRING)
        self->targets = convert(self, self->targets, "the target's name", TL_STRING);
    for (size_t row = 0; row < sheet->count; row++)
        if ((tl_is_null(self->targets[row]) || self->targets[row].length == 0) && mark_rejected(self, row))
            tl_sheet_reject(&self->out, row, &self->evaluator->receiver->rejects, "no_target",
                            "the target's name is empty for this row; add fixed text to mapping.name");
}

static void
drop_rejected(Mapper *self)
{
    TlSheet *out = &self->out;
    guint32 *chosen = tl_arena_array(out->arena, guint32, out->count);
    size_t count = 0;
    for (guint32 row = 0; row < out->count; row++)
        if (!self->rejected[row])
            chosen[count++] = row;
    out->columns[out->column_count++] = (TlSheetColumn){.values = self->targets};
    *out = tl_sheet_select(out, chosen, count, G_MAXUINT, out->arena);
    self->targets = out->columns[--out->column_count].values;
}

static const TlSchema *
schema_of_batch(const Mapper *self)
{
    const TlSheet *out = &self->out;
    TlColumn *columns = tl_arena_array(out->arena, TlColumn, out->column_count);
    for (guint i = 0; i < out->column_count; i++)
        columns[i] = i < self->mapping->count
                         ? self->mapping->values[i].column
                         : (TlColumn){.name = out->columns[i].name, .type = out->columns[i].type, .nullable = TRUE};
    TlSchema *schema = tl_arena_array(out->arena, TlSchema, 1);
    *schema = (TlSchema){columns, out->column_count, FALSE};
    return schema;
}

static void
shape_columns(const Mapper *self, TlRows *rows)
{
    if (rows->schema == NULL)
        rows->schema = schema_of_batch(self);
    rows->cells = tl_arena_array(self->out.arena, TlValue *, rows->schema->count);
    for (guint i = 0; i < rows->schema->count; i++)
        rows->cells[i] = (TlValue *)self->out.columns[i].values;
}

static void
shape_documents(const Mapper *self, TlRows *rows)
{
    const TlMapping *mapping = self->mapping;
    const TlSheet *out = &self->out;
    GString *text = self->evaluator->text;
    rows->cells = tl_arena_array(out->arena, TlValue *, rows->schema->count);
    TlValue *documents = rows->cells[0] = tl_arena_array(out->arena, TlValue, out->count);
    for (size_t row = 0; row < out->count; row++) {
        text->len = 0;
        for (guint i = 0; i <= mapping->leaf_count; i++) {
            tl_string_append(text, mapping->fragments[i].data, mapping->fragments[i].length);
            if (i < mapping->leaf_count)
                tl_json_append_value(text, out->columns[i].values[row]);
        }
        documents[row] = (TlValue){
            .text = tl_arena_copy(out->arena, text->str, text->len), .length = (guint32)text->len, .type = TL_JSON};
    }
    guint next = 1;
    for (guint i = 0; i < mapping->count; i++)
        if (mapping->values[i].column.key)
            rows->cells[next++] = (TlValue *)out->columns[i].values;
}

static TlValue
as_reading(TlValue value, const TlSheet *sheet)
{
    if (tl_is_null(value))
        return TL_NULL_VALUE;
    if (value.type > TL_STRING)
        tl_value_convert(&value, tl_reading_type(value.type), sheet->plan->zone, sheet->arena);
    return value;
}

static void
shape_readings(const Mapper *self, TlRows *rows)
{
    const TlSheet *out = &self->out;
    const TlSheetColumn *end = out->columns + self->mapping->count;
    *rows = tl_written_rows_new(out->plan, out->count * (self->mapping->count / TL_ENTRY_WIDTH), out->arena);
    for (size_t row = 0; row < out->count; row++)
        for (const TlSheetColumn *entry = out->columns; entry < end; entry += TL_ENTRY_WIDTH)
            if (!tl_is_null(entry[TL_ENTRY_TAG].values[row]))
                tl_written_rows_add(rows, entry[TL_ENTRY_TAG].values[row], entry[TL_ENTRY_TIME].values[row].integer,
                                    as_reading(entry[TL_ENTRY_VALUE].values[row], out),
                                    out->matches != NULL ? out->matches[row] : 0,
                                    self->targets != NULL ? self->targets[row] : TL_NULL_VALUE);
}

static void
count_values(const Mapper *self, const TlSheet *sheet)
{
    TlEvaluator *evaluator = self->evaluator;
    for (guint i = 0; i < self->out.column_count; i++)
        if (self->mapping->kind != TL_MAP_WRITE_BACK || i % TL_ENTRY_WIDTH == TL_ENTRY_VALUE)
            tl_flow_count(evaluator, &self->out.columns[i], self->out.count);
    for (guint i = 0; self->mapping->automapped != NULL && i < sheet->column_count; i++) {
        TlText name = tl_text(sheet->columns[i].name);
        if (tl_names_find(self->mapping->automapped, name) == TL_NONE &&
            tl_names_count(evaluator->unmapped) < TL_COLUMNS_MAX)
            tl_names_add(evaluator->unmapped, name);
    }
}

gboolean
tl_flow_map(TlEvaluator *evaluator, TlSheet *sheet, GError **error)
{
    Mapper self = {.evaluator = evaluator, .mapping = evaluator->plan->mapping, .out = *sheet};
    compute_values(&self, sheet);
    check_values(&self);
    if (self.mapping->target != NULL)
        compute_targets(&self, sheet);
    if (self.rejected != NULL)
        drop_rejected(&self);
    count_values(&self, sheet);

    TlRows rows = {.schema = evaluator->plan->schema,
                   .count = self.out.count,
                   .times = self.out.times,
                   .matches = self.out.matches,
                   .targets = (TlValue *)self.targets};
    if (self.mapping->kind == TL_MAP_DOCUMENT)
        shape_documents(&self, &rows);
    else if (self.mapping->kind == TL_MAP_WRITE_BACK)
        shape_readings(&self, &rows);
    else
        shape_columns(&self, &rows);
    return tl_flow_give(evaluator, &rows, error);
}
