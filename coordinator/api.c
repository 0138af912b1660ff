#include "coordinator/api.h"

#include <signal.h>

#include "common/base/embedded.h"
#include "common/base/log.h"
#include "common/io/metrics.h"
#include "coordinator/cluster_metrics.h"
#include "coordinator/operation.h"
#include "coordinator/uploads.h"

#define PREFIX "/api/v1"
enum {
    JSON_BODY_MAX = 4 << 20
};

typedef struct {
    const TlConfig *config;
    GMutex opening; /* Held from before the server listens until the members below are set. */
    char *folder;
    TlUploads *uploads;
    TlDraftProcesses *processes;
    TlCluster *cluster;
    TlHistory *history;
} Api;

static void
clear_api(Api *api)
{
    g_clear_pointer(&api->history, tl_history_stop);
    g_clear_pointer(&api->cluster, tl_cluster_free);
    g_clear_pointer(&api->processes, tl_draft_processes_free);
    g_clear_pointer(&api->uploads, tl_uploads_close);
    g_free(api->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Api, clear_api)

/* Whether path fits pattern, in which a * stands for one segment: *name, which is still escaped. */
static gboolean
fits(const char *pattern, const char *path, TlText *name)
{
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(pattern, path, fixed) != 0)
        return FALSE;
    *name = (TlText){path + fixed, strcspn(path + fixed, "/")};
    if (pattern[fixed] == '\0')
        return path[fixed] == '\0';
    return name->length > 0 && g_str_equal(pattern + fixed + 1, name->data + name->length);
}

static const TlOperation *
find_operation(const Api *api, TlRequest *request)
{
    const TlOperation *lists[] = {api->cluster != NULL ? tl_cluster_operations : tl_local_operations,
                                  tl_editor_operations};
    gboolean known = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const TlOperation *operation = lists[i]; operation->path != NULL; operation++) {
            if (!fits(operation->path, request->path + strlen(PREFIX), &(TlText){0}))
                continue;
            if (g_str_equal(operation->method, request->method))
                return operation;
            known = TRUE;
        }
    }
    tl_respond_error(request, known ? 405 : 404, "%s has no operation %s %s",
                     api->cluster != NULL ? "the API" : "this is a console on local files, with no cluster, and it",
                     request->method, request->path);
    return NULL;
}

static void
respond_with_error(TlRequest *request, const GError *error)
{
    tl_respond_error(request, tl_error_status(error), "%s", error->message);
}

static gboolean
is_open(Api *api)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&api->opening);
    return api->uploads != NULL;
}

/* The console's pages and the probes hold no data, so they need no token. */
static void
admit(void *user, TlRequest *request)
{
    Api *api = user;
    if (!is_open(api)) {
        tl_respond_error(request, 503, "this server could not start; its log says why");
        return;
    }
    gboolean for_api = g_str_has_prefix(request->path, PREFIX "/");
    TlAccess access = tl_access_of(api->config, tl_request_header(request, "Authorization"));
    if (access == TL_ACCESS_NONE && (for_api || g_str_equal(request->path, "/metrics"))) {
        tl_respond_error(request, 401, "the token is missing or wrong; set TAGLOOM_TOKEN to the coordinator's");
        return;
    }
    if (!for_api && !g_str_equal(request->method, "GET"))
        tl_respond_error(request, 405, "only the API, under " PREFIX ", takes %s", request->method);
    const TlOperation *operation = request->route = for_api ? find_operation(api, request) : NULL;
    if (operation == NULL)
        return;
    g_autoptr(GError) error = NULL;
    request->body_limit = operation->uploads ? TL_UPLOAD_MAX : JSON_BODY_MAX;
    if (access < operation->access)
        tl_respond_error(request, TL_REFUSAL_FORBIDDEN, "this token is read-only");
    else if (operation->uploads && (request->body_file = tl_uploads_begin(api->uploads->folder, &error)) < 0)
        respond_with_error(request, error);
}

static json_t *
parse_body(const TlRequest *request, GError **error)
{
    if (request->body->len == 0)
        return json_object();
    g_autoptr(GBytes) bytes = g_bytes_new_static(request->body->data, request->body->len);
    g_autoptr(json_t) body = tl_json_parse(bytes, "the request's body", error);
    if (body != NULL && !json_is_object(body))
        tl_fail(error, TL_ERROR_INVALID, "the request's body must be a JSON object");
    return json_is_object(body) ? g_steal_pointer(&body) : NULL;
}

