#include "common/codec/csv_number.h"

#include "common/base/number.h"
#include "common/codec/csv_reader.h"

enum {
    NUMBER_MAX = 64
};

/* Whether the text is one to three digits, and then groups of three after mark. */
static gboolean
is_grouped(const char *start, const char *stop, char mark)
{
    size_t length = (size_t)(stop - start);
    if (length < 5 || length % 4 == 0 || *start == '0')
        return FALSE;
    for (size_t i = 0; i < length; i++)
        if ((length - i) % 4 == 0 ? start[i] != mark : !g_ascii_isdigit(start[i]))
            return FALSE;
    return TRUE;
}

gboolean
tl_number_marks(TlText cell, TlNumberMarks *marks)
{
    const char *start = cell.data, *end = start + cell.length, *last = NULL, *at;
    guint count = 0;
    *marks = (TlNumberMarks){0};
    start += start < end && (*start == '-' || *start == '+');
    for (at = start; at < end && (g_ascii_isdigit(*at) || *at == '.' || *at == ','); at++) {
        if (!g_ascii_isdigit(*at)) {
            last = at;
            count++;
        }
    }
    gint64 exponent;
    if (last == NULL || last + 1 == at || cell.length > NUMBER_MAX ||
        (at < end && (g_ascii_tolower(*at) != 'e' || !tl_parse_integer(at + 1, (size_t)(end - at - 1), &exponent))))
        return FALSE;

    char other = *last == '.' ? ',' : '.';
    if (is_grouped(start, end, *last))
        *marks = count == 1 ? (TlNumberMarks){.doubtful = *last} : (TlNumberMarks){.decimal = other, .groups = TRUE};
    else if (count == 1 || is_grouped(start, last, other))
        *marks = (TlNumberMarks){.decimal = *last, .groups = count > 1};
    else
        return FALSE;
    return TRUE;
}

/* 0 when the file does not tell either. */
static char
decimal_mark(const TlCsvLayout *layout, TlNumberMarks marks)
{
    if (marks.doubtful == 0)
        return marks.decimal;
    if (marks.doubtful == '.')
        return layout->decimal != ',' ? '.' : layout->points_group ? ',' : 0;
    return layout->decimal == 0 && layout->delimiter == ';' ? ',' : layout->decimal;
}

static inline gboolean
parse_plain(const char *text, size_t length, TlValue *number)
{
    double real;
    gint64 integer;
    if (!tl_parse_double(text, length, &real))
        return FALSE;
    gboolean whole = real >= -0x1p63 && real <= 0x1p63 && (real == 0x1p63 || real == (double)(gint64)real);
    *number = whole && tl_parse_integer(text, length, &integer) ? tl_int64(integer) : tl_double(real);
    return TRUE;
}

G_GNUC_NO_INLINE static gboolean
parse_marked(const TlCsvLayout *layout, TlText cell, TlValue *number)
{
    TlNumberMarks marks;
    char decimal = tl_number_marks(cell, &marks) ? decimal_mark(layout, marks) : 0;
    if (decimal == 0)
        return FALSE;
    char plain[NUMBER_MAX];
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++)
        if (cell.data[i] == decimal || (cell.data[i] != '.' && cell.data[i] != ','))
            plain[length++] = cell.data[i] == decimal ? '.' : cell.data[i];
    return parse_plain(plain, length, number);
}

gboolean
tl_csv_number(const TlCsvLayout *layout, TlText cell, TlValue *number)
{
    gboolean point_is_plain = layout->decimal != ',' || memchr(cell.data, '.', cell.length) == NULL;
    return (point_is_plain && parse_plain(cell.data, cell.length, number)) || parse_marked(layout, cell, number);
}

gboolean
tl_csv_number_is_ambiguous(const TlCsvLayout *layout, TlText cell)
{
    TlNumberMarks marks;
    return tl_number_marks(cell, &marks) && decimal_mark(layout, marks) == 0;
}

gboolean
tl_csv_convert(const TlCsvLayout *layout, TlText cell, TlType type, const TlZone *zone, TlArena *arena, TlValue *value)
{
    *value = tl_string(cell);
    if (type == TL_STRING)
        return TRUE;
    if (cell.length == 0) {
        *value = TL_NULL_VALUE;
        return TRUE;
    }
    gboolean numeric = type == TL_INT32 || type == TL_INT64 || type == TL_FLOAT || type == TL_DOUBLE;
    if (numeric && !tl_csv_number(layout, cell, value))
        return FALSE;
    return tl_value_convert(value, type, zone, arena);
}
