#include "common/io/log.h"

#include <stdio.h>

#include "common/base/settings.h"
#include "common/base/time_text.h"

static const char *
level_name(GLogLevelFlags level)
{
    if (level & G_LOG_LEVEL_WARNING)
        return "warning";
    return level & G_LOG_LEVEL_DEBUG ? "debug" : "info";
}

static void
write_line(const char *domain, GLogLevelFlags level, const char *message, void *json)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL)) {
        g_log_default_handler(domain, level, message, NULL);
        return;
    }
    if (g_log_writer_default_would_drop(level, domain))
        return;
    g_autofree char *time = tl_time_to_string(g_get_real_time() / TL_MILLISECOND * TL_MILLISECOND);
    g_autofree char *text = g_strchomp(g_utf8_make_valid(message, -1));
    if (json != NULL) {
        g_autoptr(json_t) line =
            json_pack("{s:s, s:s, s:s}", "time", time, "level", level_name(level), "message", text);
        char *dumped = json_dumps(line, JSON_COMPACT);
        fprintf(stderr, "%s\n", dumped);
        free(dumped);
    } else {
        /* Users' text must not pass for a line of its own. */
        fprintf(stderr, "%s %s: %s\n", time, level_name(level), g_strdelimit(text, "\r\n\033", ' '));
    }
}

void
tl_log_start(gboolean json)
{
    g_log_set_default_handler(write_line, GINT_TO_POINTER(json));
}
