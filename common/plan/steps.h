/* steps.h: a task's "steps", compiled. */
#pragma once

#include "common/plan/lookup.h"
#include "common/plan/term.h"

typedef enum {
    TL_STEP_ADD_COLUMN,
    TL_STEP_TRANSFORM_COLUMN,
    TL_STEP_FILTER,
    TL_STEP_RENAME_COLUMN,
    TL_STEP_CHANGE_TYPE,
    TL_STEP_REMOVE_COLUMNS,
    TL_STEP_PIN_COLUMNS,
    TL_STEP_SPLIT_COLUMN,
    TL_STEP_PARSE_JSON,
    TL_STEP_PARSE_GPS,
    TL_STEP_TRANSPOSE,
    TL_STEP_LOOKUP,
} TlStepKind;

extern const char *const tl_step_names[]; /* By TlStepKind, NULL-terminated. */

typedef enum {
    TL_SPLIT_DELIMITER,
    TL_SPLIT_TO_DIGITS,
    TL_SPLIT_FROM_DIGITS,
    TL_SPLIT_CHARACTERS
} TlSplitBy;
typedef enum {
    TL_KEEP_REPEAT,
    TL_KEEP_LEFTMOST,
    TL_KEEP_RIGHTMOST
} TlSplitKeep;
typedef enum {
    TL_MISS_KEEP,
    TL_MISS_DROP,
    TL_MISS_REJECT
} TlOnMiss;

typedef struct {
    TlSplitBy by;
    TlSplitKeep keep;
    const char *delimiter;
    guint characters;
    guint sample;
    guint pieces; /* 0 when the sample decides. */
} TlSplitStep;

typedef struct {
    const TlLookup *table;
    const char *const *keys; /* The names of the file's key columns. */
    const TlTerm *key_values;
    const guint32 *groups; /* By match, when the keys are fixed for a match; else NULL. */
    gboolean fans_out;     /* Whether a row can find several in the file. */
    TlOnMiss on_miss;
    /* With "collect", which is the step's column, the table's last result is the dataType cell. */
    gboolean collects;
} TlLookupStep;

typedef struct TlStep {
    TlStepKind kind;
    const char *path;
    const char *column; /* The one that it works on, and term its values; for some kinds, the expression. */
    TlTerm term;
    /* The columns that it makes or lists. */
    guint count;
    const char **names;
    TlType *types;
    TlTerm *sources; /* Of change_type and pin_columns. */
    union {
        gboolean invert;
        TlSplitStep split;
        struct {
            const char *delimiter;
            gboolean prefix, map_to_existing;
        } json;
        struct {
            const char *values, *sort;
            TlTerm cells;
            gboolean descending;
        } transpose;
        TlLookupStep lookup;
    };
} TlStep;

/* Whether a step that lists columns picks this one. */
gboolean tl_step_picks(const TlStep *step, const char *name);
