#include "common/io/server.h"

#include <errno.h>
#include <gio/gio.h>
#include <microhttpd.h>
#include <netdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/io/server_origin.h"

enum {
    CONNECTIONS_MAX = 256,
    CONNECTIONS_PER_CLIENT_MAX = 64,
    PATIENCE_SECONDS = 20,     /* For a request's headers, and for any silence. */
    SLOWEST_BYTES = 32 * 1024, /* A body gets a second more for each of these. */
};

struct TlServer {
    TlServerOptions options;
    TlServerOrigins *origins;
    char *url, *certificate, *key;
    struct MHD_Daemon *daemon;
    GThread *watchdog;
    GMutex lock; /* Guards the rest. */
    GCond stopped;
    gboolean stopping;
    GHashTable *clients; /* A connection to its Client. */
};

typedef struct {
    int socket;
    gint64 deadline;
} Client;

typedef struct {
    TlRequest request;
    struct MHD_Connection *connection;
    guint status;
    size_t response_size;
    struct MHD_Response *response;
} Exchange;

static const char *const security_headers[][2] = {
    {"Content-Security-Policy", "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
                                "form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

const char *
tl_request_header(const TlRequest *request, const char *name)
{
    return MHD_lookup_connection_value(((const Exchange *)request)->connection, MHD_HEADER_KIND, name);
}

const char *
tl_request_query(const TlRequest *request, const char *name)
{
    return MHD_lookup_connection_value(((const Exchange *)request)->connection, MHD_GET_ARGUMENT_KIND, name);
}

static void
set_response(TlRequest *request, guint status, const char *type, struct MHD_Response *response, size_t size)
{
    Exchange *exchange = (Exchange *)request;
    g_assert(exchange->response == NULL);
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < G_N_ELEMENTS(security_headers); i++)
        MHD_add_response_header(response, security_headers[i][0], security_headers[i][1]);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    exchange->status = status;
    exchange->response = response;
    exchange->response_size = size;
}

void
tl_respond(TlRequest *request, guint status, const char *type, const void *body, size_t size)
{
    set_response(request, status, type, MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY),
                 size);
}

void
tl_respond_json(TlRequest *request, guint status, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    if (text != NULL)
        tl_respond(request, status, "application/json", text, strlen(text));
    else
        tl_respond_error(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "the answer holds text that is not UTF-8");
    free(text);
}

void
tl_respond_file(TlRequest *request, int file)
{
    struct stat facts = {0};
    fstat(file, &facts);
    size_t size = (size_t)facts.st_size;
    set_response(request, MHD_HTTP_OK, "application/octet-stream", MHD_create_response_from_fd64(size, file), size);
}

void
tl_respond_error(TlRequest *request, guint status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(message, -1);
    tl_respond_json(request, status, json_pack("{s:s}", "error", text));
}

static void
allow_seconds(TlServer *server, struct MHD_Connection *connection, gint64 seconds)
{
    g_mutex_lock(&server->lock);
    Client *client = g_hash_table_lookup(server->clients, connection);
    if (client != NULL)
        client->deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    g_mutex_unlock(&server->lock);
}

/* The library times only silence, so a client that sends a byte now and then would keep its connection for ever. */
static void *
cut_off_slow_clients(void *data)
{
    TlServer *server = data;
    g_mutex_lock(&server->lock);
    while (!server->stopping) {
        gint64 now = g_get_monotonic_time();
        GHashTableIter clients;
        Client *client;
        for (g_hash_table_iter_init(&clients, server->clients);
             g_hash_table_iter_next(&clients, NULL, (void **)&client);)
            if (client->deadline < now)
                shutdown(client->socket, SHUT_RDWR);
        g_cond_wait_until(&server->stopped, &server->lock, now + 2 * G_USEC_PER_SEC);
    }
    g_mutex_unlock(&server->lock);
    return NULL;
}

static void
track_connection(void *data, struct MHD_Connection *connection, void **context G_GNUC_UNUSED,
                 enum MHD_ConnectionNotificationCode change)
{
    TlServer *server = data;
    g_mutex_lock(&server->lock);
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        Client client = {MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                         g_get_monotonic_time() + PATIENCE_SECONDS * G_USEC_PER_SEC};
        g_hash_table_insert(server->clients, connection, g_memdup2(&client, sizeof client));
    } else {
        g_hash_table_remove(server->clients, connection);
    }
    g_mutex_unlock(&server->lock);
}

