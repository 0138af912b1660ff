/* Values, expressions, units and wildcards. */
#include <math.h>

#include "common/lang/unit_table.h"
#include "common/lang/wildcard.h"
#include "tests/unit/sample_inputs.h"
#include "tests/unit/suite.h"

typedef TlProgram *Compiler(const char *text, const TlLanguage *language, GError **error);

/* Each case is a source and how its outcome starts: "type value", with any quality but good, or else the error. */
static void
assert_outcomes(Compiler *compile, const char *const cases[][2], size_t count)
{
    TlLanguage language = sample_language();
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(GString) wrong = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(TlProgram) program = compile(cases[i][0], &language, &error);
        g_autoptr(GString) outcome = g_string_new(error != NULL ? error->message : "null");
        TlValue value = program != NULL ? run_on_samples(program, arena) : TL_NULL_VALUE;
        if (!tl_is_null(value)) {
            g_string_printf(outcome, "%s ", tl_type_name(value.type));
            tl_value_append(outcome, value);
            if (value.quality != TL_GOOD)
                g_string_append_printf(outcome, " (%s)", tl_quality_name(value.quality));
        }
        if (error != NULL ? !g_str_has_prefix(outcome->str, cases[i][1]) : !g_str_equal(outcome->str, cases[i][1]))
            g_string_append_printf(wrong, "\n%s gave %s", cases[i][0], outcome->str);
    }
    ck_assert_msg(wrong->len == 0, "%s", wrong->str);
}

#define ASSERT_OUTCOMES(compile, ...)                                                                                  \
    static const char *const cases[][2] = {__VA_ARGS__};                                                               \
    assert_outcomes(compile, cases, G_N_ELEMENTS(cases))

START_TEST(arithmetic_keeps_integers_and_never_wraps)
{
    ASSERT_OUTCOMES(tl_compile_expression, {"1 + 2 * [n]", "int64 15"}, {"[n] / 2", "double 3.5"},
                    {"[n] * [x]", "double 17.5"}, {"2 ^ 3 ^ 2", "int64 512"}, {"-2 ^ 2", "int64 -4"},
                    {"2 ^ -1", "double 0.5"}, {"10 - 3 - 2", "int64 5"}, {"-[n] % 4", "int64 -3"}, {"[n] % 0", "null"},
                    {"0 / 0", "null"}, {"sqrt(-1)", "null"}, {"ln(0)", "null"}, {"[big] + 1", "null"},
                    {"[big] - 1", "int64 9223372036854775806"}, {"(-[big] - 1) % -1", "int64 0"},
                    {"abs(-[big] - 1)", "null"}, {"2 ^ 63", "null"}, {"0.0 * -[x]", "double 0"},
                    {"[on] * 3", "int64 3"}, {"roundto([x])", "double 3"}, {"roundto(-2.5, 0)", "double -3"},
                    {"roundto(2.675, 2)", "double 2.68"}, {"roundto(-0.004, 2)", "double 0"},
                    {"roundto(1250, -2)", "int64 1300"}, {"roundto(1e300, 20)", "double 1e+300"},
                    {"floor(-[x]) + ceil([x])", "double 0"}, {"log10(1e3) + exp(0)", "double 4"},
                    {"max([n], [x], 3)", "double 7"}, {"convert(100, 'degC', '°F')", "double 212"});
}
END_TEST

START_TEST(null_and_quality_spread_as_in_sql)
{
    ASSERT_OUTCOMES(tl_compile_expression, {"[none] + 1", "null"}, {"min([none], 1)", "null"}, {"[x] = null", "null"},
                    {"if(null, 1, 2)", "int64 2"}, {"if([n] > 1, 1, [x])", "double 1"},
                    {"null or true", "boolean true"}, {"null and true", "null"},
                    {"[none] > 1 and false", "boolean false (bad)"}, {"not null", "null"},
                    {"not 1 = 2 and [on] = 1", "boolean true"}, {"coalesce([none], 0)", "double 0 (bad)"},
                    {"isnull([missing])", "boolean true (bad)"}, {"[shaky] + [x]", "double 3.5 (uncertain)"},
                    {"concat('a', [none])", "null"}, {"if([x], 'on', null)", "string on"});
}
END_TEST

START_TEST(untyped_fields_take_the_type_that_their_use_calls_for)
{
    ASSERT_OUTCOMES(tl_compile_expression, {"[cell] * 2", "int64 24"}, {"[cell] + [Flow [m3/h]]", "double 21.5"},
                    {"[cell] > [Flow [m3/h]]", "boolean true"}, {"[cell] = 12.0", "boolean true"},
                    {"[cell] = '12'", "boolean false"}, {"[word] * 2", "null"}, {"[word] > 2", "null"},
                    {"coalesce([blank], 0)", "int64 0"}, {"coalesce([word], 0)", "string I/O Timeout"},
                    {"max([cell], [Flow [m3/h]])", "int64 12"}, {"day([stamp])", "int64 1"},
                    {"[stamp] > [t]", "boolean true"}, {"[cell] ^ -1 * 12", "double 1"});
}
END_TEST

