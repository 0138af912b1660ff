/* warehouse.h: SQL statements over Databricks' and Snowflake's REST APIs. One thread uses each warehouse. */
#pragma once

#include "common/sink/file_store.h"

typedef struct TlWarehouse TlWarehouse;

struct TlWarehouse {
    const TlEndpoint *endpoint;
    TlHttp *http;
    char *token; /* One that was fetched or signed, and when to replace it. */
    TlTime renewal;
};

/* Does no I/O. */
TlWarehouse *tl_warehouse_new(const TlEndpoint *endpoint);
void tl_warehouse_free(TlWarehouse *warehouse);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlWarehouse, tl_warehouse_free)

/* Returns when the statement has ended, however long that takes. It may run more than once. */
gboolean tl_warehouse_execute(TlWarehouse *warehouse, const char *sql, GError **error);

/* A Databricks endpoint's volume. */
TlFileStore *tl_volume_store_new(const TlEndpoint *endpoint, GError **error);

/* The rest is shared by the files that implement this one. */

gboolean tl_databricks_execute(TlWarehouse *warehouse, const char *sql, GError **error);
gboolean tl_snowflake_execute(TlWarehouse *warehouse, const char *sql, GError **error);

/* The endpoint's own token, or an OAuth one. */
const char *tl_databricks_token(TlWarehouse *warehouse, GError **error);

/* The endpoint's URL with a path after it. The caller frees it. */
char *tl_warehouse_url(const TlWarehouse *warehouse, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A request with the endpoint's certificates, and retries. */
TlHttpRequest tl_warehouse_request(const TlWarehouse *warehouse, const char *method, const char *url,
                                   const char *token);

/* The body of a statement's request: sql, and those of the endpoint's settings in keys (NULL-terminated) that it has.
 */
json_t *tl_warehouse_statement(const TlWarehouse *warehouse, const char *sql, const char *const *keys);

/* Sleeps before the next poll or attempt, for longer as count grows. */
void tl_warehouse_pause(guint count);
