/* local.h: the folder that `tagloom console` works in. Nothing outside it is read or written, nor any hidden file,
 * nor the configuration. Paths are relative to the folder. */
#pragma once

#include "common/io/config.h"
#include "coordinator/answer.h"

typedef struct {
    const char *folder; /* Absolute, with its links followed. */
    const TlConfig *config;
} TlLocal;

/* The API's list of the folder. */
json_t *tl_local_list(const TlLocal *local);

/* The absolute path of an existing file. */
char *tl_local_find(const TlLocal *local, const char *path, GError **error);

gboolean tl_local_write(const TlLocal *local, const char *path, GBytes *bytes, GError **error);
