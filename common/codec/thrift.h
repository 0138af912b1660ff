/* thrift.h: as much of Thrift's compact protocol as Parquet's metadata needs. */
#pragma once

#include "common/base/text.h"

typedef enum {
    TL_THRIFT_STOP,
    TL_THRIFT_TRUE,
    TL_THRIFT_FALSE,
    TL_THRIFT_BYTE,
    TL_THRIFT_I16,
    TL_THRIFT_I32,
    TL_THRIFT_I64,
    TL_THRIFT_DOUBLE,
    TL_THRIFT_BINARY,
    TL_THRIFT_LIST,
    TL_THRIFT_SET,
    TL_THRIFT_MAP,
    TL_THRIFT_STRUCT,
} TlThriftType;

/* A struct being written. Start it as {out, 0}, and give its fields in rising order, at most 15 apart. */
typedef struct {
    GString *out;
    int last_field;
} TlThrift;

void tl_thrift_boolean(TlThrift *thrift, int field, gboolean truth);
void tl_thrift_i32(TlThrift *thrift, int field, gint64 number);
void tl_thrift_i64(TlThrift *thrift, int field, gint64 number);
void tl_thrift_binary(TlThrift *thrift, int field, TlText bytes);
TlThrift tl_thrift_struct(TlThrift *thrift, int field);
void tl_thrift_empty_struct(TlThrift *thrift, int field);
void tl_thrift_list(TlThrift *thrift, int field, TlThriftType type, size_t count); /* The elements follow. */
void tl_thrift_end(TlThrift *thrift);

/* Each reader moves input past what it read, and is FALSE if that is malformed. */
gboolean tl_thrift_read_field(TlText *input, int *field, TlThriftType *type); /* *field holds the last one, or 0. */
gboolean tl_thrift_read_list(TlText *input, TlThriftType *type, guint64 *count);
gboolean tl_thrift_skip(TlText *input, TlThriftType type);
