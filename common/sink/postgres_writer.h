/* postgres_writer.h: writes batches to their tables, and finds the rows that a table refuses. */
#pragma once

#include "common/sink/postgres_tables.h"

/* Rejects that wait to be reported. */
typedef struct {
    GArray *rejects; /* TlReject */
    TlArena *arena;
} TlPgRefusals;

TlPgRefusals *tl_pg_refusals_new(void);
void tl_pg_refusals_free(void *refusals);

/* Writes batches (TlPgBatch) in the session's transaction. Each table gets its rows in their order. */
gboolean tl_pg_write(TlPgSession *session, TlPgTables *tables, const GPtrArray *batches, TlPgRefusals *refusals,
                     GError **error);
