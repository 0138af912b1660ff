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

/* task may be NULL. */
void tl_log(TlLogLevel level, const char *task, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *tl_log_level_name(TlLogLevel level);
