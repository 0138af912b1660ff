/* varint.h: the variable-length integers of Avro, Thrift and our own formats. */
#pragma once

#include "common/base/text.h"

enum {
    TL_VARINT_MAX = 10
};

static inline char *
tl_varint_write(char *out, guint64 number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

static inline guint64
tl_zigzag(gint64 number)
{
    return ((guint64)number << 1) ^ (guint64)(number >> 63);
}

static inline void
tl_varint_append(GString *out, guint64 number)
{
    tl_string_commit(out, tl_varint_write(tl_string_reserve(out, TL_VARINT_MAX), number));
}

static inline void
tl_varint_append_signed(GString *out, gint64 number)
{
    tl_varint_append(out, tl_zigzag(number));
}