START_TEST(text_counts_characters_and_times_follow_the_zone)
{
    ASSERT_OUTCOMES(
        tl_compile_expression, {"upper([name])", "string PÜMP 1"}, {"lower('ÄB')", "string äb"},
        {"length([name])", "int64 6"}, {"substring([name], 2, 3)", "string ümp"}, {"substring([name], 6)", "string 1"},
        {"substring('abc', 0, 2)", "string a"}, {"trim([cell])", "string 12"},
        {"replace('a.b.c', '.', '::')", "string a::b::c"}, {"concat('it''s ', [x], true)", "string it's 2.5true"},
        {"contains([name], 'mp')", "boolean true"}, {"matches([name], '^P.mp \\d$')", "boolean true"},
        {"'007' = '7'", "boolean false"}, {"number('1e3')", "double 1000"}, {"month([t])", "int64 2"},
        {"hour([t]) * 100 + minute([t])", "int64 30"}, {"weekday([t])", "int64 7"},
        {"format([t], 'yyyy-MM-dd K')", "string 2026-02-01 +01:00"}, {"[t] >= '2026-02-01'", "boolean true"},
        {"[t] - '2026-02-01'", "double 1800"}, {"[t] + 0.5", "timestamp 2026-01-31T23:30:00.500Z"});
}
END_TEST

START_TEST(errors_name_the_text_its_column_and_the_cause)
{
    ASSERT_OUTCOMES(tl_compile_expression, {"2 * [name]", "\"[name]\" at column 5: this is text, but * needs a number"},
                    {"'é' = [x]", "\"'é'\" at column 1: this is text, but = compares it with a number"},
                    {"1 + rondto([x], 1)", "\"rondto\" at column 5: unknown function; did you mean \"roundto\"?"},
                    {"1 + [nope]", "\"[nope]\" at column 5: no such sample"},
                    {"[x] +", "at column 6, the end: expected a value"},
                    {"(1", "at column 3, the end: expected an operator or a closing )"},
                    {"[on] && [on]", "\"&\" at column 6: expected an operator; write and"},
                    {"1 < 2 < 3", "\"<\" at column 7: comparisons do not chain"},
                    {"x + 1", "\"x\" at column 1: unknown word; write [x] for a token"},
                    {"if(true, 1)", "\"if(true, 1)\" at column 1: too few arguments; write if(condition, a, b)"},
                    {"matches([name], '(')", "\"matches([name], '(')\" at column 1: \"(\" is not a regular expression"},
                    {"convert(1, 'bar', 'kW')",
                     "\"convert(1, 'bar', 'kW')\" at column 1: cannot convert bar (pressure) to kW (power)"},
                    {"[t] > 'soon'", "\"'soon'\" at column 7: this is not a time"},
                    {"sum(1)", "\"sum\" at column 1: this takes one token"});
}
END_TEST

START_TEST(one_token_keeps_its_type_and_a_mixture_is_text)
{
    ASSERT_OUTCOMES(
        tl_compile_value, {"[X]", "double 2.5"}, {"[none]", "null"}, {"", "string "},
        {"[name]: [x][none]", "string Pümp 1: 2.5 (bad)"}, {"[[[n]]]", "string [7]"},
        {"[t.format=yyyy.MM.dd HH:mm.Uom=]", "string 2026.01.31 23:30.Uo30="}, {"[stamp.Format=dd]", "string 01"},
        {"[missing.Format=dd]", "null"}, {"a [x", "\"[x\" at column 3: this token has no closing ]"},
        {"a]", "\"]\" at column 2: no token is open here"},
        {"[x.Fromat=yy]", "\"[x.Fromat=yy]\" at column 1: unknown modifier \"Fromat\"; did you mean \"Format\"?"},
        {"[x.Format=yy]", "\"[x.Format=yy]\" at column 1: this is a number, but Format= needs a time"});
}
END_TEST

START_TEST(deep_nesting_is_refused_and_a_long_chain_is_not)
{
    static const char *const openings[] = {"(", "-", "not ", "2^", "abs(", "[n]+"};
    TlLanguage language = sample_language();
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int repeat = 0; repeat < 10000; repeat++)
            g_string_append(text, openings[i]);
        g_autoptr(GError) error = NULL;
        g_autoptr(TlProgram) program = tl_compile_expression(g_string_append(text, "1")->str, &language, &error);
        ck_assert(openings[i][0] == '[' ? program != NULL : strstr(error->message, "nested more than 64") != NULL);
    }
}
END_TEST

