/* libcurl signs the path and query just as they are given, so they are escaped and sorted here. */
#include <openssl/sha.h>

#include "common/base/error.h"
#include "common/sink/file_store.h"

enum {
    RETRIES = 4,
    PARTS_MAX = 10000,
    PART_MIB_MIN = 5,
    PART_MIB_MAX = 4096
};

typedef struct {
    TlFileStore store;
    TlHttp *http;
    const TlEndpoint *endpoint;
    const char *region, *bucket;
    char *bucket_url, *prefix; /* The prefix is empty, or ends in a slash. */
    size_t part_size;
    GHashTable *conditions; /* A key being extended, to the header that holds only while it is as it was read. */
} S3Store;

/* Everything that a request borrows. */
typedef struct {
    TlHttpRequest request;
    char *url;
    GPtrArray *headers;
} Call;

static void
clear_call(Call *call)
{
    g_free(call->url);
    g_ptr_array_unref(call->headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, clear_call)

static const char *
setting_or_variable(const TlEndpoint *endpoint, const char *key, const char *variable)
{
    /* Keys from the configuration never mix with a token from the environment. */
    return tl_endpoint_string(endpoint, key,
                              tl_endpoint_string(endpoint, "access_key", NULL) ? NULL : g_getenv(variable));
}

static char *
escape_key(const S3Store *self, const char *key)
{
    g_autofree char *whole = g_strconcat(self->prefix, key, NULL);
    return g_uri_escape_string(whole, "/", FALSE);
}

static char *
content_hash_header(TlText body)
{
    guchar digest[SHA256_DIGEST_LENGTH];
    SHA256((const guchar *)body.data, body.length, digest);
    GString *header = g_string_new("x-amz-content-sha256: ");
    for (size_t i = 0; i < sizeof digest; i++)
        g_string_append_printf(header, "%02x", digest[i]);
    return g_string_free(header, FALSE);
}

/* key is NULL for the bucket itself; query and header may be NULL. */
static Call
prepare(const S3Store *self, const char *method, const char *key, const char *query, const char *header, TlText body)
{
    g_autofree char *path = key != NULL ? escape_key(self, key) : g_strdup("");
    Call call = {.url = g_strconcat(self->bucket_url, "/", path, query != NULL ? "?" : NULL, query, NULL),
                 .headers = g_ptr_array_new_with_free_func(g_free)};
    const char *token = setting_or_variable(self->endpoint, "session_token", "AWS_SESSION_TOKEN");
    g_ptr_array_add(call.headers, content_hash_header(body));
    if (method[0] == 'P')
        g_ptr_array_add(call.headers, g_strdup("Content-Type: application/octet-stream"));
    if (token != NULL)
        g_ptr_array_add(call.headers, g_strconcat("x-amz-security-token: ", token, NULL));
    g_ptr_array_add(call.headers, g_strdup(header));
    g_ptr_array_add(call.headers, NULL);
    const char *user = setting_or_variable(self->endpoint, "access_key", "AWS_ACCESS_KEY_ID");
    call.request = (TlHttpRequest){
        .method = method,
        .url = call.url,
        .headers = (const char *const *)call.headers->pdata,
        .body = body,
        .user = user,
        .password = setting_or_variable(self->endpoint, "secret_key", "AWS_SECRET_ACCESS_KEY"),
        .aws_region = user != NULL ? self->region : NULL,
        .ca_file = tl_endpoint_string(self->endpoint, "ca_file", NULL),
        .retries = RETRIES,
    };
    return call;
}

static gboolean
has_error(const TlHttpResponse *response, const char *code)
{
    const char *cursor = response->body->str;
    g_autofree char *found = tl_http_xml_text(&cursor, "Code");
    return found != NULL && (code == NULL || g_str_equal(found, code));
}

/* A copy or an assembly that fails after its status was sent is a 200 that holds an error. */
static gboolean
succeeded(const Call *call, const TlHttpResponse *response, GError **error)
{
    if (response == NULL)
        return FALSE;
    if (response->status / 100 == 2 && !has_error(response, NULL))
        return TRUE;
    g_autoptr(GError) failure = NULL;
    tl_http_refused(&call->request, response, &failure);
    gboolean passes = response->status == 200 || response->status == 409 || has_error(response, "RequestTimeout");
    return tl_fail(error, passes ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL, "%s", failure->message);
}

/* Sends what makes the object appear. */
static gboolean
send_final(S3Store *self, Call *call, gboolean *taken, GError **error)
{
    g_autoptr(TlHttpResponse) response = tl_http_send(self->http, &call->request, error);
    gboolean exists = response != NULL && response->status == 412;
    if (taken != NULL && (*taken = exists))
        return TRUE;
    if (exists)
        return tl_fail(error, TL_ERROR_TRANSIENT,
                       "a file in %s changed while this run was adding to it; see whether it has the rows, and if not, "
                       "run again",
                       self->store.location);
    return succeeded(call, response, error);
}

static gboolean
put_parts(S3Store *self, const char *key, const char *upload, TlText content, GString *manifest, GError **error)
{
    size_t part_size = MAX(self->part_size, content.length / PARTS_MAX + 1);
    for (size_t at = 0, number = 1; at < content.length; at += part_size, number++) {
        g_autofree char *query = g_strdup_printf("partNumber=%zu&%s", number, upload);
        TlText part = {content.data + at, MIN(part_size, content.length - at)};
        g_auto(Call) call = prepare(self, "PUT", key, query, NULL, part);
        g_autoptr(TlHttpResponse) response = tl_http_send(self->http, &call.request, error);
        if (!succeeded(&call, response, error))
            return FALSE;
        g_string_append_printf(manifest, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", number,
                               response->etag != NULL ? response->etag : "");
    }
    return TRUE;
}

static gboolean
put_in_parts(S3Store *self, const char *key, const char *condition, TlText content, gboolean *taken, GError **error)
{
    g_auto(Call) start = prepare(self, "POST", key, "uploads=", NULL, tl_text(""));
    g_autoptr(TlHttpResponse) started = tl_http_send(self->http, &start.request, error);
    if (!succeeded(&start, started, error))
        return FALSE;
    const char *cursor = started->body->str;
    g_autofree char *id = tl_http_xml_text(&cursor, "UploadId");
    g_autofree char *escaped = g_uri_escape_string(id != NULL ? id : "", NULL, FALSE);
    g_autofree char *upload = g_strconcat("uploadId=", escaped, NULL);
    g_autoptr(GString) manifest = g_string_new("<CompleteMultipartUpload>");
    gboolean done = put_parts(self, key, upload, content, manifest, error);
    if (done) {
        g_string_append(manifest, "</CompleteMultipartUpload>");
        g_auto(Call) complete = prepare(self, "POST", key, upload, condition, tl_text(manifest->str));
        done = send_final(self, &complete, taken, error);
    }
    if (!done || (taken != NULL && *taken)) {
        g_auto(Call) cancel = prepare(self, "DELETE", key, upload, NULL, tl_text(""));
        g_autoptr(TlHttpResponse) ignored G_GNUC_UNUSED = tl_http_send(self->http, &cancel.request, NULL);
    }
    return done;
}

static gboolean
put_object(TlFileStore *store, const char *key, TlSpool *content, gboolean *taken, GError **error)
{
    S3Store *self = (S3Store *)store;
    const char *condition = taken != NULL ? "If-None-Match: *" : g_hash_table_lookup(self->conditions, key);
    g_autoptr(GBytes) bytes = tl_spool_map(content, error);
    if (bytes == NULL)
        return FALSE;
    if (g_bytes_get_size(bytes) > self->part_size)
        return put_in_parts(self, key, condition, tl_bytes_text(bytes), taken, error);
    g_auto(Call) call = prepare(self, "PUT", key, NULL, condition, tl_bytes_text(bytes));
    return send_final(self, &call, taken, error);
}

static gboolean
get_object(TlFileStore *store, const char *key, gboolean to_extend, GBytes **bytes, GError **error)
{
    S3Store *self = (S3Store *)store;
    g_auto(Call) call = prepare(self, "GET", key, NULL, NULL, tl_text(""));
    g_autoptr(TlHttpResponse) response = tl_file_store_download(store, self->http, &call.request, bytes, error);
    if (response == NULL || (!has_error(response, "NoSuchKey") && !succeeded(&call, response, error)))
        return FALSE;
    if (to_extend && (*bytes == NULL || response->etag != NULL))
        g_hash_table_insert(self->conditions, g_strdup(key),
                            *bytes != NULL ? g_strconcat("If-Match: ", response->etag, NULL)
                                           : g_strdup("If-None-Match: *"));
    return TRUE;
}

static gboolean
remove_object(TlFileStore *store, const char *key, GError **error)
{
    S3Store *self = (S3Store *)store;
    g_auto(Call) call = prepare(self, "DELETE", key, NULL, NULL, tl_text(""));
    g_autoptr(TlHttpResponse) response = tl_http_send(self->http, &call.request, error);
    return (response != NULL && has_error(response, "NoSuchKey")) || succeeded(&call, response, error);
}

static gboolean
move_object(TlFileStore *store, const char *from, const char *to, GError **error)
{
    S3Store *self = (S3Store *)store;
    g_autofree char *source = escape_key(self, from);
    g_autofree char *header = g_strdup_printf("x-amz-copy-source: /%s/%s", self->bucket, source);
    g_auto(Call) call = prepare(self, "PUT", to, NULL, header, tl_text(""));
    g_autoptr(TlHttpResponse) response = tl_http_send(self->http, &call.request, error);
    /* The source is gone, which servers say in different ways, or it is too large to copy in one request. */
    if (response != NULL && (response->status == 400 || response->status == 404))
        return tl_file_store_move_by_copy(store, from, to, error);
    return succeeded(&call, response, error) && remove_object(store, from, error);
}

static gboolean
list_objects(TlFileStore *store, const char *folder, GPtrArray *names, GError **error)
{
    S3Store *self = (S3Store *)store;
    g_autofree char *prefix = g_strconcat(self->prefix, folder, "/", NULL);
    g_autofree char *token = NULL;
    do {
        g_autoptr(GString) query = g_string_new(token != NULL ? "continuation-token=" : "");
        if (token != NULL)
            g_string_append_c(g_string_append_uri_escaped(query, token, NULL, FALSE), '&');
        g_string_append_uri_escaped(g_string_append(query, "delimiter=%2F&list-type=2&prefix="), prefix, NULL, FALSE);
        g_auto(Call) call = prepare(self, "GET", NULL, query->str, NULL, tl_text(""));
        g_autoptr(TlHttpResponse) response = tl_http_send(self->http, &call.request, error);
        if (!succeeded(&call, response, error))
            return FALSE;
        const char *cursor = response->body->str;
        for (char *key; (key = tl_http_xml_text(&cursor, "Key")) != NULL; g_free(key))
            if (!g_str_has_suffix(key, "/"))
                g_ptr_array_add(names, g_path_get_basename(key));
        g_free(token);
        cursor = response->body->str;
        token = tl_http_xml_text(&cursor, "NextContinuationToken");
    } while (token != NULL && *token != '\0');
    return TRUE;
}

static void
free_s3_store(TlFileStore *store)
{
    S3Store *self = (S3Store *)store;
    tl_http_free(self->http);
    g_free(self->bucket_url);
    g_free(self->prefix);
    g_hash_table_unref(self->conditions);
    g_free(self);
}

static char *
find_bucket_url(const TlEndpoint *endpoint, const char *bucket, const char *region)
{
    const char *url = tl_endpoint_string(endpoint, "url", NULL);
    if (url != NULL)
        return g_build_path("/", url, bucket, NULL);
    /* AWS's certificate does not cover a host name with a dotted bucket in it. */
    if (strchr(bucket, '.') != NULL)
        return g_strdup_printf("https://s3.%s.amazonaws.com/%s", region, bucket);
    return g_strdup_printf("https://%s.s3.%s.amazonaws.com", bucket, region);
}

TlFileStore *
tl_s3_store_new(const TlEndpoint *endpoint, GError **error)
{
    static const TlFileStoreOps ops = {put_object, get_object, move_object, list_objects, remove_object, free_s3_store};
    guint64 part_mib;
    if (!g_ascii_string_to_unsigned(tl_endpoint_string(endpoint, "part_size", "64"), 10, PART_MIB_MIN, PART_MIB_MAX,
                                    &part_mib, NULL)) {
        tl_fail(error, TL_ERROR_INVALID, "endpoints.%s.part_size must be a number of MiB from %d to %d", endpoint->name,
                PART_MIB_MIN, PART_MIB_MAX);
        return NULL;
    }
    S3Store *self = g_new0(S3Store, 1);
    self->http = tl_http_new();
    self->endpoint = endpoint;
    self->region = tl_endpoint_string(endpoint, "region", g_getenv("AWS_REGION") ?: "us-east-1");
    self->bucket = tl_endpoint_string(endpoint, "bucket", "");
    self->bucket_url = find_bucket_url(endpoint, self->bucket, self->region);
    const char *prefix = tl_endpoint_string(endpoint, "prefix", "");
    prefix += strspn(prefix, "/");
    self->prefix = *prefix != '\0' ? g_build_path("/", prefix, "/", NULL) : g_strdup("");
    self->part_size = part_mib << 20;
    self->conditions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->store =
        (TlFileStore){&ops, tl_scratch_new(g_get_tmp_dir()), g_strdup_printf("s3://%s/%s", self->bucket, self->prefix)};
    return &self->store;
}
