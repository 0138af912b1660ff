/* The tokens whose key is a slot: fixed properties become constants, and units become a conversion for each match. */
#include "common/base/error.h"
#include "common/plan/binder.h"

TlKeyKind
tl_slot_key_kind(const TlSlot *slot)
{
    return slot->kind == TL_SLOT_ELEMENT   ? TL_KEY_ELEMENT
           : slot->kind == TL_SLOT_CHANNEL ? TL_KEY_CHANNEL
                                           : TL_KEY_ATTRIBUTE;
}

static const TlMember *
first_member(const TlFill *fill)
{
    for (guint32 i = 0; i < fill->count; i++)
        if (fill->members[i].attribute != NULL)
            return &fill->members[i];
    return &fill->members[0];
}

static TlValue
unit_of_sample(TlCompiler *compiler, const TlSlot *slot, TlValue unit)
{
    if (tl_is_null(unit))
        return unit;
    if (slot->sample == TL_SAMPLE_COUNT)
        return tl_string(tl_text(""));
    if (slot->sample == TL_SAMPLE_PERCENT_GOOD || slot->sample == TL_SAMPLE_PERCENT_BAD)
        return tl_string(tl_text("%"));
    if (slot->sample != TL_SAMPLE_TOTAL || unit.length == 0)
        return unit;
    g_autofree char *rate = g_strndup(unit.text, unit.length);
    g_autofree char *name = tl_units_total_name(compiler->language.units, rate, slot->per);
    return tl_value_keep(tl_string(tl_text(name)), compiler->plan->arena);
}

static guint
bind_property(TlCompiler *compiler, guint number, TlPropertyId property)
{
    g_autofree char *key = g_strdup_printf("property %u %d", number, property);
    guint input;
    if (tl_compiler_find_shared(compiler, key, &input))
        return input;

    const TlMatches *matches = compiler->plan->matches;
    const TlSlot *slot = &matches->slots[number];
    TlValue *constants = tl_arena_array(compiler->plan->arena, TlValue, matches->count);
    for (guint32 match = 0; match < matches->count; match++) {
        const TlMember *member = first_member(tl_matches_fill(matches, match, number));
        constants[match] = tl_member_property(slot, member, property, compiler->plan->arena);
        if (property == TL_PROPERTY_UOM)
            constants[match] = unit_of_sample(compiler, slot, constants[match]);
    }
    input = tl_compiler_share(compiler, key,
                              (TlInput){.kind = TL_INPUT_CONSTANT,
                                        .type = TL_STRING,
                                        .rate = TL_PER_MATCH,
                                        .slot = number,
                                        .constants = constants});
    tl_compiler_lineage(compiler, input)->identity =
        (slot->kind == TL_SLOT_ELEMENT || slot->wildcard) && !slot->all &&
        (property == TL_PROPERTY_NAME || property == TL_PROPERTY_PATH || property == TL_PROPERTY_ID);
    return input;
}

static guint
bind_member_count(TlCompiler *compiler, guint slot)
{
    const TlMatches *matches = compiler->plan->matches;
    TlValue *counts = tl_arena_array(compiler->plan->arena, TlValue, matches->count);
    for (guint32 match = 0; match < matches->count; match++)
        counts[match] = tl_int64(tl_matches_fill(matches, match, slot)->count);
    return tl_compiler_add_input(
        compiler, (TlInput){.kind = TL_INPUT_CONSTANT, .type = TL_INT64, .rate = TL_PER_MATCH, .constants = counts});
}

/* Finds the conversions of one input. Matches mostly share their units, so the last answer is kept. */
typedef struct {
    TlCompiler *compiler;
    const TlSlot *slot;
    TlSample sample;
    const char *from, *to;
    TlConversion last;
    gboolean changes; /* Whether any conversion does something. */
} Converter;

static gboolean
find_conversion(Converter *self, const char *from, const char *to, gboolean asked, GError **error)
{
    if (self->from != NULL && strcmp(self->from, from) == 0 && strcmp(self->to, to) == 0)
        return TRUE;
    self->from = from;
    self->to = to;
    self->last = (TlConversion){1, 0};
    if (!asked && strcmp(from, to) == 0)
        return TRUE;
    if (*from == '\0' || *to == '\0')
        return tl_fail(error, TL_ERROR_INVALID,
                       asked ? "it has no unit to convert from; give it a \"uom\""
                             : "some members of the roll-up have a unit and some have none; give each a \"uom\"");
    const TlUnits *units = self->compiler->language.units;
    self->changes = TRUE;
    if (asked && self->sample == TL_SAMPLE_TOTAL)
        return tl_units_convert_total(units, from, self->slot->per, to, &self->last, error);
    gboolean difference = self->sample == TL_SAMPLE_RANGE || self->sample == TL_SAMPLE_DELTA ||
                          self->sample == TL_SAMPLE_STDDEV || self->sample == TL_SAMPLE_TOTAL;
    return tl_units_convert(units, from, to, difference, &self->last, error);
}

