/* run.h: one bounded run of a task, from a source to a sink, on every core.
 *
 * The rows, the rejects and their order are the same on any number of threads. Callbacks come one at a time, on any of
 * the run's threads. */
#pragma once

#include "common/sink/sink.h"
#include "common/source/source.h"

typedef struct {
    gboolean writing; /* FALSE while it gathers readings. */
    double share;     /* Of this phase, from 0 to 1; negative when unknown. */
    guint64 readings, rows, rejects;
} TlRunProgress;

/* All of it is borrowed. Only plan, config, source, window and one of the three outlets are needed. */
typedef struct {
    const TlPlan *plan;
    const TlConfig *config;
    TlSource *source;
    TlWindow window; /* Of the rows that readings give; usually plan->source->window. */
    TlTime clock;    /* Unless 0: readings after this give no rows yet, as if the newest were here. */

    /* The run opens this sink once it has something to write, and commits it. */
    const TlSinkOptions *sink_options;
    /* Given the sink that those opened too, it only stages and flushes, and the caller commits with its checkpoints. */
    TlSink *sink;
    const char *target; /* Optional: takes every row, in place of its own target. */
    /* Or it gives its rows to this, on one thread. FALSE with no error ends the run early, and is no failure. */
    TlRowsFunc rows;

    void *user;                                                  /* For rows and progress. */
    void (*progress)(void *user, const TlRunProgress *progress); /* A few times a second, after the first moments. */
    TlRejects rejects;
    const gint *cancel;      /* Once another thread or a signal sets it, the run fails soon, with nothing committed. */
    guint threads;           /* 0 for TAGLOOM_THREADS, or else one for each core. */
    gboolean may_use_none;   /* Finding no reading to use is no failure, as in a round of a schedule. */
    guint unknown_tag_limit; /* How many names of tags that the task does not use to note; 0 for a few. */
    /* For a sample: stop reading after this many pieces if they held anything of use, and after this long anyway. */
    guint enough_pieces;
    TlTime read_for;
} TlRunOptions;

typedef struct {
    TlDecodeCounts input;
    guint64 conflicts; /* Readings that lost to a different one of the same tag and time. */
    TlTime newest;     /* Of the readings gathered, whatever the clock; TL_TIME_MIN with none. */
    guint64 spilled_bytes;
    TlEvaluateCounts *output; /* Its rows leave out those that the sink rejected. */
    guint64 rejects;
    GTree *rejects_by_reason; /* The reason to a guint64. */
    TlNames *unknown_tags;
    GPtrArray *unseen_tags; /* The pattern's tags that had no reading, borrowed from the plan. */
    gboolean sampled;       /* It stopped reading before the end of the source. */
} TlRunResult;

TlRunResult *tl_run_result_new(void);
void tl_run_result_free(TlRunResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlRunResult, tl_run_result_free)

/* rows, readings, unused_readings, records, empty_messages, conflicts, spilled_bytes, and as in preview.h not_good,
 * lookup_misses, unmapped and unseen_tags; and rejects {count, reasons: {reason: count}}. The caller owns it. */
json_t *tl_run_result_to_json(const TlRunResult *result);

/* Adds to result, on failure too. Rejects are no failure. */
gboolean tl_run(const TlRunOptions *options, TlRunResult *result, GError **error);
