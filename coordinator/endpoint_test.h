/* endpoint_test.h: whether an endpoint can be reached and used, for the console and `tagloom doctor`. */
#pragma once

#include "common/io/config.h"

/* Says what was found. NULL with an error that says what to fix. */
char *tl_endpoint_test(const TlConfig *config, const TlEndpoint *endpoint, GError **error);
