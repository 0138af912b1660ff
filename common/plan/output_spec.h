/* output_spec.h: a task's "output". */
#pragma once

#include "common/base/settings.h"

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

extern const char *const tl_format_names[]; /* By TlFormat, NULL-terminated. */
extern const char *const tl_mode_names[];   /* By TlMode, NULL-terminated. */

/* The defaults depend on the endpoint's type, which is in the configuration: tl_sink_resolve fills them in. */
typedef struct {
    const char *endpoint; /* NULL unless given. */
    TlFormat format;
    TlMode mode;
    double deviation; /* These three are for insert_compressed. */
    TlTime min_interval, max_interval;
    const char *registry; /* The endpoint of a Schema Registry, or NULL. */
} TlOutputSpec;

/* Borrows the JSON. Never NULL. */
TlOutputSpec *tl_output_spec_parse(TlSettings *settings);
void tl_output_spec_free(TlOutputSpec *spec);
