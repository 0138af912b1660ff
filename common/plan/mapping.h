/* mapping.h: a task's "mapping", compiled.
 *
 * Every kind computes a list of values for each row, converts and checks them, and only then gives them their shape:
 * as columns, as the leaves of a document, or as readings. */
#pragma once

#include "common/base/names.h"
#include "common/base/rows.h"
#include "common/plan/term.h"

typedef enum {
    TL_MAP_COLUMNS,
    TL_MAP_DOCUMENT,
    TL_MAP_WRITE_BACK
} TlMappingKind;

/* The columns that only the data can name, and that follow the values. */
typedef enum {
    TL_REST_NONE,
    TL_REST_PINNED,
    TL_REST_ALL
} TlRest;

/* The values of each entry of a write-back. */
enum {
    TL_ENTRY_TAG,
    TL_ENTRY_TIME,
    TL_ENTRY_VALUE,
    TL_ENTRY_WIDTH
};

typedef struct {
    TlColumn column; /* In a document, named by its path. */
    TlTerm term;
    const char *path; /* Where the task gives it. */
    const char *text; /* As written, or NULL. */
} TlMapped;

typedef struct TlMapping {
    TlMappingKind kind;
    const TlMapped *values;
    guint count;
    TlRest rest;
    const TlTerm *target;  /* NULL when it is fixed. */
    gboolean named_by_run; /* The name holds the time of the run. */

    /* Of a document: the JSON text before each of the first leaf_count values, and after the last. */
    const TlText *fragments;
    guint leaf_count;

    const TlValue *const *identity; /* The key's values that are fixed for a match, each by match; NULL-terminated. */

    json_t *automap;     /* What maps to what, and why the rest does not: see automap.h. NULL without one. */
    TlNames *automapped; /* The incoming columns that automap has considered. */
} TlMapping;
