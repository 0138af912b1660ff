/* parquet_writer.h: rows as Parquet, with dictionaries, zstd and statistics. Safe on any thread.
 *
 * A file is the magic bytes, row groups and a footer. A row group holds no offsets, so it is encoded apart from its
 * file, and only the footer knows where it lies. Every column must have a type. */
#pragma once

#include "common/base/rows.h"

#define TL_PARQUET_MAGIC "PAR1"

/* An empty list of what a footer says of row groups. Lists are joined with g_ptr_array_extend_and_steal. */
GPtrArray *tl_parquet_groups_new(void);

/* Appends rows as a row group, or as several if they hold a great deal of text, and adds those to groups. */
void tl_parquet_append_rows(GString *out, const TlRows *rows, GPtrArray *groups);

/* What a file's footer says, as far as is needed to add row groups to it. */
typedef struct {
    size_t data_size; /* Of all that comes before the footer. */
    gint64 rows;
    guint64 group_count;
    TlText groups; /* Still encoded, and borrowed from the file. */
} TlParquetTail;

/* FALSE unless file is Parquet with just the columns that this writer gives schema. */
gboolean tl_parquet_read_tail(TlText file, const TlSchema *schema, TlParquetTail *tail);

/* The footer for groups, which follow those of earlier, or the magic bytes if that is NULL. */
void tl_parquet_append_footer(GString *out, const TlSchema *schema, const TlParquetTail *earlier,
                              const GPtrArray *groups);
