#include "common/sink/file_store.h"

#include "common/base/error.h"
#include "common/sink/warehouse.h"

static TlFileStore *
open_stage(const TlConfig *config, const TlEndpoint *endpoint, GError **error)
{
    const TlEndpoint *storage = tl_config_endpoint(config, tl_endpoint_string(endpoint, "storage", ""), error);
    if (storage != NULL && (storage->type == TL_ENDPOINT_S3 || storage->type == TL_ENDPOINT_FILES))
        return tl_file_store_open(config, storage, NULL, TRUE, error);
    if (storage != NULL)
        tl_fail(error, TL_ERROR_INVALID, "name the s3 or files endpoint that the stage points at");
    g_prefix_error(error, "endpoints.%s.storage: ", endpoint->name);
    return NULL;
}

TlFileStore *
tl_file_store_open(const TlConfig *config, const TlEndpoint *endpoint, const char *task_folder, gboolean durable,
                   GError **error)
{
    if (endpoint->type == TL_ENDPOINT_S3)
        return tl_s3_store_new(endpoint, error);
    if (endpoint->type == TL_ENDPOINT_DATABRICKS)
        return tl_volume_store_new(endpoint, error);
    if (endpoint->type == TL_ENDPOINT_SNOWFLAKE)
        return open_stage(config, endpoint, error);
    const char *root = tl_endpoint_string(endpoint, "root", task_folder);
    if (root != NULL)
        return tl_folder_store_new(root, durable);
    tl_fail(error, TL_ERROR_INVALID,
            "in the cluster, files go only beneath a configured root; add an endpoint such as \"%s\": {\"type\": "
            "\"files\", \"root\": \"/data/exports\"} to the configuration",
            endpoint->name);
    return NULL;
}

void
tl_file_store_free(TlFileStore *store)
{
    tl_scratch_free(store->scratch);
    g_free(store->location);
    store->ops->free(store);
}

gboolean
tl_file_store_put_text(TlFileStore *store, const char *key, TlText text, gboolean *taken, GError **error)
{
    g_autoptr(TlSpool) spool = tl_spool_new(store->scratch);
    return tl_spool_write(spool, text.data, text.length, error) && store->ops->put(store, key, spool, taken, error);
}

gboolean
tl_file_store_move_by_copy(TlFileStore *store, const char *from, const char *to, GError **error)
{
    g_autoptr(GBytes) bytes = NULL;
    if (!store->ops->get(store, from, FALSE, &bytes, error))
        return FALSE;
    return bytes == NULL || (tl_file_store_put_text(store, to, tl_bytes_text(bytes), NULL, error) &&
                             store->ops->remove(store, from, error));
}

TlHttpResponse *
tl_file_store_download(TlFileStore *store, TlHttp *http, TlHttpRequest *request, GBytes **bytes, GError **error)
{
    *bytes = NULL;
    g_autoptr(TlSpool) spool = tl_spool_new(store->scratch);
    g_autoptr(FILE) file = tl_spool_open(spool, "wbe", error);
    if (file == NULL)
        return NULL;
    request->download = file;
    g_autoptr(TlHttpResponse) response = tl_http_send(http, request, error);
    request->download = NULL;
    if (response == NULL || response->status != 200)
        return g_steal_pointer(&response);
    if (fflush(file) == 0)
        *bytes = tl_spool_map(spool, error);
    else
        tl_fail_errno(error, "write", "a temporary file");
    return *bytes != NULL ? g_steal_pointer(&response) : NULL;
}

gboolean
tl_file_store_test(TlFileStore *store, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *key = g_strconcat(TL_STATE_FOLDER "/", name, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    gboolean taken = FALSE;
    if (!tl_file_store_put_text(store, key, tl_text("first"), &taken, error) ||
        !tl_file_store_put_text(store, key, tl_text("second"), &taken, error) ||
        !store->ops->list(store, TL_STATE_FOLDER, names, error) || !store->ops->remove(store, key, error))
        return FALSE;
    if (taken && g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        return TRUE;
    return tl_fail(error, TL_ERROR_FATAL, "%s %s, so workers cannot share it safely; use another server or version",
                   store->location, taken ? "does not list a new file at once" : "ignores conditional writes");
}
