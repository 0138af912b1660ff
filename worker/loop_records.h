/* loop_records.h: runs a task on the records of a topic, with no pattern. */
#pragma once

#include "worker/loop.h"

extern const TlLoopKind tl_records_loop;
