/* uploads.h: files that clients have sent, in a private folder and named by their SHA-256, so that a draft can name a
 * large model again and again without sending it. The oldest give way to new ones. Any thread may call these. */
#pragma once

#include "coordinator/answer.h"

enum {
    TL_UPLOAD_MAX = 1 << 30
};

typedef struct {
    char *folder;
    int lock; /* The folder itself, locked for as long as its server lives. */
} TlUploads;

/* Makes a folder, and removes those that this user's killed servers left. */
TlUploads *tl_uploads_open(GError **error);
void tl_uploads_close(TlUploads *uploads);

/* A file with no name, for a request's body; or -1. */
int tl_uploads_begin(const char *folder, GError **error);

/* What was written to such a file. */
GBytes *tl_uploads_read(int file, GError **error);

/* Gives the id. */
char *tl_uploads_add(const char *folder, GBytes *bytes, GError **error);

/* Gives the path, or refuses with TL_REFUSAL_GONE. id may be NULL. */
char *tl_uploads_find(const char *folder, const char *id, GError **error);
