/* Databricks' OAuth and Statement Execution APIs. */
#include "common/base/error.h"
#include "common/sink/warehouse.h"

static gboolean
fetch_token(TlWarehouse *warehouse, const char *client, GError **error)
{
    g_autofree char *url = tl_warehouse_url(warehouse, "oidc/v1/token");
    TlHttpRequest request = tl_warehouse_request(warehouse, "POST", url, NULL);
    request.user = client;
    request.password = tl_endpoint_string(warehouse->endpoint, "client_secret", "");
    request.body = tl_text("grant_type=client_credentials&scope=all-apis");
    g_autoptr(TlHttpResponse) response = tl_http_send(warehouse->http, &request, error);
    if (response == NULL)
        return FALSE;
    g_autoptr(json_t) answer = tl_http_json(response);
    const char *token = json_string_value(json_object_get(answer, "access_token"));
    if (token == NULL)
        return tl_http_refused(&request, response, error);
    g_free(warehouse->token);
    warehouse->token = g_strdup(token);
    json_int_t seconds = json_integer_value(json_object_get(answer, "expires_in"));
    warehouse->renewal = g_get_real_time() + CLAMP(seconds, 0, 3600) * TL_SECOND / 2;
    return TRUE;
}

const char *
tl_databricks_token(TlWarehouse *warehouse, GError **error)
{
    const char *token = tl_endpoint_string(warehouse->endpoint, "token", NULL);
    const char *client = tl_endpoint_string(warehouse->endpoint, "client_id", NULL);
    if (token != NULL)
        return token;
    if (client == NULL) {
        tl_fail(error, TL_ERROR_FATAL, "endpoints.%s needs a token, or a client_id and client_secret",
                warehouse->endpoint->name);
        return NULL;
    }
    return g_get_real_time() < warehouse->renewal || fetch_token(warehouse, client, error) ? warehouse->token : NULL;
}

/* Submits body, or with NULL polls the statement with that id. */
static json_t *
call(TlWarehouse *warehouse, const char *id, const char *body, GError **error)
{
    const char *token = tl_databricks_token(warehouse, error);
    if (token == NULL)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(id, NULL, FALSE);
    g_autofree char *url = tl_warehouse_url(warehouse, "api/2.0/sql/statements%s%s", body ? "" : "/", escaped);
    TlHttpRequest request = tl_warehouse_request(warehouse, body != NULL ? "POST" : "GET", url, token);
    request.headers = (const char *[]){"Content-Type: application/json", NULL};
    request.body = tl_text(body != NULL ? body : "");
    g_autoptr(TlHttpResponse) response = tl_http_send(warehouse->http, &request, error);
    g_autoptr(json_t) answer = response != NULL ? tl_http_json(response) : NULL;
    if (response != NULL && response->status == 200 && json_is_string(json_object_get(answer, "statement_id")))
        return g_steal_pointer(&answer);
    if (response != NULL)
        tl_http_refused(&request, response, error);
    return NULL;
}

static const char *
text_field(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static gboolean
fail_statement(const json_t *status, const char *sql, GError **error)
{
    static const char *const passing[] = {"TEMPORARILY_UNAVAILABLE",
                                          "WORKSPACE_TEMPORARILY_UNAVAILABLE",
                                          "SERVICE_UNDER_MAINTENANCE",
                                          "RESOURCE_EXHAUSTED",
                                          "DEADLINE_EXCEEDED",
                                          "ABORTED",
                                          "IO_ERROR",
                                          NULL};
    const json_t *cause = json_object_get(status, "error");
    const char *state = text_field(status, "state"), *message = text_field(cause, "message");
    /* Workers that load one table at once conflict now and then. */
    gboolean passes = g_str_equal(state, "CANCELED") || g_strv_contains(passing, text_field(cause, "error_code")) ||
                      g_regex_match_simple("DELTA_CONCURRENT|DELTA_(METADATA|PROTOCOL)_CHANGED|COPY_INTO_DUPLICATED|"
                                           "(Concurrent\\w+|MetadataChanged)Exception",
                                           message, 0, 0);
    return tl_fail(error, passes ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL, "the statement \"%.*s\" ended as %s: %s",
                   (int)strcspn(sql, "\n"), sql, state, message);
}

gboolean
tl_databricks_execute(TlWarehouse *warehouse, const char *sql, GError **error)
{
    g_autoptr(json_t) request =
        tl_warehouse_statement(warehouse, sql, (const char *[]){"warehouse_id", "catalog", "schema", NULL});
    json_object_set_new(request, "wait_timeout", json_string("10s"));
    g_autofree char *body = json_dumps(request, JSON_COMPACT);
    g_autoptr(json_t) answer = call(warehouse, "", body, error);
    /* A statement that failed is still an HTTP 200. */
    for (guint polls = 0; answer != NULL; polls++) {
        const json_t *status = json_object_get(answer, "status");
        const char *state = text_field(status, "state");
        if (g_str_equal(state, "SUCCEEDED") || g_str_equal(state, "CLOSED"))
            return TRUE;
        if (!g_str_equal(state, "PENDING") && !g_str_equal(state, "RUNNING"))
            return fail_statement(status, sql, error);
        tl_warehouse_pause(polls);
        g_autoptr(json_t) last = answer;
        answer = call(warehouse, text_field(last, "statement_id"), NULL, error);
    }
    return FALSE;
}
