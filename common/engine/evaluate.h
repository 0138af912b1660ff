/* evaluate.h: readings or records become output rows. Pure: no I/O and no clock. */
#pragma once

#include "common/base/reject.h"
#include "common/engine/sampler.h"

/* Scratch memory and counts for one thread. */
typedef struct TlEvaluator TlEvaluator;

TlEvaluator *tl_evaluator_new(const TlPlan *plan);
void tl_evaluator_free(TlEvaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlEvaluator, tl_evaluator_free)

typedef struct {
    TlRowsFunc rows;
    void *user;
    TlRejects rejects;
} TlReceiver;

/* Gives the rows of matches in window, by time, match and lookup order. Splitting the window or the matches changes
 * no row. The slice must cover tl_reach_readings(plan, window). FALSE only when the receiver says so. */
gboolean tl_evaluate(TlEvaluator *evaluator, const TlSlice *slice, TlMatchSet matches, TlWindow window,
                     const TlReceiver *receiver, GError **error);

/* Where a row of a batch of records came from, for a reject. Valid until the next call. */
typedef struct {
    void (*describe)(void *user, guint32 row, const char **place, TlText *original);
    void *user;
} TlOrigins;

/* The same for a task with no pattern. The columns may differ from batch to batch; a message is never split over two
 * batches when a step collects. */
gboolean tl_evaluate_records(TlEvaluator *evaluator, const TlRows *records, const TlOrigins *origins,
                             const TlReceiver *receiver, GError **error);

/* Gives the rows that steps held back until the end of the input. */
gboolean tl_evaluate_finish(TlEvaluator *evaluator, const TlReceiver *receiver, GError **error);

typedef struct {
    char *name;
    guint64 uncertain, bad;
    guint64 empty; /* Nulls, which count as bad too. */
} TlColumnCount;

typedef struct {
    const char *file; /* Borrowed from the plan. */
    guint64 misses;
    char *example; /* One of the keys that missed, or NULL. */
} TlLookupCount;

typedef struct {
    guint64 rows;        /* Given to receivers. */
    GArray *columns;     /* TlColumnCount for every output column, or value of a document, in order. */
    GArray *lookups;     /* TlLookupCount for every lookup, in order. */
    GPtrArray *unmapped; /* A line of text for each column that automap left out, with the reason. */
} TlEvaluateCounts;

TlEvaluateCounts *tl_evaluate_counts_new(void);
void tl_evaluate_counts_free(TlEvaluateCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlEvaluateCounts, tl_evaluate_counts_free)

/* Adds the evaluator's counts since the last call to total. */
void tl_evaluator_take_counts(TlEvaluator *evaluator, TlEvaluateCounts *total);
