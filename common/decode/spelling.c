#include "common/decode/spelling.h"

#include "common/base/number.h"
#include "common/base/time_scan.h"

enum {
    MICROSECOND_DIGITS = 6,
    EPOCH_DIGITS_MAX = 19,
    DATE_TEXT_MAX = 80
};

static const char not_a_time[] = "is not a time: use ISO 8601 or an epoch number, or set \"time_format\"; join a date "
                                 "column and a time column as \"time\": \"[Date] [Time]\"";

/* fraction is the digits after the point, which are taken exactly where a double would round. */
static inline const char *
read_epoch(const TlFields *fields, gint64 whole, TlText fraction, TlSpelledTime *time)
{
    static const gint64 powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000};
    time->zoned = TRUE;
    int digits = fields->time_digits;
    if (digits < 0 || digits > MICROSECOND_DIGITS)
        time->time = digits < 0 ? tl_time_from_epoch(whole) : tl_floor_divide(whole, 1000);
    else if (__builtin_mul_overflow(whole, powers[MICROSECOND_DIGITS - digits], &time->time) ||
             time->time > TL_TIME_MAX || time->time < TL_TIME_MIN)
        return "is out of range for its \"time_unit\"";
    if (fraction.length == 0 || whole <= 0)
        return NULL;
    gint64 unit = time->time / whole;
    for (size_t i = 0; i < fraction.length && (unit /= 10) > 0; i++)
        time->time += (fraction.data[i] - '0') * unit;
    return NULL;
}

/* Adds eight digits at once, in pairs, then fours. FALSE if they are not all digits. */
static inline gboolean
take_eight_digits(const char *text, guint64 *number)
{
    guint64 word;
    memcpy(&word, text, sizeof word);
    word = GUINT64_FROM_LE(word) ^ 0x3030303030303030U;
    if (((word | (word + 0x0606060606060606U)) & 0xf0f0f0f0f0f0f0f0U) != 0)
        return FALSE;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *number = *number * 100000000 + (guint32)(word * 10000 + (word >> 32));
    return TRUE;
}

/* Digits, perhaps with decimals. */
static inline gboolean
split_epoch(TlText text, gint64 *whole, TlText *fraction)
{
    guint64 number = 0;
    size_t point = text.length >= 8 && take_eight_digits(text.data, &number) ? 8 : 0;
    for (; point < text.length && (guchar)(text.data[point] - '0') <= 9; point++)
        number = number * 10 + (guchar)(text.data[point] - '0');
    if (point == 0 || point > EPOCH_DIGITS_MAX || number > G_MAXINT64)
        return FALSE;
    *whole = (gint64)number;
    *fraction = (TlText){"", 0};
    if (point == text.length)
        return TRUE;
    if (text.data[point] != '.' && text.data[point] != ',')
        return FALSE;
    *fraction = (TlText){text.data + point + 1, text.length - point - 1};
    for (size_t i = 0; i < fraction->length; i++)
        if (!g_ascii_isdigit(fraction->data[i]))
            return FALSE;
    return TRUE;
}

G_GNUC_NO_INLINE static const char *
read_real_epoch(const TlFields *fields, double real, TlSpelledTime *time)
{
    char text[TL_NUMBER_TEXT_MAX];
    gint64 whole;
    TlText fraction = {"", 0};
    if (!(ABS(real) < 0x1p63))
        return not_a_time;
    if (!split_epoch((TlText){text, (size_t)(tl_write_double(text, real) - text)}, &whole, &fraction))
        return read_epoch(fields, (gint64)real, (TlText){"", 0}, time);
    return read_epoch(fields, whole, fraction, time);
}

