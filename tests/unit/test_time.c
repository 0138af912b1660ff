/* Zones, grids, and times as text. */
#include "common/base/time_text.h"
#include "tests/unit/suite.h"

static TlTime
at(const char *text)
{
    TlTime time;
    gboolean zoned;
    ck_assert_msg(tl_time_parse(tl_text(text), &time, &zoned), "%s did not parse", text);
    return time;
}

/* A time without a zone has no Z. */
static void
assert_parsed(const char *text, gboolean parsed, TlTime time, gboolean zoned, const char *expected)
{
    g_autofree char *found = parsed ? tl_time_to_string(time) : NULL;
    if (parsed && !zoned)
        found[strlen(found) - 1] = '\0';
    ck_assert_msg(g_strcmp0(found, expected) == 0, "%s gave %s, not %s", text, found, expected);
}

START_TEST(times_are_read_in_their_usual_spellings)
{
    static const char *const cases[][2] = {
        {"2026-01-01T00:00:00.1234567Z", "2026-01-01T00:00:00.123456Z"},
        {" 2026-01-01 02:00:00,5+02:00 ", "2026-01-01T00:00:00.500Z"},
        {"2026-01-01T00:00:00-0130", "2026-01-01T01:30:00Z"},
        {"2026-01-01 00:00:00+02", "2025-12-31T22:00:00Z"},
        {"2026-01-01 00:00:00 UTC", "2026-01-01T00:00:00Z"},
        {"2026-01-01T01:00+01:00[Europe/Berlin]", "2026-01-01T00:00:00Z"},
        {"2026/1/2 3:04", "2026-01-02T03:04:00"},
        {"20260102T030405Z", "2026-01-02T03:04:05Z"},
        {"2024-02-29", "2024-02-29T00:00:00"},
        {"2026-12-31 24:00:00", "2027-01-01T00:00:00"},
        {"01-JAN-26 00:00:00", "2026-01-01T00:00:00"},
        {"Sept 5, 2026 12:30 AM", "2026-09-05T00:30:00"},
        {"Thu, 01 Jan 2026 13:00:00 GMT", "2026-01-01T13:00:00Z"},
        {"2026-02-29", NULL},
        {"03/04/2026", NULL},
        {"20260101", NULL},
        {"1767225600", NULL},
        {"2026-01-01T25:00", NULL},
        {"2026-01-01 00:00 CET", NULL},
        {"2026-01-01T00:00:00Zx", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TlTime time = 0;
        gboolean zoned = FALSE, parsed = tl_time_parse(tl_text(cases[i][0]), &time, &zoned);
        assert_parsed(cases[i][0], parsed, time, zoned, cases[i][1]);
    }
}
END_TEST

START_TEST(the_calendar_and_offsets_agree_with_glib)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GTimeZone) rules = g_time_zone_new_identifier("Australia/Lord_Howe");
    const TlZone *zone = tl_zone_find("Australia/Lord_Howe");
    for (int i = 0; i < 20000; i++) {
        gint64 second =
            (gint64)(i % 2 ? g_rand_double_range(random, -6e10, 2.5e11) : g_rand_double_range(random, 0, 2e9));
        TlTime time = second * TL_SECOND + i, back = 0;
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(second);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, rules);
        TlCivil civil = tl_civil_from_time(time);
        char text[TL_TIME_TEXT_MAX];
        gboolean zoned;
        tl_time_parse((TlText){text, (size_t)(tl_time_write(text, time, i % 1440 - 720) - text)}, &back, &zoned);
        if (civil.year != g_date_time_get_year(utc) || civil.month != g_date_time_get_month(utc) ||
            civil.day != g_date_time_get_day_of_month(utc) || civil.weekday != g_date_time_get_day_of_week(utc) ||
            back != time || tl_zone_offset(zone, time) * TL_SECOND != g_date_time_get_utc_offset(local))
            ck_abort_msg("wrong at %" G_GINT64_FORMAT, time);
    }
}
END_TEST

