/* runner.h: what the phases of a bounded run share.
 *
 *   records:   source pieces ──► evaluate ──► encode ──► sink
 *   readings:  source pieces ──► store (or spill), then portions of the rows ──► evaluate ──► encode ──► sink
 *
 * Each line is one or two pipelines, so decoding, evaluating and encoding use every thread, while the store and the
 * sink are only ever touched in a delivery, by one thread at a time. */
#pragma once

#include "common/run/pipeline.h"
#include "common/run/run.h"

typedef struct TlRunner TlRunner;
typedef struct TlRunOutlet TlRunOutlet;

/* What one thread works with. */
typedef struct {
    TlRunner *runner;
    TlLane *lane; /* Of the job in hand. */
    TlSourceReader *reader;
    double share_read; /* Of the source, up to the end of the piece in hand; negative when unknown. */
    TlEvaluator *evaluator;
    TlReceiver receiver; /* Passes rows to the outlet, and rejects on in order. */
} TlHand;

struct TlRunner {
    const TlRunOptions *options;
    const TlPlan *plan;
    TlRunResult *result;
    guint threads;
    TlHand *hands; /* By lane. */
    TlRunOutlet *outlet;
    TlRejects rejects;  /* For use in a delivery, or outside a pipeline. */
    char *first_reject; /* Its place and message. */
    TlRunProgress progress;
    TlTime started, last_told; /* By the monotonic clock. */
    gint found;                /* Atomic: the source has given something of use. */
};

/* The hand of the thread that runs lane. */
TlHand *tl_runner_hand(TlRunner *runner, TlLane *lane);
TlEvaluator *tl_hand_evaluator(TlHand *hand);

/* Tells of the progress, if it is time to. Only in a delivery, or outside a pipeline. */
void tl_runner_tell(TlRunner *runner, double share);

/* Decodes the whole source. prepare fills in where a hand's readings or records go. */
gboolean tl_runner_read(TlRunner *runner, guint threads, void (*prepare)(void *user, TlHand *hand, TlDecodeTo *to),
                        void *user, GError **error);

/* Does count jobs that give rows to their hand's receiver. Progress runs over the given part of the whole. */
typedef struct {
    gint64 count;
    gboolean (*work)(void *user, TlHand *hand, gint64 job, GError **error);
    void *user;
    double progress_from, progress_to;
} TlRowJobs;

gboolean tl_runner_write(TlRunner *runner, const TlRowJobs *jobs, GError **error);

/* How many threads may evaluate: one, where a step or the receiver must see the rows in order. */
guint tl_runner_evaluators(const TlRunner *runner);
