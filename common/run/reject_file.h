/* reject_file.h: a run's rejects as JSON Lines, with the members task, reason, message, place and original (or
 * original_base64, where those bytes are not UTF-8). One thread at a time uses it. */
#pragma once

#include "common/base/reject.h"

typedef struct TlRejectFile TlRejectFile;

/* The file is made at the first reject. If it cannot be written, sets *cancel, so that the run commits nothing. */
TlRejectFile *tl_reject_file_new(const char *path, const char *task, gint *cancel);
TlRejects tl_reject_file_rejects(TlRejectFile *file);

/* Frees file, and says whether it holds every reject. With even_empty, it is made though there was none. */
gboolean tl_reject_file_close(TlRejectFile *file, gboolean even_empty, GError **error);
