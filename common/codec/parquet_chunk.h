/* parquet_chunk.h: one column of one row group, as compressed pages. */
#pragma once

#include "common/base/rows.h"

/* What the file's footer says of a chunk. */
typedef struct {
    size_t dictionary_size; /* Of the page that comes first; 0 with no dictionary. */
    size_t size, plain_size;
    size_t nulls;
    GBytes *least, *greatest; /* NULL with no value, or one too long to be worth keeping. */
} TlParquetChunk;

enum {
    TL_PARQUET_PLAIN = 0,
    TL_PARQUET_RLE = 3,
    TL_PARQUET_RLE_DICTIONARY = 8
};

/* Scratch memory for chunks of up to rows rows. One thread uses each. */
typedef struct TlChunkWriter TlChunkWriter;

TlChunkWriter *tl_chunk_writer_new(size_t rows);
void tl_chunk_writer_free(TlChunkWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlChunkWriter, tl_chunk_writer_free)

/* The column must have a type. The caller owns the result's bounds. */
TlParquetChunk tl_chunk_write(TlChunkWriter *writer, const TlColumn *column, const TlValue *cells, size_t count,
                              GString *out);
