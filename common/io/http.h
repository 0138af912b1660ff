/* http.h: an HTTP client, on libcurl. One thread uses each, and it keeps connections open between requests. */
#pragma once

#include "common/base/settings.h"

typedef struct TlHttp TlHttp;

TlHttp *tl_http_new(void);
void tl_http_free(TlHttp *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlHttp, tl_http_free)

/* All but url may be left zero. */
typedef struct {
    const char *method; /* GET unless given. */
    const char *url;
    const char *const *headers; /* "Name: value", NULL-terminated. */
    TlText body;
    const char *bearer;          /* A token. */
    const char *user, *password; /* For basic authentication, or the keys for aws_region. */
    const char *aws_region;      /* Signs the request for S3. */
    const char *ca_file;         /* In place of the system's certificates. */
    guint retries;               /* After an outage, with a growing pause. Only for a request that is safe to repeat. */
    TlTime patience;             /* How long the server may stay silent; a minute unless given. */
    FILE *download;              /* Takes the body of a 200, in place of the response. */
    gboolean any_status;         /* Gives the response even when its status means an outage. */
} TlHttpRequest;

typedef struct {
    long status;
    GString *body;
    char *etag; /* NULL without one. */
} TlHttpResponse;

void tl_http_response_free(TlHttpResponse *response);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlHttpResponse, tl_http_response_free)

/* NULL with TL_ERROR_TRANSIENT for an outage, which includes the statuses 408, 429, 500, 502, 503 and 504, or with
 * TL_ERROR_FATAL for a bad address or certificate. Any other status is the caller's to judge. Follows no redirect.
 * Errors name the server, and never a credential. */
TlHttpResponse *tl_http_send(TlHttp *http, const TlHttpRequest *request, GError **error);

/* The body as JSON, or NULL if it is not. The caller owns the reference. */
json_t *tl_http_json(const TlHttpResponse *response);

/* Sets a TL_ERROR_FATAL with the server, the status and the server's own message, and returns FALSE. */
gboolean tl_http_refused(const TlHttpRequest *request, const TlHttpResponse *response, GError **error);

/* The text of the first <name> element at or after *cursor, which moves past it. NULL if none; the caller frees it. */
char *tl_http_xml_text(const char **cursor, const char *name);

/* The URL with no user, password or query, to show. The caller frees it. */
char *tl_http_public_url(const char *url);
