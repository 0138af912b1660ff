/* api.h: the server of `tagloom coordinator` and `tagloom console`: the API of schemas/openapi.json, the console's
 * pages, and health and metrics. */
#pragma once

#include "common/io/config.h"

typedef struct {
    const TlConfig *config;
    const char *address;
    const char *certificate, *key; /* For TLS; or NULL. */
    const char *folder;            /* For the console on local files, with no cluster; or NULL. */
} TlApiOptions;

/* Serves until SIGTERM or SIGINT. Call it before any thread has started. */
gboolean tl_api_serve(const TlApiOptions *options, GError **error);
