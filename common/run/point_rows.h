/* point_rows.h: a run of the reads raw, aggregated, current and property_values. Their records come by point, in the
 * order of its name or asset, and then by time. */
#pragma once

#include "common/run/runner.h"

gboolean tl_run_points(TlRunner *runner, GError **error);
