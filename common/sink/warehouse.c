#include "common/sink/warehouse.h"

#include "common/base/error.h"

enum {
    REQUEST_RETRIES = 4,
    STATEMENT_RETRIES = 2
};

TlWarehouse *
tl_warehouse_new(const TlEndpoint *endpoint)
{
    TlWarehouse *warehouse = g_new0(TlWarehouse, 1);
    warehouse->endpoint = endpoint;
    warehouse->http = tl_http_new();
    return warehouse;
}

void
tl_warehouse_free(TlWarehouse *warehouse)
{
    tl_http_free(warehouse->http);
    g_free(warehouse->token);
    g_free(warehouse);
}

char *
tl_warehouse_url(const TlWarehouse *warehouse, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_build_path("/", tl_endpoint_string(warehouse->endpoint, "url", ""), path, NULL);
}

TlHttpRequest
tl_warehouse_request(const TlWarehouse *warehouse, const char *method, const char *url, const char *token)
{
    return (TlHttpRequest){.method = method,
                           .url = url,
                           .bearer = token,
                           .ca_file = tl_endpoint_string(warehouse->endpoint, "ca_file", NULL),
                           .retries = REQUEST_RETRIES,
                           .patience = 2 * TL_MINUTE};
}

json_t *
tl_warehouse_statement(const TlWarehouse *warehouse, const char *sql, const char *const *keys)
{
    json_t *body = json_pack("{ss}", "statement", sql);
    for (; *keys != NULL; keys++)
        if (tl_endpoint_string(warehouse->endpoint, *keys, NULL) != NULL)
            json_object_set_new(body, *keys, json_string(tl_endpoint_string(warehouse->endpoint, *keys, NULL)));
    return body;
}

void
tl_warehouse_pause(guint count)
{
    g_usleep((gulong)(50 * TL_MILLISECOND) << MIN(count, 6));
}

gboolean
tl_warehouse_execute(TlWarehouse *warehouse, const char *sql, GError **error)
{
    gboolean snowflake = warehouse->endpoint->type == TL_ENDPOINT_SNOWFLAKE;
    for (guint attempt = 0;; attempt++) {
        g_autoptr(GError) failure = NULL;
        if ((snowflake ? tl_snowflake_execute : tl_databricks_execute)(warehouse, sql, &failure))
            return TRUE;
        if (attempt == STATEMENT_RETRIES || failure->code != TL_ERROR_TRANSIENT)
            return tl_fail(error, failure->code, "endpoint \"%s\": %s", warehouse->endpoint->name, failure->message);
        tl_warehouse_pause(attempt + 2);
    }
}
