#include "common/io/http.h"

#include <curl/curl.h>

#include "common/base/error.h"
#include "common/io/config.h"

enum {
    CONNECT_SECONDS = 10,
    MESSAGE_MAX = 500
};

struct TlHttp {
    CURL *curl;
};

typedef struct {
    CURL *curl;
    FILE *download;
    GString *body;
} Receiver;

static void *
start_curl(void *unused)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return unused;
}

TlHttp *
tl_http_new(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_curl, NULL);
    TlHttp *http = g_new0(TlHttp, 1);
    http->curl = curl_easy_init();
    return http;
}

void
tl_http_free(TlHttp *http)
{
    curl_easy_cleanup(http->curl);
    g_free(http);
}

void
tl_http_response_free(TlHttpResponse *response)
{
    g_string_free(response->body, TRUE);
    g_free(response->etag);
    g_free(response);
}

char *
tl_http_public_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (uri == NULL || g_uri_get_host(uri) == NULL)
        return g_strdup("an address that is not an http:// or https:// URL");
    return g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY | G_URI_HIDE_FRAGMENT);
}

char *
tl_http_xml_text(const char **cursor, const char *name)
{
    g_autofree char *tag = g_strdup_printf("<%s>", name);
    const char *at = strstr(*cursor, tag);
    if (at == NULL)
        return NULL;
    at += strlen(tag);
    *cursor = strchrnul(at, '<');
    static const char *const entities[][2] = {{"&quot;", "\""}, {"&#34;", "\""}, {"&apos;", "'"}, {"&#39;", "'"},
                                              {"&lt;", "<"},    {"&gt;", ">"},   {"&amp;", "&"}};
    GString *text = g_string_new_len(at, *cursor - at);
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++)
        g_string_replace(text, entities[i][0], entities[i][1], 0);
    return g_string_free(text, FALSE);
}

json_t *
tl_http_json(const TlHttpResponse *response)
{
    return json_loadb(response->body->str, response->body->len, 0, NULL);
}

/* Only the field meant for people: the rest of an error's body can echo the request's credentials. */
static char *
server_message(const TlHttpResponse *response)
{
    g_autoptr(json_t) json = tl_http_json(response);
    const char *fields[] = {"message", "error_description", "error"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (json_is_string(json_object_get(json, fields[i])))
            return g_strdup(json_string_value(json_object_get(json, fields[i])));
    const char *cursor = response->body->str;
    return tl_http_xml_text(&cursor, "Message");
}

static gboolean
fail_with_status(const TlHttpRequest *request, const TlHttpResponse *response, TlErrorCode code, GError **error)
{
    g_autofree char *url = tl_http_public_url(request->url);
    g_autofree char *message = server_message(response);
    g_autofree char *shown = g_utf8_make_valid(message != NULL ? message : "", -1);
    if (g_utf8_strlen(shown, -1) > MESSAGE_MAX)
        *g_utf8_offset_to_pointer(shown, MESSAGE_MAX) = '\0';
    gboolean denied = response->status == 401 || response->status == 403;
    return tl_fail(error, code, "%s answered HTTP %ld%s%s%s", url, response->status, *shown != '\0' ? ": " : "", shown,
                   denied ? "; check the endpoint's credentials and what they permit" : "");
}

gboolean
tl_http_refused(const TlHttpRequest *request, const TlHttpResponse *response, GError **error)
{
    return fail_with_status(request, response, TL_ERROR_FATAL, error);
}

static size_t
receive(char *data, size_t size, size_t count, void *user)
{
    Receiver *receiver = user;
    long status = 0;
    curl_easy_getinfo(receiver->curl, CURLINFO_RESPONSE_CODE, &status);
    if (receiver->download != NULL && status == 200)
        return fwrite(data, size, count, receiver->download);
    tl_string_append(receiver->body, data, size * count);
    return count;
}

static gboolean
is_loopback(const char *url)
{
    g_autofree char *host = NULL;
    g_uri_split_network(url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);
    return host != NULL && (g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
                            (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host)));
}

static void
set_credentials(CURL *curl, const TlHttpRequest *request)
{
    if (request->bearer != NULL) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->bearer);
    } else if (request->user != NULL) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, request->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, request->password);
    }
    if (request->aws_region != NULL) {
        g_autofree char *scope = g_strdup_printf("aws:amz:%s:s3", request->aws_region);
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, scope);
    }
    if (request->ca_file != NULL)
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->ca_file);
}

static void
set_request(CURL *curl, const TlHttpRequest *request)
{
    const char *method = request->method != NULL ? request->method : "GET";
    TlTime patience = request->patience > 0 ? request->patience : TL_MINUTE;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tagloom/" TL_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)MAX(1, patience / TL_SECOND));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    if (is_loopback(request->url))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (request->body.length > 0 || g_str_equal(method, "POST") || g_str_equal(method, "PUT")) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.length > 0 ? request->body.data : "");
    }
    set_credentials(curl, request);
}

static gboolean
is_lasting(CURLcode code)
{
    return code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT || code == CURLE_SSL_CACERT_BADFILE ||
           code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_BAD_FUNCTION_ARGUMENT;
}

static TlHttpResponse *
send_once(CURL *curl, const TlHttpRequest *request, GError **error)
{
    g_autoptr(TlHttpResponse) response = g_new0(TlHttpResponse, 1);
    response->body = g_string_new(NULL);
    Receiver receiver = {curl, request->download, response->body};
    struct curl_slist *headers = NULL;
    for (const char *const *line = request->headers; line != NULL && *line != NULL; line++)
        headers = curl_slist_append(headers, *line);
    set_request(curl, request);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &receiver);
    CURLcode code = curl_easy_perform(curl);
    curl_slist_free_all(headers);
    if (code != CURLE_OK) {
        g_autofree char *url = tl_http_public_url(request->url);
        tl_fail(error, is_lasting(code) ? TL_ERROR_FATAL : TL_ERROR_TRANSIENT, "could not reach %s: %s", url,
                curl_easy_strerror(code));
        return NULL;
    }
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
    long status = response->status;
    if (!request->any_status && (status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504))) {
        fail_with_status(request, response, TL_ERROR_TRANSIENT, error);
        return NULL;
    }
    struct curl_header *etag;
    if (curl_easy_header(curl, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK)
        response->etag = g_strdup(etag->value);
    return g_steal_pointer(&response);
}

TlHttpResponse *
tl_http_send(TlHttp *http, const TlHttpRequest *request, GError **error)
{
    for (guint attempt = 0;; attempt++) {
        g_autoptr(GError) failure = NULL;
        TlHttpResponse *response = send_once(http->curl, request, &failure);
        if (response != NULL)
            return response;
        gboolean half_downloaded = request->download != NULL && ftell(request->download) != 0;
        if (attempt == request->retries || failure->code != TL_ERROR_TRANSIENT || half_downloaded) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        g_usleep((gulong)(100 * TL_MILLISECOND) << MIN(attempt, 6));
    }
}
