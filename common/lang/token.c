/* Tokens, and the values that mix them with literal text. */
#include "common/base/hint.h"
#include "common/lang/builder.h"

static const char *const modifiers[] = {"Format", "Uom", NULL};

/* Brackets nest, so that a column may be called "Flow [m3/h]". */
TlText
tl_token_span(const char *start)
{
    int depth = 0;
    for (const char *at = start; *at != '\0'; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0)
            return (TlText){start, (size_t)(at - start) + 1};
    }
    return (TlText){NULL, 0};
}

/* Cuts text before its first ".Word=", and gives that word and what follows it. */
static gboolean
cut_modifier(char *text, char **name, char **argument)
{
    for (char *dot = strchr(text, '.'); dot != NULL; dot = strchr(dot + 1, '.')) {
        char *end = dot + 1;
        while (g_ascii_isalpha(*end))
            end++;
        if (end > dot + 1 && *end == '=') {
            *dot = *end = '\0';
            *name = dot + 1;
            *argument = end + 1;
            return TRUE;
        }
    }
    return FALSE;
}

/* Takes inside apart in place. */
static gboolean
read_modifiers(TlBuilder *builder, TlText span, char *inside, char **uom, char **format)
{
    char *name, *rest = inside;
    while (*format == NULL && cut_modifier(rest, &name, &rest)) {
        if (g_ascii_strcasecmp(name, "Format") == 0) {
            *format = rest;
        } else if (g_ascii_strcasecmp(name, "Uom") != 0) {
            g_autofree char *hint = tl_hint_among(name, modifiers, "modifiers");
            return tl_build_fail(builder, span, "unknown modifier \"%s\"%s", name, hint);
        } else if (*uom != NULL) {
            return tl_build_fail(builder, span, "Uom= is given twice");
        } else {
            *uom = rest;
        }
    }
    if (*uom != NULL && *g_strstrip(*uom) == '\0')
        return tl_build_fail(builder, span, "Uom= needs a unit, as in Uom=degF");
    return TRUE;
}

gboolean
tl_build_token(TlBuilder *builder, const char *start, TlRollup rollup, TlSubterm *term)
{
    static const TlFunction format_modifier = {"Format=", "dl", .type = TL_STRING, .kernel = tl_kernel_format,
                                               .prepares = TL_PREPARES_DATE_PATTERN};
    TlText span = tl_token_span(start);
    if (span.data == NULL)
        return tl_build_fail(builder, tl_text(start), "this token has no closing ]; write [[ for a literal bracket");
    g_autofree char *text = g_strndup(span.data, span.length), *inside = g_strndup(span.data + 1, span.length - 2);
    char *uom = NULL, *format = NULL;
    if (!read_modifiers(builder, span, inside, &uom, &format))
        return FALSE;
    if (*g_strstrip(inside) == '\0')
        return tl_build_fail(builder, span,
                             "a token needs a name, as in [a1.value]; write [[ and ]] for literal brackets");

    TlToken token = {.text = text, .name = inside, .uom = uom, .rollup = rollup};
    TlBinding binding = {0};
    g_autoptr(GError) error = NULL;
    const TlBinder *binder = &builder->language->binder;
    if (!binder->bind(binder->user, &token, &binding, &error))
        return tl_build_fail(builder, span, "%s", error != NULL ? error->message : "this cannot be read here");
    *term = tl_build_input(builder, binding, span);
    if (format == NULL)
        return TRUE;
    TlSubterm arguments[] = {*term, tl_build_constant(builder, tl_string(tl_text(format)), span)};
    return tl_build_call(builder, &format_modifier, arguments, G_N_ELEMENTS(arguments), span, term);
}

/* The text up to the next token, with doubled brackets made single. */
static gboolean
parse_literal(TlBuilder *builder, const char *start, TlSubterm *term)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = start;
    for (; *at != '\0' && (at[0] != '[' || at[1] == '['); at++) {
        if (at[0] == ']' && at[1] != ']')
            return tl_build_fail(builder, (TlText){at, 1}, "no token is open here; write ]] for a literal bracket");
        at += *at == '[' || *at == ']';
        g_string_append_c(text, *at);
    }
    *term =
        tl_build_constant(builder, tl_string((TlText){text->str, text->len}), (TlText){start, (size_t)(at - start)});
    return TRUE;
}

static gboolean
parse_value(TlBuilder *builder, TlSubterm *whole)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(TlSubterm));
    const char *at = builder->text;
    do {
        gboolean is_token = at[0] == '[' && at[1] != '[';
        if (!(is_token ? tl_build_token(builder, at, TL_ROLLUP_NONE, whole) : parse_literal(builder, at, whole)))
            return FALSE;
        g_array_append_val(parts, *whole);
        at += whole->span.length;
    } while (*at != '\0');
    if (parts->len > 1)
        *whole = tl_build_instruction(builder, tl_kernel_concat,
                                      (TlWork){.argument_count = parts->len, .type = TL_STRING, .variant = TRUE},
                                      (TlSubterm *)parts->data, tl_text(builder->text));
    return TRUE;
}

TlProgram *
tl_compile_value(const char *text, const TlLanguage *language, GError **error)
{
    return tl_build(text, language, parse_value, error);
}
