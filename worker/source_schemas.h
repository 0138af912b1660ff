/* source_schemas.h: finds the Avro schemas of a source topic's messages. */
#pragma once

#include "common/decode/decoder.h"
#include "common/io/registry.h"
#include "worker/loop.h"

/* Starts zeroed but for loop. */
typedef struct {
    TlLoop *loop;
    TlRegistry *registry;
} TlSourceSchemas;

/* Asks the registry that the task's newest version names. */
TlSchemaFinder tl_source_schemas_finder(TlSourceSchemas *schemas);
void tl_source_schemas_clear(TlSourceSchemas *schemas);