static gboolean
convert_fill(Converter *self, const TlFill *fill, const char *uom, TlConversion *conversions, GError **error)
{
    const TlMember *first = first_member(fill);
    for (guint32 i = 0; i < fill->count; i++) {
        const TlMember *member = &fill->members[i];
        conversions[i] = (TlConversion){1, 0};
        if (member->attribute == NULL)
            continue;
        if (!find_conversion(self, member->attribute->uom, uom != NULL ? uom : first->attribute->uom, uom != NULL,
                             error)) {
            TlValue path =
                tl_member_property(self->slot, member, member->element != NULL ? TL_PROPERTY_PATH : TL_PROPERTY_NAME,
                                   self->compiler->plan->arena);
            g_prefix_error(error, "%.*s: ", TL_TEXT_ARGS(tl_value_text(path)));
            return FALSE;
        }
        conversions[i] = self->last;
    }
    return TRUE;
}

static gboolean
counts_readings(TlSample sample)
{
    return sample == TL_SAMPLE_COUNT || sample == TL_SAMPLE_PERCENT_GOOD || sample == TL_SAMPLE_PERCENT_BAD;
}

static gboolean
add_conversions(TlCompiler *compiler, TlInput *input, TlSample sample, const char *uom, GError **error)
{
    const TlMatches *matches = compiler->plan->matches;
    const TlSlot *slot = &matches->slots[input->slot];
    gboolean numeric = slot->datatype == TL_DOUBLE || slot->datatype == TL_INT64;
    gboolean unitless = counts_readings(sample) || input->rollup == TL_ROLLUP_COUNT;
    if (uom != NULL && unitless)
        return tl_fail(error, TL_ERROR_INVALID, "a count or a share has no unit to convert from; remove Uom=");
    if (uom != NULL && !numeric)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" holds %s values, and only numbers have units", slot->key,
                       tl_type_name(slot->datatype));
    if (uom == NULL && (input->rollup == TL_ROLLUP_NONE || unitless || !numeric))
        return TRUE;

    Converter converter = {.compiler = compiler, .slot = slot, .sample = sample};
    const TlConversion **conversions = tl_arena_array(compiler->plan->arena, const TlConversion *, matches->count);
    for (guint32 match = 0; match < matches->count; match++) {
        const TlFill *fill = tl_matches_fill(matches, match, input->slot);
        TlConversion *members = tl_arena_array(compiler->plan->arena, TlConversion, fill->count);
        if (!convert_fill(&converter, fill, uom, members, error))
            return FALSE;
        conversions[match] = members;
    }
    if (uom != NULL || converter.changes)
        input->conversions = conversions;
    return TRUE;
}

static TlType
type_of_input(const TlInput *input, TlType sampled)
{
    if (input->rollup == TL_ROLLUP_COUNT)
        return TL_INT64;
    if (input->rollup == TL_ROLLUP_AVG || input->conversions != NULL)
        return TL_DOUBLE;
    return input->rollup == TL_ROLLUP_SUM && sampled == TL_BOOLEAN ? TL_INT64 : sampled;
}

static gboolean
is_static(const TlMatches *matches, guint slot)
{
    for (guint32 match = 0; match < matches->count; match++)
        if (tl_matches_fill(matches, match, slot)->members[0].tag != TL_NONE)
            return FALSE;
    return TRUE;
}

static void
make_constant(TlCompiler *compiler, TlInput *input)
{
    const TlPlan *plan = compiler->plan;
    TlValue *constants = tl_arena_array(plan->arena, TlValue, plan->matches->count);
    for (guint32 match = 0; match < plan->matches->count; match++) {
        const TlAttribute *attribute = tl_matches_fill(plan->matches, match, input->slot)->members[0].attribute;
        TlValue value = attribute != NULL ? attribute->value : TL_NULL_VALUE;
        if (tl_is_null(value) || !tl_value_convert(&value, input->type, plan->zone, plan->arena))
            value = TL_NULL_VALUE;
        else if (input->conversions != NULL)
            value = tl_double(value.real * input->conversions[match]->scale + input->conversions[match]->shift);
        constants[match] = value;
    }
    *input = (TlInput){.kind = TL_INPUT_CONSTANT, .type = input->type, .rate = TL_PER_MATCH, .constants = constants};
}

