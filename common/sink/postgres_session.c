/* A frozen worker must not keep its locks. Between statements the server's idle timeout frees them. But no timeout
 * interrupts a COPY that is waiting for data, so each transaction also carries an advisory lock that marks it as the
 * task's, by which the task's other workers find it and end it. */
#include "common/sink/postgres_session.h"

#include "common/base/embedded.h"
#include "common/base/error.h"
#include "common/base/log.h"

/* The first halves of our advisory locks. */
enum {
    TASK_LOCKS = 0x546c0001,
    TABLE_LOCKS = 0x546c0002
};

enum {
    LOCK_SECONDS = 2,
    STUCK_SECONDS = 2,
    IDLE_SECONDS = 10,
    PATIENCE_SECONDS = 12
};

static gboolean
on_worker(const TlPgSession *session)
{
    return session->options->incarnation != NULL;
}

static guint
lock_number(const char *text)
{
    return g_str_hash(text) & G_MAXINT32;
}

static guint
task_number(const TlPgSession *session)
{
    g_autofree char *task = g_strjoin("/", session->options->config->cluster, session->options->incarnation, NULL);
    return lock_number(task);
}

TlPgSession *
tl_pg_session_open(const TlSinkOptions *options, GError **error)
{
    PGconn *connection = tl_postgres_connect(options->destination.endpoint, error);
    if (connection == NULL)
        return NULL;
    TlPgSession *session = g_new(TlPgSession, 1);
    *session = (TlPgSession){.options = options, .connection = connection};
    return session;
}

void
tl_pg_session_free(TlPgSession *session)
{
    if (session == NULL)
        return;
    PQfinish(session->connection);
    g_free(session);
}

/* A deferred constraint would fail the commit, when the row at fault can no longer be told. */
static gboolean
set_savepoint(TlPgSession *session, GError **error)
{
    if (session->in_transaction)
        return tl_postgres_execute(session->connection, "release tagloom; savepoint tagloom", error);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql,
                    "begin isolation level read committed; set constraints all immediate; set local jit = off;"
                    " set local lock_timeout = '%ds'; set local idle_in_transaction_session_timeout = '%ds';",
                    LOCK_SECONDS, on_worker(session) && !session->options->scheduled ? IDLE_SECONDS : 0);
    /* Any role can take an advisory lock, so the mark is not waited for. */
    if (on_worker(session))
        g_string_append_printf(sql, " select pg_try_advisory_xact_lock_shared(%d, %u);", TASK_LOCKS,
                               task_number(session));
    session->in_transaction = TRUE;
    return tl_postgres_execute(session->connection, g_string_append(sql, " savepoint tagloom")->str, error);
}

/* Frozen means that it has kept the server waiting, and a second later has still sent nothing more. */
gboolean
tl_pg_session_evict(TlPgSession *session, GError **error)
{
    g_autofree char *suspects = g_strdup_printf(
        "select pid, concat_ws('/', pid, a.state_change, c.bytes_processed) as mark"
        " from pg_locks l join pg_stat_activity a using (pid) left join pg_stat_progress_copy c using (pid)"
        " where l.locktype = 'advisory' and (l.classid, l.objid, l.objsubid) = (%d, %u, 2)"
        " and a.datname = current_database() and a.usename = session_user and a.wait_event_type = 'Client'"
        " and a.state_change < clock_timestamp() - interval '1 s' * case a.state when 'active' then %d else %d end",
        TASK_LOCKS, task_number(session), STUCK_SECONDS, IDLE_SECONDS);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "select pg_stat_clear_snapshot(); select array_agg(mark) from (%s) s", suspects);
    g_autoptr(PGresult) marks = tl_postgres_query(session->connection, sql->str, NULL, error);
    if (marks == NULL || PQgetisnull(marks, 0, 0))
        return marks != NULL;
    g_string_printf(sql,
                    "select pg_sleep(1); select pg_stat_clear_snapshot();"
                    " select pg_terminate_backend(pid) from (%s) s where mark = any(",
                    suspects);
    tl_postgres_append_literal(sql, PQgetvalue(marks, 0, 0));
    return tl_postgres_execute(session->connection, g_string_append(sql, ")")->str, error);
}

