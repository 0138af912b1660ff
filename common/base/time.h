/* time.h: instants, durations, zones and the calendar. All of it is safe on any thread. */
#pragma once

#include "common/base/text.h"

/* UTC microseconds since 1970, or a duration in microseconds. */
typedef gint64 TlTime;

/* "Always" and "never", far enough from overflow that adding a duration is safe. */
#define TL_TIME_MIN (-(G_GINT64_CONSTANT(1) << 58))
#define TL_TIME_MAX ((G_GINT64_CONSTANT(1) << 58) - 1)
#define TL_MILLISECOND G_GINT64_CONSTANT(1000)
#define TL_SECOND (1000 * TL_MILLISECOND)
#define TL_MINUTE (60 * TL_SECOND)
#define TL_HOUR (60 * TL_MINUTE)
#define TL_DAY (24 * TL_HOUR)

/* Division that rounds down before 1970 too. divisor is positive. */
static inline gint64
tl_floor_divide(gint64 number, gint64 divisor)
{
    return number / divisor - (number % divisor < 0);
}

/* Includes from, excludes to. */
typedef struct {
    TlTime from, to;
} TlWindow;

#define TL_ALL_TIME ((TlWindow){TL_TIME_MIN, TL_TIME_MAX})
#define TL_NO_WINDOW ((TlWindow){TL_TIME_MAX, TL_TIME_MIN})

static inline gboolean
tl_window_is_empty(TlWindow window)
{
    return window.from >= window.to;
}

static inline TlWindow
tl_window_overlap(TlWindow a, TlWindow b)
{
    return (TlWindow){MAX(a.from, b.from), MIN(a.to, b.to)};
}

/* The least window that holds both. */
static inline TlWindow
tl_window_hull(TlWindow a, TlWindow b)
{
    if (tl_window_is_empty(a) || tl_window_is_empty(b))
        return tl_window_is_empty(a) ? b : a;
    return (TlWindow){MIN(a.from, b.from), MAX(a.to, b.to)};
}

/* For sorting an array of times. */
static inline int
tl_time_compare(const void *a, const void *b)
{
    return (*(const TlTime *)a > *(const TlTime *)b) - (*(const TlTime *)a < *(const TlTime *)b);
}

/* Zones are interned and live as long as the process. */
typedef struct TlZone TlZone;

const TlZone *tl_zone_utc(void);
const TlZone *tl_zone_find(const char *name);        /* IANA or "local"; NULL if unknown. */
const char *tl_zone_name(const TlZone *zone);        /* IANA, for "local" too. */
int tl_zone_offset(const TlZone *zone, TlTime time); /* Seconds east of UTC. */

/* The instants at which the zone's clocks show local: the same, unless it occurs twice. A skipped time moves forward.
 */
void tl_zone_resolve(const TlZone *zone, TlTime local, TlTime *earlier, TlTime *later);

/* Multiples of interval from 1970-01-01 00:00 on the zone's clocks. One that they skip falls on the jump. One that they
 * repeat counts twice, unless the interval is whole days. */
TlTime tl_grid_floor(const TlZone *zone, TlTime interval, TlTime time); /* The last at or before time. */
TlTime tl_grid_next(const TlZone *zone, TlTime interval, TlTime time);  /* The first after time. */

typedef struct {
    int year, month, day, hour, minute, second, microsecond;
    int weekday; /* Monday is 1, Sunday 7. */
} TlCivil;

TlCivil tl_civil_from_time(TlTime time);
TlTime tl_civil_to_time(const TlCivil *civil);
int tl_days_in_month(int year, int month);
