#include "common/engine/flow.h"

TlEvaluator *
tl_evaluator_new(const TlPlan *plan)
{
    TlEvaluator *evaluator = g_new(TlEvaluator, 1);
    *evaluator = (TlEvaluator){
        .plan = plan,
        .sampler = plan->matches != NULL ? tl_sampler_new(plan) : NULL,
        .arena = tl_arena_new(),
        .states = g_new0(TlStepState, plan->step_count),
        .text = g_string_new(NULL),
        .thinning = plan->compresses ? tl_thinning_new(plan) : NULL,
        .window = TL_ALL_TIME,
        .counted = tl_names_new(FALSE),
        .counts = g_array_new(FALSE, TRUE, sizeof(TlColumnCount)),
        .unmapped = tl_names_new(FALSE),
    };
    return evaluator;
}

static void
drop_held(TlStepState *state)
{
    if (state->held != NULL)
        state->free_held(g_steal_pointer(&state->held));
}

void
tl_evaluator_free(TlEvaluator *evaluator)
{
    if (evaluator == NULL)
        return;
    for (guint i = 0; i < evaluator->plan->step_count; i++) {
        drop_held(&evaluator->states[i]);
        g_clear_pointer(&evaluator->states[i].arena, tl_arena_free);
        g_free(evaluator->states[i].least_miss);
    }
    g_free(evaluator->states);
    g_clear_pointer(&evaluator->sampler, tl_sampler_free);
    g_clear_pointer(&evaluator->json, tl_json_reader_free);
    g_clear_pointer(&evaluator->thinning, tl_thinning_free);
    tl_arena_free(evaluator->arena);
    g_string_free(evaluator->text, TRUE);
    tl_names_free(evaluator->counted);
    g_array_unref(evaluator->counts);
    tl_names_free(evaluator->unmapped);
    g_free(evaluator);
}

static gboolean
run_from(TlEvaluator *evaluator, guint first, TlSheet *sheet, GError **error)
{
    static TlStepFunc *const functions[] = {
        [TL_STEP_ADD_COLUMN] = tl_step_calculate,    [TL_STEP_TRANSFORM_COLUMN] = tl_step_calculate,
        [TL_STEP_FILTER] = tl_step_filter,           [TL_STEP_RENAME_COLUMN] = tl_step_rename_column,
        [TL_STEP_CHANGE_TYPE] = tl_step_change_type, [TL_STEP_REMOVE_COLUMNS] = tl_step_remove_columns,
        [TL_STEP_PIN_COLUMNS] = tl_step_pin_columns, [TL_STEP_SPLIT_COLUMN] = tl_step_split_column,
        [TL_STEP_PARSE_JSON] = tl_step_parse_json,   [TL_STEP_PARSE_GPS] = tl_step_parse_gps,
        [TL_STEP_TRANSPOSE] = tl_step_transpose,     [TL_STEP_LOOKUP] = tl_step_lookup,
    };
    if (sheet->count == 0)
        return TRUE;
    if (first == evaluator->plan->step_count)
        return tl_flow_map(evaluator, sheet, error);
    const TlStep *step = &evaluator->plan->steps[first];
    return functions[step->kind](evaluator, step, sheet, error);
}

gboolean
tl_flow_on(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    return run_from(evaluator, tl_flow_stage(evaluator, step), sheet, error);
}

gboolean
tl_flow_on_some(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, const guint32 *chosen, size_t count,
                GError **error)
{
    if (count < sheet->count)
        *sheet = tl_sheet_select(sheet, chosen, count, tl_flow_stage(evaluator, step), sheet->arena);
    return tl_flow_on(evaluator, step, sheet, error);
}

static gboolean
hand_over(TlEvaluator *evaluator, const TlRows *rows, GError **error)
{
    evaluator->rows += rows->count;
    return rows->count == 0 || evaluator->receiver->rows(evaluator->receiver->user, rows, error);
}

static gboolean
hand_over_thinned(TlEvaluator *evaluator, GError **error)
{
    TlRows kept = tl_thinning_take(evaluator->thinning, evaluator->window);
    return hand_over(evaluator, &kept, error);
}

