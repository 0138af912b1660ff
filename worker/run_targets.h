/* run_targets.h: how the names of a task's files depend on time, for a run that must write each of them whole. */
#pragma once

#include "common/plan/plan.h"

/* Text that differs between two runs only if the names of their files do, as when those hold the run's date. The
 * caller frees it. */
char *tl_targets_signature(const TlPlan *plan);

/* The earliest time that a row can have and share a file with a row at time or later; else TL_TIME_MIN. */
TlTime tl_targets_start(const TlPlan *plan, TlTime time);
