#include "common/plan/probe.h"

#include "common/plan/identity.h"

enum {
    BATCH = 1024
};

/* 2024-01-01T00:00:00Z: a leap year follows, with both changes of the clocks. */
#define FIRST_TIME (G_GINT64_CONSTANT(1704067200) * TL_SECOND)

/* Rows that stand for count matches from first_match, or else for one match at count times. */
typedef struct {
    const TlCompiler *compiler;
    guint32 first_match;
    const TlTime *times; /* NULL when the matches vary. */
    size_t count;
    const TlValue **inputs;
    TlArena *arena;
} Probe;

/* Whether a slot's reading always has the row's time. */
static gboolean
has_row_time(const TlPlan *plan, guint slot)
{
    const TlTimeline *timeline = plan->timeline;
    if (plan->matches->slots[slot].sample != TL_SAMPLE_PREVIOUS)
        return TRUE;
    for (guint other = 0; other < plan->matches->slot_count; other++)
        if (timeline->triggers[other] != (other == slot))
            return FALSE;
    return timeline->kind == TL_ROWS_ON;
}

static guint
input_reads(const TlCompiler *compiler, guint number, guint8 *known)
{
    const TlInput *input = tl_compiler_input(compiler, number);
    const TlTerm *term = tl_compiler_lineage(compiler, number)->term;
    if (input->constants != NULL)
        return input->rate == TL_PER_RUN ? 0 : TL_READS_MATCH;
    if (input->kind == TL_INPUT_SLOT_TIME)
        return has_row_time(compiler->plan, input->slot) ? TL_READS_TIME : TL_READS_DATA;
    if (input->kind >= TL_INPUT_ROW_TIME && input->kind <= TL_INPUT_PAGE_LAST)
        return TL_READS_TIME;
    if (term == NULL)
        return TL_READS_DATA;
    if (known[number] == 0) {
        guint count;
        const guint *inputs = tl_term_inputs(term, &count);
        for (guint i = 0; i < count; i++)
            known[number] |= input_reads(compiler, inputs[i], known);
    }
    return known[number];
}

guint
tl_probe_reads(const TlCompiler *compiler, const TlTerm *term)
{
    g_autofree guint8 *known = g_new0(guint8, compiler->inputs->len);
    guint reads = 0;
    guint count;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++)
        reads |= input_reads(compiler, inputs[i], known);
    return reads;
}

static TlValue
time_input(const TlPlan *plan, const TlInput *input, TlTime time)
{
    if (input->kind == TL_INPUT_PAGE)
        return tl_int64(tl_timeline_page(plan->timeline, time));
    if (input->kind == TL_INPUT_PAGE_FIRST || input->kind == TL_INPUT_PAGE_LAST)
        time =
            tl_timeline_page_start(plan->timeline, time) + (input->kind == TL_INPUT_PAGE_LAST) * plan->timeline->page;
    return tl_time_value(time, input->form, plan->zone);
}

static const TlValue *run(Probe *probe, const TlTerm *term);

static const TlValue *
fill(Probe *probe, guint number)
{
    const TlInput *input = tl_compiler_input(probe->compiler, number);
    const TlTerm *term = tl_compiler_lineage(probe->compiler, number)->term;
    if (input->constants != NULL && probe->times == NULL)
        return tl_constants_spread(input, probe->first_match, probe->count, probe->arena);
    if (input->constants == NULL && term != NULL)
        return run(probe, term);
    TlValue *values = tl_arena_array(probe->arena, TlValue, probe->count);
    for (size_t i = 0; i < probe->count; i++)
        values[i] = input->constants != NULL
                        ? input->constants[0]
                        : time_input(probe->compiler->plan, input, probe->times != NULL ? probe->times[i] : FIRST_TIME);
    return values;
}

static const TlValue *
run(Probe *probe, const TlTerm *term)
{
    guint count;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++)
        if (probe->inputs[inputs[i]] == NULL)
            probe->inputs[inputs[i]] = fill(probe, inputs[i]);
    return tl_term_run(term, probe->inputs, probe->count, probe->arena);
}

