#include "common/codec/csv_number.h"

#include "common/base/number.h"
#include "common/codec/csv_reader.h"

enum {
    NUMBER_MAX = 64
};

/* Typographers' and spreadsheets' ways with a number. A space or an apostrophe between groups of digits becomes '_'. */
static const struct {
    const char *text;
    char plain;
} lookalikes[] = {{"\u2212", '-'}, {"\uff0d", '-'}, {"\uff0e", '.'}, {"\u00a0", '_'}, {"\u202f", '_'},
                  {"\u2009", '_'}, {"\u2019", '_'}, {" ", '_'},      {"'", '_'}};

/* Takes one character from the start of *cell, and gives its plain form; 0 if it has no place in a number. */
static char
take_character(TlText *cell)
{
    const guchar *at = (const guchar *)cell->data;
    char plain = g_ascii_isdigit(*at) || strchr("+-.,eE", *at) != NULL ? (char)*at : 0;
    size_t length = 1;
    if (cell->length >= 3 && at[0] == 0xef && at[1] == 0xbc && at[2] >= 0x90 &&
        at[2] <= 0x99) { /* A full-width digit. */
        plain = (char)('0' + at[2] - 0x90);
        length = 3;
    }
    for (size_t i = 0; plain == 0 && !g_ascii_isalpha(*at) && i < G_N_ELEMENTS(lookalikes); i++) {
        length = strlen(lookalikes[i].text);
        if (cell->length >= length && memcmp(at, lookalikes[i].text, length) == 0)
            plain = lookalikes[i].plain;
    }
    if (plain != 0)
        *cell = (TlText){cell->data + length, cell->length - length};
    return plain;
}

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

/* Rewrites the cell in out as ASCII, with its sign in front and no spaces. Empty if it cannot be a number. */
static TlText
simplify(TlText cell, char out[NUMBER_MAX])
{
    size_t length = 0;
    while (cell.length > 0)
        if (length == NUMBER_MAX - 1 || (out[length++] = take_character(&cell)) == 0)
            return (TlText){out, 0};
    if (length > 1 && out[length - 1] == '-') {
        memmove(out + 1, out, length - 1);
        out[0] = '-';
    }
    out[length] = '\0';
    const char *digits = out + (out[0] == '-' || out[0] == '+');
    if (strchr(out, '_') == NULL)
        return (TlText){out, length};
    const char *end = digits + strspn(digits, "0123456789_");
    if (!is_grouped(digits, end, '_') || strchr(end, '_') != NULL)
        return (TlText){out, 0};
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (out[i] != '_')
            out[kept++] = out[i];
    return (TlText){out, kept};
}

static gboolean
find_marks(TlText cell, TlNumberMarks *marks)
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
    if (last == NULL || last + 1 == at ||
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

gboolean
tl_number_marks(TlText cell, TlNumberMarks *marks)
{
    char simple[NUMBER_MAX] = "";
    return find_marks(simplify(cell, simple), marks);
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
    char simple[NUMBER_MAX] = "";
    TlNumberMarks marks;
    cell = simplify(cell, simple);
    if (!find_marks(cell, &marks))
        return parse_plain(cell.data, cell.length, number);
    char decimal = decimal_mark(layout, marks);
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

const char *
tl_csv_number_doubt(const TlCsvLayout *layout, TlText cell)
{
    TlNumberMarks marks;
    TlValue inner;
    if (cell.length > 2 && cell.data[0] == '(' && cell.data[cell.length - 1] == ')' &&
        tl_csv_number(layout, (TlText){cell.data + 1, cell.length - 2}, &inner))
        return "is in brackets, which may or may not make it negative: export it with a minus sign";
    if (tl_number_marks(cell, &marks) && decimal_mark(layout, marks) == 0)
        return "may have a decimal mark or a thousands separator: set \"decimal\" to \".\" or \",\"";
    return NULL;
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
    if (tl_type_is_number(type) && !tl_csv_number(layout, cell, value))
        return FALSE;
    return tl_value_convert(value, type, zone, arena);
}
