/* The input is a date pattern, a line break and a text. The text is read as a time in every way, and as a duration. */
#include "common/base/time_text.h"

static void
assert_reads_back(TlTime time)
{
    char text[TL_TIME_TEXT_MAX];
    TlTime back;
    gboolean zoned;
    int year = tl_civil_from_time(time).year;
    TlText written = {text, (size_t)(tl_time_write(text, time, 0) - text)};
    g_assert(year < 1 || year > 9999 || (tl_time_parse(written, &back, &zoned) && zoned && back == time));
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    const guint8 *split = size > 0 ? memchr(data, '\n', size) : NULL;
    if (split == NULL)
        return -1;
    TlText text = {(const char *)split + 1, size - (size_t)(split + 1 - data)};
    g_autofree char *source = g_strndup((const char *)data, (size_t)(split - data));
    g_autofree char *string = g_strndup(text.data, text.length);
    TlTime time = 0, duration;
    gboolean zoned;
    if (tl_time_parse(text, &time, &zoned))
        assert_reads_back(time);
    if (tl_time_parse_bound(string, tl_zone_find("America/Santiago"), 0, &time, NULL))
        assert_reads_back(time);
    if (tl_duration_parse(string, &duration, NULL))
        g_free(tl_duration_to_string(duration));

    g_autoptr(TlDatePattern) pattern = tl_date_pattern_new(source, NULL);
    if (pattern == NULL)
        return 0;
    if (tl_date_pattern_parse(pattern, text, &time, &zoned))
        assert_reads_back(time);
    g_autofree char *room = g_malloc(tl_date_pattern_room(pattern) + 1);
    tl_date_pattern_write(pattern, room, time, (int)(size % 1440) - 720);
    return 0;
}
