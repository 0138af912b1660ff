/* scalar_text.h: cells that are not text, as text. The JSON and CSV writers share it. */
#pragma once

#include "common/base/number.h"
#include "common/base/rows.h"

enum {
    TL_SCALAR_TEXT_MAX = TL_VALUE_TEXT_MAX + 8
};

/* A boolean, number, date or timestamp. Returns the end of at most TL_SCALAR_TEXT_MAX bytes. */
static inline char *
tl_scalar_write(char *out, const TlValue *cell, gboolean quote_times)
{
    if (G_LIKELY(cell->type == TL_DOUBLE))
        return tl_write_double(out, cell->real);
    gboolean quoted = quote_times && tl_type_is_time(cell->type);
    *out = '"';
    out += quoted;
    TlText text = tl_value_show(*cell, out);
    out = text.data == out ? out + text.length : mempcpy(out, text.data, text.length);
    *out = '"';
    return out + quoted;
}

/* The text of a column's last repeated value. Times and slow signals repeat down a column, and copying is several
 * times cheaper than formatting. Starts zeroed. */
typedef struct {
    TlValue value;
    size_t length;
    char text[TL_SCALAR_TEXT_MAX];
} TlRepeat;

static inline gboolean
tl_scalar_same(const TlValue *a, const TlValue *b)
{
    return a->integer == b->integer && a->type == b->type && a->offset_minutes == b->offset_minutes;
}

/* Needs TL_SCALAR_TEXT_MAX bytes at out. more says whether a cell follows this one in its column. */
static inline char *
tl_repeat_write(TlRepeat *repeat, char *out, const TlValue *cell, gboolean more, gboolean quote_times)
{
    if (tl_scalar_same(cell, &repeat->value)) {
        memcpy(out, repeat->text, sizeof repeat->text);
        return out + repeat->length;
    }
    char *end = tl_scalar_write(out, cell, quote_times);
    if (more && tl_scalar_same(cell, cell + 1)) {
        repeat->value = *cell;
        repeat->length = (size_t)(end - out);
        memcpy(repeat->text, out, sizeof repeat->text);
    }
    return end;
}
