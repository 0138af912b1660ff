/* token.h: [key.property.Modifier=argument], and how its user ties it to data. */
#pragma once

#include "common/base/value.h"

typedef enum {
    TL_ROLLUP_NONE,
    TL_ROLLUP_SUM,
    TL_ROLLUP_AVG,
    TL_ROLLUP_MIN,
    TL_ROLLUP_MAX,
    TL_ROLLUP_COUNT
} TlRollup;

/* Borrowed for the call to bind. */
typedef struct {
    const char *text; /* As written, with its brackets. */
    /* Key and property together, since only the binder knows whether a dot is part of a column's name. */
    const char *name;
    const char *uom; /* The binder converts, because the unit may differ from match to match. NULL without one. */
    TlRollup rollup; /* Set when the token is the only argument of sum, avg, min, max or count. */
} TlToken;

/* How often a value can change. Ordered so that the rate of several is their MAX. */
typedef enum {
    TL_PER_RUN,
    TL_PER_MATCH,
    TL_PER_PAGE,
    TL_PER_ROW
} TlRate;

typedef struct {
    guint input; /* Which of the program's input columns holds it. */
    TlType type;
    TlRate rate;
} TlBinding;

typedef struct {
    /* On failure, error says why and suggests the nearest valid name. */
    gboolean (*bind)(void *user, const TlToken *token, TlBinding *binding, GError **error);
    void *user;
} TlBinder;
