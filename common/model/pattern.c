/* Turns each way to fill the element slots into matches. The join runs twice: first to count, so that a pattern past
 * the limits is refused before it takes memory, and then to fill. */
#include "common/model/formula.h"
#include "common/model/join.h"

enum {
    MAX_MEMBERS = 50000000,
    CHANNEL_BATCH = 4096,
    TAG_BATCH = 256
};

typedef struct {
    const TlRules *rules;
    TlMatches *matches;
    const TlElement *elements;
    TlFill *fills; /* NULL while counting. */
    size_t count, member_count;

    /* By slot. An attribute slot's state stands while its element slot holds the same. */
    TlFill *current;
    GArray **held; /* guint32: an element slot's elements. */
    gboolean *changed;
    GPtrArray **options; /* The attributes that a wildcard stands for. */
    guint *choices;      /* Which of those is in the slot. */

    TlMember *unbound[TAG_BATCH]; /* Those whose tags have no number yet. */
    guint unbound_count;
} Filler;

static int
compare_attributes(const void *a, const void *b)
{
    return strcmp((*(const TlAttribute *const *)a)->name, (*(const TlAttribute *const *)b)->name);
}

static const TlElement *
held_element(const Filler *filler, guint slot, guint member)
{
    return &filler->elements[g_array_index(filler->held[slot], guint32, member)];
}

static void
list_options(Filler *filler, guint slot)
{
    guint of = filler->rules->slots[slot].of;
    GPtrArray *options = filler->options[slot];
    g_autoptr(TlNames) seen = filler->held[of]->len > 1 ? tl_names_new(TRUE) : NULL;
    g_ptr_array_set_size(options, 0);
    for (guint member = 0; member < filler->held[of]->len; member++) {
        const TlElement *element = held_element(filler, of, member);
        for (guint i = 0; i < element->attribute_count; i++) {
            TlText name = tl_text(element->attributes[i].name);
            if ((seen != NULL && tl_names_find(seen, name) != TL_NONE) ||
                !tl_wildcard_matches(filler->rules->rules[slot].attribute_wildcard, name))
                continue;
            if (seen != NULL)
                tl_names_add(seen, name);
            g_ptr_array_add(options, (void *)&element->attributes[i]);
        }
    }
    if (seen != NULL)
        g_ptr_array_sort(options, compare_attributes);
}

static const TlAttribute *
member_attribute(const Filler *filler, guint slot, const TlElement *element)
{
    const TlSlot *spec = &filler->rules->slots[slot];
    if (spec->kind == TL_SLOT_ELEMENT || (spec->wildcard && filler->options[slot]->len == 0))
        return NULL;
    if (!spec->wildcard)
        return tl_element_attribute(element, filler->rules->rules[slot].attribute);
    const TlAttribute *chosen = filler->options[slot]->pdata[filler->choices[slot]];
    return spec->all ? tl_element_attribute(element, chosen->name) : chosen;
}

static void
bind_tags(Filler *filler)
{
    TlText tags[TAG_BATCH];
    guint32 numbers[TAG_BATCH];
    for (guint i = 0; i < filler->unbound_count; i++)
        tags[i] = tl_text(filler->unbound[i]->attribute->tag);
    tl_names_add_all(filler->matches->tags, tags, filler->unbound_count, numbers);
    for (guint i = 0; i < filler->unbound_count; i++)
        filler->unbound[i]->tag = numbers[i];
    filler->unbound_count = 0;
}