START_TEST(only_iana_names_are_zones)
{
    static const char *const wrong[] = {"Europe/Berln",   "UTC+2",         "+02:00", "Europe",
                                        "/etc/localtime", "Europe/../UTC", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        ck_assert_msg(tl_zone_find(wrong[i]) == NULL, "%s was taken", wrong[i]);
    g_setenv("TZ", "Asia/Tokyo", TRUE);
    ck_assert_str_eq(tl_zone_name(tl_zone_find("local")), "Asia/Tokyo");
}
END_TEST

START_TEST(a_local_time_may_occur_twice_or_never)
{
    TlTime earlier, later;
    tl_zone_resolve(tl_zone_find("Europe/Berlin"), at("2026-10-25 02:30"), &earlier, &later);
    ck_assert(earlier == at("2026-10-25 00:30Z") && later == at("2026-10-25 01:30Z"));
    tl_zone_resolve(tl_zone_find("Europe/Berlin"), at("2026-03-29 02:30"), &earlier, &later);
    ck_assert(earlier == at("2026-03-29 03:30+02:00") && later == earlier);
}
END_TEST

static int
rows_of_day(const char *noon, TlTime interval)
{
    const TlZone *berlin = tl_zone_find("Europe/Berlin");
    TlTime start = tl_grid_floor(berlin, TL_DAY, at(noon)), end = tl_grid_next(berlin, TL_DAY, start);
    int rows = 0;
    for (TlTime time = start; time < end; time = tl_grid_next(berlin, interval, time))
        rows++;
    return rows;
}

START_TEST(days_and_shifts_follow_the_clocks)
{
    ck_assert_int_eq(rows_of_day("2026-10-25 12:00", TL_HOUR), 25);
    ck_assert_int_eq(rows_of_day("2026-03-29 12:00", TL_HOUR), 23);
    ck_assert_int_eq(rows_of_day("2026-10-25 12:00", 15 * TL_MINUTE), 100);
    ck_assert_int_eq(rows_of_day("2026-10-25 12:00", 8 * TL_HOUR), 3);
    ck_assert_int_eq(rows_of_day("2026-03-29 12:00", 8 * TL_HOUR), 3);
    ck_assert(tl_grid_floor(tl_zone_find("Asia/Kolkata"), TL_HOUR, at("2026-01-01 00:10")) == at("2025-12-31 23:30"));
}
END_TEST

START_TEST(floor_and_next_describe_one_grid)
{
    static const char *const zones[] = {"Europe/Berlin",       "America/Havana", "America/Santiago",
                                        "Australia/Lord_Howe", "Pacific/Apia",   "America/St_Johns"};
    static const TlTime intervals[] = {25 * TL_MINUTE, TL_HOUR, 2 * TL_HOUR, 7 * TL_HOUR,
                                       36 * TL_HOUR,   TL_DAY,  7 * TL_DAY};
    const TlZone *zone = tl_zone_find(zones[_i]);
    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++) {
        TlTime interval = intervals[i], end = at("2012-02-01");
        for (TlTime time = tl_grid_floor(zone, interval, at("2010-09-01")), next; time < end; time = next) {
            next = tl_grid_next(zone, interval, time);
            if (next <= time || tl_grid_floor(zone, interval, next) != next ||
                tl_grid_floor(zone, interval, next - 1) != time || tl_grid_next(zone, interval, next - 1) != next)
                ck_abort_msg("%s, every %s, at %s", zones[_i], tl_duration_to_string(interval),
                             tl_time_to_string(time));
        }
    }
}
END_TEST

START_TEST(durations_and_bounds)
{
    TlTime time;
    ck_assert(tl_duration_parse("1h30m", &time, NULL) && time == 90 * TL_MINUTE);
    ck_assert(tl_duration_parse("0.25s", &time, NULL) && time == 250 * TL_MILLISECOND);
    ck_assert(!tl_duration_parse("5", &time, NULL) && !tl_duration_parse("1M", &time, NULL));
    ck_assert(!tl_duration_parse("99999999999d", &time, NULL) && !tl_duration_parse("", &time, NULL));
    ck_assert(tl_time_parse_bound("-1d", NULL, 3 * TL_DAY, &time, NULL) && time == 2 * TL_DAY);
    ck_assert(tl_time_parse_bound("2026-01-01", tl_zone_find("Europe/Berlin"), 0, &time, NULL));
    ck_assert(time == at("2025-12-31 23:00Z"));
    ck_assert(!tl_time_parse_bound("yesterday", NULL, 0, &time, NULL));
    ck_assert(tl_time_from_epoch(1767225600123456789) == tl_time_from_epoch(1767225600) + 123456);
}
END_TEST

