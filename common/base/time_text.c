#include "common/base/time_text.h"

#include <math.h>

#include "common/base/error.h"
#include "common/base/number.h"
#include "common/base/time_scan.h"

const char *const tl_month_names[] = {"January", "February",  "March",   "April",    "May",      "June", "July",
                                      "August",  "September", "October", "November", "December", NULL};
const char *const tl_weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday",    NULL};

static inline char *
write_pair(char *out, unsigned number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    memcpy(out, pairs + 2 * number, 2);
    return out + 2;
}

static inline char *
write_field(char *out, char lead, unsigned number)
{
    *out = lead;
    return write_pair(out + 1, number);
}

static inline char *
write_date(char *out, const TlCivil *civil)
{
    unsigned year = (unsigned)civil->year;
    out = year <= 9999 ? write_pair(write_pair(out, year / 100), year % 100) : tl_write_integer(out, civil->year);
    return write_field(write_field(out, '-', civil->month), '-', civil->day);
}

char *
tl_date_write(char *out, TlTime time)
{
    TlCivil civil = tl_civil_from_time(time);
    return write_date(out, &civil);
}

char *
tl_time_write(char *out, TlTime time, int offset_minutes)
{
    TlCivil civil = tl_civil_from_time(time + offset_minutes * TL_MINUTE);
    out = write_field(write_date(out, &civil), 'T', civil.hour);
    out = write_field(write_field(out, ':', civil.minute), ':', civil.second);
    unsigned fraction = (unsigned)civil.microsecond;
    if (fraction != 0) {
        out = write_pair(write_pair(write_field(out, '.', fraction / 10000), fraction / 100 % 100), fraction % 100);
        out -= fraction % 1000 == 0 ? 3 : 0;
    }
    if (offset_minutes == 0) {
        *out = 'Z';
        return out + 1;
    }
    unsigned minutes = (unsigned)ABS(offset_minutes);
    return write_field(write_field(out, offset_minutes < 0 ? '-' : '+', minutes / 60 % 100), ':', minutes % 60);
}

char *
tl_time_to_string(TlTime time)
{
    char text[TL_TIME_TEXT_MAX];
    return g_strndup(text, (size_t)(tl_time_write(text, time, 0) - text));
}

static gboolean
scan_prefix(TlScan *scan, const char *word, size_t length)
{
    if ((size_t)(scan->end - scan->at) < length || g_ascii_strncasecmp(scan->at, word, length) != 0)
        return FALSE;
    scan->at += length;
    return TRUE;
}

gboolean
tl_scan_word(TlScan *scan, const char *word)
{
    return scan_prefix(scan, word, strlen(word));
}

gboolean
tl_scan_name(TlScan *scan, const char *const *names, int *number)
{
    if (scan->at == scan->end)
        return FALSE;
    for (int i = 0; names[i] != NULL; i++) {
        if ((*scan->at & ~0x20) == names[i][0] && (tl_scan_word(scan, names[i]) || scan_prefix(scan, names[i], 3))) {
            *number = i + 1;
            return TRUE;
        }
    }
    return FALSE;
}

static inline gboolean
sees_sign(const TlScan *scan)
{
    return scan->at < scan->end && (*scan->at == '+' || *scan->at == '-');
}

gboolean
tl_scan_zone(TlScan *scan, TlTimeFields *fields)
{
    fields->zoned = TRUE;
    if (tl_scan_char(scan, 'Z') || tl_scan_char(scan, 'z'))
        return TRUE;
    if (!sees_sign(scan)) {
        if (!tl_scan_word(scan, "UTC") && !tl_scan_word(scan, "GMT"))
            return FALSE;
        if (!sees_sign(scan))
            return TRUE;
    }
    int sign = *scan->at++ == '-' ? -1 : 1, hours, minutes = 0;
    if (!tl_scan_digits(scan, 1, 2, &hours))
        return FALSE;
    if ((tl_scan_char(scan, ':') || tl_scan_sees_digit(scan)) && !tl_scan_digits(scan, 2, 2, &minutes))
        return FALSE;
    fields->offset_minutes = sign * (hours * 60 + minutes);
    return hours <= 18 && minutes < 60;
}

