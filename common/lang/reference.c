#include "common/lang/reference.h"

#include "common/lang/functions.h"
#include "common/lang/properties.h"
#include "common/lang/unit_table.h"

static json_t *
describe_key(const TlKeyInfo *key)
{
    json_t *properties = json_array();
    for (const TlProperty *property = key->properties; property < key->properties + key->count; property++)
        json_array_append_new(properties, json_pack("{ss ss ss ss ss}", "name", property->name, "type",
                                                    tl_type_name(property->type), "rate", tl_rate_name(property->rate),
                                                    "summary", property->summary, "example", property->example));
    return json_pack("{ss ss ss so}", "kind", key->name, "key", key->example_key, "summary", key->summary, "properties",
                     properties);
}

json_t *
tl_reference_tokens(void)
{
    json_t *keys = json_array(), *types = json_array();
    for (TlKeyKind kind = 0; kind < TL_KEY_KINDS; kind++)
        json_array_append_new(keys, describe_key(tl_key_info(kind)));
    for (TlType type = TL_BOOLEAN; type <= TL_JSON; type++)
        json_array_append_new(types, json_string(tl_type_name(type)));
    json_t *format = json_pack("{ss ss ss}", "name", "Format", "summary", "A time as text, by a .NET date pattern",
                               "example", "[scope.gmttime.Format=yyyy-MM-dd]");
    json_t *uom = json_pack("{ss ss ss}", "name", "Uom", "summary", "A slot's value in another unit", "example",
                            "[a1.value.Uom=degF]");
    return json_pack("{so s[oo] so}", "keys", keys, "modifiers", format, uom, "types", types);
}

static json_t *
describe_functions(const TlFunction *function)
{
    json_t *list = json_array();
    for (; function->name != NULL; function++)
        json_array_append_new(list, json_pack("{ss ss ss}", "name", function->name, "usage", function->usage, "summary",
                                              function->summary));
    return list;
}

json_t *
tl_reference_functions(void)
{
    return json_pack("{so so}", "functions", describe_functions(tl_functions), "operators",
                     describe_functions(tl_operators));
}

static json_t *
describe_unit(const TlUnitDefinition *unit)
{
    g_auto(GStrv) spellings = g_strsplit(unit->spellings, "|", -1);
    json_t *others = json_array();
    for (char **spelling = spellings + 1; *spelling != NULL; spelling++)
        json_array_append_new(others, json_string(*spelling));
    return json_pack("{ss so}", "name", spellings[0], "spellings", others);
}

json_t *
tl_reference_units(void)
{
    json_t *quantities = json_array();
    for (const TlQuantity *quantity = tl_quantities; quantity->name != NULL; quantity++) {
        json_t *units = json_array();
        for (const TlUnitDefinition *unit = quantity->units; unit->spellings != NULL; unit++)
            json_array_append_new(units, describe_unit(unit));
        json_array_append_new(quantities, json_pack("{ss so}", "name", quantity->name, "units", units));
    }
    return json_pack("{so}", "quantities", quantities);
}