START_TEST(every_date_specifier_writes)
{
    static const char *const cases[][2] = {
        {"y yy yyy yyyy yyyyy", "9 09 2009 2009 02009"},
        {"M MM MMM MMMM", "6 06 Jun June"},
        {"d dd ddd dddd", "5 05 Fri Friday"},
        {"H HH h hh t tt m mm s ss", "13 13 1 01 P PM 4 04 7 07"},
        {"f ff fff fffffff F FFFFFFF", "0 06 061 0617000  0617"},
        {"s.F|s.FF", "7|7.06"},
        {"z zz zzz K g", "-7 -07 -07:00 -07:00 A.D."},
        {"'day' \"of\" \\y YDTZ:/", "day of y YDTZ:/"},
        {"%d", "5"},
        {"d", "06/05/2009"},
        {"u", "2009-06-05 20:04:07Z"},
        {"o", "2009-06-05T13:04:07.0617000-07:00"},
        {"H", NULL},
        {"ffffffff", NULL},
        {"'open", NULL},
        {"yy\\", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TlDatePattern) pattern = tl_date_pattern_new(cases[i][0], NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        if (pattern != NULL)
            tl_string_commit(text,
                             tl_date_pattern_write(pattern, tl_string_reserve(text, tl_date_pattern_room(pattern)),
                                                   at("2009-06-05 13:04:07.0617-07:00"), -7 * 60));
        ck_assert_pstr_eq(pattern != NULL ? text->str : NULL, cases[i][1]);
    }
}
END_TEST

START_TEST(every_date_specifier_reads)
{
    static const char *const cases[][3] = {
        {"dd/MM/yyyy HH:mm", "3/4/2026  5:06", "2026-04-03T05:06:00"},
        {"M/d/yy h:mm:ss tt", "3/4/26 12:06:07 am", "2026-03-04T00:06:07"},
        {"yyyyMMddHHmmssfff", "20260304050607089", "2026-03-04T05:06:07.089"},
        {"dddd, d MMMM yyyy g H t zzz", "Friday, 5 June 2009 A.D. 1 P -07:00", "2009-06-05T20:00:00Z"},
        {"yyyy-MM-dd HH:mm:ss.FFFK", "2026-03-04 05:06:07", "2026-03-04T05:06:07"},
        {"yyyy-MM-dd HH:mm:ss.FFFK", "2026-03-04 05:06:07.5Z", "2026-03-04T05:06:07.500Z"},
        {"dd/MM/yyyy", "31/04/2026", NULL},
        {"dd/MM/yyyy", "30/04/26", NULL},
        {"dd/MM/yyyy", "30/04/2026 x", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TlDatePattern) pattern = tl_date_pattern_new(cases[i][0], NULL);
        TlTime time = 0;
        gboolean zoned = FALSE, parsed = tl_date_pattern_parse(pattern, tl_text(cases[i][1]), &time, &zoned);
        assert_parsed(cases[i][1], parsed, time, zoned, cases[i][2]);
    }
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("time");
    TCase *tests = tcase_create("time");
    tcase_add_test(tests, times_are_read_in_their_usual_spellings);
    tcase_add_test(tests, the_calendar_and_offsets_agree_with_glib);
    tcase_add_test(tests, only_iana_names_are_zones);
    tcase_add_test(tests, a_local_time_may_occur_twice_or_never);
    tcase_add_test(tests, days_and_shifts_follow_the_clocks);
    tcase_add_loop_test(tests, floor_and_next_describe_one_grid, 0, 6);
    tcase_add_test(tests, durations_and_bounds);
    tcase_add_test(tests, every_date_specifier_writes);
    tcase_add_test(tests, every_date_specifier_reads);
    suite_add_tcase(suite, tests);
    return suite;
}
