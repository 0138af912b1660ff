/* postgres_tables.h: the tables that a sink writes: created, checked and extended as rows need them. */
#pragma once

#include "common/sink/postgres_layout.h"
#include "common/sink/postgres_session.h"

typedef struct TlPgTables TlPgTables;

/* Borrows session. */
TlPgTables *tl_pg_tables_new(TlPgSession *session);
void tl_pg_tables_free(TlPgTables *tables);

/* Makes the piece's table ready for it. The result is valid until the next call for that table. */
TlPgLayout *tl_pg_tables_prepare(TlPgTables *tables, const TlPgPiece *piece, GError **error);

/* Closes the second connection that prepare opens to create a table while the session is in a transaction. */
void tl_pg_tables_rest(TlPgTables *tables);

/* Deletes the rows in window that are known to be this task's and that the open transaction has not written. */
gboolean tl_pg_tables_sweep(TlPgTables *tables, TlWindow window, GError **error);
