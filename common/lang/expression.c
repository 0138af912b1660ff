/* The parser of expressions, by precedence climbing. It hands each operation to the builder as soon as it is whole. */
#include "common/base/number.h"
#include "common/lang/builder.h"

enum {
    DEEPEST_NESTING = 64
};

typedef enum {
    ANY,
    OR,
    AND,
    NOT,
    COMPARISON,
    SUM,
    PRODUCT,
    SIGN,
    POWER
} Level;

typedef struct {
    const char *spelling, *name;
    Level level;
} Infix;

/* A spelling comes before those that it starts with. */
static const Infix infixes[] = {
    {"or", "or", OR},         {"and", "and", AND},      {"<=", "<=", COMPARISON}, {">=", ">=", COMPARISON},
    {"!=", "!=", COMPARISON}, {"<>", "!=", COMPARISON}, {"==", "=", COMPARISON},  {"=", "=", COMPARISON},
    {"<", "<", COMPARISON},   {">", ">", COMPARISON},   {"+", "+", SUM},          {"-", "-", SUM},
    {"*", "*", PRODUCT},      {"/", "/", PRODUCT},      {"%", "%", PRODUCT},      {"^", "^", POWER},
};

typedef struct {
    TlBuilder *builder;
    const char *at;  /* The next piece, past any space. */
    const char *end; /* Of the last piece. */
    int depth;
} Parser;

static gboolean parse_level(Parser *parser, Level least, TlSubterm *term);

static const char *
skip_space(const char *at)
{
    while (g_unichar_isspace(g_utf8_get_char(at)))
        at = g_utf8_next_char(at);
    return at;
}

static void
advance(Parser *parser, size_t length)
{
    parser->end = parser->at + length;
    parser->at = skip_space(parser->end);
}

static gboolean
take(Parser *parser, char wanted)
{
    if (*parser->at != wanted)
        return FALSE;
    advance(parser, 1);
    return TRUE;
}

static TlText
span_from(const Parser *parser, const char *start)
{
    return (TlText){start, (size_t)(parser->end - start)};
}

static TlText
word_at(const char *at)
{
    TlText word = {at, 0};
    while (g_ascii_isalnum(at[word.length]) || at[word.length] == '_')
        word.length++;
    return word;
}

static gboolean
is_word(TlText word, const char *wanted)
{
    return tl_text_equal_fold(word, tl_text(wanted));
}

static const char *
advice_for(const char *at)
{
    static const char *const advice[][2] = {
        {"&", "; write and"},
        {"|", "; write or, or join texts with concat()"},
        {"!", "; write not"},
        {"\"", "; text goes in single quotes"},
        {"‘", "; text goes in straight single quotes"},
        {"?", "; write if(condition, a, b)"},
        {"*", "; a power is written ^"},
        {",", "; decimals are written with a point"},
        {";", "; arguments are separated by commas"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(advice); i++)
        if (g_str_has_prefix(at, advice[i][0]))
            return advice[i][1];
    return is_word(word_at(at), "is") ? "; write isnull(x)" : "";
}

static gboolean
fail_expected(Parser *parser, const char *expected)
{
    const char *at = parser->at;
    TlText found = *at == '[' ? tl_token_span(at) : word_at(at);
    if (found.length == 0)
        found = (TlText){at, *at != '\0' ? (size_t)(g_utf8_next_char(at) - at) : 0};
    return tl_build_fail(parser->builder, found, "expected %s%s", expected, advice_for(at));
}

static gboolean
parse_number(Parser *parser, TlSubterm *term)
{
    TlText text = {parser->at, strspn(parser->at, "0123456789.")};
    gboolean whole = memchr(text.data, '.', text.length) == NULL;
    const char *after = text.data + text.length;
    if ((after[0] == 'e' || after[0] == 'E') && (after[1] == '+' || after[1] == '-'))
        text.length += 2;
    text.length += word_at(text.data + text.length).length;

    gint64 integer;
    double real;
    if (whole && tl_parse_integer(text.data, text.length, &integer))
        *term = tl_build_constant(parser->builder, tl_int64(integer), text);
    else if (tl_parse_double(text.data, text.length, &real))
        *term = tl_build_constant(parser->builder, tl_double(real), text);
    else
        return tl_build_fail(parser->builder, text, "this is not a number; write one such as 42, 0.5 or 1e-3");
    advance(parser, text.length);
    return TRUE;
}

static gboolean
parse_text(Parser *parser, TlSubterm *term)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *start = parser->at, *at = start + 1;
    for (; at[0] != '\'' || at[1] == '\''; at++) {
        if (*at == '\0')
            return tl_build_fail(parser->builder, tl_text(start),
                                 "this text has no closing quote; inside one, write ''");
        at += *at == '\'';
        g_string_append_c(text, *at);
    }
    advance(parser, (size_t)(at + 1 - start));
    *term = tl_build_constant(parser->builder, tl_string((TlText){text->str, text->len}), span_from(parser, start));
    return TRUE;
}