static void
fill_slot(Filler *filler, guint slot)
{
    TlSlot *spec = &filler->rules->slots[slot];
    guint of = spec->kind == TL_SLOT_ELEMENT ? slot : spec->of;
    guint32 count = filler->held[of]->len;
    filler->member_count += count;
    if (filler->fills == NULL)
        return;
    TlMember *members = tl_arena_array(filler->matches->arena, TlMember, count);
    for (guint32 i = 0; i < count; i++) {
        const TlElement *element = held_element(filler, of, i);
        const TlAttribute *attribute = member_attribute(filler, slot, element);
        members[i] = (TlMember){element, attribute, TL_NONE};
        if (attribute != NULL && attribute->tag != NULL)
            filler->unbound[filler->unbound_count++] = &members[i];
        if (filler->unbound_count == TAG_BATCH)
            bind_tags(filler);
        if (attribute == NULL || (attribute->tag == NULL && tl_is_null(attribute->value)))
            continue;
        filler->rules->rules[slot].mixed |=
            spec->datatype != TL_NULL && (spec->datatype == TL_STRING) != (attribute->datatype == TL_STRING);
        spec->datatype = tl_datatype_widen(spec->datatype, attribute->datatype);
    }
    filler->current[slot] = (TlFill){members, count};
}

static void
hold(Filler *filler, guint slot, const guint32 *numbers, guint count)
{
    GArray *held = filler->held[slot];
    filler->changed[slot] = held->len != count || memcmp(held->data, numbers, count * sizeof *numbers) != 0;
    if (!filler->changed[slot])
        return;
    g_array_append_vals(g_array_set_size(held, 0), numbers, count);
    fill_slot(filler, slot);
}

