/* raw_order.h: whether a "raw" read that follows a topic ends with the rows that one run would write.
 *
 * A run puts each point's readings in order of time, and keeps the later of two that share one. A worker writes each
 * reading as it comes. The two agree only where a reading's row replaces that of the same point and time, and no
 * other. */
#pragma once

#include "common/sink/sink.h"

/* Adds a problem if the task could end with other rows and has not accepted that. */
void tl_raw_order_admit(const TlPlan *plan, const TlConfig *config, TlProblems *problems);
