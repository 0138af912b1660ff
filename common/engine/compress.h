/* compress.h: the swinging door, which keeps the readings that a straight line between kept ones would miss. */
#pragma once

#include "common/base/value.h"
#include "common/plan/output_spec.h"

/* Sets keep[i] for count readings of one tag, in rising time, by the output's deviation and intervals.
 *
 * The line between the kept readings on either side of a dropped one passes within deviation of it, unless it was
 * dropped for coming within min_interval of the last kept. Always kept are the first, the last, and both sides of a
 * change of quality or of a value that is no number. */
void tl_compress(const TlOutputSpec *output, const TlTime *times, const TlValue *values, size_t count, gboolean *keep);
