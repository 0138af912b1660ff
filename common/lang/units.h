/* units.h: a closed table of plant units, and conversions between them. */
#pragma once

#include "common/base/settings.h"

/* The built-in units and those that a model adds. Wherever one is taken, NULL means the built-in ones. */
typedef struct TlUnits TlUnits;

/* Reads a model's "units", such as {"drum": {"of": "L", "scale": 208.2}}. added may be NULL. */
TlUnits *tl_units_new(json_t *added, const char *path, TlProblems *problems);
void tl_units_free(TlUnits *units);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlUnits, tl_units_free)

/* value * scale + shift */
typedef struct {
    double scale, shift;
} TlConversion;

/* A difference, such as a range, converts without the shift. The error suggests the nearest unit.
 * Any unit, known or not, converts to itself. */
gboolean tl_units_convert(const TlUnits *units, const char *from, const char *to, gboolean difference,
                          TlConversion *conversion, GError **error);

/* The conversion of a total of rate, counted in periods of per, to another unit: W over seconds to kWh. */
gboolean tl_units_convert_total(const TlUnits *units, const char *rate, TlTime per, const char *to,
                                TlConversion *conversion, GError **error);

/* The name of such a total's unit, such as "Wh" for W and an hour. The caller frees it. */
char *tl_units_total_name(const TlUnits *units, const char *rate, TlTime per);
