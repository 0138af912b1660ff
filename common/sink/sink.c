#include "common/sink/sink.h"

#include "common/io/registry.h"
#include "common/sink/file_sink.h"
#include "common/sink/lake.h"
#include "common/sink/postgres_sink.h"
#include "common/sink/topic_sink.h"
#include "common/sink/warehouse.h"

TlSink *
tl_sink_open(const TlSinkOptions *options, GError **error)
{
    TlEndpointType type = options->path != NULL ? TL_ENDPOINT_FILES : options->destination.endpoint->type;
    if (type == TL_ENDPOINT_POSTGRES)
        return tl_postgres_sink_open(options, error);
    if (type == TL_ENDPOINT_KAFKA)
        return tl_topic_sink_open(options, error);
    return tl_file_sink_open(options, error);
}

void
tl_sink_free(TlSink *sink)
{
    if (sink != NULL)
        sink->ops->free(sink);
}

gboolean
tl_sink_write(TlSink *sink, const TlWrite *write, const TlRejects *rejects, GError **error)
{
    return sink->ops->stage(sink, sink->ops->encode(sink, write, rejects), rejects, error);
}

gboolean
tl_sink_forget(const TlSinkOptions *options, GError **error)
{
    TlEndpointType type = options->destination.endpoint->type;
    /* A topic's checkpoints are in one of the task's own topics, and go with those. */
    if (options->incarnation == NULL || type == TL_ENDPOINT_KAFKA || type == TL_ENDPOINT_STDOUT)
        return TRUE;
    return (type == TL_ENDPOINT_POSTGRES ? tl_postgres_sink_forget : tl_file_sink_forget)(options, error);
}

gboolean
tl_sink_test_endpoint(const TlConfig *config, const TlEndpoint *endpoint, GError **error)
{
    if (endpoint->type == TL_ENDPOINT_REGISTRY) {
        g_autoptr(TlRegistry) registry = tl_registry_open(config, endpoint->name, error);
        return registry != NULL && tl_registry_test(registry, error);
    }
    if (endpoint->type != TL_ENDPOINT_S3 && !tl_is_lake(endpoint) && !tl_endpoint_string(endpoint, "root", NULL))
        return TRUE;
    g_autoptr(TlFileStore) store = tl_file_store_open(config, endpoint, NULL, FALSE, error);
    if (store == NULL || !tl_file_store_test(store, error))
        return FALSE;
    if (endpoint->type != TL_ENDPOINT_SNOWFLAKE && tl_endpoint_string(endpoint, "warehouse_id", NULL) == NULL)
        return TRUE;
    g_autoptr(TlWarehouse) warehouse = tl_warehouse_new(endpoint);
    return tl_warehouse_execute(warehouse, "SELECT 1", error);
}
