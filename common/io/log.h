/* log.h: sends g_message, g_warning and the like to standard error, a line each. */
#pragma once

#include <glib.h>

/* Call it once, before any thread starts. g_debug and g_info show only under G_MESSAGES_DEBUG=all. */
void tl_log_start(gboolean json);
