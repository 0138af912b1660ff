/* source_spec.h: a task's "source": where its input lies, and in what shape. */
#pragma once

#include "common/base/rows.h"
#include "common/codec/csv_reader.h"
#include "common/model/model.h"

typedef enum {
    TL_FROM_NOWHERE,
    TL_FROM_TOPIC,
    TL_FROM_FILE,
    TL_FROM_TABLE,
    TL_FROM_QUERY
} TlPlace;

typedef enum {
    TL_READ_READINGS,
    TL_READ_RECORDS,
    TL_READ_RAW,
    TL_READ_AGGREGATED,
    TL_READ_CURRENT,
    TL_READ_PROPERTY_VALUES,
    TL_READ_ALARMS,
    TL_READ_FAULTS,
    TL_READ_ASSETS,
    TL_READ_ASSET_PROPERTIES,
    TL_READ_TAGS,
    TL_READ_TIME,
} TlRead;

typedef enum {
    TL_INPUT_BY_CONTENT,
    TL_INPUT_JSON,
    TL_INPUT_JSONL,
    TL_INPUT_CSV,
    TL_INPUT_AVRO
} TlInputFormat;
typedef enum {
    TL_FAULT_INCIDENTS,
    TL_FAULT_CAUSES,
    TL_FAULT_LATEST_CAUSES
} TlFaultKind;

/* "fields", with the preset and the ways of spelling: see fields.h. */
typedef struct TlFields TlFields;

/* Names, folders, wildcards and ^ expressions: see selection.h. */
typedef struct TlSelection TlSelection;

typedef struct {
    TlPlace place;
    const char *name;     /* The topic, path or glob, table, or query. */
    const char *endpoint; /* Of a table, a query or files; may be NULL for files. */
    TlRead read;
    TlWindow window;
    TlTime poll; /* 0 unless files are followed. */

    TlInputFormat format;
    TlCsvOptions csv;
    TlFields *fields;
    GPtrArray *arguments; /* Of a query, as text; NULL stands for SQL's null. */
    const char *registry; /* The endpoint that knows Avro schemas by id, or NULL. */
    GPtrArray *schemas;   /* The text of each Avro schema that the task gives. */
    GArray *definition;   /* TlColumn: the types of records' columns. */

    /* How a table or query is fetched. Each is 0 for no limit or pause. */
    guint batch_size;
    TlTime timeout, batch_delay;

    /* The options of the reads. A selection that was not given takes everything. */
    TlSelection *points, *asset_path, *property_filter, *fault_name;
    TlType value_type; /* TL_NULL for "native". */
    TlTime interval;   /* Of aggregated, or the resolution of time. */
    const char *aggregate;
    double percent_good, percent_bad;
    gboolean uncertain_is_bad;
    GStrv event_fields; /* NULL for all. */
    gboolean qualify_columns, compatibility_schema;
    TlFaultKind fault_kind;

    TlSchema *schema; /* Set by tl_source_spec_schema. */
} TlSourceSpec;

/* Asks settings for every key of a source, and borrows the JSON. Never NULL. */
TlSourceSpec *tl_source_spec_parse(TlSettings *settings, gboolean has_pattern, const TlZone *zone, TlTime now);
void tl_source_spec_free(TlSourceSpec *spec);

const char *tl_read_name(TlRead read);

/* Whether the runner gathers readings and makes the rows itself. Every other read comes from its source as records. */
static inline gboolean
tl_read_takes_readings(TlRead read)
{
    return read == TL_READ_READINGS || read == TL_READ_RAW || read == TL_READ_AGGREGATED || read == TL_READ_CURRENT ||
           read == TL_READ_PROPERTY_VALUES;
}

/* The columns of the read's records, with their key marked. NULL when the data decides them (records, alarms), and for
 * readings. model may be NULL. The result lives as long as spec; call this first while the plan is compiled. */
const TlSchema *tl_source_spec_schema(TlSourceSpec *spec, const TlModel *model);
