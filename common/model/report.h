/* report.h: matches as JSON, for the command line and the API. */
#pragma once

#include "common/model/pattern.h"

/* At most limit matches from offset on. The caller owns the reference.
 *
 * {"total", "offset", "tags": the number bound, "incomplete": the number of matches that lack something,
 *  "slots": [{"key", "kind", "all", "of", "sample", "datatype", "empty": the matches that lack it}],
 *  "matches": [{"label", "slots": {KEY: MEMBER, or under "all" [MEMBER]}, "missing": [KEY]}]}
 *
 * A member has those of "path", "template", "attribute", "tag", "value" and "uom" that apply. */
json_t *tl_matches_report(const TlMatches *matches, size_t offset, size_t limit);