/* Appends a random expression, and gives its value in each row, with NaN for null. */
enum {
    ROWS = 700
};

static void
grow_expression(GRand *random, int depth, const TlValue *column, GString *text, double *expected)
{
    int choice = g_rand_int_range(random, 0, depth > 0 ? 8 : 2), constant = g_rand_int_range(random, 0, 9);
    if (choice < 2) {
        g_string_append_printf(text, choice == 0 ? "%d.0" : "[x]", constant);
        for (int row = 0; row < ROWS; row++)
            expected[row] = choice == 0 ? constant : tl_is_null(column[row]) ? NAN : column[row].real;
        return;
    }
    static const char *const openings[] = {"(", "(", "(", "(", "min(", "coalesce("};
    double right[ROWS];
    g_string_append(text, openings[choice - 2]);
    grow_expression(random, depth - 1, column, text, expected);
    g_string_append_c(text, "+-*/,,"[choice - 2]);
    grow_expression(random, depth - 1, column, text, right);
    g_string_append_c(text, ')');
    for (int row = 0; row < ROWS; row++) {
        double a = expected[row], b = right[row];
        double results[] = {a + b, a - b, a * b, a / b, isnan(a) || a < b ? a : b, isnan(a) ? b : a};
        expected[row] = isfinite(results[choice - 2]) ? results[choice - 2] : NAN;
    }
}

START_TEST(random_expressions_agree_with_plain_arithmetic)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(TlArena) arena = tl_arena_new();
    TlLanguage language = sample_language();
    TlValue column[ROWS];
    double expected[ROWS];
    for (int row = 0; row < ROWS; row++)
        column[row] = row % 13 == 0 ? TL_NULL_VALUE : tl_double(g_rand_int_range(random, -40, 40) / 4.0);
    for (int trial = 0; trial < 200; trial++) {
        g_autoptr(GString) text = g_string_new(NULL);
        grow_expression(random, 5, column, text, expected);
        g_autoptr(TlProgram) program = tl_compile_expression(text->str, &language, NULL);
        const TlValue *found = tl_program_run(program, (const TlValue *[]){column}, ROWS, arena);
        for (int row = 0; row < ROWS; row++)
            if (!tl_value_same(found[row], tl_double(expected[row])))
                ck_abort_msg("%s is wrong in row %d", text->str, row);
        tl_arena_reset(arena);
    }
}
END_TEST

START_TEST(a_program_tells_its_rate_and_inputs)
{
    TlLanguage language = sample_language();
    g_autoptr(TlProgram) fixed = tl_compile_expression("concat([name], [name])", &language, NULL);
    g_autoptr(TlProgram) sole = tl_compile_expression("(max([n]))", &language, NULL);
    g_autoptr(TlProgram) condition = tl_compile_condition("[cell]", &language, NULL);
    guint count;
    ck_assert(tl_program_inputs(fixed, &count)[0] == 4 && count == 1 && tl_program_rate(fixed) == TL_PER_MATCH);
    ck_assert(tl_program_sole_input(fixed) == -1 && tl_program_sole_input(sole) == 1);
    ck_assert(tl_program_type(condition) == TL_BOOLEAN && tl_compile_condition("[name]", &language, NULL) == NULL);
}
END_TEST

static double
converted(const TlUnits *units, double value, const char *from, const char *to)
{
    TlConversion conversion;
    return tl_units_convert(units, from, to, FALSE, &conversion, NULL) ? value * conversion.scale + conversion.shift
                                                                       : NAN;
}

START_TEST(units_convert_to_their_published_values)
{
    static const struct {
        const char *from, *to;
        double one;
    } cases[] = {
        {"bar", "psi", 14.5037738}, {"psig", "psia", 15.6959488},    {"barg", "kPa", 201.325},
        {"inH2O", "Pa", 249.08891}, {"gpm", "m³/hr", 0.22712470704}, {"gal/min", "GPM", 1},
        {"bpd", "L/h", 6.62447062}, {"MMBtu", "KWH", 293.07107},     {"hp", "kW", 0.745699872},
        {"Hz", "rpm", 60},          {"mph", "km/h", 1.609344},       {"scfm", "Nm3/h", 1.6074675},
        {"deg C", "K", 274.15},     {"℃/min", "F/h", 108},           {"%", "ppm", 1e4},
        {"mW", "MW", 1e-9},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double found = converted(NULL, 1, cases[i].from, cases[i].to);
        ck_assert_msg(fabs(found / cases[i].one - 1) < 1e-7, "1 %s is not %.9g %s", cases[i].from, found, cases[i].to);
    }
    ck_assert(converted(NULL, 100, "C", "F") == 212 && converted(NULL, 32, "F", "C") == 0);
    ck_assert(isnan(converted(NULL, 1, "mPa", "Pa")) && isnan(converted(NULL, 1, "Nm3", "m3")));
}
END_TEST