static void
admit(TlServer *server, Exchange *exchange)
{
    TlRequest *request = &exchange->request;
    g_autoptr(GError) error = NULL;
    if (!tl_server_origins_allow(server->origins, tl_request_header(request, "Host"),
                                 tl_request_header(request, "Origin"), &error)) {
        tl_respond_error(request, MHD_HTTP_FORBIDDEN, "%s", error->message);
        return;
    }
    if (server->options.admit != NULL)
        server->options.admit(server->options.user, request);
    const char *length = tl_request_header(request, "Content-Length");
    guint64 size = length != NULL ? g_ascii_strtoull(length, NULL, 10) : 0;
    if (exchange->response != NULL)
        return;
    if (tl_request_header(request, "Transfer-Encoding") != NULL)
        tl_respond_error(request, MHD_HTTP_LENGTH_REQUIRED, "send the body with a Content-Length");
    else if (size > request->body_limit)
        tl_respond_error(request, MHD_HTTP_CONTENT_TOO_LARGE, "the body has %s bytes, and the limit here is %zu",
                         length, request->body_limit);
    else
        allow_seconds(server, exchange->connection, PATIENCE_SECONDS + (gint64)size / SLOWEST_BYTES);
}

static void
receive(Exchange *exchange, const char *data, size_t size)
{
    TlRequest *request = &exchange->request;
    if (request->body_file < 0) {
        g_byte_array_append(request->body, (const guint8 *)data, (guint)size);
        return;
    }
    for (ssize_t written; size > 0 && exchange->response == NULL; data += written, size -= (size_t)written) {
        if ((written = write(request->body_file, data, size)) < 0) {
            tl_respond_error(request, MHD_HTTP_INSUFFICIENT_STORAGE, "cannot store the body: %s", g_strerror(errno));
            return;
        }
    }
}

static enum MHD_Result
serve(void *data, struct MHD_Connection *connection, const char *path, const char *method,
      const char *version G_GNUC_UNUSED, const char *body, size_t *size, void **state)
{
    TlServer *server = data;
    Exchange *exchange = *state;
    if (exchange->connection == NULL) {
        exchange->connection = connection;
        exchange->request.method = g_str_equal(method, "HEAD") ? "GET" : method;
        admit(server, exchange);
        if (exchange->response == NULL)
            return MHD_YES;
    } else if (*size > 0) {
        receive(exchange, body, *size);
        *size = 0;
        return MHD_YES;
    } else if (exchange->response == NULL) {
        allow_seconds(server, connection, G_MAXINT);
        server->options.handle(server->options.user, &exchange->request);
        if (exchange->response == NULL)
            tl_respond_error(&exchange->request, MHD_HTTP_NOT_FOUND, "there is nothing at %s", path);
    }
    allow_seconds(server, connection, PATIENCE_SECONDS + (gint64)exchange->response_size / SLOWEST_BYTES);
    return MHD_queue_response(connection, exchange->status, exchange->response);
}

/* Only here is the path still escaped, which keeps a slash within a name apart from those between names. */
static void *
begin_exchange(void *server G_GNUC_UNUSED, const char *target, struct MHD_Connection *connection G_GNUC_UNUSED)
{
    Exchange *exchange = g_new0(Exchange, 1);
    exchange->request.path = g_strndup(target, strcspn(target, "?"));
    exchange->request.body_file = -1;
    exchange->request.body = g_byte_array_new();
    return exchange;
}

static void
end_exchange(void *server, struct MHD_Connection *connection, void **state,
             enum MHD_RequestTerminationCode reason G_GNUC_UNUSED)
{
    Exchange *exchange = g_steal_pointer(state);
    if (exchange == NULL)
        return;
    if (exchange->response != NULL)
        MHD_destroy_response(exchange->response);
    if (exchange->request.body_file >= 0)
        close(exchange->request.body_file);
    g_byte_array_unref(exchange->request.body);
    g_free((char *)exchange->request.path);
    g_free(exchange);
    allow_seconds(server, connection, PATIENCE_SECONDS);
}

static GSocketAddress *
resolve(const char *address, char **host, GError **error)
{
    const char *colon = strrchr(address, ':');
    if (colon == NULL || !g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT16, NULL, NULL)) {
        tl_fail(error, TL_ERROR_INVALID, "cannot listen on \"%s\": write HOST:PORT, such as " TL_DEFAULT_ADDRESS,
                address);
        return NULL;
    }
    gboolean bracketed = *address == '[' && colon[-1] == ']';
    *host = colon == address ? g_strdup("0.0.0.0")
                             : g_strndup(address + bracketed, (size_t)(colon - address) - (bracketed ? 2 : 0));
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(*host, colon + 1, &hints, &found);
    if (failure != 0) {
        tl_fail(error, TL_ERROR_INVALID, "cannot listen on %s: %s", address, gai_strerror(failure));
        return NULL;
    }
    GSocketAddress *resolved = g_socket_address_new_from_native(found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return resolved;
}