gboolean
tl_flow_give(TlEvaluator *evaluator, const TlRows *rows, GError **error)
{
    if (evaluator->thinning == NULL)
        return hand_over(evaluator, rows, error);
    /* A pattern's rows come in order, so a page is whole when the next begins. Any others wait for the end. */
    size_t first = 0;
    for (size_t row = 0; evaluator->plan->sequential == NULL && row < rows->count; row++) {
        gint64 page = tl_timeline_page(evaluator->plan->timeline, rows->times[row]);
        if (page == evaluator->page)
            continue;
        tl_thinning_add(evaluator->thinning, rows, first, row);
        if (!hand_over_thinned(evaluator, error))
            return FALSE;
        first = row;
        evaluator->page = page;
    }
    tl_thinning_add(evaluator->thinning, rows, first, rows->count);
    return TRUE;
}

static gboolean
evaluate_window(TlEvaluator *evaluator, const TlSlice *slice, TlMatchSet matches, TlWindow window,
                const TlReceiver *receiver, GError **error)
{
    evaluator->receiver = receiver;
    tl_sampler_start(evaluator->sampler, slice, matches, window);
    for (;;) {
        tl_arena_reset(evaluator->arena);
        TlSampled sampled;
        if (!tl_sampler_next(evaluator->sampler, evaluator->arena, &sampled))
            return TRUE;
        TlSheet sheet = {.plan = evaluator->plan,
                         .arena = evaluator->arena,
                         .count = sampled.count,
                         .inputs = (const TlValue **)sampled.inputs,
                         .times = sampled.times,
                         .matches = sampled.matches};
        if (!run_from(evaluator, 0, &sheet, error))
            return FALSE;
    }
}

static void
ignore_reject(G_GNUC_UNUSED void *user, G_GNUC_UNUSED const TlReject *reject)
{
}

gboolean
tl_evaluate(TlEvaluator *evaluator, const TlSlice *slice, TlMatchSet matches, TlWindow window,
            const TlReceiver *receiver, GError **error)
{
    if (evaluator->thinning == NULL || evaluator->plan->sequential != NULL || window.from >= window.to)
        return evaluate_window(evaluator, slice, matches, window, receiver, error);

    /* What compression keeps depends on the whole page, though the rest of it is no part of the answer. */
    const TlTimeline *timeline = evaluator->plan->timeline;
    TlWindow before = {MAX(tl_timeline_page_start(timeline, window.from), TL_TIME_MIN), window.from};
    TlWindow after = {window.to, MIN(tl_timeline_page_start(timeline, window.to - 1) + timeline->page, TL_TIME_MAX)};
    TlReceiver outside = {receiver->rows, receiver->user, {ignore_reject, NULL}};
    evaluator->window = window;
    gboolean done = evaluate_window(evaluator, slice, matches, before, &outside, error) &&
                    evaluate_window(evaluator, slice, matches, window, receiver, error) &&
                    evaluate_window(evaluator, slice, matches, after, &outside, error);
    evaluator->receiver = receiver;
    TlRows kept = tl_thinning_take(evaluator->thinning, window);
    return done && hand_over(evaluator, &kept, error);
}

gboolean
tl_evaluate_records(TlEvaluator *evaluator, const TlRows *records, const TlOrigins *origins, const TlReceiver *receiver,
                    GError **error)
{
    evaluator->receiver = receiver;
    tl_arena_reset(evaluator->arena);
    TlSheet sheet = tl_sheet_new(evaluator->plan, records->count, evaluator->arena);
    sheet.column_count = sheet.capacity = records->schema->count;
    sheet.columns = tl_arena_array(evaluator->arena, TlSheetColumn, sheet.column_count);
    for (guint i = 0; i < sheet.column_count; i++) {
        const TlColumn *column = &records->schema->columns[i];
        sheet.columns[i] = (TlSheetColumn){.name = column->name, .type = column->type, .values = records->cells[i]};
    }
    sheet.sparse = TRUE;
    sheet.times = records->times;
    sheet.matches = records->matches;
    sheet.origins = origins;
    return run_from(evaluator, 0, &sheet, error);
}

gboolean
tl_evaluate_finish(TlEvaluator *evaluator, const TlReceiver *receiver, GError **error)
{
    evaluator->receiver = receiver;
    for (guint i = 0; i < evaluator->plan->step_count; i++) {
        TlStepState *state = &evaluator->states[i];
        if (state->held != NULL && !state->finish(evaluator, &evaluator->plan->steps[i], error))
            return FALSE;
        drop_held(state);
    }
    return evaluator->thinning == NULL || hand_over_thinned(evaluator, error);
}
