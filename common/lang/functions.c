#include "common/lang/functions.h"

#define GIVES(result) .gives = TL_GIVES_TYPE, .type = TL_##result
#define ARITHMETIC .gives = TL_GIVES_ARITHMETIC
#define COMMON .gives = TL_GIVES_COMMON
#define RUNS(name, which) .kernel = tl_kernel_##name, .variant = (which)
#define HELP(call, text) .usage = (call), .summary = (text)
#define DATE_PART(field, text)                                                                                         \
    {                                                                                                                  \
#field, "d", GIVES(INT64), RUNS(date_part, offsetof(TlCivil, field)), HELP(#field "(time)", text)              \
    }

const TlFunction tl_functions[] = {
    {"if", "bss", COMMON, RUNS(if, 0), HELP("if(condition, a, b)", "a where the condition is true, else b")},
    {"coalesce", "s+", COMMON, RUNS(coalesce, 0), HELP("coalesce(a, b, ...)", "The first that is not null")},
    {"isnull", "a", GIVES(BOOLEAN), RUNS(isnull, 0), HELP("isnull(x)", "Whether x is null")},

    {"abs", "n", ARITHMETIC, RUNS(abs, 0), HELP("abs(x)", "x without its sign")},
    {"min", "cc+", COMMON, RUNS(extreme, TL_LESS), .rollup = TL_ROLLUP_MIN,
     HELP("min(a, b, ...)", "The least, or null if any is; min([a1]) rolls up an \"all\" slot")},
    {"max", "cc+", COMMON, RUNS(extreme, TL_GREATER), .rollup = TL_ROLLUP_MAX,
     HELP("max(a, b, ...)", "The greatest, or null if any is; max([a1]) rolls up an \"all\" slot")},
    {"sum", "n", .rollup = TL_ROLLUP_SUM, HELP("sum([a1])", "The sum over the members of an \"all\" slot")},
    {"avg", "n", .rollup = TL_ROLLUP_AVG, HELP("avg([a1])", "The mean over the members of an \"all\" slot")},
    {"count", "a", .rollup = TL_ROLLUP_COUNT, HELP("count([a1])", "How many members of an \"all\" slot have a value")},
    {"sqrt", "n", GIVES(DOUBLE), RUNS(math, TL_MATH_SQRT), HELP("sqrt(x)", "The square root")},
    {"exp", "n", GIVES(DOUBLE), RUNS(math, TL_MATH_EXP), HELP("exp(x)", "e to the power x")},
    {"ln", "n", GIVES(DOUBLE), RUNS(math, TL_MATH_LN), HELP("ln(x)", "The natural logarithm")},
    {"log10", "n", GIVES(DOUBLE), RUNS(math, TL_MATH_LOG10), HELP("log10(x)", "The logarithm to base 10")},
    {"floor", "n", ARITHMETIC, RUNS(math, TL_MATH_FLOOR), HELP("floor(x)", "x rounded down")},
    {"ceil", "n", ARITHMETIC, RUNS(math, TL_MATH_CEIL), HELP("ceil(x)", "x rounded up")},
    {"roundto", "ni?", ARITHMETIC, RUNS(roundto, 0),
     HELP("roundto(x, digits)", "x to that many decimals (default 0), halves away from zero")},
    {"convert", "nll", GIVES(DOUBLE), RUNS(convert, 0), .prepares = TL_PREPARES_CONVERSION,
     HELP("convert(x, 'from', 'to')", "x in another unit")},

    {"concat", "a+", GIVES(STRING), RUNS(concat, FALSE),
     HELP("concat(a, b, ...)", "All as one text, or null if any is")},
    {"upper", "t", GIVES(STRING), RUNS(case, TRUE), HELP("upper(text)", "In capitals")},
    {"lower", "t", GIVES(STRING), RUNS(case, FALSE), HELP("lower(text)", "In small letters")},
    {"trim", "t", GIVES(STRING), RUNS(trim, 0), HELP("trim(text)", "Without white space at either end")},
    {"substring", "tii?", GIVES(STRING), RUNS(substring, 0),
     HELP("substring(text, start, length)", "Characters from start, counted from 1; to the end without a length")},
    {"replace", "ttt", GIVES(STRING), RUNS(replace, 0),
     HELP("replace(text, old, new)", "With new in place of every old")},
    {"length", "t", GIVES(INT64), RUNS(length, 0), HELP("length(text)", "The number of characters")},
    {"contains", "tt", GIVES(BOOLEAN), RUNS(contains, 0),
     HELP("contains(text, part)", "Whether part is in text, in the same case")},
    {"matches", "tl", GIVES(BOOLEAN), RUNS(matches, 0), .prepares = TL_PREPARES_REGEX,
     HELP("matches(text, 'regex')", "Whether the regular expression is found in text; (?i) ignores case")},

    {"format", "dl", GIVES(STRING), RUNS(format, TRUE), .prepares = TL_PREPARES_DATE_PATTERN,
     HELP("format(time, 'pattern')", "The time in the task's timezone, by a .NET date pattern")},
    DATE_PART(year, "The year, in the task's timezone"),
    DATE_PART(month, "The month, from 1 to 12"),
    DATE_PART(day, "The day of the month, from 1"),
    DATE_PART(hour, "The hour, from 0 to 23"),
    DATE_PART(minute, "The minute, from 0 to 59"),
    DATE_PART(second, "The second, from 0 to 59"),
    DATE_PART(weekday, "1 for Monday to 7 for Sunday"),

    {"number", "a", GIVES(DOUBLE), RUNS(as_number, 0),
     HELP("number(x)", "Numeric text as a double; null if it is not one")},
    {"text", "a", GIVES(STRING), RUNS(as_type, 0), HELP("text(x)", "x as text")},
    {"time", "a", GIVES(TIMESTAMP), RUNS(as_time, 0),
     HELP("time(x)", "A written time or an epoch number as a timestamp")},
    {0},
};

