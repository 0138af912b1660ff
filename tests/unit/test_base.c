/* Numbers, names, values and settings. */
#include <math.h>

#include "common/base/names.h"
#include "common/base/number.h"
#include "common/base/settings.h"
#include "common/base/value.h"
#include "tests/unit/suite.h"

static const char *
shown(TlValue value)
{
    static char result[256];
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_value_show(value, buffer);
    g_snprintf(result, sizeof result, "%.*s", TL_TEXT_ARGS(text));
    return tl_is_null(value) ? "null" : result;
}

static const struct {
    double number;
    const char *text;
} doubles[] = {
    {5, "5"},
    {0.1, "0.1"},
    {100000, "100000"},
    {-12.05, "-12.05"},
    {1e-4, "0.0001"},
    {9e-5, "9e-05"},
    {0, "0"},
    {1e15, "1000000000000000"},
    {1e16, "1e+16"},
    {0.1 + 0.2, "0.30000000000000004"},
    {999999999.999999, "999999999.999999"},
};

START_TEST(a_double_has_an_exponent_only_at_the_extremes)
{
    ck_assert_str_eq(shown(tl_double(doubles[_i].number)), doubles[_i].text);
}
END_TEST

START_TEST(a_double_is_the_shortest_text_that_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double short_decimal = floor(g_rand_double_range(random, 1, pow(10, 1 + i % 15))) / pow(10, i % 11) + i % 2;
        double any = ldexp(i % 7 > 0 ? g_rand_double_range(random, 1, 2) : 1, g_rand_int_range(random, -13, 53));
        double number = i % 3 > 0 && short_decimal >= 1e-4 ? short_decimal : any, back = 0;
        char expected[64];
        for (int decimals = 0; back != number; decimals++) {
            g_snprintf(expected, sizeof expected, "%.*f", decimals, number);
            back = g_ascii_strtod(expected, NULL);
        }
        const char *text = shown(tl_double(number));
        if (strlen(text) != strlen(expected) || !tl_parse_double(text, strlen(text), &back) || back != number)
            ck_abort_msg("%s was written as %s", expected, text);
    }
}
END_TEST

static const char *const non_numbers[] = {"",    "+",    "+-1", "NaN",   "inf",       "1e999",
                                          "1,5", "0x10", "1 ",  "12abc", "1234567:9", "123/56789"};

START_TEST(only_a_whole_finite_number_parses)
{
    double real;
    gint64 integer;
    ck_assert(!tl_parse_double(non_numbers[_i], strlen(non_numbers[_i]), &real));
    ck_assert(!tl_parse_integer(non_numbers[_i], strlen(non_numbers[_i]), &integer));
}
END_TEST

START_TEST(integers_parse_to_the_ends_of_their_range)
{
    gint64 number;
    ck_assert(tl_parse_integer("-9223372036854775808", 20, &number) && number == G_MININT64);
    ck_assert(tl_parse_integer("+009223372036854775807", 22, &number) && number == G_MAXINT64);
    ck_assert(!tl_parse_integer("9223372036854775808", 19, &number));
    ck_assert(!tl_parse_integer("18446744073709551617", 20, &number));
    ck_assert(!tl_parse_integer("-", 1, &number));
}
END_TEST

START_TEST(names_of_every_length_are_found_in_either_case)
{
    g_autoptr(TlNames) names = tl_names_new(TRUE);
    for (int pass = 0; pass < 2; pass++) {
        for (guint32 i = 0; i < 5000; i++) {
            g_autofree char *name =
                g_strdup_printf("%.*s%u", (int)(i % 37), "north.line.pump.discharge.pressure.pv", i);
            g_autofree char *upper = g_ascii_strup(name, -1);
            if ((pass == 0 ? tl_names_add(names, tl_text(name)) : tl_names_find(names, tl_text(upper))) != i)
                ck_abort_msg("%s has the wrong number", name);
        }
    }
    ck_assert_uint_eq(tl_names_find(names, tl_text("")), TL_NONE);
    ck_assert_str_eq(tl_names_get(names, 3).data, "nor3");
}
END_TEST

START_TEST(names_that_differ_only_in_case_need_their_own_spelling)
{
    g_autoptr(TlNames) names = tl_names_new(TRUE);
    tl_names_add(names, tl_text("Flow"));
    tl_names_add(names, tl_text("flow"));
    tl_names_add(names, tl_text("a["));
    tl_names_require_case(names, tl_names_add(names, tl_text("level")));
    ck_assert_uint_eq(tl_names_find(names, tl_text("flow")), 1);
    ck_assert_uint_eq(tl_names_find(names, tl_text("FLOW")), TL_NONE);
    ck_assert_uint_eq(tl_names_find(names, tl_text("a{")), TL_NONE);
    ck_assert_uint_eq(tl_names_find(names, tl_text("level")), 3);
    ck_assert_uint_eq(tl_names_find(names, tl_text("Level")), TL_NONE);
}
END_TEST

