/* postgres_session.h: a sink's connection and its open transaction, in which a failed statement undoes only itself. */
#pragma once

#include "common/io/postgres.h"
#include "common/sink/sink.h"

typedef struct {
    const TlSinkOptions *options;
    PGconn *connection;
    gboolean in_transaction;
    gboolean warned; /* That it is waiting for a lock. */
} TlPgSession;

TlPgSession *tl_pg_session_open(const TlSinkOptions *options, GError **error);
void tl_pg_session_free(TlPgSession *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlPgSession, tl_pg_session_free)

/* Sends one statement, and gives its last result. It may be called again. */
typedef PGresult *(*TlPgSend)(PGconn *connection, const void *user);

/* Runs a statement, beginning a transaction if none is open, and waits for the locks that it needs on table.
 * After a TL_ERROR_DATA the transaction is as it was before, and *conflict, if given, says that a key was taken. */
PGresult *tl_pg_session_send(TlPgSession *session, const char *table, TlPgSend send, const void *user,
                             gboolean *conflict, GError **error);

/* The same for SQL text. */
PGresult *tl_pg_session_query(TlPgSession *session, const char *table, const char *sql, GError **error);
gboolean tl_pg_session_execute(TlPgSession *session, const char *table, const char *sql, GError **error);

gboolean tl_pg_session_commit(TlPgSession *session, GError **error);

/* Keeps others from changing table's definition until the commit. Without wait, fails as transient if one is. */
gboolean tl_pg_session_lock(TlPgSession *session, const char *table, gboolean wait, GError **error);

/* Ends the transactions of this task's workers that have frozen in the middle of a statement. */
gboolean tl_pg_session_evict(TlPgSession *session, GError **error);

/* Creates one of our own tables, in sql_schema or with NULL the current one, from a file under schemas/. Commits. */
gboolean tl_pg_session_install(TlPgSession *session, const char *sql_schema, const char *file, GError **error);
