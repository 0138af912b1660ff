#include "worker/source_schemas.h"

#include "common/base/error.h"

static char *
fetch_schema(void *user, const char *schema, GError **error)
{
    TlSourceSchemas *schemas = user;
    const char *name = schemas->loop->plan->source->registry;
    if (name == NULL) {
        tl_fail(error, TL_ERROR_DATA, "the message has the schema %s, but the task names no source.registry", schema);
        return NULL;
    }
    if (schemas->registry == NULL)
        schemas->registry = tl_registry_open(schemas->loop->host->config, name, error);
    return schemas->registry != NULL ? g_strdup(tl_registry_fetch(schemas->registry, schema, error)) : NULL;
}

TlSchemaFinder
tl_source_schemas_finder(TlSourceSchemas *schemas)
{
    return (TlSchemaFinder){schemas->loop->plan->source->registry != NULL ? fetch_schema : NULL, schemas};
}

void
tl_source_schemas_clear(TlSourceSchemas *schemas)
{
    g_clear_pointer(&schemas->registry, tl_registry_free);
}