gboolean
tl_time_fields_finish(TlTimeFields *fields, TlTime *time, gboolean *zoned)
{
    TlCivil *civil = &fields->civil;
    if (fields->half != TL_CLOCK_24) {
        if (fields->half == TL_CLOCK_AM && civil->hour > 12)
            return FALSE;
        if (civil->hour <= 12)
            civil->hour = civil->hour % 12 + (fields->half == TL_CLOCK_PM ? 12 : 0);
    }
    gboolean ends_day = civil->hour == 24 && civil->minute == 0 && civil->second == 0 && civil->microsecond == 0;
    if (civil->year < 1 || civil->year > 9999 || civil->month < 1 || civil->month > 12 || civil->day < 1 ||
        civil->day > tl_days_in_month(civil->year, civil->month) || (civil->hour > 23 && !ends_day) ||
        civil->minute > 59 || civil->second > 60)
        return FALSE;
    *time = tl_civil_to_time(civil) - fields->offset_minutes * TL_MINUTE;
    *zoned = fields->zoned;
    return TRUE;
}

static inline void
skip_spaces(TlScan *scan)
{
    while (tl_scan_char(scan, ' '))
        continue;
}

static inline gboolean
scan_date_separator(TlScan *scan)
{
    return tl_scan_char(scan, '-') || tl_scan_char(scan, '/') || tl_scan_char(scan, '.');
}

static void
skip_date_separators(TlScan *scan)
{
    while (scan_date_separator(scan) || tl_scan_char(scan, ' ') || tl_scan_char(scan, ','))
        continue;
}

static gboolean
scan_month_name(TlScan *scan, int *month)
{
    if (!tl_scan_name(scan, tl_month_names, month))
        return FALSE;
    if (*month == 9)
        tl_scan_word(scan, "t");
    skip_date_separators(scan);
    return TRUE;
}

/* 01-Jan-26, 1 January 2026 or Jan 1, 2026, perhaps after a weekday. */
static gboolean
scan_named_date(TlScan *scan, TlCivil *civil)
{
    if (tl_scan_name(scan, tl_weekday_names, &civil->weekday))
        skip_date_separators(scan);
    gboolean month_first = scan_month_name(scan, &civil->month);
    if (!tl_scan_digits(scan, 1, 2, &civil->day) || tl_scan_sees_digit(scan))
        return FALSE;
    skip_date_separators(scan);
    if (!month_first && !scan_month_name(scan, &civil->month))
        return FALSE;
    const char *start = scan->at;
    if (!tl_scan_digits(scan, 2, 4, &civil->year) || scan->at - start == 3)
        return FALSE;
    if (scan->at - start == 2)
        civil->year = tl_year_from_two_digits(civil->year);
    return TRUE;
}

static inline gboolean
scan_date(TlScan *scan, TlCivil *civil)
{
    const char *start = scan->at;
    if (!tl_scan_digits(scan, 4, 4, &civil->year)) {
        scan->at = start;
        return scan_named_date(scan, civil);
    }
    /* Digits alone would be an epoch number, so the form without separators needs its time of day. */
    if (!scan_date_separator(scan))
        return tl_scan_digits(scan, 2, 2, &civil->month) && tl_scan_digits(scan, 2, 2, &civil->day) &&
               scan->at < scan->end;
    gboolean has_month =
        tl_scan_digits(scan, 1, 2, &civil->month) ? scan_date_separator(scan) : scan_month_name(scan, &civil->month);
    return has_month && tl_scan_digits(scan, 1, 2, &civil->day);
}

static inline gboolean
scan_clock(TlScan *scan, TlCivil *civil)
{
    if (!tl_scan_digits(scan, 1, 2, &civil->hour))
        return FALSE;
    gboolean colons = tl_scan_char(scan, ':');
    if (!tl_scan_digits(scan, 2, 2, &civil->minute))
        return FALSE;
    if (!(colons ? tl_scan_char(scan, ':') : tl_scan_sees_digit(scan)))
        return TRUE;
    if (!tl_scan_digits(scan, 2, 2, &civil->second))
        return FALSE;
    return !(tl_scan_char(scan, '.') || tl_scan_char(scan, ',')) ||
           tl_scan_fraction(scan, 1, G_MAXINT, &civil->microsecond);
}

/* AM or PM, then a zone, each if it is there. */
static inline gboolean
scan_suffixes(TlScan *scan, TlTimeFields *fields)
{
    skip_spaces(scan);
    if (scan->end - scan->at >= 2 && (scan->at[1] | 0x20) == 'm') {
        fields->half = tl_scan_word(scan, "AM") ? TL_CLOCK_AM : tl_scan_word(scan, "PM") ? TL_CLOCK_PM : TL_CLOCK_24;
        skip_spaces(scan);
    }
    if (scan->at == scan->end)
        return TRUE;
    /* Java follows the offset with the zone's name in brackets, which adds nothing. */
    return tl_scan_zone(scan, fields) && (scan->at == scan->end || (*scan->at == '[' && scan->end[-1] == ']'));
}

