/* descriptor.h: writing to a file descriptor. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <unistd.h>

/* FALSE with errno set. */
static inline gboolean
tl_write_all(int descriptor, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(descriptor, data, size);
        if (written < 0 && errno != EINTR)
            return FALSE;
        data += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    return TRUE;
}
