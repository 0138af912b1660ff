/* hint.h: the end of a message about an unknown name. */
#pragma once

#include <glib.h>

/* "; did you mean ...?" with the nearest of names, or else "; the KIND are ...", or "" with none. The caller frees it.
 */
char *tl_hint(const char *name, const GPtrArray *names, const char *kind);
char *tl_hint_among(const char *name, const char *const *names, const char *kind); /* NULL-terminated. */
