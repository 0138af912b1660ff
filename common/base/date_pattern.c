/* .NET's date patterns, in its invariant culture. A pattern compiles to a list of pieces, which both directions walk.
 */
#include "common/base/error.h"
#include "common/base/time_scan.h"
#include "common/base/time_text.h"

enum {
    LITERAL = 0,
    LONGEST_FRACTION = 7,
    LONGEST_YEAR = 9,
    LONGEST_PIECE = 9
};

typedef struct {
    char letter; /* A specifier, or LITERAL. */
    char literal;
    int repeats;
} Piece;

struct TlDatePattern {
    GArray *pieces;
    gboolean in_utc;
};

/* A pattern of one letter stands for one of these. */
static const struct {
    const char *letters, *pattern;
    gboolean in_utc;
} standard_patterns[] = {
    {"d", "MM/dd/yyyy", FALSE},
    {"D", "dddd, dd MMMM yyyy", FALSE},
    {"f", "dddd, dd MMMM yyyy HH:mm", FALSE},
    {"F", "dddd, dd MMMM yyyy HH:mm:ss", FALSE},
    {"g", "MM/dd/yyyy HH:mm", FALSE},
    {"G", "MM/dd/yyyy HH:mm:ss", FALSE},
    {"mM", "MMMM dd", FALSE},
    {"oO", "yyyy-MM-ddTHH:mm:ss.fffffffK", FALSE},
    {"rR", "ddd, dd MMM yyyy HH:mm:ss 'GMT'", TRUE},
    {"s", "yyyy-MM-ddTHH:mm:ss", FALSE},
    {"t", "HH:mm", FALSE},
    {"T", "HH:mm:ss", FALSE},
    {"u", "yyyy-MM-dd HH:mm:ssZ", TRUE},
    {"U", "dddd, dd MMMM yyyy HH:mm:ss", TRUE},
    {"yY", "yyyy MMMM", FALSE},
};

static void
add_piece(TlDatePattern *pattern, char letter, char literal, int repeats)
{
    Piece piece = {letter, literal, repeats};
    g_array_append_val(pattern->pieces, piece);
}

/* Returns what is wrong with the text, or NULL. */
static const char *
add_pieces(TlDatePattern *pattern, const char *at)
{
    char quote = '\0';
    while (*at != '\0') {
        char c = *at++;
        if (c == '\\') {
            if (*at == '\0')
                return "it ends in a backslash; write \\\\ for a literal one";
            add_piece(pattern, LITERAL, *at++, 1);
        } else if (c == quote || (quote == '\0' && (c == '\'' || c == '"'))) {
            quote = c == quote ? '\0' : c;
        } else if (quote == '\0' && c == '%') {
            if (*at == '\0' || *at == '%')
                return "% must come before a specifier, as in %d; write \\% for a percent sign";
        } else if (quote == '\0' && strchr("dfFghHKmMstyz", c) != NULL) {
            int repeats = 1;
            for (; *at == c && c != 'K'; at++)
                repeats++;
            if ((c == 'f' || c == 'F') && repeats > LONGEST_FRACTION)
                return "a fraction of a second has at most seven digits";
            add_piece(pattern, c, '\0', MIN(repeats, LONGEST_YEAR));
        } else {
            add_piece(pattern, LITERAL, c, 1);
        }
    }
    return quote != '\0' ? "a quote is not closed" : NULL;
}

static const char *
add_standard(TlDatePattern *pattern, char letter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(standard_patterns); i++) {
        if (strchr(standard_patterns[i].letters, letter) != NULL) {
            pattern->in_utc = standard_patterns[i].in_utc;
            return add_pieces(pattern, standard_patterns[i].pattern);
        }
    }
    return "one letter alone names a standard pattern, and this is none; put % before it, as in %H";
}

