#include "common/lang/wildcard.h"

#include "common/base/error.h"

struct TlWildcard {
    char *pattern;
    GRegex *regex; /* NULL unless the pattern starts with ^. */
};

static inline gunichar
lower_at(const char *at, const char *end, size_t *size)
{
    *size = 1;
    if ((guint8)*at < 0x80)
        return (gunichar)(*at >= 'A' && *at <= 'Z' ? *at + ('a' - 'A') : *at);
    gunichar character = g_utf8_get_char_validated(at, end - at);
    if (!g_unichar_validate(character))
        return (guint8)*at;
    *size = (size_t)(g_utf8_next_char(at) - at);
    return g_unichar_tolower(character);
}

TlWildcard *
tl_wildcard_new(const char *pattern, GError **error)
{
    g_autoptr(TlWildcard) wildcard = g_new0(TlWildcard, 1);
    wildcard->pattern = g_strdup(pattern);
    if (pattern[0] == '^' && (wildcard->regex = tl_regex_new(pattern, G_REGEX_CASELESS, error)) == NULL)
        return NULL;
    return g_steal_pointer(&wildcard);
}

void
tl_wildcard_free(TlWildcard *wildcard)
{
    if (wildcard == NULL)
        return;
    g_clear_pointer(&wildcard->regex, g_regex_unref);
    g_free(wildcard->pattern);
    g_free(wildcard);
}

gboolean
tl_wildcard_is_literal(const TlWildcard *wildcard)
{
    return wildcard->regex == NULL && strpbrk(wildcard->pattern, "*?") == NULL;
}

/* On a mismatch only the last * takes one more character: an earlier one could do no better. */
static gboolean
glob_matches(TlText glob, TlText text)
{
    size_t in_glob = 0, in_text = 0, after_star = 0, star_reach = 0, size, glob_size;
    while (in_text < text.length) {
        char wanted = glob.data[in_glob];
        gunichar found = lower_at(text.data + in_text, text.data + text.length, &size);
        if (wanted == '*') {
            after_star = ++in_glob;
            star_reach = in_text;
        } else if (wanted != '\0' &&
                   (lower_at(glob.data + in_glob, glob.data + glob.length, &glob_size) == found || wanted == '?')) {
            in_glob += glob_size;
            in_text += size;
        } else if (after_star > 0) {
            lower_at(text.data + star_reach, text.data + text.length, &size);
            in_text = star_reach += size;
            in_glob = after_star;
        } else {
            return FALSE;
        }
    }
    return in_glob + strspn(glob.data + in_glob, "*") == glob.length;
}

gboolean
tl_wildcard_matches(const TlWildcard *wildcard, TlText text)
{
    return wildcard->regex != NULL ? tl_regex_matches(wildcard->regex, text)
                                   : glob_matches(tl_text(wildcard->pattern), text);
}

GRegex *
tl_regex_new(const char *pattern, GRegexCompileFlags flags, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    GRegex *regex = g_regex_new(valid, flags, 0, &failure);
    if (regex == NULL) {
        const char *cause = g_strrstr(failure->message, ": ");
        tl_fail(error, TL_ERROR_INVALID, "\"%s\" is not a regular expression: %s", valid,
                cause != NULL ? cause + 2 : failure->message);
    }
    return regex;
}

gboolean
tl_regex_matches(const GRegex *regex, TlText text)
{
    const char *data = text.length > 0 ? text.data : "";
    return g_utf8_validate_len(data, text.length, NULL) &&
           g_regex_match_full(regex, data, (gssize)text.length, 0, 0, NULL, NULL);
}