START_TEST(no_spelling_belongs_to_two_units)
{
    int count = 0;
    for (const TlQuantity *quantity = tl_quantities; quantity->name != NULL; quantity++) {
        g_auto(GStrv) own = g_strsplit(quantity->units[0].spellings, "|", -1);
        for (const TlUnitDefinition *unit = quantity->units; unit->spellings != NULL; unit++, count++) {
            g_auto(GStrv) spellings = g_strsplit(unit->spellings, "|", -1);
            for (char **spelling = spellings; *spelling != NULL; spelling++) {
                TlConversion conversion;
                ck_assert_msg(tl_units_convert(NULL, *spelling, own[0], TRUE, &conversion, NULL) &&
                                  conversion.shift == 0 &&
                                  conversion.scale == (double)(unit->scale / quantity->units[0].scale),
                              "%s", *spelling);
            }
        }
    }
    ck_assert_int_ge(count, 150);
}
END_TEST

START_TEST(totals_and_a_models_own_units)
{
    g_autoptr(json_t) added =
        json_loads("{\"drum\": {\"of\": \"L\", \"scale\": 200}, \"can\": {\"spellings\": [\"cans\"]},"
                   "\"crate\": {\"of\": \"cans\", \"scale\": 24}}",
                   0, NULL);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlUnits) units = tl_units_new(added, "units", problems);
    ck_assert(tl_problems_pass(problems, NULL));
    ck_assert(converted(units, 5, "drum", "m3") == 1 && converted(units, 60, "crate/h", "can/min") == 24);

    TlConversion total;
    ck_assert(tl_units_convert_total(NULL, "W", TL_SECOND, "kWh", &total, NULL) && total.scale == 1 / 3.6e6);
    ck_assert(tl_units_convert_total(NULL, "gpm", TL_HOUR, "gal", &total, NULL) && total.scale == 60);
    ck_assert(!tl_units_convert_total(NULL, "degC", TL_DAY, "degF*d", &total, NULL));
    g_autofree char *energy = tl_units_total_name(NULL, "kW", TL_HOUR),
                    *other = tl_units_total_name(NULL, "bar", TL_HOUR);
    ck_assert_str_eq(energy, "kWh");
    ck_assert_str_eq(other, "bar*h");
}
END_TEST

START_TEST(wildcards_ignore_case_and_cross_slashes)
{
    static const char *const cases[][3] = {
        {"north/*", "North/Line/P1", "North"}, {"p?mp", "PÜMP", "Pmp"},
        {"*ü*1", "PÜMP 11", "Pump 1"},         {"a*b*", "ab", "ba"},
        {"^p\\d+$", "P101", "P101a"},          {"a.b", "A.B", "aXb"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(TlWildcard) wildcard = tl_wildcard_new(cases[i][0], NULL);
        ck_assert_msg(tl_wildcard_matches(wildcard, tl_text(cases[i][1])) &&
                          !tl_wildcard_matches(wildcard, tl_text(cases[i][2])),
                      "%s", cases[i][0]);
    }
    ck_assert_ptr_null(tl_wildcard_new("^(", NULL));
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("lang");
    TCase *tests = tcase_create("lang");
    tcase_add_test(tests, arithmetic_keeps_integers_and_never_wraps);
    tcase_add_test(tests, null_and_quality_spread_as_in_sql);
    tcase_add_test(tests, untyped_fields_take_the_type_that_their_use_calls_for);
    tcase_add_test(tests, text_counts_characters_and_times_follow_the_zone);
    tcase_add_test(tests, errors_name_the_text_its_column_and_the_cause);
    tcase_add_test(tests, one_token_keeps_its_type_and_a_mixture_is_text);
    tcase_add_test(tests, deep_nesting_is_refused_and_a_long_chain_is_not);
    tcase_add_test(tests, random_expressions_agree_with_plain_arithmetic);
    tcase_add_test(tests, a_program_tells_its_rate_and_inputs);
    tcase_add_test(tests, units_convert_to_their_published_values);
    tcase_add_test(tests, no_spelling_belongs_to_two_units);
    tcase_add_test(tests, totals_and_a_models_own_units);
    tcase_add_test(tests, wildcards_ignore_case_and_cross_slashes);
    suite_add_tcase(suite, tests);
    return suite;
}