/* Numbers the rows' tuples on from those in seen. FALSE at the first that is there already, with both numbers. */
static gboolean
add_rows(Probe *probe, const GArray *values, TlIdentities *seen, guint32 pair[2])
{
    const TlCompiler *compiler = probe->compiler;
    g_autofree const TlValue **inputs = g_new0(const TlValue *, compiler->inputs->len);
    g_autofree const TlValue **columns = g_new0(const TlValue *, values->len + 1);
    g_autoptr(TlArena) arena = tl_arena_new();
    probe->inputs = inputs;
    probe->arena = arena;
    for (guint i = 0; i < values->len; i++)
        columns[i] = run(probe, &g_array_index(values, TlMapped, i).term);
    for (size_t row = 0; row < probe->count; row++) {
        for (guint i = 0; i < values->len; i++) {
            TlValue value = columns[i][row];
            TlType type = g_array_index(values, TlMapped, i).column.type;
            if (type != TL_NULL && type != value.type)
                tl_value_convert(&value, type, compiler->plan->zone, arena);
            tl_identities_add_part(seen, value);
        }
        pair[1] = tl_names_count(seen->seen);
        pair[0] = tl_identities_number(seen);
        if (pair[0] != pair[1])
            return FALSE;
    }
    return TRUE;
}

/* Those of values that can be computed now, and that read what is asked about. */
static GArray *
choose(const TlCompiler *compiler, const GArray *values, TlReads wanted)
{
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(TlMapped));
    for (guint i = 0; i < values->len; i++)
        if ((tl_probe_reads(compiler, &g_array_index(values, TlMapped, i).term) & (wanted | TL_READS_DATA)) == wanted)
            g_array_append_val(chosen, g_array_index(values, TlMapped, i));
    return chosen;
}

gboolean
tl_probe_tells_matches_apart(const TlCompiler *compiler, const GArray *values, guint32 pair[2])
{
    g_autoptr(GArray) chosen = choose(compiler, values, TL_READS_MATCH);
    g_auto(TlIdentities) seen = tl_identities_new();
    guint32 total = compiler->plan->matches->count;
    tl_names_reserve(seen.seen, total);
    for (guint32 first = 0; first < total; first += BATCH)
        if (!add_rows(&(Probe){.compiler = compiler, .first_match = first, .count = MIN(total - first, BATCH)}, chosen,
                      &seen, pair))
            return FALSE;
    return TRUE;
}

/* Row times that lie a step, a second, a minute, an hour, a day and a year apart: a format that leaves out any one
 * field confuses some two of them. */
static GArray *
spread_times(const TlPlan *plan, TlTime least_step)
{
    const TlTimeline *timeline = plan->timeline;
    TlTime step = timeline->kind == TL_ROWS_EVERY ? timeline->every : least_step;
    const struct {
        TlTime stride;
        guint count;
    } runs[] = {{step, 64},
                {TL_SECOND, 64},
                {TL_MINUTE, 64},
                {TL_HOUR, plan->zone == tl_zone_utc() ? 26 : 366 * 24},
                {TL_DAY, 800}};
    GArray *times = g_array_new(FALSE, FALSE, sizeof(TlTime));
    for (guint run = 0; run < G_N_ELEMENTS(runs); run++) {
        for (guint i = 0; i < runs[run].count && runs[run].stride * i < 50 * 365 * TL_DAY; i++) {
            TlTime time = tl_grid_floor(plan->zone, step, FIRST_TIME + runs[run].stride * i);
            g_array_append_val(times, time);
        }
    }
    g_array_sort(times, tl_time_compare);
    guint kept = 0;
    for (guint i = 0; i < times->len; i++)
        if (kept == 0 || g_array_index(times, TlTime, i) != g_array_index(times, TlTime, kept - 1))
            g_array_index(times, TlTime, kept++) = g_array_index(times, TlTime, i);
    return g_array_set_size(times, kept);
}

static gboolean
differ_at(const TlCompiler *compiler, const GArray *values, const TlTime *times, size_t count)
{
    g_autoptr(GArray) chosen = choose(compiler, values, TL_READS_TIME);
    g_auto(TlIdentities) seen = tl_identities_new();
    guint32 pair[2];
    return add_rows(&(Probe){.compiler = compiler, .times = times, .count = count}, chosen, &seen, pair);
}

gboolean
tl_probe_tells_times_apart(const TlCompiler *compiler, const GArray *values, TlTime least_step)
{
    g_autoptr(GArray) times = spread_times(compiler->plan, least_step);
    return differ_at(compiler, values, &g_array_index(times, TlTime, 0), times->len);
}

gboolean
tl_probe_changes_within_hour(const TlCompiler *compiler, const TlTerm *term)
{
    const TlTimeline *timeline = compiler->plan->timeline;
    if (timeline->kind == TL_ROWS_EVERY && timeline->every >= TL_HOUR)
        return FALSE;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(TlMapped));
    g_array_append_vals(values, &(TlMapped){.term = *term}, 1);
    const TlTime times[] = {FIRST_TIME, FIRST_TIME + TL_MINUTE};
    return differ_at(compiler, values, times, G_N_ELEMENTS(times));
}
