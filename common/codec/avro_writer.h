/* avro_writer.h: rows as Avro records, with logical types. We write the bytes and the schema's text ourselves, since
 * avro-c drops logical types and defaults. All of it is safe on any thread.
 *
 * A column that may be null is a union with null, its default. One of no fixed type is a union of null, boolean, long,
 * double and string, in which a time is text. A column's name that Avro does not allow is changed, and stays as the
 * field's doc. */
#pragma once

#include "common/base/rows.h"

/* The record's schema as JSON; name may be any text. With keys_only, only the columns marked key. Caller frees. */
char *tl_avro_schema_text(const TlSchema *schema, const char *name, gboolean keys_only);

/* CRC-64-AVRO of a schema in Parsing Canonical Form. */
guint64 tl_avro_fingerprint(TlText canonical);

/* What goes before a record in a message: for single-object encoding, and for a Schema Registry. */
void tl_avro_append_object_prefix(GString *out, const TlSchema *schema, const char *name, gboolean keys_only);
void tl_avro_append_registry_prefix(GString *out, guint32 schema_id);

void tl_avro_append_row(GString *out, const TlRows *rows, size_t row, gboolean keys_only);

/* An object container file is a header and then blocks, which are compressed with deflate. */
void tl_avro_append_file_header(GString *out, const TlSchema *schema, const char *name);
void tl_avro_append_blocks(GString *out, const TlRows *rows);
