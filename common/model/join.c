/* A depth-first walk over the element slots. Those that hold all their candidates come last, since the others decide
 * what they hold. Each step takes its candidates from an index, so the work follows the number of matches. */
#include "common/model/join.h"

#include "common/model/candidates.h"
#include "common/model/formula.h"

/* Work is counted in candidates looked at. An expression, or a step of the walk, costs several. */
enum {
    MAX_WORK = 400000000,
    WHERE_COST = 8,
    STEP_COST = 8
};

/* After the relations, in the order in which they are applied. */
enum {
    DISTINCT = TL_RELATION_COUNT,
    WHERE
};

struct TlJoin {
    const TlRules *rules;
    guint *order; /* The element slots. */
    guint depth;
    TlCandidates **candidates; /* By slot, as are the next two. */
    GArray **found;
    guint32 *numbers;
    guint8 *taken; /* By element: whether a plain slot holds it now. */
    TlArena *arena;

    TlJoinFunc take;
    void *user;
    size_t work;
    gboolean matched;
    guint dead_level, dead_condition; /* The furthest that any dead end got. */
};

TlJoin *
tl_join_new(const TlRules *rules)
{
    size_t element_count = 0;
    if (rules->model != NULL)
        tl_model_elements(rules->model, &element_count);
    g_autoptr(TlJoin) join = g_new(TlJoin, 1);
    *join = (TlJoin){
        .rules = rules,
        .order = g_new(guint, rules->count),
        .candidates = g_new0(TlCandidates *, rules->count),
        .found = g_new0(GArray *, rules->count),
        .numbers = g_new0(guint32, rules->count),
        .taken = g_new0(guint8, element_count),
        .arena = tl_arena_new(),
    };
    gboolean possible = TRUE;
    for (gboolean all = FALSE; all <= TRUE; all++) {
        for (guint slot = 0; slot < rules->count; slot++) {
            if (rules->slots[slot].kind != TL_SLOT_ELEMENT || rules->slots[slot].all != all)
                continue;
            join->order[join->depth++] = slot;
            join->found[slot] = g_array_new(FALSE, FALSE, sizeof(guint32));
            join->candidates[slot] = tl_candidates_new(rules, slot);
            possible &= join->candidates[slot] != NULL;
        }
    }
    return possible ? g_steal_pointer(&join) : NULL;
}

void
tl_join_free(TlJoin *join)
{
    for (guint level = 0; level < join->depth; level++) {
        tl_candidates_free(join->candidates[join->order[level]]);
        g_array_unref(join->found[join->order[level]]);
    }
    g_free(join->order);
    g_free(join->candidates);
    g_free(join->found);
    g_free(join->numbers);
    g_free(join->taken);
    tl_arena_free(join->arena);
    g_free(join);
}

static void
note_dead_end(TlJoin *join, guint level, guint condition)
{
    if (level > join->dead_level || (level == join->dead_level && condition > join->dead_condition)) {
        join->dead_level = level;
        join->dead_condition = condition;
    }
}

/* The first relation with which the slot has no candidate. */
static TlRelation
blame_relation(TlJoin *join, guint slot)
{
    const guint *related = join->rules->rules[slot].related;
    TlRelation blamed = TL_RELATION_COUNT - 1;
    while (related[blamed] == TL_NONE)
        blamed--;
    for (TlRelation relation = 0; relation < blamed; relation++) {
        if (related[relation] == TL_NONE)
            continue;
        GArray *found = g_array_set_size(join->found[slot], 0);
        join->work += tl_candidates_find(join->candidates[slot], join->numbers, relation + 1, found);
        if (found->len == 0)
            blamed = relation;
    }
    g_array_set_size(join->found[slot], 0);
    return blamed;
}

static void
drop_taken(const TlJoin *join, GArray *found)
{
    guint32 *numbers = (guint32 *)found->data;
    guint length = 0;
    for (guint i = 0; i < found->len; i++)
        if (!join->taken[numbers[i]])
            numbers[length++] = numbers[i];
    g_array_set_size(found, length);
}

/* Leaves in found what the level's slot can hold, given the slots before it. */
static gboolean
find(TlJoin *join, guint level)
{
    guint slot = join->order[level];
    GArray *found = g_array_set_size(join->found[slot], 0);
    join->work += STEP_COST + tl_candidates_find(join->candidates[slot], join->numbers, TL_RELATION_COUNT, found);
    if (found->len == 0) {
        if (!join->matched)
            note_dead_end(join, level, blame_relation(join, slot));
        return TRUE;
    }
    drop_taken(join, found);
    const TlFormula *where = join->rules->rules[slot].formula;
    guint condition = DISTINCT;
    if (found->len > 0 && where != NULL && tl_formula_relates(where)) {
        condition = WHERE;
        join->work += (size_t)found->len * WHERE_COST;
        if (!tl_candidates_where(join->rules, slot, join->numbers, found, join->arena))
            return FALSE;
    }
    if (found->len == 0)
        note_dead_end(join, level, condition);
    return TRUE;
}

static gboolean
descend(TlJoin *join, guint level)
{
    if (level == join->depth) {
        join->matched = TRUE;
        return join->take(join->user, join->numbers, join->found);
    }
    guint slot = join->order[level];
    if (!find(join, level))
        return FALSE;
    if (join->work > MAX_WORK) {
        tl_rules_problem(join->rules, slot, NULL,
                         "there are too many combinations of elements to try; tie each slot to an earlier one with "
                         "child_of, parent_of, under, sibling_of or same");
        return FALSE;
    }
    const GArray *found = join->found[slot];
    if (join->rules->slots[slot].all)
        return found->len == 0 || descend(join, level + 1);
    for (guint i = 0; i < found->len; i++) {
        guint32 number = join->numbers[slot] = g_array_index(found, guint32, i);
        join->taken[number] = TRUE;
        gboolean go_on = descend(join, level + 1);
        join->taken[number] = FALSE;
        if (!go_on)
            return FALSE;
    }
    return TRUE;
}

static void
report_no_match(const TlJoin *join)
{
    static const char *const phrases[] = {"a child of", "the parent of", "under", "a sibling of"};
    const TlRules *rules = join->rules;
    guint slot = join->order[join->dead_level], condition = join->dead_condition;
    const TlRule *rule = &rules->rules[slot];
    const char *key = rules->slots[slot].key;
    if (condition == WHERE)
        tl_rules_problem(rules, slot, "where", "no match: %s holds for no element that is left for \"%s\"", rule->where,
                         key);
    else if (condition == DISTINCT)
        tl_rules_problem(rules, slot, NULL,
                         "no match: each element that is left for \"%s\" already fills another slot, and the elements "
                         "of a match are distinct",
                         key);
    else if (condition == TL_SAME)
        tl_rules_problem(rules, slot, "same", "no match: no element that is left for \"%s\" has the \"%s\" of \"%s\"",
                         key, rule->same_attribute, rules->slots[rule->related[TL_SAME]].key);
    else
        tl_rules_problem(rules, slot, tl_relation_names[condition],
                         "no match: no element that is left for \"%s\" is %s \"%s\"", key, phrases[condition],
                         rules->slots[rule->related[condition]].key);
}

gboolean
tl_join_run(TlJoin *join, TlJoinFunc take, void *user)
{
    join->take = take;
    join->user = user;
    join->work = 0;
    if (!descend(join, 0))
        return FALSE;
    if (!join->matched)
        report_no_match(join);
    return join->matched;
}
