/* run_window.h: which rows one run of a task in the cluster writes, and where the next goes on. No I/O.
 *
 * A run reads all of its source, so every reading counts; what is chosen here is only which rows are written. Where
 * rows can be replaced, a run writes up to the newest reading and the next redoes those that were not final. Elsewhere
 * it writes only rows that the clock has passed, each once. */
#pragma once

#include "common/protocol/job.h"
#include "common/sink/sink.h"
#include "worker/run_mark.h"

typedef struct {
    TlWindow rows;
    TlWindow swept; /* Under replace, the task's rows in this window that the run does not give are removed. */
    TlTime clock;   /* No row is later. */
} TlRunWindow;

/* Whether it has a schedule or follows files, rather than running once for each version. */
gboolean tl_run_repeats(const TlPlan *plan);

/* Whether it follows files, and gives a row for each record, so that it reads only what is new. */
gboolean tl_run_reads_only_new(const TlPlan *plan);

/* Whether later runs put right what earlier ones wrote. */
gboolean tl_run_rewrites(const TlPlan *plan, const TlDestination *destination);

/* Whether a run that finds no reading succeeds. It must not, where it would put an empty file in place of a full one.
 */
gboolean tl_run_may_use_none(const TlPlan *plan, const TlDestination *destination);

/* plan is this run's own, and is narrowed to the window. late is the time of the oldest reading that no run has seen,
 * or TL_TIME_MAX if that is not known. Notes in mark where the run's files start. */
TlRunWindow tl_run_window_next(TlPlan *plan, const TlDestination *destination, TlTime late, TlRunMark *mark);

/* Moves mark past a run of that window, whose newest reading was newest, or TL_TIME_MIN. */
void tl_run_window_done(const TlPlan *plan, const TlDestination *destination, const TlRunWindow *window, TlTime newest,
                        TlRunMark *mark);

TlRunWindow tl_run_window_replay(const TlPlan *plan, const TlDestination *destination, const TlJob *job,
                                 const TlRunMark *mark);