TlDatePattern *
tl_date_pattern_new(const char *text, GError **error)
{
    g_autoptr(TlDatePattern) pattern = g_new0(TlDatePattern, 1);
    pattern->pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    const char *fault = text[0] == '\0'   ? "it is empty; write one such as yyyy-MM-dd"
                        : text[1] == '\0' ? add_standard(pattern, text[0])
                                          : add_pieces(pattern, text);
    if (fault == NULL)
        return g_steal_pointer(&pattern);
    tl_fail(error, TL_ERROR_INVALID, "\"%s\" is not a date pattern: %s", text, fault);
    return NULL;
}

void
tl_date_pattern_free(TlDatePattern *pattern)
{
    if (pattern == NULL)
        return;
    g_array_unref(pattern->pieces);
    g_free(pattern);
}

static char *
write_padded(char *out, int number, int width)
{
    int digits = 1;
    for (int rest = number / 10; rest > 0; rest /= 10)
        digits++;
    digits = MAX(digits, width);
    for (int i = digits - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + digits;
}

static char *
write_name(char *out, const char *name, int repeats)
{
    return mempcpy(out, name, repeats == 3 ? 3 : strlen(name));
}

static char *
write_offset(char *out, int offset_minutes, int repeats)
{
    *out++ = offset_minutes < 0 ? '-' : '+';
    out = write_padded(out, ABS(offset_minutes) / 60, MIN(repeats, 2));
    if (repeats < 3)
        return out;
    *out++ = ':';
    return write_padded(out, ABS(offset_minutes) % 60, 2);
}

/* F drops trailing zeros, and with the last of them the point before. */
static char *
write_fraction(char *out, const Piece *piece, gboolean after_point, int microsecond)
{
    write_padded(out, microsecond * 10, LONGEST_FRACTION);
    char *end = out + piece->repeats;
    while (piece->letter == 'F' && end > out && end[-1] == '0')
        end--;
    return end == out && after_point ? out - 1 : end;
}

static char *
write_piece(char *out, const Piece *piece, gboolean after_point, const TlCivil *civil, int offset_minutes)
{
    int repeats = piece->repeats, width = MIN(repeats, 2);
    switch (piece->letter) {
    case 'y':
        return write_padded(out, repeats <= 2 ? ABS(civil->year) % 100 : ABS(civil->year), repeats);
    case 'M':
        return repeats <= 2 ? write_padded(out, civil->month, width)
                            : write_name(out, tl_month_names[civil->month - 1], repeats);
    case 'd':
        return repeats <= 2 ? write_padded(out, civil->day, width)
                            : write_name(out, tl_weekday_names[civil->weekday - 1], repeats);
    case 'H':
        return write_padded(out, civil->hour, width);
    case 'h':
        return write_padded(out, (civil->hour + 11) % 12 + 1, width);
    case 'm':
        return write_padded(out, civil->minute, width);
    case 's':
        return write_padded(out, civil->second, width);
    case 'f':
    case 'F':
        return write_fraction(out, piece, after_point, civil->microsecond);
    case 't':
        return mempcpy(out, civil->hour < 12 ? "AM" : "PM", (size_t)width);
    case 'z':
        return write_offset(out, offset_minutes, repeats);
    case 'K':
        return offset_minutes == 0 ? mempcpy(out, "Z", 1) : write_offset(out, offset_minutes, 3);
    case 'g':
        return mempcpy(out, "A.D.", 4);
    default:
        *out = piece->literal;
        return out + 1;
    }
}

size_t
tl_date_pattern_room(const TlDatePattern *pattern)
{
    return (size_t)pattern->pieces->len * LONGEST_PIECE;
}

char *
tl_date_pattern_write(const TlDatePattern *pattern, char *out, TlTime time, int offset_minutes)
{
    offset_minutes = pattern->in_utc ? 0 : offset_minutes;
    TlCivil civil = tl_civil_from_time(time + offset_minutes * TL_MINUTE);
    const Piece *pieces = (const Piece *)pattern->pieces->data;
    for (guint i = 0; i < pattern->pieces->len; i++)
        out = write_piece(out, &pieces[i], i > 0 && pieces[i - 1].literal == '.', &civil, offset_minutes);
    return out;
}

static gboolean
scan_year(TlScan *scan, int repeats, int *year)
{
    if (repeats > 2)
        return tl_scan_digits(scan, repeats, MAX(repeats, 4), year);
    if (!tl_scan_digits(scan, repeats, 2, year))
        return FALSE;
    *year = tl_year_from_two_digits(*year);
    return TRUE;
}

static gboolean
scan_half_day(TlScan *scan, int repeats, TlHalfDay *half)
{
    *half = tl_scan_word(scan, "A") ? TL_CLOCK_AM : tl_scan_word(scan, "P") ? TL_CLOCK_PM : TL_CLOCK_24;
    return *half != TL_CLOCK_24 && (repeats == 1 || tl_scan_word(scan, "M"));
}

/* Spreadsheets drop leading zeros and double spaces, so neither has to be as the pattern has it. */
static gboolean
scan_piece(TlScan *scan, const Piece *piece, const Piece *next, TlTimeFields *fields)
{
    TlCivil *civil = &fields->civil;
    int repeats = piece->repeats, least = next != NULL && next->letter != LITERAL ? MIN(repeats, 2) : 1;
    switch (piece->letter) {
    case 'y':
        return scan_year(scan, repeats, &civil->year);
    case 'M':
        return repeats <= 2 ? tl_scan_digits(scan, least, 2, &civil->month)
                            : tl_scan_name(scan, tl_month_names, &civil->month);
    case 'd':
        return repeats <= 2 ? tl_scan_digits(scan, least, 2, &civil->day)
                            : tl_scan_name(scan, tl_weekday_names, &civil->weekday);
    case 'H':
    case 'h':
        return tl_scan_digits(scan, least, 2, &civil->hour);
    case 'm':
        return tl_scan_digits(scan, MIN(repeats, 2), 2, &civil->minute);
    case 's':
        return tl_scan_digits(scan, MIN(repeats, 2), 2, &civil->second);
    case 'f':
    case 'F':
        return tl_scan_fraction(scan, piece->letter == 'f' ? repeats : 0, repeats, &civil->microsecond);
    case 't':
        return scan_half_day(scan, repeats, &fields->half);
    case 'K':
        return scan->at == scan->end || strchr("Zz+-", *scan->at) == NULL || tl_scan_zone(scan, fields);
    case 'z':
        return tl_scan_zone(scan, fields);
    case 'g':
        return tl_scan_word(scan, "A.D.") || tl_scan_word(scan, "AD");
    default:
        if (!tl_scan_char(scan, piece->literal))
            return piece->literal == '.' && next != NULL && next->letter == 'F' && !tl_scan_sees_digit(scan);
        while (piece->literal == ' ' && (next == NULL || next->literal != ' ') && tl_scan_char(scan, ' '))
            continue;
        /* As in .NET, a Z at the end says that the time is UTC. */
        fields->zoned |= piece->literal == 'Z' && next == NULL;
        return TRUE;
    }
}

gboolean
tl_date_pattern_parse(const TlDatePattern *pattern, TlText text, TlTime *time, gboolean *zoned)
{
    text = tl_text_trim(text);
    if (text.length == 0)
        return FALSE;
    TlScan scan = {text.data, text.data + text.length};
    TlTimeFields fields = {.civil = {.year = 1970, .month = 1, .day = 1}, .zoned = pattern->in_utc};
    const Piece *pieces = (const Piece *)pattern->pieces->data;
    for (guint i = 0, count = pattern->pieces->len; i < count; i++)
        if (!scan_piece(&scan, &pieces[i], i + 1 < count ? &pieces[i + 1] : NULL, &fields))
            return FALSE;
    return scan.at == scan.end && tl_time_fields_finish(&fields, time, zoned);
}
