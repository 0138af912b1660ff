#include "common/codec/thrift.h"

#include "common/codec/varint.h"

enum {
    SHORT_LIST_MAX = 14,
    NESTING_MAX = 16
};

static void
write_field(TlThrift *thrift, int field, TlThriftType type)
{
    g_assert(field > thrift->last_field && field - thrift->last_field <= 15);
    g_string_append_c(thrift->out, (char)((field - thrift->last_field) << 4 | type));
    thrift->last_field = field;
}

void
tl_thrift_boolean(TlThrift *thrift, int field, gboolean truth)
{
    write_field(thrift, field, truth ? TL_THRIFT_TRUE : TL_THRIFT_FALSE);
}

void
tl_thrift_i32(TlThrift *thrift, int field, gint64 number)
{
    g_assert(number <= G_MAXINT32);
    write_field(thrift, field, TL_THRIFT_I32);
    tl_varint_append_signed(thrift->out, number);
}

void
tl_thrift_i64(TlThrift *thrift, int field, gint64 number)
{
    write_field(thrift, field, TL_THRIFT_I64);
    tl_varint_append_signed(thrift->out, number);
}

void
tl_thrift_binary(TlThrift *thrift, int field, TlText bytes)
{
    write_field(thrift, field, TL_THRIFT_BINARY);
    tl_varint_append(thrift->out, bytes.length);
    tl_string_append(thrift->out, bytes.data, bytes.length);
}

TlThrift
tl_thrift_struct(TlThrift *thrift, int field)
{
    write_field(thrift, field, TL_THRIFT_STRUCT);
    return (TlThrift){thrift->out, 0};
}

void
tl_thrift_empty_struct(TlThrift *thrift, int field)
{
    TlThrift empty = tl_thrift_struct(thrift, field);
    tl_thrift_end(&empty);
}

void
tl_thrift_list(TlThrift *thrift, int field, TlThriftType type, size_t count)
{
    write_field(thrift, field, TL_THRIFT_LIST);
    g_string_append_c(thrift->out, (char)(MIN(count, SHORT_LIST_MAX + 1) << 4 | type));
    if (count > SHORT_LIST_MAX)
        tl_varint_append(thrift->out, count);
}

void
tl_thrift_end(TlThrift *thrift)
{
    g_string_append_c(thrift->out, TL_THRIFT_STOP);
}

static gboolean
advance(TlText *input, guint64 count)
{
    if (count > input->length)
        return FALSE;
    *input = (TlText){input->data + count, input->length - count};
    return TRUE;
}

static gboolean
read_byte(TlText *input, guchar *byte)
{
    *byte = input->length > 0 ? (guchar)input->data[0] : 0;
    return advance(input, 1);
}

gboolean
tl_thrift_read_field(TlText *input, int *field, TlThriftType *type)
{
    guchar byte;
    if (!read_byte(input, &byte))
        return FALSE;
    *type = byte & 15;
    gint64 number = *field + (byte >> 4);
    if (*type != TL_THRIFT_STOP && byte >> 4 == 0 && !tl_varint_read_signed(input, &number))
        return FALSE;
    *field = (gint16)number;
    return TRUE;
}

gboolean
tl_thrift_read_list(TlText *input, TlThriftType *type, guint64 *count)
{
    guchar byte;
    if (!read_byte(input, &byte))
        return FALSE;
    *type = byte & 15;
    *count = byte >> 4;
    return *count <= SHORT_LIST_MAX || tl_varint_read(input, count);
}

static gboolean
skip(TlText *input, TlThriftType type, int depth)
{
    guint64 count;
    switch (depth < NESTING_MAX ? type : TL_THRIFT_STOP) {
    case TL_THRIFT_TRUE:
    case TL_THRIFT_FALSE:
        return TRUE;
    case TL_THRIFT_BYTE:
        return advance(input, 1);
    case TL_THRIFT_I16:
    case TL_THRIFT_I32:
    case TL_THRIFT_I64:
        return tl_varint_read(input, &count);
    case TL_THRIFT_DOUBLE:
        return advance(input, sizeof(double));
    case TL_THRIFT_BINARY:
        return tl_varint_read(input, &count) && advance(input, count);
    case TL_THRIFT_LIST:
        if (!tl_thrift_read_list(input, &type, &count))
            return FALSE;
        /* In a list, a boolean takes a byte. */
        type = type == TL_THRIFT_TRUE || type == TL_THRIFT_FALSE ? TL_THRIFT_BYTE : type;
        while (count > 0 && skip(input, type, depth + 1))
            count--;
        return count == 0;
    case TL_THRIFT_STRUCT:
        for (int field = 0; tl_thrift_read_field(input, &field, &type);)
            if (type == TL_THRIFT_STOP || !skip(input, type, depth + 1))
                return type == TL_THRIFT_STOP;
        return FALSE;
    default:
        return FALSE;
    }
}

gboolean
tl_thrift_skip(TlText *input, TlThriftType type)
{
    return skip(input, type, 0);
}
