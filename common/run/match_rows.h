/* match_rows.h: a run of a task that has a pattern. */
#pragma once

#include "common/run/runner.h"

gboolean tl_run_matches(TlRunner *runner, GError **error);
