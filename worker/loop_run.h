/* loop_run.h: the loop of a task that is bounded, has a schedule or follows files. */
#pragma once

#include "worker/loop.h"

extern const TlLoopKind tl_run_loop;
