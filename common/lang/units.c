#include "common/lang/units.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/hint.h"
#include "common/base/time_text.h"
#include "common/lang/unit_table.h"

typedef struct {
    const char *base;
    int time_power;
    long double scale, offset;
} Unit;

struct TlUnits {
    TlNames *spellings; /* In their plain form, each unit's usual one before its others. */
    GArray *units;      /* Unit, by the number of its spelling. */
};

/* One form for "°C" and "deg C", "m³" and "m^3", "N·m" and "N*m". */
static char *
plain_form(const char *spelling)
{
    static const char *const swaps[][2] = {{"°", "deg"}, {"μ", "u"}, {"·", "*"}, {"⋅", "*"}, {" ", ""}, {"^", ""}};
    g_autofree char *valid = g_utf8_make_valid(spelling, -1);
    g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
    GString *plain = g_string_new(normal);
    for (size_t i = 0; i < G_N_ELEMENTS(swaps); i++)
        g_string_replace(plain, swaps[i][0], swaps[i][1], 0);
    return g_string_free(plain, FALSE);
}

/* Returns the spelling as it is kept. */
static const char *
add_spelling(TlUnits *units, const char *spelling, Unit unit)
{
    g_autofree char *plain = plain_form(spelling);
    guint32 number = tl_names_add(units->spellings, tl_text(plain));
    const char *kept = tl_names_get(units->spellings, number).data;
    if (unit.base == NULL)
        unit.base = kept;
    g_array_set_size(units->units, tl_names_count(units->spellings));
    g_array_index(units->units, Unit, number) = unit;
    return kept;
}

static TlUnits *
new_built_in(void)
{
    TlUnits *units = g_new(TlUnits, 1);
    *units = (TlUnits){tl_names_new(TRUE), g_array_new(FALSE, FALSE, sizeof(Unit))};
    for (const TlQuantity *quantity = tl_quantities; quantity->name != NULL; quantity++) {
        for (const TlUnitDefinition *unit = quantity->units; unit->spellings != NULL; unit++) {
            g_auto(GStrv) spellings = g_strsplit(unit->spellings, "|", -1);
            for (char **spelling = spellings; *spelling != NULL; spelling++)
                add_spelling(units, *spelling, (Unit){quantity->base, quantity->time_power, unit->scale, unit->offset});
        }
    }
    return units;
}

static const TlUnits *
or_built_in(const TlUnits *units)
{
    static TlUnits *built_in;
    if (units != NULL)
        return units;
    if (g_once_init_enter(&built_in))
        g_once_init_leave(&built_in, new_built_in());
    return built_in;
}

/* Case is forgiven only where it cannot change the meaning: not in one letter alone, nor between milli and mega. */
static gboolean
find_listed(const TlUnits *units, TlText name, Unit *unit)
{
    guint32 number = tl_names_find(units->spellings, name);
    if (number == TL_NONE)
        return FALSE;
    const char *listed = tl_names_get(units->spellings, number).data;
    if (name.length > 0 && listed[0] != name.data[0] &&
        (name.length == 1 || (g_ascii_tolower(listed[0]) == 'm' && g_ascii_isalpha(listed[1]))))
        return FALSE;
    *unit = g_array_index(units->units, Unit, number);
    return TRUE;
}

static gboolean
is_time(Unit unit)
{
    return unit.time_power == 1 && g_str_equal(unit.base, "ratio");
}

/* A listed unit, or one over or times a unit of time: "bbl/min", "degC*d". */
static gboolean
find_plain(const TlUnits *units, const char *plain, Unit *unit)
{
    if (find_listed(units, tl_text(plain), unit))
        return TRUE;
    size_t split = strlen(plain);
    while (split > 0 && plain[split] != '/' && plain[split] != '*')
        split--;
    if (split == 0 || !find_listed(units, (TlText){plain, split}, unit))
        return FALSE;
    g_autofree char *period_name = g_ascii_strdown(plain + split + 1, -1);
    Unit period;
    if (!find_listed(units, tl_text(period_name), &period) || !is_time(period))
        return FALSE;
    if (plain[split] == '*')
        *unit = (Unit){unit->base, unit->time_power + 1, unit->scale * period.scale, unit->offset};
    else
        *unit = (Unit){unit->base, unit->time_power - 1, unit->scale / period.scale, 0};
    return TRUE;
}

static gboolean
find_unit(const TlUnits *units, const char *name, Unit *unit, GError **error)
{
    g_autofree char *plain = plain_form(name != NULL ? name : "");
    if (plain[0] != '\0' && find_plain(units, plain, unit))
        return TRUE;
    if (plain[0] == '\0') {
        tl_fail(error, TL_ERROR_INVALID, "there is no unit to convert; state one with \"uom\"");
    } else if (error != NULL) {
        g_autofree char *hint = tl_hint_nearest(plain, units->spellings);
        tl_fail(error, TL_ERROR_INVALID, "unknown unit \"%s\"%s", name,
                hint[0] != '\0' ? hint : "; see `tagloom help units`, or add it to the model's \"units\"");
    }
    return FALSE;
}