/* 03/04/2026 or 3.4.26, and then any time of day. Only those who put the day first write dots. */
G_GNUC_NO_INLINE static const char *
read_numeric_date(const TlFileOrder *order, TlText text, TlSpelledTime *time)
{
    TlScan scan = {text.data, text.data + text.length};
    int first, second, year;
    if (text.length > DATE_TEXT_MAX || !tl_scan_digits(&scan, 1, 2, &first) || scan.at == scan.end)
        return not_a_time;
    char mark = *scan.at++;
    if ((mark != '/' && mark != '.' && mark != '-') || !tl_scan_digits(&scan, 1, 2, &second) ||
        !tl_scan_char(&scan, mark))
        return not_a_time;
    const char *year_text = scan.at;
    if (!tl_scan_digits(&scan, 2, 4, &year) || scan.at - year_text == 3)
        return not_a_time;
    if (scan.at - year_text == 2 && mark == '-')
        return "could start with the year or the day: set \"time_format\", such as to \"yy-MM-dd HH:mm:ss\"";
    year = scan.at - year_text == 2 ? tl_year_from_two_digits(year) : year;

    TlDayOrder shown = mark == '.' || first > 12 ? TL_DAY_FIRST : second > 12 ? TL_MONTH_FIRST : TL_DAY_UNSETTLED;
    TlDayOrder used = shown == TL_DAY_UNSETTLED && first != second && order->day_order != NULL
                          ? order->day_order(order->user)
                          : shown;
    if (used == TL_DAY_UNSETTLED && first != second)
        return "could have the day or the month first, and nothing in the source tells which: set \"time_format\", "
               "such as to \"dd/MM/yyyy HH:mm:ss\" or \"MM/dd/yyyy HH:mm:ss\"";
    int month = used == TL_DAY_FIRST ? second : first, day = first + second - month;
    char iso[2 * DATE_TEXT_MAX] = {(char)('0' + year / 1000),
                                   (char)('0' + year / 100 % 10),
                                   (char)('0' + year / 10 % 10),
                                   (char)('0' + year % 10),
                                   '-',
                                   (char)('0' + month / 10),
                                   (char)('0' + month % 10),
                                   '-',
                                   (char)('0' + day / 10),
                                   (char)('0' + day % 10)};
    const char *end = mempcpy(iso + strlen("yyyy-MM-dd"), scan.at, (size_t)(scan.end - scan.at));
    if (!tl_time_parse((TlText){iso, (size_t)(end - iso)}, &time->time, &time->zoned))
        return not_a_time;
    time->proven = shown;
    return NULL;
}

static const char *
read_time_text(const TlFields *fields, const TlFileOrder *order, TlText text, TlSpelledTime *time)
{
    gint64 whole;
    TlText fraction;
    double real;
    if (fields->time_format != NULL)
        return tl_date_pattern_parse(fields->time_format, tl_text_trim(text), &time->time, &time->zoned)
                   ? NULL
                   : "does not fit \"time_format\"";
    if (split_epoch(text, &whole, &fraction))
        return read_epoch(fields, whole, fraction, time);
    if (tl_time_parse(text, &time->time, &time->zoned))
        return NULL;
    text = tl_text_trim(text);
    if (!tl_parse_double(text.data, text.length, &real))
        return read_numeric_date(order, text, time);
    if (tl_parse_integer(text.data, text.length, &whole))
        return read_epoch(fields, whole, (TlText){"", 0}, time);
    /* A spreadsheet shows a long number as 1.76723E+12, and saves no more digits than it shows. */
    return text.length < strlen("1.767225600E+9")
               ? "has lost digits to a spreadsheet: export the column as whole numbers"
               : read_real_epoch(fields, real, time);
}

const char *
tl_read_time(const TlFields *fields, const TlFileOrder *order, TlValue value, TlSpelledTime *time)
{
    char text[TL_NUMBER_TEXT_MAX];
    time->proven = TL_DAY_UNSETTLED;
    switch (value.type) {
    case TL_INT64:
    case TL_INT32:
        if (fields->time_format == NULL)
            return read_epoch(fields, value.integer, (TlText){"", 0}, time);
        return read_time_text(fields, order, (TlText){text, (size_t)(tl_write_integer(text, value.integer) - text)},
                              time);
    case TL_STRING:
        return read_time_text(fields, order, tl_value_text(value), time);
    case TL_DOUBLE:
    case TL_FLOAT:
        return read_real_epoch(fields, value.real, time);
    case TL_TIMESTAMP:
    case TL_DATE:
        time->time = value.integer;
        time->zoned = value.type == TL_TIMESTAMP;
        return NULL;
    default:
        return not_a_time;
    }
}

const char *
tl_read_timestamp(const TlFields *fields, const TlFileOrder *order, TlValue *value)
{
    TlSpelledTime spelled;
    TlTime later;
    const char *problem = tl_read_time(fields, order, *value, &spelled);
    if (problem != NULL)
        return problem;
    if (!spelled.zoned)
        tl_zone_resolve(fields->zone, spelled.time, &spelled.time, &later);
    *value = tl_timestamp(spelled.time);
    return NULL;
}