#define COMPARISON(name, outcomes, text)                                                                               \
    {                                                                                                                  \
        name, "cc", GIVES(BOOLEAN), RUNS(compare, outcomes), HELP("a " name " b", text)                                \
    }

const TlFunction tl_operators[] = {
    {"^", "nn", ARITHMETIC, RUNS(power, 0), HELP("a ^ b", "Power; groups to the right, and before a minus sign")},
    {"*", "nn", ARITHMETIC, RUNS(multiply, 0), HELP("a * b", "Product")},
    {"/", "nn", GIVES(DOUBLE), RUNS(divide, 0), HELP("a / b", "Quotient, always a double")},
    {"%", "nn", ARITHMETIC, RUNS(remainder, 0), HELP("a % b", "Remainder, with the sign of a")},
    {"+", "nn", ARITHMETIC, RUNS(add, 0), HELP("a + b", "Sum; a time plus seconds is a time")},
    {"-", "nn", ARITHMETIC, RUNS(subtract, 0), HELP("a - b", "Difference; that of two times is in seconds")},
    COMPARISON("=", TL_EQUAL, "Equal"),
    COMPARISON("!=", TL_LESS | TL_GREATER, "Not equal"),
    COMPARISON("<", TL_LESS, "Less"),
    COMPARISON("<=", TL_LESS | TL_EQUAL, "Less or equal"),
    COMPARISON(">", TL_GREATER, "Greater"),
    COMPARISON(">=", TL_GREATER | TL_EQUAL, "Greater or equal"),
    {"not", "b", GIVES(BOOLEAN), RUNS(not, 0), HELP("not a", "The opposite")},
    {"and", "bb", GIVES(BOOLEAN), RUNS(connect, FALSE), HELP("a and b", "False if either is; else null if either is")},
    {"or", "bb", GIVES(BOOLEAN), RUNS(connect, TRUE), HELP("a or b", "True if either is; else null if either is")},
    {0},
};

const TlFunction *
tl_function_find(const TlFunction *table, TlText name)
{
    for (; table->name != NULL; table++)
        if (tl_text_equal_fold(tl_text(table->name), name))
            return table;
    return NULL;
}