static void
run_operation(const Api *api, const TlOperation *operation, TlRequest *request)
{
    TlText escaped = {0};
    fits(operation->path, request->path + strlen(PREFIX), &escaped);
    g_autofree char *name = g_uri_unescape_segment(escaped.data, escaped.data + escaped.length, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) body = parse_body(request, &error);
    TlAccess access = tl_access_of(api->config, tl_request_header(request, "Authorization"));
    TlApiCall call = {
        .request = request,
        .name = name != NULL && g_utf8_validate(name, -1, NULL) ? name : "",
        .access = access,
        .draft = {body, api->config, api->uploads->folder, api->folder, access == TL_ACCESS_WRITE},
        .processes = api->processes,
        .cluster = api->cluster,
        .history = api->history,
    };
    json_t *answer = body != NULL ? operation->run(&call, &error) : NULL;
    if (answer != NULL)
        tl_respond_json(request, 200, answer);
    else if (error != NULL)
        respond_with_error(request, error);
}

static void
serve_page(TlRequest *request)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *file = g_str_equal(request->path, "/") ? "/index.html" : request->path;
    g_autofree char *path = g_strconcat("coordinator/console", file, NULL);
    g_autoptr(GBytes) bytes = tl_embedded(path);
    for (size_t i = 0; bytes != NULL && i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(path, types[i][0]))
            tl_respond(request, 200, types[i][1], g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void
write_metrics(void *cluster, GString *out)
{
    if (cluster != NULL)
        tl_cluster_write_metrics(cluster, out);
}

/* Anyone may ask, so the cause is left to the log and the API. */
static gboolean
is_ready(void *cluster, GError **error)
{
    return cluster == NULL || tl_cluster_sync(cluster, NULL) ||
           tl_fail(error, TL_ERROR_TRANSIENT, "the cluster's state cannot be read from Kafka");
}

static void
handle(void *user, TlRequest *request)
{
    const Api *api = user;
    if (request->route != NULL)
        run_operation(api, request->route, request);
    else if (!tl_monitor_handle(&(TlMonitor){write_metrics, is_ready, api->cluster}, request))
        serve_page(request);
}

static gboolean
prepare(Api *api, const TlApiOptions *options, GError **error)
{
    const TlConfig *config = api->config = options->config;
    if (config->read_token != NULL && (config->token == NULL || g_str_equal(config->token, config->read_token)))
        return tl_fail(error, TL_ERROR_INVALID, "TAGLOOM_READ_TOKEN needs a different TAGLOOM_TOKEN beside it");
    char real[PATH_MAX];
    if (options->folder != NULL && (realpath(options->folder, real) == NULL || !g_file_test(real, G_FILE_TEST_IS_DIR)))
        return tl_fail(error, TL_ERROR_INVALID, "there is no folder \"%s\"", options->folder);
    api->folder = options->folder != NULL ? g_strdup(real) : NULL;
    api->processes = tl_draft_processes_new();
    return TRUE;
}

static gboolean
open_api(Api *api, GError **error)
{
    if (api->folder == NULL) {
        if ((api->cluster = tl_cluster_new(api->config, error)) == NULL)
            return FALSE;
        api->history = tl_history_start(api->cluster);
    }
    api->uploads = tl_uploads_open(error);
    return api->uploads != NULL;
}

gboolean
tl_api_serve(const TlApiOptions *options, GError **error)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);

    g_auto(Api) api = {0};
    if (!prepare(&api, options, error))
        return FALSE;
    TlServerOptions server_options = {
        .address = options->address,
        .config = api.config,
        .loopback_only = api.config->token == NULL,
        .certificate = options->certificate,
        .key = options->key,
        .admit = admit,
        .handle = handle,
        .user = &api,
    };
    /* Listening comes first, so that a refused address or certificate neither touches Kafka nor waits for it. */
    g_mutex_lock(&api.opening);
    g_autoptr(TlServer) server = tl_server_start(&server_options, error);
    gboolean opened = server != NULL && open_api(&api, error);
    g_mutex_unlock(&api.opening);
    if (!opened)
        return FALSE;
    if (api.cluster != NULL)
        tl_log(TL_LOG_INFO, NULL, "the coordinator of \"%s\" is at %s", api.config->cluster, tl_server_url(server));
    else
        tl_log(TL_LOG_INFO, NULL, "the console for %s is at %s", api.folder, tl_server_url(server));
    sigwait(&stop, &(int){0});
    /* A second signal ends the process at once. */
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    tl_draft_processes_cancel(api.processes);
    return TRUE;
}
