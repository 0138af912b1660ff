/* avro_reader.h: Avro data as JSON text, so that it takes the same road as any other message.
 *
 * A union is its branch, an enum its symbol, and bytes are Base64. Times and dates become ISO 8601 text, and decimals
 * numbers. Every datum is decoded with its writer's schema, and fields are then found by name. */
#pragma once

#include "common/base/value.h"

/* One thread uses each schema. */
typedef struct TlAvroSchema TlAvroSchema;

/* The error is TL_ERROR_DATA. */
TlAvroSchema *tl_avro_schema_new(TlText json, GError **error);
void tl_avro_schema_free(TlAvroSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlAvroSchema, tl_avro_schema_free)

/* CRC-64-AVRO of its Parsing Canonical Form, by which single-object encoding names it. */
guint64 tl_avro_schema_fingerprint(const TlAvroSchema *schema);

/* The types of a record's fields that JSON cannot show, such as timestamps: TlColumn. */
const GArray *tl_avro_schema_columns(const TlAvroSchema *schema);

/* Appends the datum at the start of *data, and moves past it. On TL_ERROR_DATA, out and data are as they were. */
gboolean tl_avro_read(TlAvroSchema *schema, TlText *data, GString *out, GError **error);

/* Whether data is one sound datum, with nothing after it. */
gboolean tl_avro_fits(const TlAvroSchema *schema, TlText data);

/* Sixteen bytes in the usual groups of hexadecimal digits. */
void tl_avro_append_uuid(GString *out, const guchar *bytes);