/* The text is converted to via, and then to type. NULL is a failure. */
static const struct {
    const char *text;
    TlType via, type;
    const char *expected;
} conversions[] = {
    {" 12.5 ", TL_STRING, TL_DOUBLE, "12.5"},
    {"abc", TL_STRING, TL_DOUBLE, NULL},
    {" ", TL_STRING, TL_DOUBLE, "null"},
    {"1.5", TL_DOUBLE, TL_INT32, NULL},
    {"1099511627776", TL_INT64, TL_INT32, NULL},
    {"2", TL_INT64, TL_BOOLEAN, NULL},
    {"TRUE", TL_BOOLEAN, TL_DOUBLE, "1"},
    {"9007199254740993.00", TL_STRING, TL_INT64, "9007199254740993"},
    {"9007199254740993.5", TL_STRING, TL_INT64, NULL},
    {"9223372036854775808", TL_DOUBLE, TL_INT64, NULL},
    {"0.1", TL_DOUBLE, TL_FLOAT, "0.1"},
    {"1e39", TL_DOUBLE, TL_FLOAT, NULL},
    {"2026-01-01 01:00", TL_TIMESTAMP, TL_INT64, "1767225600000"},
    {"1767225600123", TL_INT64, TL_TIMESTAMP, "2026-01-01T00:00:00.123Z"},
    {"1767225600.25", TL_STRING, TL_TIMESTAMP, "2026-01-01T00:00:00.250Z"},
    {"20260101", TL_STRING, TL_TIMESTAMP, NULL},
    {"2026-07-01", TL_DATE, TL_STRING, "2026-07-01"},
    {"2026-07-01 08:00", TL_TIMESTAMP, TL_DATE, NULL},
    {"say \"hi\"", TL_STRING, TL_JSON, "\"say \\\"hi\\\"\""},
    {"{\"a\":\n0.10}", TL_STRING, TL_JSON, "{\"a\": 0.10}"},
};

START_TEST(a_conversion_fails_rather_than_change_a_value)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    const TlZone *berlin = tl_zone_find("Europe/Berlin");
    TlValue value = tl_string(tl_text(conversions[_i].text));
    ck_assert(tl_value_convert(&value, conversions[_i].via, berlin, arena));
    gboolean converted = tl_value_convert(&value, conversions[_i].type, berlin, arena);
    ck_assert_pstr_eq(converted ? shown(value) : NULL, conversions[_i].expected);
}
END_TEST

START_TEST(integers_and_doubles_compare_exactly)
{
    ck_assert_int_eq(tl_value_compare(tl_int64(9007199254740993), tl_double(9007199254740992.0)), 1);
    ck_assert_int_eq(tl_value_compare(tl_double(0x1p63), tl_int64(G_MAXINT64)), 1);
    ck_assert_int_eq(tl_value_compare(tl_int64(2), tl_double(2)), 0);
    ck_assert_int_eq(tl_value_compare(TL_NULL_VALUE, tl_double(-1e300)), -1);
}
END_TEST

START_TEST(settings_report_every_error_with_its_path)
{
    static const char text[] = "\xef\xbb\xbf{\"rows\": {\"evrey\": 1, \"reach\": \"5 parsecs\", \"shards\": \"4\"},"
                               "\"mode\": \"replce\", \"description\": \"\"}";
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(json_t) json = tl_json_parse(bytes, "task.json", NULL);
    g_autoptr(TlProblems) problems = tl_problems_new();
    {
        g_autoptr(TlSettings) task = tl_settings_open(json, "", problems);
        g_autoptr(TlSettings) rows = tl_settings_child(task, "rows");
        ck_assert_int_eq(tl_settings_duration(rows, "every", 7), 7);
        ck_assert_int_eq(tl_settings_duration(rows, "reach", 8), 8);
        ck_assert_int_eq(tl_settings_integer(rows, "shards", 8, 1, 64), 4);
        ck_assert_int_eq(tl_settings_choice(task, "mode", (const char *[]){"insert", "replace", NULL}, -1), -1);
    }
    g_autoptr(GError) error = NULL;
    ck_assert(!tl_problems_pass(problems, &error));
    ck_assert_str_eq(
        error->message,
        "rows.reach: \"5 parsecs\" is not a duration; write a number and a unit, such as 250ms, 10s, 5m, 1h or 1d\n"
        "mode: \"replce\" is not one of insert, replace; did you mean \"replace\"?\n"
        "rows.evrey: unknown key \"evrey\"; did you mean \"every\"?");
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *tests = tcase_create("base");
    tcase_add_loop_test(tests, a_double_has_an_exponent_only_at_the_extremes, 0, G_N_ELEMENTS(doubles));
    tcase_add_test(tests, a_double_is_the_shortest_text_that_reads_back);
    tcase_add_loop_test(tests, only_a_whole_finite_number_parses, 0, G_N_ELEMENTS(non_numbers));
    tcase_add_test(tests, integers_parse_to_the_ends_of_their_range);
    tcase_add_test(tests, names_of_every_length_are_found_in_either_case);
    tcase_add_test(tests, names_that_differ_only_in_case_need_their_own_spelling);
    tcase_add_loop_test(tests, a_conversion_fails_rather_than_change_a_value, 0, G_N_ELEMENTS(conversions));
    tcase_add_test(tests, integers_and_doubles_compare_exactly);
    tcase_add_test(tests, settings_report_every_error_with_its_path);
    suite_add_tcase(suite, tests);
    return suite;
}