static gboolean
parse_token(Parser *parser, TlRollup rollup, TlSubterm *term)
{
    if (!tl_build_token(parser->builder, parser->at, rollup, term))
        return FALSE;
    advance(parser, term->span.length);
    return TRUE;
}

static gboolean
fail_unknown_function(Parser *parser, TlText word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const TlFunction *function = tl_functions; function->name != NULL; function++)
        g_ptr_array_add(names, (char *)function->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(word.data, word.length);
    const char *nearest = tl_text_nearest(name, (const char *const *)names->pdata);
    if (nearest != NULL)
        return tl_build_fail(parser->builder, word, "unknown function; did you mean \"%s\"?", nearest);
    return tl_build_fail(parser->builder, word, "unknown function; `tagloom help functions` lists them");
}

static gboolean
sees_lone_token(const Parser *parser)
{
    TlText token = *parser->at == '[' ? tl_token_span(parser->at) : (TlText){NULL, 0};
    return token.data != NULL && *skip_space(token.data + token.length) == ')';
}

/* From just after the opening parenthesis. */
static gboolean
parse_call(Parser *parser, TlText word, TlSubterm *term)
{
    const TlFunction *function = tl_function_find(tl_functions, word);
    if (function == NULL)
        return fail_unknown_function(parser, word);
    if (function->rollup != TL_ROLLUP_NONE && sees_lone_token(parser))
        return parse_token(parser, function->rollup, term) && take(parser, ')');
    if (function->kernel == NULL)
        return tl_build_fail(parser->builder, word, "this takes one token of an \"all\" slot, as in %s",
                             function->usage);

    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(TlSubterm));
    while (!take(parser, ')')) {
        if (arguments->len > 0 && !take(parser, ','))
            return fail_expected(parser, "an operator, a comma or a closing )");
        if (!parse_level(parser, ANY, term))
            return FALSE;
        g_array_append_val(arguments, *term);
    }
    return tl_build_call(parser->builder, function, (TlSubterm *)arguments->data, arguments->len,
                         span_from(parser, word.data), term);
}

static gboolean
parse_word(Parser *parser, TlText word, TlSubterm *term)
{
    if (tl_function_find(tl_operators, word) != NULL)
        return fail_expected(parser, "a value");
    advance(parser, word.length);
    if (is_word(word, "true") || is_word(word, "false") || is_word(word, "null")) {
        TlValue value = is_word(word, "null") ? TL_NULL_VALUE : tl_boolean(is_word(word, "true"));
        *term = tl_build_constant(parser->builder, value, word);
        return TRUE;
    }
    if (take(parser, '('))
        return parse_call(parser, word, term);
    return tl_build_fail(parser->builder, word, "unknown word; write [%.*s] for a token, or '%.*s' for text",
                         TL_TEXT_ARGS(word), TL_TEXT_ARGS(word));
}

static gboolean
parse_prefixed(Parser *parser, const TlFunction *function, Level level, TlSubterm *term)
{
    const char *start = parser->at;
    advance(parser, strlen(function->name));
    return parse_level(parser, level, term) &&
           tl_build_call(parser->builder, function, term, 1, span_from(parser, start), term);
}

