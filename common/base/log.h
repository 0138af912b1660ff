/* log.h: lines on standard error. All of it is safe on any thread.
 *
 * TAGLOOM_LOG_FORMAT is "text" (the default) or "json". TAGLOOM_LOG_LEVEL is the least level that is written. */
#pragma once

#include "common/base/time.h"

typedef enum {
    TL_LOG_DEBUG,
    TL_LOG_INFO,
    TL_LOG_WARNING,
    TL_LOG_ERROR
} TlLogLevel;

typedef struct {
    TlTime time;
    TlLogLevel level;
    const char *task;    /* NULL when the line is about no task. */
    const char *message; /* Valid UTF-8. */
} TlLogLine;

/* task may be NULL. */
void tl_log(TlLogLevel level, const char *task, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *tl_log_level_name(TlLogLevel level);

/* Also hands each line that is written to hook, borrowed, one call at a time; NULL stops that. The hook runs on the
 * thread that logged, under the log's lock, so it must neither log nor wait. */
typedef void (*TlLogHook)(void *user, const TlLogLine *line);
void tl_log_set_hook(TlLogHook hook, void *user);
