/* preview.h: a task's first rows, with what looks wrong about them. Writes nothing. */
#pragma once

#include "common/source/source.h"

typedef struct {
    TlSourceOptions source; /* With the configuration. */
    guint rows;             /* How many to show. */
    TlTime time_limit;      /* For reading, after which it shows what it has; 0 for two seconds. */
    const gint *cancel;     /* As in TlRunOptions; may be NULL. */
} TlPreviewOptions;

/* Reads the start of the source, and examines up to about ten thousand rows. The caller owns the result:
 *
 *   columns        [{name, type, key}]
 *   rows           [[cell, ...]], with times as ISO 8601 text, and an int64 beyond 2^53 as text
 *   targets        [{name, rows}], the first few of target_count
 *   examined_rows  how many rows the other members speak of
 *   sampled        true if it stopped before the end of the source
 *   readings, unused_readings, records
 *   empty_columns  [name]
 *   not_good       [{column, uncertain, bad}]
 *   lookup_misses  [{file, misses, example}]
 *   unmapped       [text]
 *   unseen_tags    {count, names}
 *   unknown_tags   [{tag, near}]: tags in the source that the task does not use; near is an unseen one, or null
 *   rejects        {count, reasons, examples: [{reason, message, place}]} */
json_t *tl_preview(const TlPlan *plan, const TlPreviewOptions *options, GError **error);
