#include "common/model/candidates.h"

#include "common/base/hint.h"
#include "common/model/formula.h"

typedef struct {
    const guint32 *numbers;
    size_t count;
} Span;

/* The candidates, grouped by a key that every element of the model has. */
typedef struct {
    guint32 *keys;   /* By element; TL_NONE for none. */
    guint32 *starts; /* By key, into numbers. */
    guint32 *numbers;
} Groups;

struct TlCandidates {
    const TlRules *rules;
    guint slot;
    const TlElement *elements;
    size_t element_count;
    GArray *numbers; /* guint32, ascending. */
    Groups by_parent, by_value;
};

typedef gboolean (*Test)(const TlElement *element, const void *wanted);

static gboolean
has_template(const TlElement *element, const void *wanted)
{
    const TlTemplate *template = element->template;
    while (template != NULL && template != wanted)
        template = template->base;
    return template != NULL;
}

static gboolean
has_category(const TlElement *element, const void *wanted)
{
    for (const char *at = element->categories; *at != '\0'; at += *at == ';') {
        TlText category = {at, strcspn(at, ";")};
        if (tl_text_equal_fold(category, tl_text(wanted)))
            return TRUE;
        at += category.length;
    }
    return FALSE;
}

static gboolean
has_name(const TlElement *element, const void *wanted)
{
    return tl_wildcard_matches(wanted, tl_text(element->name));
}

static gboolean
has_path(const TlElement *element, const void *wanted)
{
    return tl_wildcard_matches(wanted, tl_text(element->path));
}

static gboolean
has_attribute(const TlElement *element, const void *wanted)
{
    const TlRule *rule = wanted;
    if (tl_wildcard_is_literal(rule->attribute_wildcard))
        return tl_element_attribute(element, rule->attribute) != NULL;
    for (guint i = 0; i < element->attribute_count; i++)
        if (tl_wildcard_matches(rule->attribute_wildcard, tl_text(element->attributes[i].name)))
            return TRUE;
    return FALSE;
}

static const TlElement *
candidate(const TlCandidates *candidates, guint position)
{
    return &candidates->elements[g_array_index(candidates->numbers, guint32, position)];
}

/* FALSE, leaving the candidates as they were, if none passes. */
static gboolean
narrow(TlCandidates *candidates, Test test, const void *wanted)
{
    guint32 *numbers = (guint32 *)candidates->numbers->data;
    guint kept = 0;
    for (guint i = 0; i < candidates->numbers->len; i++)
        if (test(&candidates->elements[numbers[i]], wanted))
            numbers[kept++] = numbers[i];
    if (kept > 0)
        g_array_set_size(candidates->numbers, kept);
    return kept > 0;
}

static char *
suggest_property(const TlCandidates *candidates, TlPropertyId property, const char *wanted)
{
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    for (guint i = 0; i < candidates->numbers->len; i++) {
        TlMember member = {.element = candidate(candidates, i)};
        TlValue value = tl_member_property(&candidates->rules->slots[candidates->slot], &member, property, NULL);
        g_auto(GStrv) parts = g_strsplit(value.text, ";", property == TL_PROPERTY_CATEGORIES ? -1 : 1);
        for (char **part = parts; *part != NULL; part++)
            tl_names_add(names, tl_text(*part));
    }
    return tl_hint_nearest(wanted, names);
}

static gboolean
narrow_by_property(TlCandidates *candidates, const char *field, TlPropertyId property, const char *text, Test test,
                   const void *wanted)
{
    if (text == NULL || narrow(candidates, test, wanted))
        return TRUE;
    g_autofree char *hint = suggest_property(candidates, property, text);
    tl_rules_problem(candidates->rules, candidates->slot, field,
                     "no match: of the %u elements left, such as \"%s\", none has the %s \"%s\"%s",
                     candidates->numbers->len, candidate(candidates, 0)->path, field, text, hint);
    return FALSE;
}

static const TlTemplate *
find_template(const TlModel *model, const char *name)
{
    size_t count;
    const TlTemplate *templates = tl_model_templates(model, &count), *found = NULL;
    for (size_t i = 0; name != NULL && i < count; i++)
        if (found == NULL ? g_ascii_strcasecmp(templates[i].name, name) == 0 : g_str_equal(templates[i].name, name))
            found = &templates[i];
    return found;
}

static gboolean
narrow_by_attributes(TlCandidates *candidates)
{
    const TlRules *rules = candidates->rules;
    for (guint slot = 0; slot < rules->count; slot++) {
        const TlRule *rule = &rules->rules[slot];
        if (!rule->required || rules->slots[slot].of != candidates->slot || narrow(candidates, has_attribute, rule))
            continue;
        g_autofree char *hint = tl_model_suggest_attribute(rules->model, rule->attribute);
        tl_rules_problem(
            rules, slot, "required",
            "no match: of the %u elements left for \"%s\", such as \"%s\", none has the attribute \"%s\"%s",
            candidates->numbers->len, rules->slots[candidates->slot].key, candidate(candidates, 0)->path,
            rule->attribute, hint);
        return FALSE;
    }
    return TRUE;
}

