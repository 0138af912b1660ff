/* uploads.h: files that clients have sent, in a private folder and named by their SHA-256, so that a draft can name a
 * large model again and again without sending it. The oldest give way to new ones. Any thread may call these. */
#pragma once

#include "coordinator/answer.h"

enum {
    TL_UPLOAD_MAX = 1 << 30
};

/* Gives the folder's path. */
char *tl_uploads_create(GError **error);
void tl_uploads_remove(const char *folder);

/* A file with no name, for a request's body; or -1. */
int tl_uploads_begin(const char *folder, GError **error);

/* What was written to such a file. */
GBytes *tl_uploads_read(int file, GError **error);

/* Gives the id. */
char *tl_uploads_add(const char *folder, GBytes *bytes, GError **error);

/* Gives the path, or refuses with TL_REFUSAL_GONE. id may be NULL. */
char *tl_uploads_find(const char *folder, const char *id, GError **error);
