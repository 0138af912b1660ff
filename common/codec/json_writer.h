/* json_writer.h: values and rows as compact JSON. */
#pragma once

#include "common/base/rows.h"

/* text must be UTF-8. */
void tl_json_append_string(GString *out, TlText text);

/* Times are ISO 8601 strings, a JSON value goes in as it is, and an absent one is null. */
void tl_json_append_value(GString *out, TlValue value);

/* One thread uses each writer. They are cheap: make one for a batch. */
typedef struct TlJsonWriter TlJsonWriter;

/* With keys_only, writes only the columns marked key. Does not keep schema. */
TlJsonWriter *tl_json_writer_new(const TlSchema *schema, gboolean keys_only);
void tl_json_writer_free(TlJsonWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlJsonWriter, tl_json_writer_free)

/* Appends one object, with no newline, leaving out absent cells. A document is written as it is. */
void tl_json_writer_row(TlJsonWriter *writer, const TlRows *rows, size_t row, GString *out);