/* Returns the socket, or -1. */
static int
listen_on(TlServer *server, GError **error)
{
    const TlServerOptions *options = &server->options;
    g_autofree char *host = NULL;
    g_autoptr(GSocketAddress) address = resolve(options->address, &host, error);
    if (address == NULL)
        return -1;
    gboolean loopback = g_inet_address_get_is_loopback(g_inet_socket_address_get_address((void *)address));
    if (!loopback && options->loopback_only) {
        tl_fail(error, TL_ERROR_INVALID,
                "%s can be reached from other machines, which needs a token: set TAGLOOM_TOKEN, or listen on 127.0.0.1",
                options->address);
        return -1;
    }
    server->origins = tl_server_origins_new(options->config, host, loopback);

    struct sockaddr_storage native;
    socklen_t size = (socklen_t)g_socket_address_get_native_size(address);
    g_socket_address_to_native(address, &native, sizeof native, NULL);
    int listener = socket(native.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    char port[NI_MAXSERV];
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&native, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&native, &size) != 0 ||
        getnameinfo((struct sockaddr *)&native, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0) {
        tl_fail(error, TL_ERROR_FATAL, "cannot listen on %s: %s; choose another address with --listen",
                options->address, g_strerror(errno));
        if (listener >= 0)
            close(listener);
        return -1;
    }
    server->url = g_strdup_printf(strchr(host, ':') != NULL ? "%s://[%s]:%s" : "%s://%s:%s",
                                  options->certificate != NULL ? "https" : "http", host, port);
    return listener;
}

static gboolean
read_certificate(TlServer *server, GError **error)
{
    const TlServerOptions *options = &server->options;
    if ((options->certificate == NULL) != (options->key == NULL))
        return tl_fail(error, TL_ERROR_INVALID, "TLS needs both a certificate and its key");
    return options->key == NULL || (g_file_get_contents(options->certificate, &server->certificate, NULL, error) &&
                                    g_file_get_contents(options->key, &server->key, NULL, error));
}

TlServer *
tl_server_start(const TlServerOptions *options, GError **error)
{
    g_autoptr(TlServer) server = g_new0(TlServer, 1);
    server->options = *options;
    server->clients = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    int listener = read_certificate(server, error) ? listen_on(server, error) : -1;
    if (listener < 0)
        return NULL;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    guint flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(server->key != NULL ? flags | MHD_USE_TLS : flags, 0, NULL, NULL, serve, server,
                                      MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
                                      MHD_OPTION_PER_IP_CONNECTION_LIMIT, CONNECTIONS_PER_CLIENT_MAX,
                                      MHD_OPTION_CONNECTION_TIMEOUT, PATIENCE_SECONDS, MHD_OPTION_URI_LOG_CALLBACK,
                                      begin_exchange, server, MHD_OPTION_NOTIFY_COMPLETED, end_exchange, server,
                                      MHD_OPTION_NOTIFY_CONNECTION, track_connection, server, MHD_OPTION_ARRAY,
                                      server->key != NULL ? tls : &tls[G_N_ELEMENTS(tls) - 1], MHD_OPTION_END);
    if (server->daemon == NULL) {
        tl_fail(error, TL_ERROR_FATAL, "cannot serve on %s%s", options->address,
                server->key != NULL ? ": the certificate and its key must be PEM files that belong together" : "");
        return NULL;
    }
    server->watchdog = g_thread_new("http-watchdog", cut_off_slow_clients, server);
    return g_steal_pointer(&server);
}

const char *
tl_server_url(const TlServer *server)
{
    return server->url;
}

void
tl_server_stop(TlServer *server)
{
    if (server->daemon != NULL) {
        g_mutex_lock(&server->lock);
        server->stopping = TRUE;
        g_cond_signal(&server->stopped);
        g_mutex_unlock(&server->lock);
        g_thread_join(server->watchdog);
        MHD_stop_daemon(server->daemon);
    }
    g_clear_pointer(&server->origins, tl_server_origins_free);
    g_hash_table_unref(server->clients);
    g_free(server->url);
    g_free(server->certificate);
    g_free(server->key);
    g_free(server);
}
