/* server_origin.h: tells requests meant for this server from those that a foreign web page makes a browser send. */
#pragma once

#include "common/io/config.h"

typedef struct TlServerOrigins TlServerOrigins;

/* The server's own names are localhost, the host that it listens on, those of config->urls, and config->hosts. Beyond
 * loopback, so are the machine's name and any IP address, since only a name can be rebound. */
TlServerOrigins *tl_server_origins_new(const TlConfig *config, const char *listen_host, gboolean loopback);
void tl_server_origins_free(TlServerOrigins *origins);

/* host and origin are the request's headers, or NULL. */
gboolean tl_server_origins_allow(const TlServerOrigins *origins, const char *host, const char *origin, GError **error);
