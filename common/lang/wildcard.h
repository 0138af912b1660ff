/* wildcard.h: a name with * and ?, or a regular expression that starts with ^. Both ignore case. */
#pragma once

#include "common/base/text.h"

typedef struct TlWildcard TlWildcard;

TlWildcard *tl_wildcard_new(const char *pattern, GError **error);
void tl_wildcard_free(TlWildcard *wildcard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlWildcard, tl_wildcard_free)

gboolean tl_wildcard_is_literal(const TlWildcard *wildcard);
gboolean tl_wildcard_matches(const TlWildcard *wildcard, TlText text); /* Safe on any thread. */

/* A user's regular expression. Text that is not UTF-8 matches none. */
GRegex *tl_regex_new(const char *pattern, GRegexCompileFlags flags, GError **error);
gboolean tl_regex_matches(const GRegex *regex, TlText text);
