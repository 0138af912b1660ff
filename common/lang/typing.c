/* The rules of types. What the compiler knows, it checks strictly; what only the data can tell, it converts per value,
 * to null where that fails. */
#include "common/base/time_text.h"
#include "common/lang/builder.h"
#include "common/lang/wildcard.h"

typedef enum {
    UNTYPED,
    BOOLEAN,
    NUMBER,
    TEXT,
    TIME
} Kind;

static const char *const kind_names[] = {"untyped", "true or false", "a number", "text", "a time"};

static Kind
kind_of(const TlSubterm *term)
{
    if (tl_type_is_number(term->type) || term->numeric)
        return NUMBER;
    if (tl_type_is_text(term->type))
        return TEXT;
    return tl_type_is_time(term->type) ? TIME : term->type == TL_BOOLEAN ? BOOLEAN : UNTYPED;
}

static gboolean
is_constant(const TlSubterm *term)
{
    return term->source.from == TL_FROM_CONSTANT;
}

/* The literal null, which fits any type. */
static gboolean
is_null(const TlSubterm *term)
{
    return is_constant(term) && term->type == TL_NULL;
}

static void
cast(TlBuilder *builder, TlSubterm *term, TlKernel *kernel, TlType type)
{
    if (term->type != type || type == TL_NULL)
        *term = tl_build_instruction(builder, kernel, (TlWork){.argument_count = 1, .type = type}, term, term->span);
}

static gboolean
fail_kind(TlBuilder *builder, const TlSubterm *term, Kind wanted, const char *user)
{
    const char *advice = "";
    if (kind_of(term) == TEXT && wanted == NUMBER)
        advice = g_str_equal(user, "+") ? "; join texts with concat(), or read a number with number()"
                 : is_constant(term)    ? "; write a number without quotes"
                                        : "; give it a numeric type, or read it with number()";
    else if (wanted == TIME)
        advice = "; use a time such as [scope.gmttime], or read one with time()";
    else if (wanted == BOOLEAN)
        advice = "; compare it with something";
    return tl_build_fail(builder, term->span, "this is %s, but %s needs %s%s", kind_names[kind_of(term)], user,
                         kind_names[wanted], advice);
}

static gboolean
need_number(TlBuilder *builder, TlSubterm *term, const char *user)
{
    Kind kind = kind_of(term);
    if (kind == TEXT || kind == TIME)
        return fail_kind(builder, term, NUMBER, user);
    if (kind != NUMBER && !is_null(term)) {
        cast(builder, term, tl_kernel_as_number, kind == BOOLEAN ? TL_INT64 : TL_NULL);
        term->numeric = kind == UNTYPED;
    }
    return TRUE;
}

/* Converts a literal, for which a failure is an error and not a null. */
static gboolean
cast_surely(TlBuilder *builder, TlSubterm *term, TlKernel *kernel, TlType type, const char *wanted)
{
    gboolean had_value = is_constant(term) && !tl_is_null(term->source.constant);
    cast(builder, term, kernel, type);
    if (had_value && is_constant(term) && tl_is_null(term->source.constant))
        return tl_build_fail(builder, term->span, "this is not %s", wanted);
    return TRUE;
}

gboolean
tl_build_argument(TlBuilder *builder, TlSubterm *term, char parameter, const char *user)
{
    Kind kind = kind_of(term);
    switch (parameter) {
    case 'n':
        return need_number(builder, term, user);
    case 'i':
        return need_number(builder, term, user) &&
               cast_surely(builder, term, tl_kernel_as_type, TL_INT64, "a whole number");
    case 'b':
        if (kind == TEXT || kind == TIME)
            return fail_kind(builder, term, BOOLEAN, user);
        cast(builder, term, tl_kernel_as_boolean, TL_BOOLEAN);
        return TRUE;
    case 't':
        cast(builder, term, tl_kernel_as_type, TL_STRING);
        return TRUE;
    case 'd':
        if (kind == NUMBER || kind == BOOLEAN || (kind == TEXT && !is_constant(term)))
            return fail_kind(builder, term, TIME, user);
        return cast_surely(builder, term, tl_kernel_as_time, TL_TIMESTAMP, "a time such as '2026-01-31T08:00:00Z'");
    case 'l':
        return (is_constant(term) && term->source.constant.type == TL_STRING) ||
               tl_build_fail(builder, term->span, "%s needs fixed text in single quotes here", user);
    default:
        return TRUE;
    }
}

