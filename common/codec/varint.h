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

static inline gint64
tl_unzigzag(guint64 number)
{
    return (gint64)((number >> 1) ^ -(number & 1));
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

/* Each takes a number from the start of *data. FALSE, with *data as it was, if that is cut short or too long. */
static inline gboolean
tl_varint_read(TlText *data, guint64 *number)
{
    *number = 0;
    for (size_t i = 0; i < MIN(data->length, TL_VARINT_MAX); i++) {
        *number |= (guint64)(data->data[i] & 0x7f) << (7 * i);
        if ((data->data[i] & 0x80) == 0) {
            *data = (TlText){data->data + i + 1, data->length - i - 1};
            return TRUE;
        }
    }
    return FALSE;
}

static inline gboolean
tl_varint_read_signed(TlText *data, gint64 *number)
{
    guint64 zigzag;
    gboolean read = tl_varint_read(data, &zigzag);
    *number = tl_unzigzag(zigzag);
    return read;
}