/* Flattened, so that the scan and the fields stay in registers. */
__attribute__((flatten)) gboolean
tl_time_parse(TlText text, TlTime *time, gboolean *zoned)
{
    text = tl_text_trim(text);
    if (text.length == 0)
        return FALSE;
    TlScan scan = {text.data, text.data + text.length};
    TlTimeFields fields = {0};
    if (!scan_date(&scan, &fields.civil))
        return FALSE;
    if (scan.at < scan.end) {
        if (!tl_scan_char(&scan, 'T') && !tl_scan_char(&scan, ' ') && !tl_scan_char(&scan, 't') &&
            !tl_scan_char(&scan, ','))
            return FALSE;
        skip_spaces(&scan);
        if (!scan_clock(&scan, &fields.civil) || !scan_suffixes(&scan, &fields))
            return FALSE;
    }
    return tl_time_fields_finish(&fields, time, zoned);
}

TlTime
tl_time_from_epoch(gint64 number)
{
    guint64 size = number < 0 ? -(guint64)number : (guint64)number;
    if (size < 100000000000U)
        return number * TL_SECOND;
    if (size < 100000000000000U)
        return number * TL_MILLISECOND;
    return size < 100000000000000000U ? number : tl_floor_divide(number, 1000);
}

gboolean
tl_time_parse_bound(const char *text, const TlZone *zone, TlTime now, TlTime *time, GError **error)
{
    gboolean from_now = g_ascii_strncasecmp(text, "now", 3) == 0, zoned;
    const char *sign = from_now ? text + 3 : text;
    TlTime duration = 0, later;
    gint64 epoch;
    if ((from_now && *sign == '\0') ||
        ((*sign == '-' || *sign == '+') && tl_duration_parse(sign + 1, &duration, NULL))) {
        *time = now + (*sign == '-' ? -duration : duration);
    } else if (tl_time_parse(tl_text(text), time, &zoned)) {
        if (!zoned)
            tl_zone_resolve(zone != NULL ? zone : tl_zone_utc(), *time, time, &later);
    } else if (strlen(text) >= 9 && tl_parse_integer(text, strlen(text), &epoch)) {
        *time = tl_time_from_epoch(epoch);
    } else {
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" is not a time; write one such as 2026-01-31T08:00:00Z, 2026-01-31, now or -1d", text);
    }
    return TRUE;
}

/* Largest first, and the spelling that is written before its synonyms. */
static const struct {
    const char *name;
    TlTime length;
} duration_units[] = {
    {"d", TL_DAY}, {"h", TL_HOUR},    {"m", TL_MINUTE},   {"s", TL_SECOND},   {"ms", TL_MILLISECOND},
    {"us", 1},     {"w", 7 * TL_DAY}, {"min", TL_MINUTE}, {"sec", TL_SECOND},
};

#define LONGEST_DURATION (36500 * TL_DAY)

/* One number and its unit. */
static gboolean
scan_duration_part(const char **at, double *total)
{
    size_t digits = strspn(*at, "0123456789.");
    double count;
    if (!tl_parse_double(*at, digits, &count))
        return FALSE;
    const char *name = *at + digits + strspn(*at + digits, " ");
    TlText unit = {name, strspn(name, "abcdefghijklmnopqrstuvwxyz")};
    for (size_t i = 0; i < G_N_ELEMENTS(duration_units); i++) {
        if (tl_text_equal(unit, tl_text(duration_units[i].name))) {
            *total += count * (double)duration_units[i].length;
            *at = name + unit.length + strspn(name + unit.length, " ");
            return TRUE;
        }
    }
    return FALSE;
}

gboolean
tl_duration_parse(const char *text, TlTime *duration, GError **error)
{
    double total = 0;
    const char *at = g_str_equal(text, "0") ? "0s" : text;
    do {
        if (!scan_duration_part(&at, &total))
            return tl_fail(error, TL_ERROR_INVALID,
                           "\"%s\" is not a duration; write a number and a unit, such as 250ms, 10s, 5m, 1h or 1d",
                           text);
    } while (*at != '\0');
    if (total > (double)LONGEST_DURATION)
        return tl_fail(error, TL_ERROR_INVALID, "\"%s\" is longer than the limit of 36500d", text);
    *duration = llround(total);
    return TRUE;
}

char *
tl_duration_to_string(TlTime duration)
{
    if (duration == 0)
        return g_strdup("0s");
    size_t unit = 0;
    while (duration % duration_units[unit].length != 0)
        unit++;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", duration / duration_units[unit].length, duration_units[unit].name);
}
