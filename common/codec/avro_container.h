/* avro_container.h: the framing of Avro's object container files. avro-c's own reader lacks zstandard, trusts the
 * lengths that it is given, and drops the schema's logical types. */
#pragma once

#include "common/base/text.h"

enum {
    TL_AVRO_SYNC_SIZE = 16,
    TL_AVRO_BLOCK_MAX = 256 << 20
};

typedef enum {
    TL_AVRO_NULL,
    TL_AVRO_DEFLATE,
    TL_AVRO_SNAPPY,
    TL_AVRO_ZSTANDARD
} TlAvroCodec;

typedef struct {
    TlText schema; /* Borrowed from the file's head. */
    TlAvroCodec codec;
    char sync[TL_AVRO_SYNC_SIZE];
    size_t size;
} TlAvroHeader;

gboolean tl_avro_is_container(TlText head);
gboolean tl_avro_read_header(TlText head, TlAvroHeader *header, GError **error);

typedef struct {
    gint64 count;
    TlText data; /* Compressed. */
} TlAvroBlock;

typedef enum {
    TL_AVRO_BLOCK_WHOLE,
    TL_AVRO_BLOCK_PARTIAL,
    TL_AVRO_BLOCK_DAMAGED
} TlAvroBlockState;

/* Moves *data past a whole block, or past a damaged one to the next sync marker, or the end if there is none. */
TlAvroBlockState tl_avro_next_block(const TlAvroHeader *header, TlText *data, TlAvroBlock *block);

/* Replaces out by the block's records. The error is TL_ERROR_DATA. */
gboolean tl_avro_expand_block(const TlAvroHeader *header, const TlAvroBlock *block, GString *out, GError **error);