typedef struct {
    const TlElement *elements;
    guint slot;
    const guint32 *others, *numbers;
} Trial;

static TlMember
trial_member(void *user, size_t row, guint slot)
{
    const Trial *trial = user;
    return (TlMember){&trial->elements[slot == trial->slot ? trial->numbers[row] : trial->others[slot]], NULL, TL_NONE};
}

gboolean
tl_candidates_where(const TlRules *rules, guint slot, const guint32 *others, GArray *numbers, TlArena *arena)
{
    size_t count;
    guint32 *kept = (guint32 *)numbers->data;
    Trial trial = {tl_model_elements(rules->model, &count), slot, others, kept};
    g_autoptr(GError) error = NULL;
    const TlValue *truths =
        tl_formula_run(rules->rules[slot].formula, trial_member, &trial, numbers->len, arena, &error);
    if (truths == NULL) {
        tl_rules_problem(rules, slot, "where", "%s", error->message);
        return FALSE;
    }
    guint length = 0;
    for (guint i = 0; i < numbers->len; i++)
        if (truths[i].type == TL_BOOLEAN && truths[i].integer)
            kept[length++] = kept[i];
    g_array_set_size(numbers, length);
    tl_arena_reset(arena);
    return TRUE;
}

static gboolean
narrow_by_where(TlCandidates *candidates)
{
    const TlRule *rule = &candidates->rules->rules[candidates->slot];
    if (rule->formula == NULL || tl_formula_relates(rule->formula))
        return TRUE;
    guint before = candidates->numbers->len;
    const char *example = candidate(candidates, 0)->path;
    g_autoptr(TlArena) arena = tl_arena_new();
    if (!tl_candidates_where(candidates->rules, candidates->slot, NULL, candidates->numbers, arena))
        return FALSE;
    if (candidates->numbers->len == 0)
        tl_rules_problem(candidates->rules, candidates->slot, "where",
                         "no match: %s holds for none of the %u elements left, such as \"%s\"", rule->where, before,
                         example);
    return candidates->numbers->len > 0;
}

/* Takes keys, none of which is above the number of elements. */
static Groups
group(const TlCandidates *candidates, guint32 *keys)
{
    const guint32 *numbers = (guint32 *)candidates->numbers->data;
    Groups groups = {keys, g_new0(guint32, candidates->element_count + 2), g_new(guint32, candidates->numbers->len)};
    for (guint i = 0; i < candidates->numbers->len; i++)
        if (keys[numbers[i]] != TL_NONE)
            groups.starts[keys[numbers[i]]]++;
    for (size_t key = 1; key < candidates->element_count + 2; key++)
        groups.starts[key] += groups.starts[key - 1];
    for (guint i = candidates->numbers->len; i-- > 0;)
        if (keys[numbers[i]] != TL_NONE)
            groups.numbers[--groups.starts[keys[numbers[i]]]] = numbers[i];
    return groups;
}

/* Roots share a parent that lies one past the last element. */
static guint32 *
parent_keys(const TlCandidates *candidates)
{
    guint32 *keys = g_new(guint32, candidates->element_count);
    for (size_t i = 0; i < candidates->element_count; i++) {
        const TlElement *parent = candidates->elements[i].parent;
        keys[i] = parent != NULL ? (guint32)(parent - candidates->elements) : (guint32)candidates->element_count;
    }
    return keys;
}

/* Values compare as text, so 7 and 7.0 are the same. */
static gboolean
group_by_value(TlCandidates *candidates, const char *name)
{
    guint32 *keys = g_new(guint32, candidates->element_count);
    g_autoptr(TlNames) values = tl_names_new(FALSE);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < candidates->element_count; i++) {
        const TlAttribute *attribute = tl_element_attribute(&candidates->elements[i], name);
        keys[i] = TL_NONE;
        if (attribute != NULL && !tl_is_null(attribute->value)) {
            tl_value_append(g_string_truncate(text, 0), attribute->value);
            keys[i] = tl_names_add(values, (TlText){text->str, text->len});
        }
    }
    candidates->by_value = group(candidates, keys);
    if (tl_names_count(values) > 0)
        return TRUE;
    g_autofree char *hint = tl_model_suggest_attribute(candidates->rules->model, name);
    tl_rules_problem(candidates->rules, candidates->slot, "same.attribute",
                     "no match: no element has a static value of \"%s\"%s", name, hint);
    return FALSE;
}

