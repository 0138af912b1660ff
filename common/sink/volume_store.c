/* A Unity Catalog volume, through Databricks' Files API. */
#include "common/base/error.h"
#include "common/sink/warehouse.h"

typedef struct {
    TlFileStore store; /* Its location is the volume's path. */
    TlWarehouse *warehouse;
} VolumeStore;

typedef struct {
    const char *method, *resource, *key, *query;
    TlText body;
    GBytes **download;
    long tolerated; /* A status that is no error. */
} Call;

static TlHttpResponse *
send_call(TlFileStore *store, Call call, GError **error)
{
    TlWarehouse *warehouse = ((VolumeStore *)store)->warehouse;
    const char *token = tl_databricks_token(warehouse, error);
    if (token == NULL)
        return NULL;
    g_autofree char *path = g_build_path("/", store->location, call.key, NULL);
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *url = tl_warehouse_url(warehouse, "api/2.0/fs/%s%s%s", call.resource, escaped, call.query ?: "");
    TlHttpRequest request = tl_warehouse_request(warehouse, call.method, url, token);
    request.headers = (const char *[]){"Content-Type: application/octet-stream", NULL};
    request.body = call.body;
    g_autoptr(TlHttpResponse) response =
        call.download != NULL ? tl_file_store_download(store, warehouse->http, &request, call.download, error)
                              : tl_http_send(warehouse->http, &request, error);
    if (response == NULL || response->status / 100 == 2 || response->status == call.tolerated)
        return g_steal_pointer(&response);
    tl_http_refused(&request, response, error);
    return NULL;
}

static gboolean
put_file(TlFileStore *store, const char *key, TlSpool *content, gboolean *taken, GError **error)
{
    g_autoptr(GBytes) bytes = tl_spool_map(content, error);
    if (bytes == NULL)
        return FALSE;
    Call call = {"PUT",
                 "files",
                 key,
                 taken != NULL ? "?overwrite=false" : "?overwrite=true",
                 tl_bytes_text(bytes),
                 .tolerated = taken != NULL ? 409 : 0};
    g_autoptr(TlHttpResponse) response = send_call(store, call, error);
    if (response != NULL && taken != NULL)
        *taken = response->status == call.tolerated;
    return response != NULL;
}

static gboolean
get_file(TlFileStore *store, const char *key, gboolean to_extend, GBytes **bytes, GError **error)
{
    g_assert(!to_extend);
    g_autoptr(TlHttpResponse) response =
        send_call(store, (Call){"GET", "files", key, .download = bytes, .tolerated = 404}, error);
    return response != NULL;
}

static gboolean
list_folder(TlFileStore *store, const char *folder, GPtrArray *names, GError **error)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (;;) {
        g_autoptr(TlHttpResponse) response =
            send_call(store, (Call){"GET", "directories", folder, query->str, .tolerated = 404}, error);
        if (response == NULL)
            return FALSE;
        g_autoptr(json_t) page = tl_http_json(response);
        size_t i;
        json_t *entry;
        json_array_foreach (json_object_get(page, "contents"), i, entry) {
            const char *name = json_string_value(json_object_get(entry, "name"));
            if (name != NULL && !json_is_true(json_object_get(entry, "is_directory")))
                g_ptr_array_add(names, g_strdup(name));
        }
        const char *token = json_string_value(json_object_get(page, "next_page_token"));
        if (token == NULL || *token == '\0')
            return TRUE;
        g_string_append_uri_escaped(g_string_assign(query, "?page_token="), token, NULL, FALSE);
    }
}

static gboolean
remove_file(TlFileStore *store, const char *key, GError **error)
{
    g_autoptr(TlHttpResponse) response = send_call(store, (Call){"DELETE", "files", key, .tolerated = 404}, error);
    return response != NULL;
}

static void
free_volume_store(TlFileStore *store)
{
    tl_warehouse_free(((VolumeStore *)store)->warehouse);
    g_free(store);
}

TlFileStore *
tl_volume_store_new(const TlEndpoint *endpoint, GError **error)
{
    static const TlFileStoreOps ops = {put_file,    get_file,    tl_file_store_move_by_copy,
                                       list_folder, remove_file, free_volume_store};
    const char *volume = tl_endpoint_string(endpoint, "volume", "");
    if (!g_regex_match_simple("^/Volumes(/[^/]+){3}", volume, 0, 0)) {
        tl_fail(error, TL_ERROR_INVALID, "endpoints.%s.volume must be a path such as /Volumes/main/plant/landing",
                endpoint->name);
        return NULL;
    }
    VolumeStore *self = g_new0(VolumeStore, 1);
    *self = (VolumeStore){{&ops, tl_scratch_new(g_get_tmp_dir()), g_strdup(volume)}, tl_warehouse_new(endpoint)};
    return &self->store;
}
