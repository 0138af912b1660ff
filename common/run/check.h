/* check.h: what a valid task will do, for `check` and the API. No I/O. */
#pragma once

#include "common/io/config.h"
#include "common/plan/plan.h"

/* Adds to problems what is wrong with the task's output, and the traps that depend on it. The caller owns the result:
 *
 *   name, read, timezone
 *   rows        when a match has a row, in words; with matches, tags and slots only for a pattern
 *   slots       [{key, kind, all, of, sample, datatype, empty}], as in tl_matches_report
 *   lookups     [{path, file, keys, results, rows, unmatched, repeated_count, repeated: [{key, rows}]}]; unmatched
 *               counts the matches that miss, where the keys are fixed for a match
 *   shape       "columns", "document" or "write_back"
 *   columns     [{name, value, type, nullable, index, key}]; type is null where the data decides it
 *   more_columns  true when the data brings others
 *   key         [name], empty without one; key_advice then says what a table or topic would need
 *   target      the name, or null when each row has its own
 *   output      as tl_sink_describe; absent if the output is invalid
 *   automap     as in automap.h; absent without one
 *   sequential  the path of a step that keeps the task from running live, or null */
json_t *tl_check_report(const TlPlan *plan, const TlConfig *config, TlProblems *problems);
