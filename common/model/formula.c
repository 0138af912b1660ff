#include "common/model/formula.h"

#include "common/base/error.h"
#include "common/base/hint.h"
#include "common/lang/program.h"

/* What one token reads. */
typedef struct {
    guint slot;
    char *attribute; /* Of the slot's element; NULL for what the slot itself holds. */
    TlPropertyId property;
    TlType type;
    char *uom;
} Reference;

struct TlFormula {
    const TlRules *rules;
    guint slot;
    GArray *references; /* By input. */
    TlProgram *program;
};

static void
clear_reference(void *data)
{
    Reference *reference = data;
    g_free(reference->attribute);
    g_free(reference->uom);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reference, clear_reference)

static gboolean
find_property(TlKeyKind kind, const char *name, TlPropertyId *id)
{
    const TlProperty *property = tl_property_find(kind, name, NULL);
    if (property == NULL || (property->id != TL_PROPERTY_VALUE && property->rate > TL_PER_MATCH))
        return FALSE;
    *id = property->id;
    return TRUE;
}

/* [name], [RatedPower] or [RatedPower.uom], of an element. */
static void
refer_to_element(const char *name, Reference *reference)
{
    if (find_property(TL_KEY_ELEMENT, name, &reference->property))
        return;
    const char *dot = strrchr(name, '.');
    gboolean has_property = dot != NULL && find_property(TL_KEY_ATTRIBUTE, dot + 1, &reference->property);
    reference->attribute = has_property ? g_strndup(name, (size_t)(dot - name)) : g_strdup(name);
}

static gboolean
refer_to_attribute(const TlFormula *formula, const char *property, Reference *reference, GError **error)
{
    const TlRules *rules = formula->rules;
    const TlSlot *slot = &rules->slots[reference->slot];
    if (!find_property(TL_KEY_ATTRIBUTE, property, &reference->property))
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" is not known before readings are; use value, name, path, description, categories, uom, "
                       "datatype or tag",
                       property);
    if (!slot->wildcard) {
        reference->attribute = g_strdup(rules->rules[reference->slot].attribute);
        reference->slot = slot->of;
    } else if (rules->slots[formula->slot].kind == TL_SLOT_ELEMENT) {
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" holds many attributes in turn; name the one that you mean",
                       slot->key);
    }
    return TRUE;
}

static gboolean
resolve(const TlFormula *formula, const char *name, Reference *reference, GError **error)
{
    const TlRules *rules = formula->rules;
    gboolean in_where = rules->slots[formula->slot].kind == TL_SLOT_ELEMENT;
    g_autofree char *key = g_strndup(name, strcspn(name, "."));
    const char *rest = name[strlen(key)] == '.' ? name + strlen(key) + 1 : NULL;
    reference->slot = tl_names_find(rules->keys, tl_text(key));
    if (reference->slot == TL_NONE && in_where) {
        reference->slot = formula->slot;
        refer_to_element(name, reference);
    } else if (reference->slot == TL_NONE) {
        g_autofree char *hint = tl_hint_nearest(key, rules->keys);
        return tl_fail(error, TL_ERROR_INVALID, "a tag can read only the pattern's slots, and none is \"%s\"%s", key,
                       hint);
    } else if (rules->slots[reference->slot].kind == TL_SLOT_CHANNEL) {
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" is a channel, which has no static value", key);
    } else if (rules->slots[reference->slot].kind == TL_SLOT_ELEMENT) {
        if (rest == NULL)
            return tl_fail(error, TL_ERROR_INVALID, "an element has no value; write [%s.name] or [%s.path]", key, key);
        refer_to_element(rest, reference);
    } else if (!refer_to_attribute(formula, rest != NULL ? rest : "value", reference, error)) {
        return FALSE;
    }

    const TlSlot *slot = &rules->slots[reference->slot];
    if (reference->slot != formula->slot && slot->all)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" holds many elements, so it has no one value", slot->key);
    if (in_where && reference->slot > formula->slot)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" comes later in the pattern; put the condition there",
                       slot->key);
    return TRUE;
}

static gboolean
find_type(const TlModel *model, Reference *reference, GError **error)
{
    reference->type = reference->property == TL_PROPERTY_VALUE ? TL_NULL : TL_STRING;
    if (reference->attribute == NULL)
        return TRUE;
    size_t count;
    const TlElement *elements = tl_model_elements(model, &count);
    gboolean found = FALSE, tagged = FALSE;
    TlType type = TL_NULL;
    for (size_t i = 0; i < count; i++) {
        const TlAttribute *attribute = tl_element_attribute(&elements[i], reference->attribute);
        found |= attribute != NULL;
        tagged |= attribute != NULL && attribute->tag != NULL;
        type = attribute != NULL ? tl_datatype_widen(type, attribute->value.type) : type;
    }
    if (!found) {
        g_autofree char *hint = tl_model_suggest_attribute(model, reference->attribute);
        return tl_fail(error, TL_ERROR_INVALID, "no slot, property or attribute is named \"%s\"%s",
                       reference->attribute, hint);
    }
    if (reference->property == TL_PROPERTY_VALUE && type == TL_NULL && tagged)
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" has a tag, and only static values are known here; test readings in a \"filter\" step",
                       reference->attribute);
    /* Where some assets have text and others numbers, each keeps its own type. */
    if (reference->property == TL_PROPERTY_VALUE && type != TL_STRING)
        reference->type = type;
    return TRUE;
}

