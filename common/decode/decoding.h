/* decoding.h: what the parts of one decoder share.
 *
 *     messages, lines, Avro ──► json_walk ──┬──► reading_batch ──► readings
 *     CSV and table rows ─────► table_walk ─┴──► record_batch ───► records
 *
 * The walks find the fields that the source's programs name and put them in columns. The batch runs the programs over
 * whole columns, and then makes sense of each tag, time, value and quality. */
#pragma once

#include "common/codec/json_reader.h"
#include "common/decode/decoder.h"
#include "common/decode/survey.h"
#include "common/plan/fields.h"

/* A message, line or row. */
typedef struct {
    TlText original, key;
    TlPosition position; /* In a file, its byte offset. */
    TlTime arrival;
    guint64 line; /* Its line, or the number of its record; 0 on a topic. */
} TlOrigin;

/* One reading or record within its origin. */
typedef struct {
    const TlOrigin *origin;
    TlJson json; /* The item, when it is only a part of its message. */
    guint32 number;
} TlItem;

/* What the origins are part of. */
typedef struct {
    const char *name;  /* Of the topic, file or table. */
    const char *stem;  /* For [$file]; may be NULL. */
    TlFileOrder order; /* All NULL unless it is a file. */
    TlSurvey *survey;  /* When set, times go here and nothing else comes out. */
} TlStream;

typedef struct {
    const TlPlan *plan;
    const TlFields *fields;
    TlDecodeTo to;
    TlStream stream;
    const TlCsvLayout *layout; /* While the values at hand are cells of a CSV file. */
    TlDecodeCounts counts;
    GError *failure; /* The receiver's. Once set, nothing more is given to it. */
    GString *place, *original;
} TlDecoding;

/* The texts last until the next call. */
void tl_decoding_describe(TlDecoding *decoding, const TlItem *item, const char **place, TlText *original);

void tl_decoding_reject(TlDecoding *decoding, const TlItem *item, const char *reason, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Whether the value is one that "missing" lists. */
gboolean tl_decoding_is_missing(const TlDecoding *decoding, TlValue value);

/* A value for a message: short, and valid UTF-8. The caller frees it. */
char *tl_value_excerpt(TlValue value);
