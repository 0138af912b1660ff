/* access.h: what a request's token allows. */
#pragma once

#include "common/io/config.h"

typedef enum {
    TL_ACCESS_NONE,
    TL_ACCESS_READ,
    TL_ACCESS_WRITE
} TlAccess;

/* authorization is the header, or NULL. With no token configured, everything is allowed. */
TlAccess tl_access_of(const TlConfig *config, const char *authorization);
