/* lake.h: where a lakehouse's files land, and the statements that load them.
 *
 * Both services remember which files a table has loaded, and skip those. A file's name always means the same bytes, so
 * loading again after a crash repeats no row. */
#pragma once

#include "common/sink/file_store.h"
#include "common/sink/sink.h"

static inline gboolean
tl_is_lake(const TlEndpoint *endpoint)
{
    return endpoint->type == TL_ENDPOINT_DATABRICKS || endpoint->type == TL_ENDPOINT_SNOWFLAKE;
}

TlIngest tl_lake_ingest(const TlPlan *plan);

/* The name of the folder that holds all of a table's files. into is a write's target, or NULL. */
const char *tl_lake_dataset(const TlPlan *plan, const char *into);

/* The dataset's table, with the endpoint's catalog or database and schema where it has them. The caller frees it. */
char *tl_lake_table(const TlPlan *plan, const TlEndpoint *endpoint, const char *dataset);

/* The write's rows, each with its folder as its target: the dataset, any name of its own, and any date folders. */
TlRows tl_lake_route(const TlWrite *write, TlArena *arena);

typedef struct TlLake TlLake;

/* Borrows both. Does no I/O. */
TlLake *tl_lake_new(const TlEndpoint *endpoint, const TlFileStore *store);
void tl_lake_free(TlLake *lake);

/* Loads the files with these keys, which lie in the dataset's folder, as the plan says. */
gboolean tl_lake_load(TlLake *lake, const TlPlan *plan, const char *dataset, const GPtrArray *keys, GError **error);
