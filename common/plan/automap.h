/* automap.h: maps incoming columns to those of an existing table.
 *
 * The compiler does no I/O, so a step before it (tl_automap_prepare) leaves what it found in the bundle, as a file:
 *     {"version": 1, "table": NAME,
 *      "columns": [{"name", "type", "sql_type", "nullable", "has_default", "generated", "key"}],
 *      "incoming": [{"name", "type"}], "varies": BOOLEAN}
 * A table's type is null where it holds any number, and absent where it is none of ours. "incoming" lists the columns
 * that a sample of the data had, and "varies" says that other records may have more.
 *
 * The compiled mapping's report is {"table", "mapped": [{"column", "type", "from", "value", "by"}],
 * "unmapped": [{"column", "side": "table" or "incoming", "reason"}]}. */
#pragma once

#define TL_AUTOMAP_FILE "automap:table"

enum {
    TL_AUTOMAP_VERSION = 1
};
