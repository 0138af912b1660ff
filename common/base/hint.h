/* hint.h: the end of a message about an unknown name. The caller frees each result. */
#pragma once

#include "common/base/names.h"

/* "; did you mean ...?" with the nearest of names, or else "; the KIND are ...", or "" with no names or no kind. */
char *tl_hint(const char *name, const GPtrArray *names, const char *kind);
char *tl_hint_among(const char *name, const char *const *names, const char *kind); /* NULL-terminated. */

/* The same with no kind, for names that may be too many to list. */
char *tl_hint_nearest(const char *name, const TlNames *names);
