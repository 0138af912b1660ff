/* server.h: an HTTP server with a thread for each connection, on libmicrohttpd.
 *
 * It limits connections, bodies and time, and answers 403 to a foreign Host or Origin before any handler sees the
 * request, so that a web page cannot reach it through the user's browser. */
#pragma once

#include "common/io/config.h"

typedef struct {
    const char *method; /* HEAD arrives as GET. */
    const char *path;   /* As sent, with its percent escapes. */
    size_t body_limit;  /* 0 unless admit raises it. */
    int body_file;      /* If admit sets it, the body is written there instead of to body, and it is closed after. */
    GByteArray *body;
    const void *route; /* For admit to pass on to handle. */
} TlRequest;

/* NULL when absent. */
const char *tl_request_header(const TlRequest *request, const char *name);
const char *tl_request_query(const TlRequest *request, const char *name);

/* Each request is answered once. These copy body, and take json and file. */
void tl_respond(TlRequest *request, guint status, const char *type, const void *body, size_t size);
void tl_respond_json(TlRequest *request, guint status, json_t *json);
void tl_respond_file(TlRequest *request, int file);
void tl_respond_error(TlRequest *request, guint status, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef struct {
    const char *address; /* HOST:PORT, [IPV6]:PORT or :PORT for every interface. Port 0 takes a free one. */
    const TlConfig *config;
    gboolean loopback_only;        /* Any other address is refused, for want of a token. */
    const char *certificate, *key; /* PEM files, for TLS; or NULL. */
    /* Optional. Sees the headers before the body is read, and may answer. */
    void (*admit)(void *user, TlRequest *request);
    /* What it leaves unanswered gets 404. */
    void (*handle)(void *user, TlRequest *request);
    void *user;
} TlServerOptions;

typedef struct TlServer TlServer;

TlServer *tl_server_start(const TlServerOptions *options, GError **error);
const char *tl_server_url(const TlServer *server);

/* Waits for the handlers that are running. */
void tl_server_stop(TlServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlServer, tl_server_stop)