/* `tagloom run` waits as long as it takes. A worker has other duties, and tries again later. */
static gboolean
keep_waiting(TlPgSession *session, const char *table, gint64 since, GError **error)
{
    if (on_worker(session) && g_get_monotonic_time() - since > PATIENCE_SECONDS * TL_SECOND)
        return tl_fail(error, TL_ERROR_TRANSIENT, "PostgreSQL at %s:%s: another session holds a lock on %s",
                       PQhost(session->connection), PQport(session->connection), table);
    if (on_worker(session))
        return tl_pg_session_evict(session, error);
    if (!session->warned)
        tl_log(TL_LOG_INFO, session->options->plan->name, "waiting for another session's lock on %s", table);
    session->warned = TRUE;
    return TRUE;
}

PGresult *
tl_pg_session_send(TlPgSession *session, const char *table, TlPgSend send, const void *user, gboolean *conflict,
                   GError **error)
{
    gint64 since = g_get_monotonic_time();
    while (set_savepoint(session, error)) {
        g_autoptr(PGresult) result = send(session->connection, user);
        g_autoptr(GError) failure = NULL;
        if (tl_postgres_check(session->connection, result, &failure))
            return g_steal_pointer(&result);
        gboolean locked = tl_postgres_state_is(result, "55P03");
        if ((locked || failure->code == TL_ERROR_DATA) &&
            !tl_postgres_execute(session->connection, "rollback to tagloom", error))
            return NULL;
        if (locked && keep_waiting(session, table, since, error))
            continue;
        if (conflict != NULL)
            *conflict = tl_postgres_state_is(result, "23505");
        if (!locked)
            g_propagate_error(error, g_steal_pointer(&failure));
        break;
    }
    return NULL;
}

static PGresult *
send_text(PGconn *connection, const void *sql)
{
    return PQexec(connection, sql);
}

PGresult *
tl_pg_session_query(TlPgSession *session, const char *table, const char *sql, GError **error)
{
    g_autoptr(GError) failure = NULL;
    PGresult *result = tl_pg_session_send(session, table, send_text, sql, NULL, &failure);
    /* Here there is no row to reject. */
    if (result == NULL && failure->code == TL_ERROR_DATA)
        tl_fail(error, TL_ERROR_FATAL, "%s: %s", table, failure->message);
    else if (result == NULL)
        g_propagate_error(error, g_steal_pointer(&failure));
    return result;
}

gboolean
tl_pg_session_execute(TlPgSession *session, const char *table, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = tl_pg_session_query(session, table, sql, error);
    return result != NULL;
}

gboolean
tl_pg_session_commit(TlPgSession *session, GError **error)
{
    if (!session->in_transaction)
        return TRUE;
    session->in_transaction = FALSE;
    g_autoptr(PGresult) result = tl_postgres_query(session->connection, "commit", NULL, error);
    if (result != NULL && !g_str_equal(PQcmdStatus(result), "COMMIT"))
        return tl_fail(error, TL_ERROR_TRANSIENT, "PostgreSQL at %s:%s rolled the transaction back",
                       PQhost(session->connection), PQport(session->connection));
    return result != NULL;
}

gboolean
tl_pg_session_lock(TlPgSession *session, const char *table, gboolean wait, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("select pg_%sadvisory_xact_lock(%d, %u)", wait ? "" : "try_", TABLE_LOCKS, lock_number(table));
    g_autoptr(PGresult) result = tl_pg_session_query(session, table, sql, error);
    if (result != NULL && PQgetvalue(result, 0, 0)[0] == 'f')
        return tl_fail(error, TL_ERROR_TRANSIENT, "another writer is adding a column to %s", table);
    return result != NULL;
}

gboolean
tl_pg_session_install(TlPgSession *session, const char *sql_schema, const char *file, GError **error)
{
    g_autoptr(GBytes) script = tl_embedded(file);
    g_autoptr(GString) sql = g_string_new(NULL);
    if (sql_schema != NULL)
        g_string_printf(sql, "set local search_path = %s;\n", sql_schema);
    g_string_append(sql, g_bytes_get_data(script, NULL));
    if (tl_pg_session_lock(session, file, TRUE, error) && tl_pg_session_execute(session, file, sql->str, error))
        return tl_pg_session_commit(session, error);
    g_prefix_error(error, "cannot create the table of %s: ", file);
    return FALSE;
}
