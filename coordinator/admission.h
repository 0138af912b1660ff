/* admission.h: what a valid task must also be, to run in the cluster or to take over from a version that does. */
#pragma once

#include "common/sink/sink.h"

void tl_admit_task(const TlPlan *plan, const TlConfig *config, TlProblems *problems);
void tl_admit_version(const TlPlan *plan, const TlPlan *before, const TlConfig *config, TlProblems *problems);
