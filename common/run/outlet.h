/* outlet.h: where a run's rows go. They are encoded on the thread that made them, and staged in order. */
#pragma once

#include "common/run/runner.h"

TlRunOutlet *tl_run_outlet_new(TlRunner *runner);
void tl_run_outlet_free(TlRunOutlet *outlet);

/* Opens the sink, unless that is done. It must come before the first row: in a delivery, or outside a pipeline. */
gboolean tl_run_outlet_open(TlRunOutlet *outlet, GError **error);

/* Closes an open end of the sink's window at the span of the readings, so that a run over one day's file replaces the
 * rows of that day and removes no others. */
void tl_run_outlet_bound(TlRunOutlet *outlet, TlWindow span);

/* How many rows a job should give. */
size_t tl_run_outlet_job_rows(const TlRunOutlet *outlet);

/* A TlRowsFunc, whose user is a TlHand. */
gboolean tl_run_outlet_take(void *user, const TlRows *rows, GError **error);

/* Sends what the hand has collected. FALSE once the pipeline has stopped. */
gboolean tl_run_outlet_end_job(TlHand *hand);

/* How many of the rows the sink has rejected. Only outside a pipeline. */
guint64 tl_run_outlet_refused(const TlRunOutlet *outlet);

/* Flushes, and commits a sink of the run's own. */
gboolean tl_run_outlet_finish(TlRunOutlet *outlet, GError **error);
