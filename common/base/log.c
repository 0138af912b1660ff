#include "common/base/log.h"

#include <stdio.h>

#include "common/base/settings.h"
#include "common/base/time_text.h"

static const char *const level_names[] = {"debug", "info", "warning", "error"};

typedef struct {
    TlTime time;
    TlLogLevel level;
    const char *task;    /* NULL when the line is about no task. */
    const char *message; /* Valid UTF-8. */
} Line;

const char *
tl_log_level_name(TlLogLevel level)
{
    return level_names[level];
}

static TlLogLevel
least_level(void)
{
    const char *name = g_getenv("TAGLOOM_LOG_LEVEL");
    for (TlLogLevel level = TL_LOG_DEBUG; name != NULL && level <= TL_LOG_ERROR; level++)
        if (g_ascii_strcasecmp(name, level_names[level]) == 0)
            return level;
    return TL_LOG_INFO;
}

static char *
format_json(const Line *line, const char *time)
{
    g_autoptr(json_t) json = json_pack("{ss ss ss* ss}", "time", time, "level", level_names[line->level], "task",
                                       line->task, "message", line->message);
    return json_dumps(json, JSON_COMPACT);
}

static char *
format_text(const Line *line, const char *time)
{
    char *text = g_strdup_printf("%s %-7s %s%s%s", time, level_names[line->level], line->task != NULL ? line->task : "",
                                 line->task != NULL ? ": " : "", line->message);
    /* A message may quote data, which must not forge a line or steer a terminal. */
    for (char *at = text; *at != '\0'; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return text;
}

void
tl_log(TlLogLevel level, const char *task, const char *format, ...)
{
    if (level < least_level())
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = g_utf8_make_valid(g_strchomp(raw), -1);
    g_autofree char *valid_task = task != NULL ? g_utf8_make_valid(task, -1) : NULL;
    Line line = {g_get_real_time() / TL_MILLISECOND * TL_MILLISECOND, level, valid_task, message};
    g_autofree char *time = tl_time_to_string(line.time);
    gboolean as_json = g_strcmp0(g_getenv("TAGLOOM_LOG_FORMAT"), "json") == 0;
    g_autofree char *text = as_json ? format_json(&line, time) : format_text(&line, time);
    fprintf(stderr, "%s\n", text);
}
