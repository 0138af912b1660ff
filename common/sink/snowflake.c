/* Snowflake's SQL API, with a token or a key pair. */
#include <openssl/pem.h>

#include "common/base/error.h"
#include "common/sink/warehouse.h"

enum {
    TOKEN_SECONDS = 3000
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static void
append_base64url(GString *out, const void *data, size_t size)
{
    g_autofree char *text = g_base64_encode(data, size);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    g_string_append_len(out, text, (gssize)strcspn(text, "="));
}

static char *
fingerprint(const EVP_PKEY *key)
{
    guchar *der = NULL, digest[SHA256_DIGEST_LENGTH];
    int size = i2d_PUBKEY(key, &der);
    SHA256(der, (size_t)MAX(size, 0), digest);
    OPENSSL_free(der);
    return g_base64_encode(digest, sizeof digest);
}

static char *
claims_text(const char *account, const char *user, const EVP_PKEY *key)
{
    /* The account goes without its region. */
    g_autofree char *name = g_strdup_printf("%.*s.%s", (int)strcspn(account, "."), account, user);
    g_autofree char *subject = g_ascii_strup(name, -1), *print = fingerprint(key);
    json_int_t now = g_get_real_time() / TL_SECOND;
    g_autoptr(json_t) claims = json_pack("{ss++sssIsI}", "iss", subject, ".SHA256:", print, "sub", subject, "iat", now,
                                         "exp", now + TOKEN_SECONDS);
    return json_dumps(claims, JSON_COMPACT);
}

static gboolean
sign_token(TlWarehouse *warehouse, GError **error)
{
    const TlEndpoint *endpoint = warehouse->endpoint;
    const char *account = tl_endpoint_string(endpoint, "account", NULL),
               *user = tl_endpoint_string(endpoint, "user", NULL);
    const char *path = tl_endpoint_string(endpoint, "private_key_file", NULL);
    if (account == NULL || user == NULL || path == NULL)
        return tl_fail(error, TL_ERROR_FATAL, "give it a token, or an account, a user and a private_key_file");
    g_autoptr(FILE) file = fopen(path, "re");
    if (file == NULL)
        return tl_fail_errno(error, "read", path);
    g_autoptr(EVP_PKEY) key =
        PEM_read_PrivateKey(file, NULL, NULL, (void *)tl_endpoint_string(endpoint, "private_key_password", ""));
    if (key == NULL || !EVP_PKEY_is_a(key, "RSA"))
        return tl_fail(error, TL_ERROR_FATAL, "%s is not an RSA key in PEM, or private_key_password is wrong", path);

    const char *header = "{\"alg\":\"RS256\",\"typ\":\"JWT\"}";
    g_autofree char *claims = claims_text(account, user, key);
    g_autoptr(GString) token = g_string_new(NULL);
    append_base64url(token, header, strlen(header));
    append_base64url(g_string_append_c(token, '.'), claims, strlen(claims));
    size_t size = (size_t)EVP_PKEY_get_size(key);
    g_autofree guchar *signature = g_malloc(size);
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    if (EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(signer, signature, &size, (const guchar *)token->str, token->len) != 1)
        return tl_fail(error, TL_ERROR_FATAL, "could not sign with the key in %s", path);
    append_base64url(g_string_append_c(token, '.'), signature, size);
    g_free(warehouse->token);
    warehouse->token = g_strdup(token->str);
    warehouse->renewal = g_get_real_time() + TOKEN_SECONDS * TL_SECOND / 2;
    return TRUE;
}

/* A POST if there is a body. The status is then 200 (done), 202 (running) or 422 (failed). */
static TlHttpResponse *
call(TlWarehouse *warehouse, const char *url, const char *body, GError **error)
{
    const char *token = tl_endpoint_string(warehouse->endpoint, "token", NULL);
    if (token == NULL && g_get_real_time() >= warehouse->renewal && !sign_token(warehouse, error))
        return NULL;
    const char *type = token != NULL ? tl_endpoint_string(warehouse->endpoint, "token_type", NULL) : "KEYPAIR_JWT";
    g_autofree char *type_header =
        type != NULL ? g_strconcat("X-Snowflake-Authorization-Token-Type: ", type, NULL) : NULL;
    TlHttpRequest request =
        tl_warehouse_request(warehouse, body != NULL ? "POST" : "GET", url, token ?: warehouse->token);
    request.headers = (const char *[]){"Content-Type: application/json", "Accept: application/json", type_header, NULL};
    request.body = tl_text(body != NULL ? body : "");
    g_autoptr(TlHttpResponse) response = tl_http_send(warehouse->http, &request, error);
    if (response == NULL || response->status == 200 || response->status == 202 || response->status == 422)
        return g_steal_pointer(&response);
    tl_http_refused(&request, response, error);
    return NULL;
}

gboolean
tl_snowflake_execute(TlWarehouse *warehouse, const char *sql, GError **error)
{
    g_autoptr(json_t) request =
        tl_warehouse_statement(warehouse, sql, (const char *[]){"role", "warehouse", "database", "schema", NULL});
    g_autofree char *body = json_dumps(request, JSON_COMPACT), *id = g_uuid_string_random();
    /* With these two, a request that is sent again does not run again. */
    g_autofree char *url = tl_warehouse_url(warehouse, "api/v2/statements?requestId=%s&retry=true", id);
    for (guint polls = 0;; polls++) {
        g_autoptr(TlHttpResponse) response = call(warehouse, url, polls == 0 ? body : NULL, error);
        if (response == NULL)
            return FALSE;
        g_autoptr(json_t) answer = tl_http_json(response);
        const char *handle = json_string_value(json_object_get(answer, "statementHandle"));
        if (response->status == 422 || handle == NULL)
            return tl_fail(error, TL_ERROR_FATAL, "the statement \"%.*s\" failed: %s", (int)strcspn(sql, "\n"), sql,
                           json_string_value(json_object_get(answer, "message")) ?: "the url is not Snowflake's");
        if (response->status == 200)
            return TRUE;
        g_autofree char *escaped = g_uri_escape_string(handle, NULL, FALSE);
        g_free(url);
        url = tl_warehouse_url(warehouse, "api/v2/statements/%s", escaped);
        tl_warehouse_pause(polls);
    }
}
