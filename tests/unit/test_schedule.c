#include "common/base/time_text.h"
#include "common/plan/schedule.h"
#include "tests/unit/suite.h"

static TlSchedule *
parse(const char *key, const char *text, const char *zone, TlProblems *problems)
{
    g_autoptr(json_t) json = json_pack("{s:s}", key, text);
    return tl_schedule_parse(json, tl_zone_find(zone), problems);
}

static const struct {
    const char *key, *text, *zone, *after, *due;
} cases[] = {
    {"every", "15m", "UTC", "2026-01-01T00:15:00Z", "2026-01-01T00:30:00Z"},
    {"every", "1d", "Europe/Berlin", "2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"},
    {"cron", "* * * * *", "UTC", "2026-12-31T23:59:00Z", "2027-01-01T00:00:00Z"},
    {"cron", " 30  6 * * MON-fri ", "UTC", "2026-01-02T06:30:00Z", "2026-01-05T06:30:00Z"},
    {"cron", "5/20 8,20 * * *", "UTC", "2026-01-01T08:45:00Z", "2026-01-01T20:05:00Z"},
    {"cron", "0 0 * * 0", "UTC", "2026-01-01T00:00:00Z", "2026-01-04T00:00:00Z"},
    {"cron", "0 0 * * sat-sun", "UTC", "2026-01-03T00:00:00Z", "2026-01-04T00:00:00Z"},
    {"cron", "0 0 13 * fri", "UTC", "2026-01-09T00:00:00Z", "2026-01-13T00:00:00Z"},
    {"cron", "0 0 29 feb *", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
    {"cron", "@monthly", "Asia/Kolkata", "2026-01-15T00:00:00Z", "2026-01-31T18:30:00Z"},
    /* Berlin skips 02:30 on 29 March, and has it twice on 25 October. */
    {"cron", "30 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "2026-03-29T01:30:00Z"},
    {"cron", "30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00Z", "2026-10-25T00:30:00Z"},
    {"cron", "30 2 * * *", "Europe/Berlin", "2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"},
    {"cron", "30 * * * *", "Europe/Berlin", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"},
};

START_TEST(the_next_run_is_due_on_time)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlSchedule) schedule = parse(cases[_i].key, cases[_i].text, cases[_i].zone, problems);
    ck_assert_ptr_nonnull(schedule);
    TlTime after;
    ck_assert(tl_time_parse(tl_text(cases[_i].after), &after, &(gboolean){0}));
    g_autofree char *due = tl_time_to_string(tl_schedule_next(schedule, after));
    ck_assert_str_eq(due, cases[_i].due);
}
END_TEST

static const char *const refusals[][3] = {
    {"cron", "0 0 6 * * *", "has 6 fields"},
    {"cron", "60 * * * *", "the minute is \"60\""},
    {"cron", "*/0 * * * *", "the minute"},
    {"cron", "0 9-5 * * *", "the hour"},
    {"cron", "0 0 1, * *", "the day of the month"},
    {"cron", "0 0 * * monday", "the day of the week"},
    {"cron", "0 0 31 feb *", "never due"},
    {"every", "10ms", "at least 1s"},
    {"description", "", "give one of"},
};

START_TEST(a_wrong_schedule_is_refused_with_its_cause)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    ck_assert_ptr_null(parse(refusals[_i][0], refusals[_i][1], "UTC", problems));
    ck_assert_uint_eq(problems->errors->len, 1);
    const char *message = ((TlProblem *)problems->errors->pdata[0])->message;
    ck_assert_msg(strstr(message, refusals[_i][2]) != NULL, "%s", message);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("schedule");
    TCase *tests = tcase_create("schedule");
    tcase_add_loop_test(tests, the_next_run_is_due_on_time, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, a_wrong_schedule_is_refused_with_its_cause, 0, G_N_ELEMENTS(refusals));
    suite_add_tcase(suite, tests);
    return suite;
}
