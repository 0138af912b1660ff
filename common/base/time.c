#include "common/base/time.h"

#include <stdatomic.h>

enum {
    CACHED_HOURS = 16384,
    SECONDS_PER_HOUR = 3600,
    OFFSET_BIAS = 1 << 20
};

struct TlZone {
    const char *name;
    GTimeZone *rules; /* NULL for UTC. */
    /* GLib walks through a zone's transitions at each call. An entry holds an hour's number over its biased offset,
     * in one word, so that threads share it without a lock. */
    _Atomic guint64 *hours;
};

static const TlZone utc = {.name = "UTC"};

const TlZone *
tl_zone_utc(void)
{
    return &utc;
}

/* GLib also takes paths, offsets and POSIX rules, and would read "UTC+2" as two hours west. */
static gboolean
is_iana_name(const char *name)
{
    if (!g_regex_match_simple("^[A-Z][\\w+-]*(/[\\w+-]+)*\\z", name, G_REGEX_RAW, 0))
        return FALSE;
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path = g_build_filename(folder != NULL ? folder : "/usr/share/zoneinfo", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static const TlZone *
find_named(const char *name)
{
    static GMutex lock;
    static GHashTable *zones;
    if (g_ascii_strcasecmp(name, "UTC") == 0 || g_str_equal(name, "Etc/UTC"))
        return &utc;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (zones == NULL)
        zones = g_hash_table_new(g_str_hash, g_str_equal);
    TlZone *zone = g_hash_table_lookup(zones, name);
    if (zone != NULL || !is_iana_name(name))
        return zone;
    GTimeZone *rules = g_time_zone_new_identifier(name);
    if (rules == NULL)
        return NULL;
    zone = g_new(TlZone, 1);
    *zone = (TlZone){g_strdup(name), rules, g_malloc0_n(CACHED_HOURS, sizeof(guint64))};
    g_hash_table_insert(zones, (char *)zone->name, zone);
    return zone;
}

const TlZone *
tl_zone_find(const char *name)
{
    if (g_ascii_strcasecmp(name, "local") != 0)
        return find_named(name);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    const char *identifier = g_time_zone_get_identifier(local);
    return find_named(identifier + (identifier[0] == ':'));
}

const char *
tl_zone_name(const TlZone *zone)
{
    return zone->name;
}

static int
look_up_offset(const TlZone *zone, gint64 second)
{
    return g_time_zone_get_offset(zone->rules, g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, second));
}

int
tl_zone_offset(const TlZone *zone, TlTime time)
{
    if (zone->rules == NULL)
        return 0;
    gint64 hour = tl_floor_divide(time, TL_HOUR);
    _Atomic guint64 *cached = &zone->hours[(guint64)hour % CACHED_HOURS];
    guint64 entry = atomic_load_explicit(cached, memory_order_relaxed);
    if (G_LIKELY(entry != 0 && entry >> 32 == (guint32)hour))
        return (int)(guint32)entry - OFFSET_BIAS;

    int offset = look_up_offset(zone, hour * SECONDS_PER_HOUR);
    if (offset != look_up_offset(zone, (hour + 1) * SECONDS_PER_HOUR - 1))
        return look_up_offset(zone, tl_floor_divide(time, TL_SECOND));
    atomic_store_explicit(cached, (guint64)hour << 32 | (guint32)(offset + OFFSET_BIAS), memory_order_relaxed);
    return offset;
}

static inline TlTime
shift_at(const TlZone *zone, TlTime time)
{
    return tl_zone_offset(zone, time) * TL_SECOND;
}

void
tl_zone_resolve(const TlZone *zone, TlTime local, TlTime *earlier, TlTime *later)
{
    TlTime before = shift_at(zone, local - TL_DAY), after = shift_at(zone, local + TL_DAY);
    gboolean fits_after = before != after && shift_at(zone, local - after) == after;
    gboolean fits_before = !fits_after || shift_at(zone, local - before) == before;
    *earlier = local - (fits_before ? before : after);
    *later = local - (fits_after ? after : before);
}

static inline TlTime
round_down(TlTime time, TlTime interval)
{
    return tl_floor_divide(time, interval) * interval;
}

/* The instant in (from, to] at which the offset changes. */
static TlTime
find_jump(const TlZone *zone, TlTime from, TlTime to)
{
    int before = tl_zone_offset(zone, from);
    gint64 low = tl_floor_divide(from, TL_SECOND), high = tl_floor_divide(to, TL_SECOND);
    while (high - low > 1) {
        gint64 middle = low + (high - low) / 2;
        if (tl_zone_offset(zone, middle * TL_SECOND) == before)
            low = middle;
        else
            high = middle;
    }
    return high * TL_SECOND;
}

static TlTime
first_showing(const TlZone *zone, TlTime local)
{
    TlTime earlier, later;
    tl_zone_resolve(zone, local, &earlier, &later);
    return earlier;
}

/* The local midnight that opens the span of days that holds time. */
static TlTime
opening_midnight(const TlZone *zone, TlTime days, TlTime time)
{
    TlTime midnight = round_down(time + shift_at(zone, time), days) + days;
    while (first_showing(zone, midnight) > time)
        midnight -= days;
    return midnight;
}

TlTime
tl_grid_floor(const TlZone *zone, TlTime interval, TlTime time)
{
    if (zone->rules == NULL)
        return round_down(time, interval);
    if (interval % TL_DAY == 0)
        return first_showing(zone, opening_midnight(zone, interval, time));

    TlTime shift = shift_at(zone, time), local = round_down(time + shift, interval);
    TlTime before = shift_at(zone, local - shift);
    if (G_LIKELY(before == shift))
        return local - shift;
    TlTime jump = find_jump(zone, local - shift, time);
    return local >= jump + before ? jump : round_down(jump + before - 1, interval) - before;
}

TlTime
tl_grid_next(const TlZone *zone, TlTime interval, TlTime time)
{
    if (zone->rules == NULL)
        return round_down(time, interval) + interval;
    if (interval % TL_DAY == 0)
        return first_showing(zone, opening_midnight(zone, interval, time) + interval);

    TlTime shift = shift_at(zone, time), local = round_down(time + shift, interval) + interval;
    TlTime after = shift_at(zone, local - shift);
    if (G_LIKELY(after == shift))
        return local - shift;
    TlTime jump = find_jump(zone, time, local - shift);
    return after > shift ? MAX(jump, local - after) : round_down(jump + after - 1, interval) + interval - after;
}

/* The calendar below counts years from March, which puts the leap day last, and from an era so far back that no
 * quantity is negative. */
enum {
    DAYS_PER_ERA = 146097,
    YEARS_PER_ERA = 400,
    ERAS_BACK = 800,
    DAYS_BEFORE_1970 = 719468 + ERAS_BACK * DAYS_PER_ERA,
};

TlCivil
tl_civil_from_time(TlTime time)
{
    gint64 days = tl_floor_divide(time, TL_DAY);
    guint64 in_day = (guint64)time - (guint64)days * TL_DAY;
    guint32 seconds = (guint32)(in_day / TL_SECOND);
    guint32 day = (guint32)(days + DAYS_BEFORE_1970);

    guint32 century = (4 * day + 3) / DAYS_PER_ERA, quarters = (4 * day + 3) % DAYS_PER_ERA | 3;
    guint32 in_year = quarters % 1461 / 4, month = (5 * in_year + 2) / 153;
    return (TlCivil){
        .year = (int)(century * 100 + quarters / 1461 + (month >= 10)) - ERAS_BACK * YEARS_PER_ERA,
        .month = (int)(month < 10 ? month + 3 : month - 9),
        .day = (int)(in_year - (153 * month + 2) / 5 + 1),
        .hour = (int)(seconds / 3600),
        .minute = (int)(seconds / 60 % 60),
        .second = (int)(seconds % 60),
        .microsecond = (int)(in_day % TL_SECOND),
        .weekday = (int)((day + 2) % 7 + 1),
    };
}

TlTime
tl_civil_to_time(const TlCivil *civil)
{
    guint32 year = (guint32)(civil->year + ERAS_BACK * YEARS_PER_ERA - (civil->month <= 2));
    guint32 month = (guint32)(civil->month > 2 ? civil->month - 3 : civil->month + 9);
    gint64 days = (gint64)(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5) + civil->day - 1;
    gint64 seconds = (days - DAYS_BEFORE_1970) * 86400 + civil->hour * 3600 + civil->minute * 60 + civil->second;
    return seconds * TL_SECOND + civil->microsecond;
}

int
tl_days_in_month(int year, int month)
{
    static const guint8 days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}
