/* output_spec.h: a task's "output". */
#pragma once

#include "common/base/settings.h"
#include "common/codec/csv_writer.h"

typedef enum {
    TL_FORMAT_DEFAULT,
    TL_FORMAT_CSV,
    TL_FORMAT_JSON,
    TL_FORMAT_JSONL,
    TL_FORMAT_AVRO,
    TL_FORMAT_PARQUET,
} TlFormat;

typedef enum {
    TL_MODE_DEFAULT,
    TL_MODE_REPLACE,
    TL_MODE_INSERT,
    TL_MODE_KEEP_EXISTING,
    TL_MODE_INSERT_COMPRESSED,
    TL_MODE_APPEND,
} TlMode;

/* What a lakehouse does with the files that have landed. */
typedef enum {
    TL_INGEST_DEFAULT,
    TL_INGEST_COPY_INTO,
    TL_INGEST_VIEW,
    TL_INGEST_NONE,
    TL_INGEST_CUSTOM,
} TlIngest;

/* By TlFormat, TlMode and TlIngest, NULL-terminated. The first of each, "default", is not for users to write. */
extern const char *const tl_format_names[];
extern const char *const tl_mode_names[];
extern const char *const tl_ingest_names[];

/* The defaults depend on the endpoint's type, which is in the configuration: tl_sink_resolve fills them in. */
typedef struct {
    const char *endpoint; /* NULL unless given. */
    TlFormat format;
    TlMode mode;
    double deviation;                  /* These three are for insert_compressed. */
    TlTime min_interval, max_interval; /* 0 for no limit. */
    const char *registry;              /* The endpoint of a Schema Registry, or NULL. */
    TlCsvStyle csv;
    TlTime part_interval;   /* In the cluster, how long rows gather for one part of a folder. */
    gboolean every_reading; /* The user accepts that the cluster writes a raw read's readings as they come. */
    TlIngest ingest;        /* This and the rest are for a lakehouse. */
    const char *table, *statement;
    gboolean create_table, partition_folders;
} TlOutputSpec;

/* Borrows the JSON. Never NULL. */
TlOutputSpec *tl_output_spec_parse(TlSettings *settings);
void tl_output_spec_free(TlOutputSpec *spec);
