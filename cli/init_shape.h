/* init_shape.h: works out where a sample keeps its tags, times and values. */
#pragma once

#include "common/io/config.h"

/* Adds to source, which names a topic or else stands for the file input, the settings that read it as readings.
 * *has_times is FALSE, and nothing is added but for "columns", when its records have no time and so are no readings. */
gboolean tl_init_find_shape(const TlConfig *config, const char *input, json_t *source, gboolean *has_times,
                            GError **error);
