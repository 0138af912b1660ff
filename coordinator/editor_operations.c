/* editor_operations.c: the operations that editing a task needs, with or without a cluster. */
#include <errno.h>
#include <fcntl.h>

#include "common/base/embedded.h"
#include "common/lang/reference.h"
#include "coordinator/endpoint_test.h"
#include "coordinator/operation.h"
#include "coordinator/uploads.h"

static json_t *
get_info(const TlApiCall *call, GError **error G_GNUC_UNUSED)
{
    return json_pack("{s:s, s:s, s:s, s:s}", "version", TL_VERSION, "mode", call->cluster != NULL ? "cluster" : "local",
                     "cluster", call->draft.config->cluster, "access",
                     call->access == TL_ACCESS_WRITE ? "write" : "read");
}

static json_t *
get_schema(const TlApiCall *call, GError **error)
{
    g_autofree char *path = g_strconcat("schemas/", call->name, NULL);
    g_autoptr(GBytes) bytes = g_str_has_suffix(path, ".json") ? tl_embedded(path) : NULL;
    if (bytes == NULL)
        return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "there is no schema \"%s\"", call->name);
    tl_respond(call->request, 200, "application/json", g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return NULL;
}

static json_t *
get_help(const TlApiCall *call, GError **error)
{
    if (g_str_equal(call->name, "tokens"))
        return tl_reference_tokens();
    if (g_str_equal(call->name, "functions"))
        return tl_reference_functions();
    if (g_str_equal(call->name, "units"))
        return tl_reference_units();
    return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "the tables are tokens, functions and units");
}

static json_t *
list_endpoints(const TlApiCall *call, GError **error G_GNUC_UNUSED)
{
    json_t *endpoints = json_array();
    for (guint i = 0; i < call->draft.config->endpoints->len; i++) {
        const TlEndpoint *endpoint = call->draft.config->endpoints->pdata[i];
        json_array_append_new(
            endpoints, json_pack("{s:s, s:s}", "name", endpoint->name, "type", tl_endpoint_type_names[endpoint->type]));
    }
    return json_pack("{s:o}", "endpoints", endpoints);
}

static json_t *
test_endpoint(const TlApiCall *call, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const TlEndpoint *endpoint = tl_config_endpoint(call->draft.config, call->name, &cause);
    if (endpoint == NULL)
        return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "%s", cause->message);
    g_autofree char *found = tl_endpoint_test(call->draft.config, endpoint, &cause);
    return json_pack("{s:b, s:o}", "ok", found != NULL, "message",
                     tl_json_text(found != NULL ? found : cause->message));
}

static json_t *
upload(const TlApiCall *call, GError **error)
{
    g_autoptr(GBytes) bytes = tl_uploads_read(call->request->body_file, error);
    g_autofree char *id = bytes != NULL ? tl_uploads_add(call->draft.uploads, bytes, error) : NULL;
    return id != NULL ? json_pack("{s:s, s:I}", "id", id, "size", (json_int_t)g_bytes_get_size(bytes)) : NULL;
}

/* path is NULL when error is set already. */
static json_t *
respond_with_file(const TlApiCall *call, const char *path, GError **error)
{
    int file = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0)
        tl_respond_file(call->request, file);
    else if (path != NULL)
        tl_fail(error, TL_ERROR_FATAL, "cannot read %s: %s", path, g_strerror(errno));
    return NULL;
}

static json_t *
download(const TlApiCall *call, GError **error)
{
    g_autofree char *path = tl_uploads_find(call->draft.uploads, call->name, error);
    return respond_with_file(call, path, error);
}

static json_t *
ask_of_draft(const TlApiCall *call, GError **error)
{
    g_autoptr(json_t) answer =
        tl_draft_ask(call->processes, strrchr(call->request->path, '/') + 1, &call->draft, error);
    if (!json_is_string(answer))
        return g_steal_pointer(&answer);
    tl_respond(call->request, 200, "text/csv; charset=utf-8", json_string_value(answer), json_string_length(answer));
    return NULL;
}

/* A preview and an automap reach sources and tables with the server's credentials, so reading is not enough for them.
 */
const TlOperation tl_editor_operations[] = {
    {"GET", "/info", TL_ACCESS_READ, FALSE, get_info},
    {"GET", "/schemas/*", TL_ACCESS_READ, FALSE, get_schema},
    {"GET", "/help/*", TL_ACCESS_READ, FALSE, get_help},
    {"GET", "/endpoints", TL_ACCESS_READ, FALSE, list_endpoints},
    {"POST", "/endpoints/*/test", TL_ACCESS_WRITE, FALSE, test_endpoint},
    {"POST", "/files", TL_ACCESS_WRITE, TRUE, upload},
    {"GET", "/files/*", TL_ACCESS_READ, FALSE, download},
    {"POST", "/draft/check", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/assets", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/matches", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/destination", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/lookup", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/lookup-template", TL_ACCESS_READ, FALSE, ask_of_draft},
    {"POST", "/draft/preview", TL_ACCESS_WRITE, FALSE, ask_of_draft},
    {"POST", "/draft/automap", TL_ACCESS_WRITE, FALSE, ask_of_draft},
    {0},
};

static json_t *
list_local(const TlApiCall *call, GError **error G_GNUC_UNUSED)
{
    return tl_local_list(&(TlLocal){call->draft.folder, call->draft.config});
}

static json_t *
read_local(const TlApiCall *call, GError **error)
{
    TlLocal local = {call->draft.folder, call->draft.config};
    g_autofree char *path = tl_local_find(&local, tl_request_query(call->request, "path"), error);
    return respond_with_file(call, path, error);
}

static json_t *
write_local(const TlApiCall *call, GError **error)
{
    const char *path = tl_request_query(call->request, "path");
    g_autoptr(GBytes) bytes = tl_uploads_read(call->request->body_file, error);
    if (bytes == NULL || !tl_local_write(&(TlLocal){call->draft.folder, call->draft.config}, path, bytes, error))
        return NULL;
    return json_pack("{s:o}", "path", tl_json_text(path));
}

const TlOperation tl_local_operations[] = {
    {"GET", "/local", TL_ACCESS_READ, FALSE, list_local},
    {"GET", "/local/file", TL_ACCESS_READ, FALSE, read_local},
    {"PUT", "/local/file", TL_ACCESS_WRITE, TRUE, write_local},
    {0},
};
