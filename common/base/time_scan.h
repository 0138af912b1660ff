/* time_scan.h: the pieces of a written time, for the free reader (time_text.c) and the patterned (date_pattern.c).
 *
 * Each tl_scan function moves past its piece and returns TRUE, or returns FALSE. */
#pragma once

#include "common/base/time.h"

typedef struct {
    const char *at, *end;
} TlScan;

typedef enum {
    TL_CLOCK_24,
    TL_CLOCK_AM,
    TL_CLOCK_PM
} TlHalfDay;

typedef struct {
    TlCivil civil;
    TlHalfDay half;
    gboolean zoned;
    int offset_minutes;
} TlTimeFields;

extern const char *const tl_month_names[];   /* From January; NULL-terminated. */
extern const char *const tl_weekday_names[]; /* From Monday; NULL-terminated. */

static inline gboolean
tl_scan_char(TlScan *scan, char wanted)
{
    if (scan->at == scan->end || *scan->at != wanted)
        return FALSE;
    scan->at++;
    return TRUE;
}

static inline gboolean
tl_scan_sees_digit(const TlScan *scan)
{
    return scan->at < scan->end && (guint8)(*scan->at - '0') <= 9;
}

static inline gboolean
tl_scan_digits(TlScan *scan, int least, int most, int *number)
{
    int count = 0, sum = 0;
#pragma GCC unroll 4
    for (; count < most; count++) {
        if (!tl_scan_sees_digit(scan))
            break;
        sum = sum * 10 + (*scan->at++ - '0');
    }
    *number = sum;
    return count >= least;
}

/* Digits past the sixth are cut. */
static inline gboolean
tl_scan_fraction(TlScan *scan, int least, int most, int *microsecond)
{
    static const int worth[] = {100000, 10000, 1000, 100, 10, 1};
    int count = 0, sum = 0;
    for (; count < most && tl_scan_sees_digit(scan); count++, scan->at++)
        sum += count < 6 ? (*scan->at - '0') * worth[count] : 0;
    *microsecond = sum;
    return count >= least;
}

static inline int
tl_year_from_two_digits(int year)
{
    return year + (year < 50 ? 2000 : 1900);
}

/* These ignore case, and stay put when they fail. A name is whole or its first three letters, and counts from 1. */
gboolean tl_scan_word(TlScan *scan, const char *word);
gboolean tl_scan_name(TlScan *scan, const char *const *names, int *number);

/* Z, UTC, GMT, +02, +0200, +02:00 or UTC+2. */
gboolean tl_scan_zone(TlScan *scan, TlTimeFields *fields);

/* FALSE if there is no such date or time of day. */
gboolean tl_time_fields_finish(TlTimeFields *fields, TlTime *time, gboolean *zoned);
