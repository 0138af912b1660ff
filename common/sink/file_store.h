/* file_store.h: a place that holds whole files: a folder, an S3 bucket or a Databricks volume. One thread uses each.
 *
 * A key is a relative path. A file appears under its key whole or not at all. */
#pragma once

#include "common/io/config.h"
#include "common/io/http.h"
#include "common/sink/spool.h"

/* Under a root, where sinks keep what is their own. No target can be named so. */
#define TL_STATE_FOLDER ".tagloom"

typedef struct TlFileStore TlFileStore;

typedef struct {
    /* content is then good only for freeing. Given taken, a file that is there stays, and *taken says so. */
    gboolean (*put)(TlFileStore *store, const char *key, TlSpool *content, gboolean *taken, GError **error);
    /* *bytes is NULL if there is no such file. With to_extend, the store guards against losing what another writer
     * adds before this one puts the key. */
    gboolean (*get)(TlFileStore *store, const char *key, gboolean to_extend, GBytes **bytes, GError **error);
    /* Does nothing if there is no file at from. A crash may leave the file at both. */
    gboolean (*move)(TlFileStore *store, const char *from, const char *to, GError **error);
    /* Adds the names of the files directly in folder. */
    gboolean (*list)(TlFileStore *store, const char *folder, GPtrArray *names, GError **error);
    /* A file that is not there is no error. */
    gboolean (*remove)(TlFileStore *store, const char *key, GError **error);
    void (*free)(TlFileStore *store);
} TlFileStoreOps;

/* The first member of each kind of store. */
struct TlFileStore {
    const TlFileStoreOps *ops;
    TlScratch *scratch; /* Where to write what will be put. */
    char *location;     /* What keys are beneath, to show. */
};

/* With durable, a file is on the disk by the time it is put; one that replaces another always is. Staging a file in
 * TL_STATE_FOLDER and moving one do not wait, but reach the disk before the next put that does, such as a record's. */
TlFileStore *tl_folder_store_new(const char *root, gboolean durable);
TlFileStore *tl_s3_store_new(const TlEndpoint *endpoint, GError **error);

/* The store of a files, S3, Databricks or Snowflake endpoint. task_folder, which may be NULL, is the root of the
 * built-in files endpoint. Does no I/O. */
TlFileStore *tl_file_store_open(const TlConfig *config, const TlEndpoint *endpoint, const char *task_folder,
                                gboolean durable, GError **error);
void tl_file_store_free(TlFileStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlFileStore, tl_file_store_free)

gboolean tl_file_store_put_text(TlFileStore *store, const char *key, TlText text, gboolean *taken, GError **error);

/* A move for a store that has none of its own. */
gboolean tl_file_store_move_by_copy(TlFileStore *store, const char *from, const char *to, GError **error);

/* Sends a GET. If the status is 200, *bytes is the body, which lies in a scratch file rather than in memory. */
TlHttpResponse *tl_file_store_download(TlFileStore *store, TlHttp *http, TlHttpRequest *request, GBytes **bytes,
                                       GError **error);

/* Writes, lists and removes a hidden file, and checks that the store can refuse to overwrite it. */
gboolean tl_file_store_test(TlFileStore *store, GError **error);
