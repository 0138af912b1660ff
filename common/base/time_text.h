/* time_text.h: times and durations as text, both ways. All of it is safe on any thread. */
#pragma once

#include "common/base/time.h"

/* ISO 8601 with 3 or 6 decimals only when needed; "Z" for offset 0. Returns the end of at most TL_TIME_TEXT_MAX bytes.
 */
enum {
    TL_TIME_TEXT_MAX = 40
};
char *tl_time_write(char *out, TlTime time, int offset_minutes);
char *tl_date_write(char *out, TlTime time);
char *tl_time_to_string(TlTime time); /* For messages; the caller frees it. */

/* ISO 8601 in its usual spellings, or a date with a month name. Without a zone in the text, *zoned is FALSE and
 * *time is the local time: see tl_zone_resolve. */
gboolean tl_time_parse(TlText text, TlTime *time, gboolean *zoned);

/* Epoch seconds, milli-, micro- or nanoseconds told apart by size. */
TlTime tl_time_from_epoch(gint64 number);

/* One end of a window: a time, "now", or a signed duration from now such as "-1d". */
gboolean tl_time_parse_bound(const char *text, const TlZone *zone, TlTime now, TlTime *time, GError **error);

gboolean tl_duration_parse(const char *text, TlTime *duration, GError **error);
char *tl_duration_to_string(TlTime duration);

/* A compiled .NET custom date pattern. */
typedef struct TlDatePattern TlDatePattern;

TlDatePattern *tl_date_pattern_new(const char *pattern, GError **error);
void tl_date_pattern_free(TlDatePattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlDatePattern, tl_date_pattern_free)

/* Writes at most tl_date_pattern_room bytes. Returns their end. */
char *tl_date_pattern_write(const TlDatePattern *pattern, char *out, TlTime time, int offset_minutes);
size_t tl_date_pattern_room(const TlDatePattern *pattern);

gboolean tl_date_pattern_parse(const TlDatePattern *pattern, TlText text, TlTime *time, gboolean *zoned);