static gboolean
parse_operand(Parser *parser, TlSubterm *term)
{
    static const TlFunction negation = {"-", "n", .gives = TL_GIVES_ARITHMETIC, .kernel = tl_kernel_negate};
    const char *start = parser->at;
    TlText word = word_at(start);
    if (*start == '[')
        return parse_token(parser, TL_ROLLUP_NONE, term);
    if (*start == '\'')
        return parse_text(parser, term);
    if (g_ascii_isdigit(*start) || *start == '.')
        return parse_number(parser, term);
    if (*start == '-')
        return parse_prefixed(parser, &negation, SIGN, term);
    if (take(parser, '+'))
        return parse_level(parser, SIGN, term) && tl_build_argument(parser->builder, term, 'n', "+");
    if (is_word(word, "not"))
        return parse_prefixed(parser, tl_function_find(tl_operators, word), NOT, term);
    if (word.length > 0)
        return parse_word(parser, word, term);
    if (!take(parser, '('))
        return fail_expected(parser, "a value");
    return parse_level(parser, ANY, term) && (take(parser, ')') || fail_expected(parser, "an operator or a closing )"));
}

static const Infix *
infix_at(const char *at)
{
    TlText word = word_at(at);
    for (const Infix *infix = infixes; infix < infixes + G_N_ELEMENTS(infixes); infix++)
        if (word.length > 0 ? is_word(word, infix->spelling)
                            : strncmp(at, infix->spelling, strlen(infix->spelling)) == 0)
            return infix;
    return NULL;
}

/* Applies to term the operators that follow, while they bind at least as tightly as least. */
static gboolean
parse_operators(Parser *parser, Level least, const char *start, TlSubterm *term)
{
    Level last = ANY;
    for (const Infix *infix; (infix = infix_at(parser->at)) != NULL && infix->level >= least; last = infix->level) {
        TlText spelling = {parser->at, strlen(infix->spelling)};
        if (infix->level == COMPARISON && last == COMPARISON)
            return tl_build_fail(parser->builder, spelling, "comparisons do not chain; write a < b and b < c");
        advance(parser, spelling.length);
        TlSubterm pair[2] = {*term};
        if (!parse_level(parser, infix->level == POWER ? POWER : infix->level + 1, &pair[1]) ||
            !tl_build_call(parser->builder, tl_function_find(tl_operators, tl_text(infix->name)), pair, 2,
                           span_from(parser, start), term))
            return FALSE;
    }
    return TRUE;
}

static gboolean
parse_level(Parser *parser, Level least, TlSubterm *term)
{
    /* The right side of an operator is no deeper than its left, unless the operator can follow itself without end. */
    int deeper = least == ANY || least == NOT || least >= SIGN;
    if (deeper && parser->depth > DEEPEST_NESTING)
        return tl_build_fail(parser->builder, tl_text(parser->at), "nested more than %d deep; split it into steps",
                             DEEPEST_NESTING);
    const char *start = parser->at;
    parser->depth += deeper;
    gboolean parsed = parse_operand(parser, term) && parse_operators(parser, least, start, term);
    parser->depth -= deeper;
    return parsed;
}

static gboolean
parse_expression(TlBuilder *builder, TlSubterm *whole)
{
    Parser parser = {.builder = builder, .at = skip_space(builder->text)};
    return parse_level(&parser, ANY, whole) && (*parser.at == '\0' || fail_expected(&parser, "an operator"));
}

static gboolean
parse_condition(TlBuilder *builder, TlSubterm *whole)
{
    return parse_expression(builder, whole) && tl_build_argument(builder, whole, 'b', "a condition");
}

TlProgram *
tl_compile_expression(const char *text, const TlLanguage *language, GError **error)
{
    return tl_build(text, language, parse_expression, error);
}

TlProgram *
tl_compile_condition(const char *text, const TlLanguage *language, GError **error)
{
    return tl_build(text, language, parse_condition, error);
}
