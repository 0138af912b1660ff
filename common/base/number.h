/* number.h: numbers as text. Reals rest on Dragonbox and <charconv>. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Each writes at most TL_NUMBER_TEXT_MAX bytes, with no NUL, and returns their end. A real is the shortest that reads
 * back the same, with an exponent only below 1e-4 or from 1e16. */
enum {
    TL_NUMBER_TEXT_MAX = 32
};
char *tl_write_integer(char *out, gint64 number);
char *tl_write_double(char *out, double number);
char *tl_write_float(char *out, float number);

/* The whole text must be the number; a leading + is allowed. "NaN" and "inf" are not numbers. */
gboolean tl_parse_integer(const char *text, size_t length, gint64 *number);
gboolean tl_parse_double(const char *text, size_t length, double *number);

G_END_DECLS
