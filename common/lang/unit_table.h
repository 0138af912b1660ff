/* unit_table.h: the built-in units. */
#pragma once

#include <glib.h>

typedef struct {
    const char *spellings; /* Joined by |, the usual one first. NULL ends a list. */
    /* value * scale + offset is the value in the quantity's own unit. The extra digits let a pair of units fold into
     * the double nearest to its true ratio. */
    long double scale, offset;
} TlUnitDefinition;

/* A base measure times a power of seconds: power is energy over time, so that its total is energy. */
typedef struct {
    const char *name, *base;
    int time_power;
    const TlUnitDefinition *units;
} TlQuantity;

extern const TlQuantity tl_quantities[]; /* Ends with a NULL name. */
