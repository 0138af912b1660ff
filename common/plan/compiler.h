/* compiler.h: what the parts of the task compiler share. Private to this folder.
 *
 * Steps are compiled in order against a scope: the columns that are known to exist at that point. Each is an input,
 * which the engine finds by name in the batch. Records, and steps such as parse_json, also bring columns that only the
 * data can name; the scope is then open, and a token that nothing else answers to becomes a TL_INPUT_FIELD.
 *
 * Whatever fails to compile is reported and stands as a null of unknown type, so that every error is found at once. */
#pragma once

#include "common/plan/lookup.h"
#include "common/plan/plan.h"
#include "common/plan/term.h"

/* Where an input's values come from, which the key rules and the warnings ask. */
typedef struct {
    const TlTerm *term;     /* What computed this column, or NULL. */
    const TlLookup *lookup; /* The lookup of which it is a result, or NULL. */
    guint result;
    gboolean identity;   /* The name, path or id of an element or of a wildcard attribute. */
    gboolean source_key; /* A key column of the source's records. */
    gboolean calculated; /* By add_column or transform_column. */
} TlLineage;

typedef struct {
    const char *name;
    guint input;
    gboolean pinned;
} TlKnownColumn;

typedef struct {
    TlPlan *plan;
    TlProblems *problems;
    guint earlier_errors; /* How many problems held before this task was compiled. */
    TlLanguage language;
    GArray *inputs;     /* TlInput */
    GArray *lineages;   /* TlLineage, by input. */
    GHashTable *shared; /* What a token reads, as text, to its input plus one. */

    GArray *columns;       /* TlKnownColumn, in order. */
    GPtrArray *open;       /* The prefixes of the names that data may bring: "" for any. */
    gboolean pins_unknown; /* Some of those may be pinned. */
    guint stage;           /* The step being compiled, from 1; the mapping is one more. */

    json_t *pattern;   /* The slots as written, or NULL. */
    gboolean *written; /* By slot: whether the task writes back to it. */
    gboolean zone_stated;
    gboolean has_frames;
    gboolean in_timeline;
    gboolean regrouped; /* Rows no longer stand for a record, or for a match and a time. */
} TlCompiler;

static inline TlInput *
tl_compiler_input(const TlCompiler *compiler, guint input)
{
    return &g_array_index(compiler->inputs, TlInput, input);
}

static inline TlLineage *
tl_compiler_lineage(const TlCompiler *compiler, guint input)
{
    return &g_array_index(compiler->lineages, TlLineage, input);
}

static inline TlKnownColumn *
tl_compiler_column(const TlCompiler *compiler, guint number)
{
    return &g_array_index(compiler->columns, TlKnownColumn, number);
}

/* Whether rows have a match and a time at this stage. */
static inline gboolean
tl_compiler_has_matches(const TlCompiler *compiler)
{
    return compiler->plan->matches != NULL && !compiler->regrouped;
}

void tl_compiler_init(TlCompiler *compiler, TlPlan *plan, TlProblems *problems);
void tl_compiler_clear(TlCompiler *compiler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlCompiler, tl_compiler_clear)

/* Zeroed memory, and text, that live as long as the plan. */
void *tl_compiler_alloc(TlCompiler *compiler, size_t size);
const char *tl_compiler_printf(TlCompiler *compiler, const char *format, ...) G_GNUC_PRINTF(2, 3);
void *tl_compiler_keep_array(TlCompiler *compiler, GArray *array);

guint tl_compiler_add_input(TlCompiler *compiler, TlInput input);
guint tl_compiler_add_constant(TlCompiler *compiler, TlValue value);

/* The input that key stands for. TRUE if it was there already; else the caller adds and shares one. */
gboolean tl_compiler_find_shared(const TlCompiler *compiler, const char *key, guint *input);
guint tl_compiler_share(TlCompiler *compiler, const char *key, TlInput input);

/* text is NULL where its absence has been reported. */
TlTerm tl_compiler_value(TlCompiler *compiler, const char *text, const char *path);
TlTerm tl_compiler_expression(TlCompiler *compiler, const char *text, const char *path);
TlTerm tl_compiler_condition(TlCompiler *compiler, const char *text, const char *path);

/* A column or slot given by its bare name. */
TlTerm tl_compiler_reference(TlCompiler *compiler, const char *name, const char *path);
TlTerm tl_compiler_term_of(TlCompiler *compiler, guint input);

/* Its value for each match, or its one value at the rate TL_PER_RUN; NULL if it depends on the row. */
const TlValue *tl_compiler_constants(const TlCompiler *compiler, const TlTerm *term);

/* The values of a constant input for count matches from first. */
const TlValue *tl_constants_spread(const TlInput *input, guint32 first, size_t count, TlArena *arena);

/* The input that a column merely copies, through any number of steps. */
guint tl_compiler_original(const TlCompiler *compiler, guint input);

/* Reads a type's name. FALSE after reporting it. */
gboolean tl_compiler_type(TlCompiler *compiler, const json_t *json, const char *path, TlType *type);

/* The scope. A search ignores ASCII case unless a column has the name exactly, and gives -1 for none. */
int tl_scope_find(const TlCompiler *compiler, const char *name);
gboolean tl_scope_is_open_to(const TlCompiler *compiler, const char *name);

/* Declares a column, in place of any of exactly that name, and gives its input. */
guint tl_scope_set(TlCompiler *compiler, const char *name, TlType type);

/* The same, at a position among the columns. */
guint tl_scope_insert(TlCompiler *compiler, guint position, const char *name, TlType type);

/* Declares the known columns anew, for a step after which their values may be any of their type. */
void tl_scope_forget_values(TlCompiler *compiler);