TlCandidates *
tl_candidates_new(const TlRules *rules, guint slot)
{
    g_autoptr(TlCandidates) candidates = g_new0(TlCandidates, 1);
    candidates->rules = rules;
    candidates->slot = slot;
    candidates->elements = tl_model_elements(rules->model, &candidates->element_count);
    candidates->numbers = g_array_sized_new(FALSE, FALSE, sizeof(guint32), (guint)candidates->element_count);
    for (guint32 i = 0; i < candidates->element_count; i++)
        g_array_append_val(candidates->numbers, i);
    if (candidates->element_count == 0) {
        tl_rules_problem(rules, slot, NULL, "no match: the model has no elements");
        return NULL;
    }

    const TlRule *rule = &rules->rules[slot];
    const TlTemplate *template = find_template(rules->model, rule->template_name);
    if (!narrow_by_property(candidates, "template", TL_PROPERTY_TEMPLATE, rule->template_name, has_template,
                            template) ||
        !narrow_by_property(candidates, "category", TL_PROPERTY_CATEGORIES, rule->category, has_category,
                            rule->category) ||
        !narrow_by_property(candidates, "name", TL_PROPERTY_NAME, rule->name, has_name, rule->name_wildcard) ||
        !narrow_by_property(candidates, "path", TL_PROPERTY_PATH, rule->path, has_path, rule->path_wildcard) ||
        !narrow_by_attributes(candidates) || !narrow_by_where(candidates))
        return NULL;
    candidates->by_parent = group(candidates, parent_keys(candidates));
    if (rule->same_attribute != NULL && !group_by_value(candidates, rule->same_attribute))
        return NULL;
    return g_steal_pointer(&candidates);
}

static void
clear_groups(Groups *groups)
{
    g_free(groups->keys);
    g_free(groups->starts);
    g_free(groups->numbers);
}

void
tl_candidates_free(TlCandidates *candidates)
{
    if (candidates == NULL)
        return;
    g_array_unref(candidates->numbers);
    clear_groups(&candidates->by_parent);
    clear_groups(&candidates->by_value);
    g_free(candidates);
}

static Span
group_span(const Groups *groups, guint32 key)
{
    if (key == TL_NONE)
        return (Span){groups->numbers, 0};
    return (Span){groups->numbers + groups->starts[key], groups->starts[key + 1] - groups->starts[key]};
}

/* How many candidates have a path that sorts before this one followed by the byte next. */
static size_t
count_before(const TlCandidates *candidates, const char *path, int next)
{
    size_t length = strlen(path), low = 0, high = candidates->numbers->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const char *other = candidate(candidates, (guint)middle)->path;
        int order = strncmp(other, path, length);
        if (order < 0 || (order == 0 && (guchar)other[length] < next))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The candidates whose paths begin with path and then a byte from first to last, which lie together. */
static Span
path_span(const TlCandidates *candidates, const char *path, int first, int last)
{
    size_t start = count_before(candidates, path, first);
    return (Span){(guint32 *)candidates->numbers->data + start, count_before(candidates, path, last + 1) - start};
}

static Span
related_span(const TlCandidates *candidates, TlRelation relation, guint32 other)
{
    const TlElement *element = &candidates->elements[other];
    switch (relation) {
    case TL_CHILD_OF:
        return group_span(&candidates->by_parent, other);
    case TL_SIBLING_OF:
        return group_span(&candidates->by_parent, candidates->by_parent.keys[other]);
    case TL_PARENT_OF:
        return path_span(candidates, element->parent != NULL ? element->parent->path : "", '\0', '\0');
    case TL_UNDER:
        return path_span(candidates, element->path, '/', '/');
    default:
        return group_span(&candidates->by_value, candidates->by_value.keys[other]);
    }
}

/* Each relation gives an ordered span. The shortest is walked, and the others are searched. */
size_t
tl_candidates_find(const TlCandidates *candidates, const guint32 *others, TlRelation until, GArray *found)
{
    const TlRule *rule = &candidates->rules->rules[candidates->slot];
    Span spans[TL_RELATION_COUNT] = {{(guint32 *)candidates->numbers->data, candidates->numbers->len}};
    guint count = 0, shortest = 0;
    for (TlRelation relation = 0; relation < until; relation++) {
        if (rule->related[relation] == TL_NONE)
            continue;
        spans[count] = related_span(candidates, relation, others[rule->related[relation]]);
        shortest = spans[count].count < spans[shortest].count ? count : shortest;
        count++;
    }
    guint length = found->len;
    g_array_append_vals(found, spans[shortest].numbers, (guint)spans[shortest].count);
    guint32 *numbers = (guint32 *)found->data;
    for (guint i = length; i < found->len; i++) {
        gboolean in_all = TRUE;
        for (guint j = 0; j < count && in_all; j++)
            in_all = j == shortest ||
                     bsearch(&numbers[i], spans[j].numbers, spans[j].count, sizeof *numbers, tl_number_compare) != NULL;
        if (in_all)
            numbers[length++] = numbers[i];
    }
    g_array_set_size(found, length);
    return spans[shortest].count;
}
