/* The lookup step: a row for each row of the file that has the key. */
#include "common/engine/flow.h"

/* The most rows that go on at once, so that a key with very many rows takes no more memory. */
enum {
    PIECE = 4096
};

typedef struct {
    TlEvaluator *evaluator;
    const TlStep *step;
    TlSheet *sheet;
    const TlValue **keys;
    guint32 *groups; /* By the sheet's row. */
    /* By the row that goes on: the sheet's row, and the file's or TL_NONE. */
    guint32 *chosen, *rows;
    size_t count;
} Join;

static void
find_groups(Join *join)
{
    const TlLookupStep *lookup = &join->step->lookup;
    TlSheet *sheet = join->sheet;
    join->keys = tl_arena_array(sheet->arena, const TlValue *, lookup->table->key_count);
    for (guint i = 0; i < lookup->table->key_count; i++)
        join->keys[i] = tl_sheet_run(sheet, &lookup->key_values[i]);
    join->groups = tl_arena_array(sheet->arena, guint32, sheet->count);
    if (lookup->groups == NULL)
        tl_lookup_find(lookup->table, join->keys, sheet->count, join->groups);
    for (size_t row = 0; lookup->groups != NULL && row < sheet->count; row++)
        join->groups[row] = lookup->groups[sheet->matches[row]];
}

static const char *
show_key(const Join *join, size_t row)
{
    const TlLookupStep *lookup = &join->step->lookup;
    GString *key = g_string_truncate(join->evaluator->text, 0);
    for (guint i = 0; i < lookup->table->key_count; i++) {
        if (i > 0)
            g_string_append(key, ", ");
        g_string_append(key, lookup->keys[i]);
        g_string_append(key, tl_is_null(join->keys[i][row]) ? " null" : " \"");
        tl_value_append(key, join->keys[i][row]);
        g_string_append(key, tl_is_null(join->keys[i][row]) ? "" : "\"");
    }
    return key->str;
}

static void
note_misses(const Join *join)
{
    const TlLookupStep *lookup = &join->step->lookup;
    TlStepState *state = tl_flow_state(join->evaluator, join->step);
    guint32 least = TL_NONE;
    for (guint32 row = 0; row < join->sheet->count; row++) {
        if (G_LIKELY(join->groups[row] != TL_NONE))
            continue;
        state->misses++;
        if (least == TL_NONE || tl_value_compare(join->keys[0][row], join->keys[0][least]) < 0)
            least = row;
        if (lookup->on_miss == TL_MISS_REJECT)
            tl_sheet_reject(join->sheet, row, &join->evaluator->receiver->rejects, "lookup_miss",
                            "%s has no row with %s; add one, or set \"on_miss\"", lookup->table->file,
                            show_key(join, row));
    }
    const char *example = least != TL_NONE ? show_key(join, least) : NULL;
    if (example != NULL && (state->least_miss == NULL || strcmp(example, state->least_miss) < 0)) {
        g_free(state->least_miss);
        state->least_miss = g_strdup(example);
    }
}

/* A result is no better than the key that found it. */
static void
lower_quality(const Join *join, TlValue *values)
{
    for (guint key = 0; key < join->step->lookup.table->key_count; key++)
        for (size_t i = 0; i < join->count; i++)
            values[i].quality = MAX(values[i].quality, join->keys[key][join->chosen[i]].quality);
}

static void
number_branches(const Join *join, TlSheet *out)
{
    const TlLookup *table = join->step->lookup.table;
    guint64 *branches = tl_arena_array(out->arena, guint64, out->count);
    for (size_t i = 0; i < out->count; i++) {
        guint32 within = join->rows[i] != TL_NONE ? join->rows[i] - table->starts[join->groups[join->chosen[i]]] : 0;
        branches[i] = (out->branches != NULL ? out->branches[i] * table->largest : 0) + within;
    }
    out->branches = branches;
}

static gboolean
add_results(const Join *join, TlSheet *out, GError **error)
{
    const TlStep *step = join->step;
    for (guint result = 0; result < step->count; result++) {
        TlValue *values = tl_arena_array(out->arena, TlValue, out->count);
        tl_lookup_gather(step->lookup.table, result, join->rows, out->count, values);
        if (step->lookup.groups == NULL)
            lower_quality(join, values);
        tl_sheet_put(out, out->column_count,
                     (TlSheetColumn){.name = step->names[result], .type = step->types[result], .values = values});
    }
    if (step->lookup.fans_out)
        number_branches(join, out);
    return step->lookup.collects ? tl_step_collect(join->evaluator, step, out, join->rows, error)
                                 : tl_flow_on(join->evaluator, step, out, error);
}

static gboolean
give_piece(Join *join, GError **error)
{
    TlStepState *state = tl_flow_state(join->evaluator, join->step);
    if (state->arena == NULL)
        state->arena = tl_arena_new();
    tl_arena_reset(state->arena);
    guint stage = tl_flow_stage(join->evaluator, join->step);
    TlSheet out = tl_sheet_select(join->sheet, join->chosen, join->count, stage, state->arena);
    gboolean given = add_results(join, &out, error);
    join->count = 0;
    return given;
}

static size_t
choose_capacity(const Join *join)
{
    if (!join->step->lookup.fans_out)
        return join->sheet->count;
    if (!join->sheet->plan->collects)
        return PIECE;
    const guint32 *starts = join->step->lookup.table->starts;
    size_t total = 0;
    for (size_t row = 0; row < join->sheet->count; row++)
        total += join->groups[row] != TL_NONE ? starts[join->groups[row] + 1] - starts[join->groups[row]] : 1;
    return total;
}

gboolean
tl_step_lookup(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    Join join = {.evaluator = evaluator, .step = step, .sheet = sheet};
    find_groups(&join);
    note_misses(&join);
    size_t capacity = choose_capacity(&join);
    join.chosen = tl_arena_array(sheet->arena, guint32, capacity);
    join.rows = tl_arena_array(sheet->arena, guint32, capacity);
    const guint32 *starts = step->lookup.table->starts;
    for (guint32 row = 0; row < sheet->count; row++) {
        guint32 group = join.groups[row];
        guint32 first = TL_NONE;
        guint32 count = step->lookup.on_miss == TL_MISS_KEEP;
        if (group != TL_NONE) {
            first = starts[group];
            count = starts[group + 1] - first;
        }
        for (guint32 i = 0; i < count; i++) {
            if (join.count == capacity && !give_piece(&join, error))
                return FALSE;
            join.chosen[join.count] = row;
            join.rows[join.count++] = first + i;
        }
    }
    if (!step->lookup.fans_out && join.count == sheet->count)
        return add_results(&join, sheet, error);
    return give_piece(&join, error);
}
