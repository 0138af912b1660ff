/* spool.h: files that are still being written. One thread uses a scratch folder and its spools.
 *
 * A spool holds no descriptor between writes, so any number may be open. A full disk is TL_ERROR_TRANSIENT. */
#pragma once

#include <stdio.h>

#include "common/base/text.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Sets error from errno, as "could not <action> <path>: <cause>", and returns FALSE. */
gboolean tl_fail_errno(GError **error, const char *action, const char *path);

/* A hidden folder, made in parent when first needed. It goes when freed, and if its process is killed, when the next
 * one is made there. */
typedef struct TlScratch TlScratch;

TlScratch *tl_scratch_new(const char *parent);
void tl_scratch_free(TlScratch *scratch);

typedef struct TlSpool TlSpool;

TlSpool *tl_spool_new(TlScratch *scratch);

/* For a file that is here to stay. A large one goes to disk as it grows, and so reuses a few pages of the system's
 * cache where it would push out all that others have there. */
TlSpool *tl_spool_new_output(TlScratch *scratch);
/* Writes straight to a stream, which it closes. */
TlSpool *tl_spool_stream(int fd, const char *name);
/* Removes the file, if it is still there. */
void tl_spool_free(TlSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSpool, tl_spool_free)

gboolean tl_spool_write(TlSpool *spool, const void *data, size_t size, GError **error);
size_t tl_spool_size(const TlSpool *spool);

/* Writes out what is buffered. Returns the file's path, or a stream's name. */
const char *tl_spool_flush(TlSpool *spool, GError **error);

/* Each flushes first. */
FILE *tl_spool_open(TlSpool *spool, const char *mode, GError **error);
GBytes *tl_spool_map(TlSpool *spool, GError **error);
