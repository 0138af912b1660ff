#include "common/model/rules.h"

#include "common/base/hint.h"
#include "common/model/formula.h"

enum {
    MAX_SLOTS = 2000
};

const char *const tl_relation_names[] = {"child_of", "parent_of", "under", "sibling_of", "same"};

const char *const tl_sample_names[] = {
    "previous", "interpolated", "average", "time_average", "total",  "minimum",      "maximum",     "range",
    "count",    "start",        "end",     "delta",        "stddev", "percent_good", "percent_bad", NULL,
};

void
tl_rules_problem(const TlRules *rules, guint slot, const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strjoin(".", rules->rules[slot].place, field, NULL);
    tl_problem(rules->problems, path, "%s", message);
}

static TlWildcard *
read_wildcard(TlSettings *settings, const char *key, const char **text)
{
    *text = tl_settings_string(settings, key, NULL);
    if (*text == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    TlWildcard *wildcard = tl_wildcard_new(*text, &error);
    if (wildcard == NULL)
        tl_settings_problem(settings, key, "%s", error->message);
    return wildcard;
}

static guint
read_element_key(const TlRules *rules, TlSettings *settings, const char *field)
{
    const char *key = tl_settings_string(settings, field, NULL);
    if (key == NULL)
        return TL_NONE;
    guint slot = tl_names_find(rules->keys, tl_text(key));
    if (slot == TL_NONE) {
        g_autofree char *hint = tl_hint_nearest(key, rules->keys);
        tl_settings_problem(settings, field, "the pattern has no slot \"%s\"%s", key, hint);
    } else if (rules->slots[slot].kind != TL_SLOT_ELEMENT) {
        tl_settings_problem(settings, field, "\"%s\" is not an element slot", key);
        return TL_NONE;
    }
    return slot;
}

static guint
read_related(const TlRules *rules, guint slot, TlSettings *settings, const char *field)
{
    guint other = read_element_key(rules, settings, field);
    if (other != TL_NONE && other >= slot)
        tl_settings_problem(settings, field, "a relation needs an earlier slot, and \"%s\" is not before \"%s\"",
                            rules->slots[other].key, rules->slots[slot].key);
    else if (other != TL_NONE && rules->slots[other].all)
        tl_settings_problem(settings, field,
                            "\"%s\" holds all its candidates at once; put \"%s\" first, and relate \"%s\" to it",
                            rules->slots[other].key, rules->slots[slot].key, rules->slots[other].key);
    return other;
}

static void
read_element(TlRules *rules, guint slot, TlSettings *settings)
{
    TlRule *rule = &rules->rules[slot];
    rule->template_name = tl_settings_string(settings, "template", NULL);
    rule->category = tl_settings_string(settings, "category", NULL);
    rule->name_wildcard = read_wildcard(settings, "name", &rule->name);
    rule->path_wildcard = read_wildcard(settings, "path", &rule->path);
    rule->where = tl_settings_string(settings, "where", NULL);
    tl_settings_boolean(settings, "all", FALSE);
    for (TlRelation relation = 0; relation < TL_SAME; relation++)
        rule->related[relation] = read_related(rules, slot, settings, tl_relation_names[relation]);
    rule->related[TL_SAME] = TL_NONE;
    if (tl_settings_json(settings, "same") != NULL) {
        g_autoptr(TlSettings) same = tl_settings_child(settings, "same");
        tl_settings_require(same, "as");
        tl_settings_require(same, "attribute");
        rule->related[TL_SAME] = read_related(rules, slot, same, "as");
        rule->same_attribute = tl_settings_string(same, "attribute", NULL);
    }
    if (rules->model == NULL)
        tl_settings_problem(settings, NULL, "an element slot needs a model: name its file in the task's \"assets\"");
}

static void
read_sampling(TlSlot *slot, TlSettings *settings)
{
    slot->sample = tl_settings_choice(settings, "sample", tl_sample_names, TL_SAMPLE_PREVIOUS);
    slot->per = tl_settings_duration(settings, "per", TL_SECOND);
    slot->stale_after = tl_settings_duration(settings, "stale_after", TL_TIME_MAX);
    if (slot->per <= 0)
        tl_settings_problem(settings, "per", "must be longer than zero, such as \"1h\" for a flow per hour");
}

static void
read_attribute(TlRules *rules, guint number, TlSettings *settings)
{
    TlSlot *slot = &rules->slots[number];
    TlRule *rule = &rules->rules[number];
    tl_settings_require(settings, "of");
    tl_settings_require(settings, "attribute");
    slot->of = read_element_key(rules, settings, "of");
    slot->all = slot->of != TL_NONE && rules->slots[slot->of].all;
    rule->attribute_wildcard = read_wildcard(settings, "attribute", &rule->attribute);
    slot->wildcard = rule->attribute_wildcard != NULL && !tl_wildcard_is_literal(rule->attribute_wildcard);
    rule->required = tl_settings_boolean(settings, "required", FALSE);
    read_sampling(slot, settings);
}

static void
read_channel(TlSlot *slot, TlRule *rule, TlSettings *settings)
{
    tl_settings_require(settings, "tag");
    rule->tag = tl_settings_string(settings, "tag", NULL);
    rule->uom = tl_settings_string(settings, "uom", "");
    slot->datatype = tl_settings_datatype(settings, TL_DOUBLE);
    read_sampling(slot, settings);
}

static gboolean
check_key(const TlRules *rules, const char *key, const char *place)
{
    static const char *const reserved[] = {"scope", "global", "run", NULL};
    g_autofree char *folded = g_ascii_strdown(key, -1);
    if (key[0] == '\0' || strpbrk(key, ".[]") != NULL)
        tl_problem(rules->problems, place, "a slot's key is a word with no dot or bracket, such as \"pump\"");
    else if (g_strv_contains(reserved, folded))
        tl_problem(rules->problems, place, "tokens use \"%s\" for something else; give the slot another key", key);
    else if (tl_names_find(rules->keys, tl_text(key)) != TL_NONE)
        tl_problem(rules->problems, place, "another slot has the key \"%s\", and keys ignore case", key);
    else
        return TRUE;
    return FALSE;
}

/* Every slot's key and kind comes first, since an attribute may stand before its element. */
static void
declare_slots(TlRules *rules, json_t *pattern, TlArena *arena)
{
    const char *key;
    json_t *json;
    json_object_foreach (pattern, key, json) {
        g_autofree char *place = g_strconcat("pattern.", key, NULL);
        if ((json_is_string(json) && g_str_equal(key, "description")) || !check_key(rules, key, place))
            continue;
        TlSlotKind kind = TL_SLOT_ELEMENT;
        if (json_object_get(json, "of") != NULL || json_object_get(json, "attribute") != NULL)
            kind = TL_SLOT_ATTRIBUTE;
        else if (json_object_get(json, "tag") != NULL)
            kind = TL_SLOT_CHANNEL;
        tl_names_add(rules->keys, tl_text(key));
        rules->rules[rules->count].place = g_steal_pointer(&place);
        rules->slots[rules->count++] = (TlSlot){
            .key = tl_arena_copy(arena, key, strlen(key)),
            .kind = kind,
            .all = kind == TL_SLOT_ELEMENT && tl_json_says(json_object_get(json, "all"), TRUE),
            .per = TL_SECOND,
            .stale_after = TL_TIME_MAX,
        };
    }
}

static void
compile_formulas(TlRules *rules)
{
    for (guint slot = 0; slot < rules->count; slot++) {
        TlRule *rule = &rules->rules[slot];
        g_autoptr(GError) error = NULL;
        if (rule->where != NULL || rule->tag != NULL)
            rule->formula = tl_formula_new(rules, slot, &error);
        if (error != NULL)
            tl_rules_problem(rules, slot, rule->where != NULL ? "where" : "tag", "%s", error->message);
    }
}

TlRules *
tl_rules_read(json_t *pattern, const TlModel *model, const TlZone *zone, TlArena *arena, TlProblems *problems)
{
    size_t size = json_object_size(pattern);
    if (size > MAX_SLOTS) {
        tl_problem(problems, "pattern", "it has %zu slots, and the limit is %d", size, MAX_SLOTS);
        return NULL;
    }
    guint errors = problems->errors->len;
    g_autoptr(TlRules) rules = g_new(TlRules, 1);
    *rules = (TlRules){
        tl_arena_array(arena, TlSlot, size), g_new0(TlRule, size), 0, tl_names_new(TRUE), model, zone, problems};
    declare_slots(rules, pattern, arena);
    if (rules->count == 0 && problems->errors->len == errors)
        tl_problem(problems, "pattern", "must be an object with slots, such as {\"e1\": {\"template\": \"Pump\"}}");

    for (guint slot = 0; slot < rules->count; slot++) {
        json_t *json = json_object_get(pattern, rules->slots[slot].key);
        g_autoptr(TlSettings) settings = tl_settings_open(json, rules->rules[slot].place, problems);
        if (rules->slots[slot].kind == TL_SLOT_ELEMENT)
            read_element(rules, slot, settings);
        else if (rules->slots[slot].kind == TL_SLOT_ATTRIBUTE)
            read_attribute(rules, slot, settings);
        else
            read_channel(&rules->slots[slot], &rules->rules[slot], settings);
    }
    if (problems->errors->len == errors)
        compile_formulas(rules);
    return problems->errors->len == errors ? g_steal_pointer(&rules) : NULL;
}

void
tl_rules_free(TlRules *rules)
{
    for (guint slot = 0; slot < rules->count; slot++) {
        TlRule *rule = &rules->rules[slot];
        g_free(rule->place);
        g_clear_pointer(&rule->name_wildcard, tl_wildcard_free);
        g_clear_pointer(&rule->path_wildcard, tl_wildcard_free);
        g_clear_pointer(&rule->attribute_wildcard, tl_wildcard_free);
        g_clear_pointer(&rule->formula, tl_formula_free);
    }
    g_free(rules->rules);
    tl_names_free(rules->keys);
    g_free(rules);
}