static const char not_a_quality[] = "is not a quality: use good, uncertain or bad; or in \"fields\", give \"quality\" "
                                    "the right field, or the word \"good\"";

static const char *
read_code(TlQualityCodes codes, gint64 code, TlQuality *quality)
{
    static const TlQuality da[] = {TL_BAD, TL_UNCERTAIN, TL_BAD, TL_GOOD},
                           ua[] = {TL_GOOD, TL_UNCERTAIN, TL_BAD, TL_BAD};
    if (codes == TL_CODES_UNKNOWN)
        return "is a number, and 0 is bad in OPC DA but good in OPC UA: set \"quality_codes\" to \"opc_da\" or "
               "\"opc_ua\"";
    if (code < G_MININT32 || code > G_MAXUINT32)
        return not_a_quality;
    *quality = codes == TL_CODES_OPC_DA ? da[(guint32)code >> 6 & 3] : ua[(guint32)code >> 30];
    return NULL;
}

static gboolean
parse_hexadecimal(TlText text, gint64 *code)
{
    if (text.length < 3 || text.length > 10 || g_ascii_strncasecmp(text.data, "0x", 2) != 0)
        return FALSE;
    *code = 0;
    for (size_t i = 2; i < text.length; i++) {
        if (!g_ascii_isxdigit(text.data[i]))
            return FALSE;
        *code = *code * 16 + g_ascii_xdigit_value(text.data[i]);
    }
    return TRUE;
}

/* Up to four letters, in lower case, as one number. */
static inline guint32
word_start(const char *text, size_t length)
{
    guint32 start = 0;
    if (length >= sizeof start) {
        memcpy(&start, text, sizeof start);
        return GUINT32_FROM_LE(start) | 0x20202020;
    }
    for (size_t i = 0; i < length; i++)
        start |= ((guchar)text[i] | 0x20U) << (8 * i);
    return start;
}

static inline gboolean
starts_like(guint32 start, const char *word)
{
    size_t length = MIN(strlen(word), sizeof start);
    return (start & (G_MAXUINT32 >> (32 - 8 * length))) == word_start(word, length);
}

/* A word is known by its start. What follows it, as in Bad_NoData, only gives the reason. */
static inline gboolean
read_quality_word(TlText text, TlQuality *quality)
{
    guint32 start = word_start(text.data, text.length);
    if (starts_like(start, "good") || text.length == 0 || starts_like(start, "ok") || starts_like(start, "true"))
        *quality = TL_GOOD;
    else if (starts_like(start, "bad") || starts_like(start, "false"))
        *quality = TL_BAD;
    else if (starts_like(start, "uncertain") || starts_like(start, "questionable"))
        *quality = TL_UNCERTAIN;
    else
        return FALSE;
    return TRUE;
}

G_GNUC_NO_INLINE static const char *
read_other_quality(const TlFields *fields, TlValue value, TlQuality *quality)
{
    if (value.type != TL_STRING)
        return tl_type_is_number(value.type) && tl_value_convert(&value, TL_INT64, NULL, NULL)
                   ? read_code(fields->quality_codes, value.integer, quality)
                   : not_a_quality;
    TlText text = tl_text_trim(tl_value_text(value));
    gint64 code;
    if (read_quality_word(text, quality))
        return NULL;
    if (tl_parse_integer(text.data, text.length, &code) || parse_hexadecimal(text, &code))
        return read_code(fields->quality_codes, code, quality);
    /* Telegraf ends a sentence with the OPC UA code in brackets. */
    const char *bracket = memrchr(text.data, '(', text.length - 1);
    if (bracket != NULL &&
        parse_hexadecimal((TlText){bracket + 1, (size_t)(text.data + text.length - bracket - 2)}, &code))
        return read_code(TL_CODES_OPC_UA, code, quality);
    return not_a_quality;
}

const char *
tl_read_quality(const TlFields *fields, TlValue value, TlQuality *quality)
{
    if (value.type == TL_STRING && read_quality_word(tl_value_text(value), quality))
        return NULL;
    if (!tl_is_null(value) && value.type != TL_BOOLEAN)
        return read_other_quality(fields, value, quality);
    *quality = value.type == TL_BOOLEAN && !value.integer ? TL_BAD : TL_GOOD;
    return NULL;
}