/* The kind that terms must share: a time takes in written ones, and a number takes in booleans. */
static Kind
shared_kind(const TlSubterm *terms, guint count, gboolean *has_untyped)
{
    static const int strengths[] = {[UNTYPED] = 0, [TEXT] = 1, [BOOLEAN] = 2, [NUMBER] = 3, [TIME] = 4};
    Kind shared = UNTYPED;
    *has_untyped = FALSE;
    for (guint i = 0; i < count; i++) {
        Kind kind = kind_of(&terms[i]);
        *has_untyped |= kind == UNTYPED && !is_null(&terms[i]);
        if (strengths[kind] > strengths[shared])
            shared = kind;
    }
    return shared;
}

/* The type that holds them all, or TL_NULL if the data decides. */
static TlType
shared_type(const TlSubterm *terms, guint count)
{
    TlType shared = TL_NULL;
    for (guint i = 0; i < count; i++) {
        TlType type = terms[i].type;
        if (is_null(&terms[i]))
            continue;
        if (type == TL_NULL)
            return TL_NULL;
        if (shared == TL_NULL || shared == type)
            shared = type;
        else if (tl_type_is_number(type))
            shared = tl_type_is_real(type) || tl_type_is_real(shared) ? TL_DOUBLE : TL_INT64;
        else
            shared = tl_type_is_time(type) ? TL_TIMESTAMP : TL_STRING;
    }
    return shared;
}

static gboolean
join_kind(TlBuilder *builder, TlSubterm *term, Kind shared, gboolean compared, const char *user)
{
    static const char parameters[] = {[BOOLEAN] = 'b', [NUMBER] = 'n', [TEXT] = 't', [TIME] = 'd'};
    Kind kind = kind_of(term);
    if (kind == shared || is_null(term))
        return TRUE;
    if (kind == UNTYPED && !compared) {
        if (shared == NUMBER)
            cast(builder, term, tl_kernel_as_number_if_numeric, TL_NULL);
        return TRUE;
    }
    if (kind == UNTYPED || (kind == BOOLEAN && shared == NUMBER) ||
        (kind == TEXT && shared == TIME && is_constant(term)))
        return tl_build_argument(builder, term, parameters[shared], user);
    return tl_build_fail(builder, term->span, "this is %s, but %s %s %s; convert one with number(), text() or time()",
                         kind_names[kind], user, compared ? "compares it with" : "may also give", kind_names[shared]);
}

/* A whole literal beside a double becomes one, if it can exactly, which saves that in every row. */
static void
widen_literals(TlSubterm *terms, guint count)
{
    for (guint i = 0; i < count; i++) {
        TlValue *constant = &terms[i].source.constant;
        if (is_constant(&terms[i]) && constant->type == TL_INT64 &&
            (constant->integer >> 53 == 0 || constant->integer >> 53 == -1)) {
            *constant = tl_double((double)constant->integer);
            terms[i].type = TL_DOUBLE;
        }
    }
}

/* Brings the arguments for s or c to one kind, and gives the type that they share. */
static gboolean
make_alike(TlBuilder *builder, TlSubterm *terms, guint count, gboolean compared, const char *user, TlWork *work)
{
    gboolean has_untyped;
    Kind shared = shared_kind(terms, count, &has_untyped);
    work->untyped = shared == UNTYPED && has_untyped;
    for (guint i = 0; i < count; i++)
        if (!join_kind(builder, &terms[i], shared, compared, user))
            return FALSE;
    work->type = shared_type(terms, count);
    if (work->type == TL_DOUBLE)
        widen_literals(terms, count);
    for (guint i = 0; i < count && !compared && work->type != TL_NULL; i++)
        cast(builder, &terms[i], tl_kernel_as_type, work->type);
    return TRUE;
}

static TlType
arithmetic_type(const TlFunction *function, const TlSubterm *terms, guint count)
{
    TlType type = TL_INT64;
    for (guint i = 0; i < count; i++) {
        if (tl_type_is_real(terms[i].type))
            return TL_DOUBLE;
        if (terms[i].numeric)
            type = TL_NULL;
    }
    gboolean inverts =
        function->kernel == tl_kernel_power && is_constant(&terms[1]) && terms[1].source.constant.integer < 0;
    return inverts ? TL_DOUBLE : type;
}