static gboolean
bind_value(TlCompiler *compiler, TlInput value, const TlToken *token, guint *input, GError **error)
{
    const TlMatches *matches = compiler->plan->matches;
    const TlSlot *slot = &matches->slots[value.slot];
    g_autofree char *key =
        g_strdup_printf("value %u %d %d %s", value.slot, value.previous, token->rollup, token->uom ? token->uom : "");
    if (tl_compiler_find_shared(compiler, key, input))
        return TRUE;

    TlSample sample = value.previous ? TL_SAMPLE_PREVIOUS : slot->sample;
    TlType sampled = tl_sample_type(sample, slot->datatype);
    value.kind = TL_INPUT_SLOT_VALUE;
    value.rollup = token->rollup;
    if (sampled == TL_STRING && (value.rollup == TL_ROLLUP_SUM || value.rollup == TL_ROLLUP_AVG))
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" holds text, which has no sum or average", slot->key);
    if (!add_conversions(compiler, &value, sample, token->uom, error))
        return FALSE;
    value.type = type_of_input(&value, sampled);
    if (value.rollup == TL_ROLLUP_NONE && sample == TL_SAMPLE_PREVIOUS && is_static(matches, value.slot))
        make_constant(compiler, &value);
    *input = tl_compiler_share(compiler, key, value);
    return TRUE;
}

static gboolean
bind_whole_element(TlCompiler *compiler, guint number, const TlToken *token, guint *input, GError **error)
{
    const char *key = compiler->plan->matches->slots[number].key;
    if (token->rollup != TL_ROLLUP_COUNT)
        return tl_fail(
            error, TL_ERROR_INVALID,
            "\"%s\" is an element, which has no value: read [%s.name] or [%s.path], or an attribute slot of it", key,
            key, key);
    *input = bind_member_count(compiler, number);
    return TRUE;
}

static gboolean
bind_reading(TlCompiler *compiler, guint number, const TlProperty *property, const TlToken *token, guint *input,
             GError **error)
{
    const TlSlot *slot = &compiler->plan->matches->slots[number];
    if (compiler->written[number])
        return tl_fail(error, TL_ERROR_INVALID,
                       "the task writes back to \"%s\", so it may not read it; write to another tag", slot->key);
    if (slot->all && token->rollup == TL_ROLLUP_NONE)
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" holds many values: read it in an add_column step, as sum([%s]), avg, min, max or count",
                       slot->key, slot->key);
    TlInput reading = {.rate = TL_PER_ROW, .slot = number, .previous = compiler->in_timeline};
    if (property->id == TL_PROPERTY_VALUE)
        return bind_value(compiler, reading, token, input, error);
    reading.kind = tl_property_is_time(property) ? TL_INPUT_SLOT_TIME : TL_INPUT_SLOT_QUALITY;
    return tl_bind_plain(compiler, reading, property, input, error);
}

gboolean
tl_bind_slot(TlCompiler *compiler, guint number, const char *name, const TlToken *token, guint *input, GError **error)
{
    const TlSlot *slot = &compiler->plan->matches->slots[number];
    if (slot->kind == TL_SLOT_ELEMENT && g_ascii_strcasecmp(name, "value") == 0)
        return bind_whole_element(compiler, number, token, input, error);
    const TlProperty *property = tl_property_find(tl_slot_key_kind(slot), name, error);
    if (property == NULL)
        return FALSE;
    TlPropertyId id = property->id;
    if (id != TL_PROPERTY_VALUE && (token->uom != NULL || token->rollup != TL_ROLLUP_NONE))
        return tl_fail(error, TL_ERROR_INVALID, "%s applies to a slot's value, and not to its %s",
                       token->uom != NULL ? "Uom=" : "a roll-up", property->name);
    if (property->rate == TL_PER_ROW)
        return bind_reading(compiler, number, property, token, input, error);
    if (slot->all && slot->kind == TL_SLOT_ELEMENT)
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" holds many elements: use count([%s]), or a roll-up of one of its attributes", slot->key,
                       slot->key);
    if (slot->all && id != TL_PROPERTY_NAME && id != TL_PROPERTY_UOM && id != TL_PROPERTY_DATATYPE)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" holds many attributes, which share only name, uom and datatype",
                       slot->key);
    *input = bind_property(compiler, number, id);
    return TRUE;
}