static void
read_unit(TlUnits *units, const char *name, TlSettings *settings)
{
    const char *of = tl_settings_string(settings, "of", NULL);
    double scale = tl_settings_number(settings, "scale", 1), offset = tl_settings_number(settings, "offset", 0);
    g_auto(GStrv) spellings = tl_settings_strings(settings, "spellings");
    Unit unit = {.scale = 1};
    g_autoptr(GError) error = NULL;
    if (of != NULL && !find_unit(units, of, &unit, &error))
        tl_settings_problem(settings, "of", "%s", error->message);
    if (scale > 0)
        unit = (Unit){unit.base, unit.time_power, unit.scale * scale, unit.offset + unit.scale * offset};
    else
        tl_settings_problem(settings, "scale", "the scale must be above 0");

    const char *kept = add_spelling(units, name, unit);
    if (unit.base == NULL)
        unit.base = kept;
    for (char **spelling = spellings; spelling != NULL && *spelling != NULL; spelling++)
        add_spelling(units, *spelling, unit);
}

TlUnits *
tl_units_new(json_t *added, const char *path, TlProblems *problems)
{
    TlUnits *units = new_built_in();
    g_autoptr(TlSettings) all = tl_settings_open(added, path, problems);
    const char *name;
    json_t *definition;
    json_object_foreach (all->object, name, definition) {
        if (g_str_equal(name, "description"))
            continue;
        g_autoptr(TlSettings) settings = tl_settings_child(all, name);
        read_unit(units, name, settings);
    }
    return units;
}

void
tl_units_free(TlUnits *units)
{
    if (units == NULL)
        return;
    tl_names_free(units->spellings);
    g_array_unref(units->units);
    g_free(units);
}

static gboolean
measure_alike(Unit a, Unit b)
{
    return a.time_power == b.time_power && g_str_equal(a.base, b.base);
}

static char *
quantity_name(Unit unit)
{
    for (const TlQuantity *quantity = tl_quantities; quantity->name != NULL; quantity++)
        if (measure_alike(unit, (Unit){.base = quantity->base, .time_power = quantity->time_power}))
            return g_strdup(quantity->name);
    return g_strconcat(unit.base, unit.time_power > 0 ? " times time" : unit.time_power < 0 ? " over time" : "", NULL);
}

static gboolean
fold(Unit from, const char *from_name, Unit to, const char *to_name, gboolean difference, TlConversion *conversion,
     GError **error)
{
    if (!measure_alike(from, to)) {
        g_autofree char *from_quantity = quantity_name(from), *to_quantity = quantity_name(to);
        return tl_fail(error, TL_ERROR_INVALID, "cannot convert %s (%s) to %s (%s)", from_name, from_quantity, to_name,
                       to_quantity);
    }
    if (from.time_power > 0 && from.offset != to.offset)
        return tl_fail(error, TL_ERROR_INVALID, "cannot convert %s to %s: they are totals counted from different zeros",
                       from_name, to_name);
    *conversion = (TlConversion){(double)(from.scale / to.scale),
                                 difference ? 0 : (double)((from.offset - to.offset) / to.scale)};
    return TRUE;
}

gboolean
tl_units_convert(const TlUnits *units, const char *from, const char *to, gboolean difference, TlConversion *conversion,
                 GError **error)
{
    *conversion = (TlConversion){1, 0};
    if (g_strcmp0(from, to) == 0)
        return TRUE;
    units = or_built_in(units);
    Unit source, target;
    return find_unit(units, from, &source, error) && find_unit(units, to, &target, error) &&
           fold(source, from, target, to, difference, conversion, error);
}

static Unit
total_of(Unit rate, TlTime per)
{
    return (Unit){rate.base, rate.time_power + 1, rate.scale * per / TL_SECOND, rate.offset};
}

/* "bar*h", or "bar*15m" for a period with no name. */
static char *
product_name(const char *rate, TlTime per)
{
    g_autofree char *duration = tl_duration_to_string(per);
    gboolean single = duration[0] == '1' && !g_ascii_isdigit(duration[1]);
    const char *period = per == TL_MINUTE ? "min" : duration + single;
    return rate != NULL && rate[0] != '\0' ? g_strconcat(rate, "*", period, NULL) : g_strdup(period);
}

gboolean
tl_units_convert_total(const TlUnits *units, const char *rate, TlTime per, const char *to, TlConversion *conversion,
                       GError **error)
{
    *conversion = (TlConversion){1, 0};
    g_autofree char *name = product_name(rate, per);
    if (g_strcmp0(name, to) == 0)
        return TRUE;
    units = or_built_in(units);
    Unit source, target;
    /* The total of a bare number, such as a running flag, is a time. */
    return find_unit(units, rate != NULL && rate[0] != '\0' ? rate : "fraction", &source, error) &&
           find_unit(units, to, &target, error) &&
           fold(total_of(source, per), name, target, to, TRUE, conversion, error);
}

char *
tl_units_total_name(const TlUnits *units, const char *rate, TlTime per)
{
    units = or_built_in(units);
    Unit source;
    if (find_unit(units, rate, &source, NULL) && source.time_power < 0) {
        Unit total = total_of(source, per);
        for (guint i = 0; i < units->units->len; i++) {
            Unit unit = g_array_index(units->units, Unit, i);
            if (measure_alike(unit, total) && fabsl(unit.scale / total.scale - 1) < 1e-12L)
                return g_strdup(tl_names_get(units->spellings, i).data);
        }
    }
    return product_name(rate, per);
}