static gboolean
prepare(TlBuilder *builder, TlPrepares what, const TlSubterm *literals, TlText span, const void **prepared)
{
    TlProgram *program = builder->program;
    g_autoptr(GError) error = NULL;
    const char *text = literals[0].source.constant.text;
    if (what == TL_PREPARES_CONVERSION) {
        TlConversion *conversion = tl_arena_array(program->arena, TlConversion, 1);
        tl_units_convert(builder->language->units, text, literals[1].source.constant.text, FALSE, conversion, &error);
        *prepared = conversion;
    } else {
        gboolean is_regex = what == TL_PREPARES_REGEX;
        void *made = is_regex ? (void *)tl_regex_new(text, 0, &error) : (void *)tl_date_pattern_new(text, &error);
        if (made != NULL)
            g_ptr_array_add(is_regex ? program->regexes : program->date_patterns, made);
        *prepared = made;
    }
    return error == NULL || tl_build_fail(builder, span, "%s", error->message);
}

static gboolean
check_count(TlBuilder *builder, const TlFunction *function, guint count, TlText span)
{
    guint letters = (guint)strcspn(function->parameters, "?+");
    char mark = function->parameters[letters];
    guint least = letters - (mark == '?');
    if (count >= least && (count <= letters || mark == '+'))
        return TRUE;
    return tl_build_fail(builder, span, "too %s arguments; write %s", count < least ? "few" : "many", function->usage);
}

/* + and - mean something else for a time. */
static const TlFunction *
overload_for_time(const TlFunction *function, TlSubterm *arguments)
{
    static const TlFunction later = {"+", "dn", .type = TL_TIMESTAMP, .kernel = tl_kernel_time_shift, .variant = 1};
    static const TlFunction earlier = {"-", "dn", .type = TL_TIMESTAMP, .kernel = tl_kernel_time_shift, .variant = -1};
    static const TlFunction between = {"-", "dd", .type = TL_DOUBLE, .kernel = tl_kernel_time_difference};
    if (function->kernel == tl_kernel_add && kind_of(&arguments[0]) == TIME)
        return &later;
    if (function->kernel != tl_kernel_subtract)
        return function;
    if (kind_of(&arguments[1]) == TIME)
        return &between;
    return kind_of(&arguments[0]) != TIME ? function : kind_of(&arguments[1]) == TEXT ? &between : &earlier;
}

gboolean
tl_build_call(TlBuilder *builder, const TlFunction *function, TlSubterm *arguments, guint count, TlText span,
              TlSubterm *result)
{
    if (!check_count(builder, function, count, span))
        return FALSE;
    function = overload_for_time(function, arguments);
    const char *parameters = function->parameters;
    guint letters = (guint)strcspn(parameters, "?+"), first_alike = (guint)strcspn(parameters, "sc");
    for (guint i = 0; i < count; i++)
        if (!tl_build_argument(builder, &arguments[i], parameters[MIN(i, letters - 1)], function->name))
            return FALSE;

    TlWork work = {.argument_count = count, .variant = function->variant};
    if (first_alike < letters && !make_alike(builder, arguments + first_alike, count - first_alike,
                                             parameters[first_alike] == 'c', function->name, &work))
        return FALSE;
    if (function->prepares != TL_PREPARES_NOTHING) {
        work.argument_count = (guint)strcspn(parameters, "l");
        if (!prepare(builder, function->prepares, arguments + work.argument_count, span, &work.prepared))
            return FALSE;
    }
    guint numbers = (guint)strspn(parameters, "n");
    if (function->gives != TL_GIVES_COMMON)
        work.type = function->gives == TL_GIVES_TYPE ? function->type : arithmetic_type(function, arguments, numbers);
    if (work.type == TL_DOUBLE)
        widen_literals(arguments, numbers);
    *result = tl_build_instruction(builder, function->kernel, work, arguments, span);
    result->numeric = function->gives == TL_GIVES_ARITHMETIC && result->type == TL_NULL;
    return TRUE;
}
