/* plan.h: a task, checked and compiled. Read-only, so any number of threads share one. */
#pragma once

#include "common/base/rows.h"
#include "common/plan/bundle.h"
#include "common/plan/inputs.h"
#include "common/plan/output_spec.h"
#include "common/plan/source_spec.h"
#include "common/plan/timeline.h"

typedef struct {
    guint shards;
    const char *collection; /* "default" unless given. */
    TlTime lateness;
    TlTime idle_after; /* -1 unless given: the default depends on the target. */
    TlTime repair_horizon;
    gboolean partitioned_by_key; /* The user's word that no key of a record comes on two partitions. */
    json_t *schedule;            /* NULL unless given. */
} TlClusterSpec;

/* The columns of a write-back's rows. The first two are the key. */
enum {
    TL_WRITTEN_TAG,
    TL_WRITTEN_TIME,
    TL_WRITTEN_VALUE,
    TL_WRITTEN_QUALITY
};

typedef struct {
    TlBundle *bundle;
    const char *name;
    const TlZone *zone;
    TlSourceSpec *source;
    TlOutputSpec *output;
    TlClusterSpec cluster;

    TlModel *model;     /* NULL without assets. */
    TlMatches *matches; /* NULL without a pattern, as is timeline. */
    TlTimeline *timeline;
    const TlInput *inputs;
    guint input_count;

    const struct TlStep *steps;
    guint step_count;
    const struct TlMapping *mapping;

    const TlSchema *schema; /* Of the output; NULL when the records decide it. */
    const char *target;     /* NULL when each row names its own. */
    /* The first column that is exactly the row's time, as a timestamp or in time_form's count since 1970; or -1. */
    int time_column;
    TlTimeForm time_form;
    gboolean writes_back;
    gboolean compresses;
    gboolean key_marked; /* By the task or its table, rather than inferred or inherited. */
    gboolean keyed;      /* Whether the key columns tell rows apart. */
    gboolean paged;      /* Whether a row depends on the others of its page, through scope.index or compression. */
    /* The path of a step that must see the rows in order, such as a transpose; else NULL. Such a task takes one
     * evaluator, fed in order and ended with tl_evaluate_finish, and cannot run live. */
    const char *sequential;
    gboolean collects; /* Whether a step needs each message whole in one batch. */

    const char *key_advice; /* Why the key does not tell a pattern's rows apart, and the column to add; or NULL. */

    TlArena *arena;
    GPtrArray *programs, *lookups;
} TlPlan;

/* Takes a reference to bundle, and does no I/O. NULL if it added to problems' errors. */
TlPlan *tl_plan_compile(TlBundle *bundle, TlProblems *problems);
void tl_plan_free(TlPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlPlan, tl_plan_free)

/* The same, and sets scope, even for an invalid task, to what its mapping could read: see tl_bind_describe_scope. */
TlPlan *tl_plan_compile_described(TlBundle *bundle, json_t **scope, TlProblems *problems);

/* Appends the values of the key columns that are fixed for a match: for a write-back its first tag, and with no such
 * column its label. Matches that differ in this never write one key. */
void tl_plan_append_identity(const TlPlan *plan, guint32 match, GString *out);

/* For a table or topic: reports a pattern task whose key does not tell its rows apart, with the column to add. */
void tl_plan_require_key(const TlPlan *plan, TlProblems *problems);
