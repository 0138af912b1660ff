/* The steps that calculate, filter, and rearrange columns. */
#include "common/engine/flow.h"

gboolean
tl_step_calculate(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    const TlValue *values = tl_sheet_run(sheet, &step->term);
    if (step->kind == TL_STEP_TRANSFORM_COLUMN)
        tl_sheet_replace(sheet, step->column, step->term.type, values);
    else
        tl_sheet_put(sheet, sheet->column_count,
                     (TlSheetColumn){.name = step->column, .type = step->term.type, .values = values});
    return tl_flow_on(evaluator, step, sheet, error);
}

gboolean
tl_step_filter(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    const TlValue *truths = tl_sheet_run(sheet, &step->term);
    guint32 *chosen = tl_arena_array(sheet->arena, guint32, sheet->count);
    size_t count = 0;
    for (size_t row = 0; row < sheet->count; row++) {
        chosen[count] = (guint32)row;
        count += truths[row].type == TL_BOOLEAN && truths[row].integer != 0;
    }
    return tl_flow_on_some(evaluator, step, sheet, chosen, count, error);
}

gboolean
tl_step_rename_column(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    TlSheetColumn column = {
        .name = step->names[0], .type = step->term.type, .values = tl_sheet_run(sheet, &step->term)};
    int found = tl_sheet_find(sheet, step->column);
    if (found >= 0) {
        column.pinned = sheet->columns[found].pinned;
        if (column.values == sheet->columns[found].values)
            column.type = sheet->columns[found].type;
        sheet->columns[found].pinned = FALSE;
    }
    guint position = tl_sheet_vacate(sheet, step->column);

    /* A record that has the new name already, and lacks the old, keeps its value. */
    int taken = tl_sheet_find(sheet, column.name);
    if (taken >= 0 && strcmp(sheet->columns[taken].name, column.name) == 0) {
        column.values = tl_sheet_either(sheet, column.values, sheet->columns[taken].values);
        column.type = step->term.type;
    }
    tl_sheet_put(sheet, position, column);
    return tl_flow_on(evaluator, step, sheet, error);
}

gboolean
tl_step_change_type(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    for (guint i = 0; i < step->count; i++) {
        const TlValue *from = tl_sheet_run(sheet, &step->sources[i]);
        TlValue *to = tl_arena_array(sheet->arena, TlValue, sheet->count);
        for (size_t row = 0; row < sheet->count; row++) {
            to[row] = from[row];
            if (!tl_is_null(to[row]) && !tl_value_convert(&to[row], step->types[i], sheet->plan->zone, sheet->arena))
                to[row] = TL_NULL_VALUE;
        }
        tl_sheet_replace(sheet, step->names[i], step->types[i], to);
    }
    return tl_flow_on(evaluator, step, sheet, error);
}

/* Makes columns of the listed names that are slots, or fields that this batch lacks. */
static void
add_listed(TlSheet *sheet, const TlStep *step)
{
    for (guint i = 0; i < step->count; i++)
        if (tl_sheet_find(sheet, step->names[i]) < 0)
            tl_sheet_put(sheet, sheet->column_count,
                         (TlSheetColumn){.name = step->names[i],
                                         .type = step->sources[i].type,
                                         .values = tl_sheet_run(sheet, &step->sources[i])});
}

gboolean
tl_step_remove_columns(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    if (step->invert)
        add_listed(sheet, step);
    guint kept = 0;
    for (guint i = 0; i < sheet->column_count; i++)
        if (sheet->columns[i].pinned || !tl_step_picks(step, sheet->columns[i].name))
            sheet->columns[kept++] = sheet->columns[i];
    sheet->column_count = kept;
    return tl_flow_on(evaluator, step, sheet, error);
}

gboolean
tl_step_pin_columns(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    if (!step->invert)
        add_listed(sheet, step);
    for (guint i = 0; i < sheet->column_count; i++)
        sheet->columns[i].pinned = sheet->columns[i].pinned || tl_step_picks(step, sheet->columns[i].name);
    return tl_flow_on(evaluator, step, sheet, error);
}
