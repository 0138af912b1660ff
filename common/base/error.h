/* error.h: one error domain, whose codes choose the caller's next action. */
#pragma once

#include <glib.h>

#define TL_ERROR (g_quark_from_static_string("tagloom"))

typedef enum {
    TL_ERROR_INVALID,   /* The task, model or usage is wrong, and nothing was written. */
    TL_ERROR_DATA,      /* One value, row or message is bad: reject it and go on. */
    TL_ERROR_TRANSIENT, /* An outage, a lost fence or an unknown commit outcome: recover, then retry. */
    TL_ERROR_FATAL,     /* Retrying cannot help: stop the task and say why. */
} TlErrorCode;

/* Sets error and returns FALSE, for `return tl_fail(error, ...)`. */
gboolean tl_fail(GError **error, TlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
