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

/* Where the message that a batch's matches[row] numbers came from, for a reject. Valid until the next call. */
typedef struct {
    void (*describe)(void *user, guint32 message, const char **place, TlText *original);
    void *user;
} TlOrigins;

/* The same for a task with no pattern. The columns may differ from batch to batch; a message is never split over two
 * batches when a step collects. */
gboolean tl_evaluate_records(TlEvaluator *evaluator, const TlRows *records, const TlOrigins *origins,
                             const TlReceiver *receiver, GError **error);

/* Gives the rows that steps held back until the end of the input. */
gboolean tl_evaluate_finish(TlEvaluator *evaluator, const TlReceiver *receiver, GError **error);
