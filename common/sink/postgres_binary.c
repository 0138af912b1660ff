/* A field of a COPY row and an element of an array have the same form: a length, or -1 for null, and the bytes. */
#include "common/sink/postgres_binary.h"

/* Small enough that the server works on one chunk while we make the next. */
enum {
    CHUNK_BYTES = 64 << 10,
    JSONB_VERSION = 1
};

static inline char *
put32(char *out, guint32 number)
{
    number = GUINT32_TO_BE(number);
    return mempcpy(out, &number, sizeof number);
}

static inline char *
put64(char *out, guint64 number)
{
    number = GUINT64_TO_BE(number);
    return mempcpy(out, &number, sizeof number);
}

/* Controllers pad text with NULs. One that is not at the end makes the server refuse the row. */
static inline void
append_text(GString *out, TlText text, gboolean jsonb)
{
    while (text.length > 0 && text.data[text.length - 1] == '\0')
        text.length--;
    char *at = put32(tl_string_reserve(out, text.length + 5), (guint32)text.length + jsonb);
    if (jsonb)
        *at++ = JSONB_VERSION;
    tl_string_commit(out, text.length > 0 ? mempcpy(at, text.data, text.length) : at);
}

static inline char *
put_scalar(char *out, TlValue value)
{
    switch (value.type) {
    case TL_BOOLEAN:
        out = put32(out, 1);
        *out = (char)value.integer;
        return out + 1;
    case TL_INT32:
        return put32(put32(out, 4), (guint32)value.integer);
    case TL_FLOAT: {
        union {
            float real;
            guint32 bits;
        } single = {.real = (float)value.real};
        return put32(put32(out, 4), single.bits);
    }
    case TL_DATE:
        return put32(put32(out, 4), (guint32)((value.integer - TL_POSTGRES_EPOCH) / TL_DAY));
    case TL_TIMESTAMP:
        return put64(put32(out, 8), (guint64)(value.integer - TL_POSTGRES_EPOCH));
    case TL_INT64:
    case TL_DOUBLE:
        return put64(put32(out, 8), (guint64)value.integer);
    default:
        return put32(out, G_MAXUINT32);
    }
}

static inline void
append_cell(GString *out, const TlPgField *field, TlValue value)
{
    char buffer[TL_VALUE_TEXT_MAX];
    if (tl_type_is_text(value.type))
        append_text(out, tl_value_text(value), !field->as_text);
    else if (field->as_text && !tl_is_null(value))
        append_text(out, tl_value_show(value, buffer), FALSE);
    else
        tl_string_commit(out, put_scalar(tl_string_reserve(out, 12), value));
}

static void
append16(GString *out, guint16 number)
{
    number = GUINT16_TO_BE(number);
    tl_string_append(out, &number, sizeof number);
}

/* Gives the first result, which has the cause of any failure, and drops the rest. */
static PGresult *
finish_copy(PGconn *connection)
{
    PQputCopyEnd(connection, NULL);
    PGresult *first = PQgetResult(connection);
    if (PQresultStatus(first) == PGRES_COPY_IN)
        g_clear_pointer(&first, PQclear);
    for (PGresult *more; first != NULL && (more = PQgetResult(connection)) != NULL;)
        PQclear(more);
    return first;
}

PGresult *
tl_pg_send_copy(PGconn *connection, const void *user)
{
    static const char header[19] = "PGCOPY\n\377\r\n";
    const TlPgLoad *load = user;
    const TlPgLayout *layout = load->layout;
    PGresult *started = PQexec(connection, layout->copy);
    if (PQresultStatus(started) != PGRES_COPY_IN)
        return started;
    PQclear(started);

    GString *out = g_string_truncate(load->buffer, 0);
    tl_string_append(out, header, sizeof header);
    for (const TlPgRow *row = load->rows; row < load->rows + load->count; row++) {
        append16(out, (guint16)layout->count);
        for (guint i = 0; i < layout->count; i++)
            append_cell(out, &layout->fields[i], row->cells[i][row->row]);
        if (out->len < CHUNK_BYTES)
            continue;
        if (PQputCopyData(connection, out->str, (int)out->len) != 1)
            return finish_copy(connection);
        g_string_truncate(out, 0);
    }
    append16(out, G_MAXUINT16);
    PQputCopyData(connection, out->str, (int)out->len);
    return finish_copy(connection);
}

static void
append_array(GString *out, const TlPgLoad *load, guint number)
{
    const TlPgField *field = &load->layout->fields[number];
    /* One dimension, that may hold nulls, of this type and length, counted from 1. */
    const guint32 header[] = {1, 1, field->as_text ? tl_postgres_type_oid(TL_STRING) : field->column->oid,
                              (guint32)load->count, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        tl_string_commit(out, put32(tl_string_reserve(out, 4), header[i]));
    for (const TlPgRow *row = load->rows; row < load->rows + load->count; row++)
        append_cell(out, field, row->cells[number][row->row]);
}

PGresult *
tl_pg_send_merge(PGconn *connection, const void *user)
{
    const TlPgLoad *load = user;
    guint count = load->layout->count;
    g_autofree const char **values = g_new(const char *, count);
    g_autofree int *lengths = g_new(int, count), *formats = g_new(int, count);
    GString *out = g_string_truncate(load->buffer, 0);
    for (guint i = 0; i < count; i++) {
        size_t start = out->len;
        append_array(out, load, i);
        lengths[i] = (int)(out->len - start);
        formats[i] = 1;
    }
    for (guint i = 0; i < count; i++)
        values[i] = i > 0 ? values[i - 1] + lengths[i - 1] : out->str;
    return PQexecParams(connection, load->layout->merge, (int)count, NULL, values, lengths, formats, 0);
}
