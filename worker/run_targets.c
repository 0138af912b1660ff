/* A name can format the row's time in any way, so it is not analysed but tried: for the first match, at chosen times.
 */
#include "worker/run_targets.h"

#include "common/engine/samples.h"
#include "common/plan/mapping.h"

/* Whether the name is made only of the match and the row's time. */
static gboolean
can_try(const TlPlan *plan)
{
    if (plan->timeline == NULL || plan->mapping->target == NULL)
        return FALSE;
    guint count;
    const guint *inputs = tl_term_inputs(plan->mapping->target, &count);
    for (guint i = 0; i < count; i++) {
        TlInputKind kind = plan->inputs[inputs[i]].kind;
        if (kind != TL_INPUT_CONSTANT && kind != TL_INPUT_ROW_TIME && kind != TL_INPUT_PAGE &&
            kind != TL_INPUT_PAGE_FIRST && kind != TL_INPUT_PAGE_LAST)
            return FALSE;
    }
    return TRUE;
}

static char *
name_at(const TlPlan *plan, TlTime time)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    guint32 match = 0;
    TlSampling row = {.plan = plan, .arena = arena, .count = 1, .times = &time, .matches = &match};
    guint count;
    const guint *inputs = tl_term_inputs(plan->mapping->target, &count);
    const TlValue *const *columns = (const TlValue *const *)tl_sample_inputs(&row, inputs, count);
    GString *name = g_string_new(NULL);
    tl_value_append(name, *tl_term_run(plan->mapping->target, columns, 1, arena));
    return g_string_free(name, FALSE);
}

static gboolean
is_named(const TlPlan *plan, TlTime time, const char *name)
{
    g_autofree char *found = name_at(plan, time);
    return g_str_equal(found, name);
}

char *
tl_targets_signature(const TlPlan *plan)
{
    return can_try(plan) ? name_at(plan, 0) : g_strdup(plan->target != NULL ? plan->target : "");
}

/* A name such as the weekday alone comes round again, and then every file holds rows from all time. */
static gboolean
comes_round(const TlPlan *plan, TlTime start, TlTime time, const char *name)
{
    static const TlTime periods[] = {TL_MINUTE, TL_HOUR, 12 * TL_HOUR, 23 * TL_HOUR, 25 * TL_HOUR};
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        if (time - periods[i] < start && is_named(plan, time - periods[i], name))
            return TRUE;
    for (TlTime before = time - TL_DAY; before >= time - 366 * TL_DAY; before -= TL_DAY)
        if (before < start && is_named(plan, before, name))
            return TRUE;
    return FALSE;
}

TlTime
tl_targets_start(const TlPlan *plan, TlTime time)
{
    if (time <= 0 || !can_try(plan))
        return TL_TIME_MIN;
    g_autofree char *name = name_at(plan, time);
    TlTime start = time;
    TlTime step = 1;
    for (; is_named(plan, start - step, name); step *= 2)
        if ((start -= step) <= 0)
            return TL_TIME_MIN;
    while ((step /= 2) > 0)
        start -= is_named(plan, start - step, name) ? step : 0;
    return comes_round(plan, start, time, name) ? TL_TIME_MIN : start;
}