static gboolean
bind_token(void *user, const TlToken *token, TlBinding *binding, GError **error)
{
    TlFormula *formula = user;
    g_auto(Reference) reference = {.property = TL_PROPERTY_VALUE, .uom = g_strdup(token->uom)};
    if (!resolve(formula, token->name, &reference, error) || !find_type(formula->rules->model, &reference, error))
        return FALSE;
    if (reference.uom != NULL && reference.property != TL_PROPERTY_VALUE)
        return tl_fail(error, TL_ERROR_INVALID, "Uom= converts only a value");
    if (reference.uom != NULL)
        reference.type = TL_DOUBLE;
    *binding = (TlBinding){formula->references->len, reference.type, TL_PER_MATCH};
    g_array_append_val(formula->references, reference);
    reference = (Reference){0};
    return TRUE;
}

TlFormula *
tl_formula_new(const TlRules *rules, guint slot, GError **error)
{
    g_autoptr(TlFormula) formula = g_new(TlFormula, 1);
    *formula = (TlFormula){rules, slot, g_array_new(FALSE, FALSE, sizeof(Reference)), NULL};
    g_array_set_clear_func(formula->references, clear_reference);
    const TlRule *rule = &rules->rules[slot];
    TlLanguage language = {{bind_token, formula}, rules->zone, tl_model_units(rules->model)};
    formula->program = rule->where != NULL ? tl_compile_expression(rule->where, &language, error)
                                           : tl_compile_value(rule->tag, &language, error);
    if (formula->program == NULL)
        return NULL;
    TlType type = tl_program_type(formula->program);
    if (rule->where != NULL && type != TL_BOOLEAN && type != TL_NULL) {
        tl_fail(error, TL_ERROR_INVALID, "\"%s\" gives a %s; write a condition, such as [RatedPower] > 50", rule->where,
                tl_type_name(type));
        return NULL;
    }
    return g_steal_pointer(&formula);
}

void
tl_formula_free(TlFormula *formula)
{
    g_array_unref(formula->references);
    g_clear_pointer(&formula->program, tl_program_free);
    g_free(formula);
}

gboolean
tl_formula_relates(const TlFormula *formula)
{
    for (guint i = 0; i < formula->references->len; i++)
        if (g_array_index(formula->references, Reference, i).slot != formula->slot)
            return TRUE;
    return FALSE;
}

static gboolean
read_reference(const TlFormula *formula, const Reference *reference, TlMember member, TlValue *value, TlArena *arena,
               GError **error)
{
    static const TlSlot attribute_slot = {.kind = TL_SLOT_ATTRIBUTE};
    const TlRules *rules = formula->rules;
    const TlSlot *slot = &rules->slots[reference->slot];
    if (reference->attribute != NULL) {
        member.attribute = tl_element_attribute(member.element, reference->attribute);
        slot = &attribute_slot;
    }
    if (reference->property != TL_PROPERTY_VALUE) {
        *value = tl_member_property(slot, &member, reference->property, arena);
        return TRUE;
    }
    *value = member.attribute != NULL ? member.attribute->value : TL_NULL_VALUE;
    if (reference->type != TL_NULL && !tl_value_convert(value, reference->type, rules->zone, arena))
        *value = TL_NULL_VALUE;
    if (reference->uom == NULL || member.attribute == NULL || tl_is_null(*value))
        return TRUE;
    TlConversion conversion;
    if (!tl_units_convert(tl_model_units(rules->model), member.attribute->uom, reference->uom, FALSE, &conversion,
                          error)) {
        g_prefix_error(error, "%s|%s: ", member.element->path, member.attribute->name);
        return FALSE;
    }
    *value = tl_double(value->real * conversion.scale + conversion.shift);
    return TRUE;
}

const TlValue *
tl_formula_run(const TlFormula *formula, TlMemberFunc member, void *user, size_t count, TlArena *arena, GError **error)
{
    const TlValue **inputs = tl_arena_array(arena, const TlValue *, formula->references->len);
    for (guint i = 0; i < formula->references->len; i++) {
        const Reference *reference = &g_array_index(formula->references, Reference, i);
        TlValue *column = tl_arena_array(arena, TlValue, count);
        for (size_t row = 0; row < count; row++)
            if (!read_reference(formula, reference, member(user, row, reference->slot), &column[row], arena, error))
                return NULL;
        inputs[i] = column;
    }
    return tl_program_run(formula->program, inputs, count, arena);
}
