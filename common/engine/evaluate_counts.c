/* What an evaluator counts on its way: values that were not good, lookups that missed, and columns left unmapped. */
#include "common/engine/flow.h"

static void
clear_column_count(void *count)
{
    g_free(((TlColumnCount *)count)->name);
}

static void
clear_lookup_count(void *count)
{
    g_free(((TlLookupCount *)count)->example);
}

TlEvaluateCounts *
tl_evaluate_counts_new(void)
{
    TlEvaluateCounts *counts = g_new0(TlEvaluateCounts, 1);
    counts->columns = g_array_new(FALSE, TRUE, sizeof(TlColumnCount));
    g_array_set_clear_func(counts->columns, clear_column_count);
    counts->lookups = g_array_new(FALSE, TRUE, sizeof(TlLookupCount));
    g_array_set_clear_func(counts->lookups, clear_lookup_count);
    counts->unmapped = g_ptr_array_new_with_free_func(g_free);
    return counts;
}

void
tl_evaluate_counts_free(TlEvaluateCounts *counts)
{
    if (counts == NULL)
        return;
    g_array_unref(counts->columns);
    g_array_unref(counts->lookups);
    g_ptr_array_unref(counts->unmapped);
    g_free(counts);
}

void
tl_flow_count(TlEvaluator *evaluator, const TlSheetColumn *column, size_t count)
{
    TlText name = tl_text(column->name);
    /* Records may name their fields without end, and a worker's memory must not follow. */
    guint32 number = tl_names_count(evaluator->counted) < TL_COLUMNS_MAX ? tl_names_add(evaluator->counted, name)
                                                                         : tl_names_find(evaluator->counted, name);
    if (number == TL_NONE)
        return;
    g_array_set_size(evaluator->counts, tl_names_count(evaluator->counted));
    TlColumnCount *counts = &g_array_index(evaluator->counts, TlColumnCount, number);
    for (const TlValue *value = column->values; value < column->values + count; value++) {
        if (G_LIKELY(value->quality == TL_GOOD) || value->type == TL_ABSENT)
            continue;
        counts->uncertain += value->quality == TL_UNCERTAIN;
        counts->bad += value->quality == TL_BAD;
        counts->empty += value->type == TL_NULL;
    }
}

static void
take_columns(TlEvaluator *evaluator, GArray *total)
{
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    for (guint i = 0; i < total->len; i++)
        tl_names_add(names, tl_text(g_array_index(total, TlColumnCount, i).name));
    for (guint i = 0; i < evaluator->counts->len; i++) {
        TlText name = tl_names_get(evaluator->counted, i);
        guint32 number = tl_names_add(names, name);
        if (number == total->len)
            g_array_append_vals(total, &(TlColumnCount){.name = g_strdup(name.data)}, 1);
        TlColumnCount *from = &g_array_index(evaluator->counts, TlColumnCount, i);
        TlColumnCount *to = &g_array_index(total, TlColumnCount, number);
        to->uncertain += from->uncertain;
        to->bad += from->bad;
        to->empty += from->empty;
        *from = (TlColumnCount){0};
    }
}

static void
take_lookups(TlEvaluator *evaluator, GArray *total)
{
    const TlPlan *plan = evaluator->plan;
    g_array_set_size(total, MAX(total->len, plan->lookups->len));
    guint number = 0;
    for (guint i = 0; i < plan->step_count; i++) {
        if (plan->steps[i].kind != TL_STEP_LOOKUP)
            continue;
        TlStepState *from = &evaluator->states[i];
        TlLookupCount *to = &g_array_index(total, TlLookupCount, number++);
        to->file = plan->steps[i].lookup.table->file;
        to->misses += from->misses;
        from->misses = 0;
        g_autofree char *example = g_steal_pointer(&from->least_miss);
        if (example != NULL && (to->example == NULL || strcmp(example, to->example) < 0)) {
            g_free(to->example);
            to->example = g_steal_pointer(&example);
        }
    }
}

static void
add_line(GPtrArray *lines, char *line)
{
    if (g_ptr_array_find_with_equal_func(lines, line, g_str_equal, NULL))
        g_free(line);
    else
        g_ptr_array_add(lines, line);
}

static void
take_unmapped(const TlEvaluator *evaluator, GPtrArray *lines)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(evaluator->plan->mapping->automap, "unmapped"), i, entry)
        add_line(lines, g_strdup_printf("%s column %s: %s", json_string_value(json_object_get(entry, "side")),
                                        json_string_value(json_object_get(entry, "column")),
                                        json_string_value(json_object_get(entry, "reason"))));
    for (guint32 number = 0; number < tl_names_count(evaluator->unmapped); number++)
        add_line(lines, g_strdup_printf("incoming column %s: the first records lacked it; map it under \"columns\"",
                                        tl_names_get(evaluator->unmapped, number).data));
}

void
tl_evaluator_take_counts(TlEvaluator *evaluator, TlEvaluateCounts *total)
{
    total->rows += evaluator->rows;
    evaluator->rows = 0;
    take_columns(evaluator, total->columns);
    take_lookups(evaluator, total->lookups);
    take_unmapped(evaluator, total->unmapped);
}
