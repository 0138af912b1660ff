#include "common/codec/scalar_text.h"

#include "common/base/number.h"
#include "common/base/time_text.h"

G_STATIC_ASSERT(TL_SCALAR_TEXT_MAX >= TL_TIME_TEXT_MAX + 2 && TL_SCALAR_TEXT_MAX >= TL_NUMBER_TEXT_MAX + 0);

static char *
write_time(char *out, const TlValue *cell)
{
    if (cell->type == TL_TIMESTAMP)
        return tl_time_write(out, cell->integer, cell->offset_minutes);
    char *end = tl_time_write(out, cell->integer, 0);
    return memchr(out, 'T', (size_t)(end - out));
}

char *
tl_scalar_write(char *out, const TlValue *cell, gboolean quote_times)
{
    switch (cell->type) {
    case TL_DOUBLE:
        return tl_write_double(out, cell->real);
    case TL_FLOAT:
        return tl_write_float(out, (float)cell->real);
    case TL_BOOLEAN:
        return cell->integer != 0 ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
    case TL_DATE:
    case TL_TIMESTAMP:
        if (!quote_times)
            return write_time(out, cell);
        *out = '"';
        out = write_time(out + 1, cell);
        *out = '"';
        return out + 1;
    default:
        return tl_write_integer(out, cell->integer);
    }
}
