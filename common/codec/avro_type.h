/* avro_type.h: an Avro schema with its logical types, which avro-c forgets. */
#pragma once

#include "common/base/settings.h"
#include "common/base/value.h"

typedef enum {
    TL_AVRO_TYPE_NULL,
    TL_AVRO_TYPE_BOOLEAN,
    TL_AVRO_TYPE_INT,
    TL_AVRO_TYPE_LONG,
    TL_AVRO_TYPE_FLOAT,
    TL_AVRO_TYPE_DOUBLE,
    TL_AVRO_TYPE_BYTES,
    TL_AVRO_TYPE_STRING,
    TL_AVRO_TYPE_RECORD,
    TL_AVRO_TYPE_ENUM,
    TL_AVRO_TYPE_FIXED,
    TL_AVRO_TYPE_ARRAY,
    TL_AVRO_TYPE_MAP,
    TL_AVRO_TYPE_UNION,
} TlAvroKind;

typedef enum {
    TL_AVRO_PLAIN,
    TL_AVRO_TIMESTAMP,
    TL_AVRO_LOCAL_TIMESTAMP,
    TL_AVRO_DATE,
    TL_AVRO_TIME_OF_DAY,
    TL_AVRO_DECIMAL,
    TL_AVRO_UUID,
} TlAvroMeaning;

typedef struct TlAvroType TlAvroType;
struct TlAvroType {
    TlAvroKind kind;
    TlAvroMeaning meaning;
    int scale;            /* The decimal places of a decimal, or of a time's seconds. */
    size_t count;         /* Of fields, symbols or branches; the size of a fixed; 1 for an array or a map. */
    const char **names;   /* Of fields or symbols. */
    TlAvroType **members; /* Fields, branches, or the one type of the items. */
    const char *name;     /* In full, if it has one. */
    guint number;         /* Counts the named types, from 1. */
};

/* All of the result is in arena. The error is TL_ERROR_DATA. */
const TlAvroType *tl_avro_type_parse(json_t *schema, TlArena *arena, GError **error);

/* Parsing Canonical Form, which the caller frees. With numbered, plain numbers stand for all names. */
char *tl_avro_type_canonical(const TlAvroType *type, gboolean numbered);

/* How many bytes the datum at the start of data takes; -1 if it is not a sound one of that type. */
gssize tl_avro_type_measure(const TlAvroType *type, TlText data);