/* Moves the wildcards to their next combination, the last one fastest. FALSE when they are back at the first. */
static gboolean
next_choice(Filler *filler)
{
    for (guint slot = filler->rules->count; slot-- > 0;) {
        if (filler->options[slot]->len < 2)
            continue;
        filler->choices[slot] = (filler->choices[slot] + 1) % filler->options[slot]->len;
        fill_slot(filler, slot);
        if (filler->choices[slot] > 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean
within_limits(const Filler *filler)
{
    TlProblems *problems = filler->rules->problems;
    if (filler->count > TL_MAX_MATCHES)
        tl_problem(problems, "pattern",
                   "it has over %d matches, which is the limit; slots with no relation pair all with all, so add one "
                   "such as sibling_of, or narrow a slot",
                   TL_MAX_MATCHES);
    else if (MAX(filler->member_count, filler->count * filler->rules->count) > MAX_MEMBERS)
        tl_problem(problems, "pattern",
                   "its matches hold over %d elements and attributes in all, which is the limit; narrow a slot",
                   MAX_MEMBERS);
    else
        return TRUE;
    return FALSE;
}

static gboolean
add_matches(void *user, const guint32 *numbers, GArray *const *groups)
{
    Filler *filler = user;
    const TlRules *rules = filler->rules;
    for (guint slot = 0; slot < rules->count; slot++) {
        if (rules->slots[slot].kind == TL_SLOT_ELEMENT && rules->slots[slot].all)
            hold(filler, slot, (const guint32 *)groups[slot]->data, groups[slot]->len);
        else if (rules->slots[slot].kind == TL_SLOT_ELEMENT)
            hold(filler, slot, &numbers[slot], 1);
    }
    for (guint slot = 0; slot < rules->count; slot++) {
        if (rules->slots[slot].kind != TL_SLOT_ATTRIBUTE || !filler->changed[rules->slots[slot].of])
            continue;
        if (rules->slots[slot].wildcard)
            list_options(filler, slot);
        fill_slot(filler, slot);
    }
    do {
        if (filler->fills != NULL)
            memcpy(&filler->fills[filler->count * rules->count], filler->current, rules->count * sizeof(TlFill));
        filler->count++;
        if (!within_limits(filler))
            return FALSE;
    } while (next_choice(filler));
    return TRUE;
}

/* Returns the number of matches, or 0 with a problem. */
static size_t
run_join(const TlRules *rules, TlJoin *join, TlMatches *matches, TlFill *fills)
{
    Filler filler = {
        .rules = rules,
        .matches = matches,
        .fills = fills,
        .current = g_new0(TlFill, rules->count),
        .held = g_new(GArray *, rules->count),
        .changed = g_new0(gboolean, rules->count),
        .options = g_new(GPtrArray *, rules->count),
        .choices = g_new0(guint, rules->count),
    };
    size_t element_count;
    if (rules->model != NULL)
        filler.elements = tl_model_elements(rules->model, &element_count);
    for (guint slot = 0; slot < rules->count; slot++) {
        filler.held[slot] = g_array_new(FALSE, FALSE, sizeof(guint32));
        filler.options[slot] = g_ptr_array_new();
    }
    gboolean done = tl_join_run(join, add_matches, &filler);
    if (filler.unbound_count > 0)
        bind_tags(&filler);
    for (guint slot = 0; slot < rules->count; slot++) {
        g_array_unref(filler.held[slot]);
        g_ptr_array_unref(filler.options[slot]);
    }
    g_free(filler.current);
    g_free(filler.held);
    g_free(filler.changed);
    g_free(filler.options);
    g_free(filler.choices);
    return done ? filler.count : 0;
}

static void
require_case_among(TlNames *tags, const TlText *others, size_t count)
{
    guint32 numbers[TAG_BATCH];
    tl_names_find_all(tags, others, count, numbers);
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != TL_NONE && !tl_text_equal(tl_names_get(tags, numbers[i]), others[i]))
            tl_names_require_case(tags, numbers[i]);
}

/* A reading of a tag that the pattern leaves out must not pass for one that differs from it only in case. */
static void
separate_twins(const TlModel *model, TlNames *tags)
{
    size_t count, held = 0;
    const TlElement *elements = tl_model_elements(model, &count);
    TlText others[TAG_BATCH];
    for (size_t i = 0; i < count; i++) {
        for (guint j = 0; j < elements[i].attribute_count; j++) {
            if (elements[i].attributes[j].tag != NULL)
                others[held++] = tl_text(elements[i].attributes[j].tag);
            if (held == TAG_BATCH) {
                require_case_among(tags, others, held);
                held = 0;
            }
        }
    }
    if (held > 0)
        require_case_among(tags, others, held);
}

typedef struct {
    const TlMatches *matches;
    guint32 first;
} Batch;

static TlMember
batch_member(void *user, size_t row, guint slot)
{
    const Batch *batch = user;
    return tl_matches_fill(batch->matches, batch->first + (guint32)row, slot)->members[0];
}

static TlMember
make_channel(TlMatches *matches, TlAttribute attribute, TlValue tag, TlArena *scratch)
{
    if (!tl_value_convert(&tag, TL_STRING, tl_zone_utc(), scratch) || tl_is_null(tag) || tag.length == 0)
        return (TlMember){.tag = TL_NONE};
    guint32 number = tl_names_find(matches->tags, tl_value_text(tag));
    number = number != TL_NONE ? number : tl_names_add(matches->tags, tl_value_text(tag));
    attribute.name = attribute.tag = tl_arena_copy(matches->arena, tag.text, tag.length);
    TlAttribute *kept = tl_arena_array(matches->arena, TlAttribute, 1);
    *kept = attribute;
    return (TlMember){NULL, kept, number};
}

static gboolean
fill_channel(const TlRules *rules, guint slot, TlMatches *matches, TlFill *fills)
{
    const TlRule *rule = &rules->rules[slot];
    const char *uom = tl_arena_copy(matches->arena, rule->uom, strlen(rule->uom));
    TlAttribute attribute = {"", "", "", uom, NULL, TL_NULL_VALUE, rules->slots[slot].datatype, TRUE};
    TlMember *members = tl_arena_array(matches->arena, TlMember, matches->count);
    g_autoptr(TlArena) scratch = tl_arena_new();
    for (Batch batch = {matches, 0}; batch.first < matches->count; batch.first += CHANNEL_BATCH) {
        guint32 count = MIN(matches->count - batch.first, CHANNEL_BATCH);
        g_autoptr(GError) error = NULL;
        const TlValue *tags = tl_formula_run(rule->formula, batch_member, &batch, count, scratch, &error);
        if (tags == NULL) {
            tl_rules_problem(rules, slot, "tag", "%s", error->message);
            return FALSE;
        }
        for (guint32 match = batch.first; match < batch.first + count; match++) {
            members[match] = make_channel(matches, attribute, tags[match - batch.first], scratch);
            fills[(size_t)match * rules->count + slot] = (TlFill){&members[match], 1};
        }
        if (tl_names_count(matches->tags) > TL_MAX_TAGS) {
            tl_rules_problem(rules, slot, "tag", "the pattern binds over %d tags, which is the limit", TL_MAX_TAGS);
            return FALSE;
        }
        tl_arena_reset(scratch);
    }
    return TRUE;
}

/* The first member whose attribute has the datatype, or with TL_NULL has any; else NULL. */
static const TlMember *
find_member(const TlMatches *matches, guint slot, TlType datatype)
{
    for (guint32 match = 0; match < matches->count; match++) {
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        if (match > 0 && fill->members == tl_matches_fill(matches, match - 1, slot)->members)
            continue;
        for (const TlMember *member = fill->members; member < fill->members + fill->count; member++)
            if (member->attribute != NULL && (datatype == TL_NULL || member->attribute->datatype == datatype))
                return member;
    }
    return NULL;
}

static void
finish_attribute(const TlRules *rules, guint slot, const TlMatches *matches)
{
    TlSlot *spec = &rules->slots[slot];
    const TlRule *rule = &rules->rules[slot];
    g_autofree char *path = g_strconcat(rule->place, ".attribute", NULL);
    if (rule->mixed && !spec->wildcard) {
        const TlMember *member = find_member(matches, slot, TL_STRING);
        tl_problem_warn(rules->problems, path,
                        "\"%s\" is text in \"%s\" and not in others, so it is read as text in all",
                        member->attribute->name, member->element->path);
    } else if (spec->datatype == TL_NULL && find_member(matches, slot, TL_NULL) == NULL) {
        g_autofree char *hint = tl_model_suggest_attribute(rules->model, rule->attribute);
        tl_problem_warn(rules->problems, path,
                        "no element in \"%s\" has the attribute \"%s\", so the slot is always empty%s",
                        rules->slots[spec->of].key, rule->attribute, hint);
    }
    spec->datatype = spec->datatype != TL_NULL ? spec->datatype : TL_DOUBLE;
}

TlMatches *
tl_pattern_match(json_t *pattern, const TlModel *model, const TlZone *zone, TlProblems *problems)
{
    g_autoptr(TlMatches) matches = g_new0(TlMatches, 1);
    matches->arena = tl_arena_new();
    matches->tags = tl_names_new(TRUE);
    g_autoptr(TlRules) rules = tl_rules_read(pattern, model, zone, matches->arena, problems);
    g_autoptr(TlJoin) join = rules != NULL ? tl_join_new(rules) : NULL;
    size_t count = join != NULL ? run_join(rules, join, matches, NULL) : 0;
    if (count == 0)
        return NULL;

    TlFill *fills = tl_arena_array(matches->arena, TlFill, count * rules->count);
    matches->slots = rules->slots;
    matches->slot_count = rules->count;
    matches->fills = fills;
    matches->count = (guint32)run_join(rules, join, matches, fills);
    if (model != NULL)
        separate_twins(model, matches->tags);
    for (guint slot = 0; slot < rules->count; slot++) {
        if (rules->slots[slot].kind == TL_SLOT_ATTRIBUTE)
            finish_attribute(rules, slot, matches);
        else if (rules->slots[slot].kind == TL_SLOT_CHANNEL && !fill_channel(rules, slot, matches, fills))
            return NULL;
    }
    return g_steal_pointer(&matches);
}

void
tl_matches_free(TlMatches *matches)
{
    if (matches == NULL)
        return;
    tl_names_free(matches->tags);
    tl_arena_free(matches->arena);
    g_free(matches);
}
