#include "common/sink/postgres_progress.h"

#include "common/base/error.h"

#define CHECKPOINTS "tagloom_checkpoints_v1"

/* What the shard's row must still hold when we next change it. */
typedef struct {
    gint64 epoch, sequence;
} Fence;

struct TlPgProgress {
    TlPgSession *session;
    GArray *fences; /* By shard. */
};

static gboolean
table_exists(TlPgSession *session, gboolean *exists, GError **error)
{
    g_autoptr(PGresult) result =
        tl_postgres_query(session->connection, "select to_regclass('" CHECKPOINTS "')", NULL, error);
    *exists = result != NULL && !PQgetisnull(result, 0, 0);
    return result != NULL;
}

TlPgProgress *
tl_pg_progress_open(TlPgSession *session, GError **error)
{
    gboolean exists;
    if (!table_exists(session, &exists, error) ||
        (!exists && !tl_pg_session_install(session, NULL, "schemas/checkpoints.sql", error)))
        return NULL;
    TlPgProgress *progress = g_new(TlPgProgress, 1);
    *progress = (TlPgProgress){session, g_array_new(FALSE, TRUE, sizeof(Fence))};
    return progress;
}

void
tl_pg_progress_free(TlPgProgress *progress)
{
    g_array_unref(progress->fences);
    g_free(progress);
}

static Fence *
fence_of(TlPgProgress *progress, guint shard)
{
    g_array_set_size(progress->fences, MAX(progress->fences->len, shard + 1));
    return &g_array_index(progress->fences, Fence, shard);
}

static void
append_life(GString *sql, const TlSinkOptions *options)
{
    tl_postgres_append_literal(sql, options->config->cluster);
    tl_postgres_append_literal(g_string_append_c(sql, ','), options->incarnation);
}

/* The update waits for a transaction that holds the row, so a commit of unknown outcome has ended by then. */
gboolean
tl_pg_progress_claim(TlPgProgress *progress, guint shard, GBytes **checkpoint, GError **error)
{
    TlPgSession *session = progress->session;
    g_autoptr(GString) sql =
        g_string_new("insert into " CHECKPOINTS " as c (cluster, incarnation, task, shard) values (");
    append_life(sql, session->options);
    tl_postgres_append_literal(g_string_append_c(sql, ','), session->options->plan->name);
    g_string_append_printf(sql,
                           ", %u) on conflict (cluster, incarnation, shard) do update set epoch = c.epoch + 1"
                           " returning epoch, sequence, checkpoint",
                           shard);
    if (!tl_pg_session_evict(session, error))
        return FALSE;
    g_autoptr(PGresult) result = tl_pg_session_query(session, CHECKPOINTS, sql->str, error);
    if (result == NULL || !tl_pg_session_commit(session, error))
        return FALSE;

    *fence_of(progress, shard) = (Fence){g_ascii_strtoll(PQgetvalue(result, 0, 0), NULL, 10),
                                         g_ascii_strtoll(PQgetvalue(result, 0, 1), NULL, 10)};
    *checkpoint = NULL;
    if (!PQgetisnull(result, 0, 2)) {
        size_t size;
        guchar *bytes = PQunescapeBytea((const guchar *)PQgetvalue(result, 0, 2), &size);
        *checkpoint = g_bytes_new_with_free_func(bytes, size, PQfreemem, bytes);
    }
    return TRUE;
}

gboolean
tl_pg_progress_save(TlPgProgress *progress, const TlCheckpoint *checkpoints, guint count, GError **error)
{
    if (count == 0)
        return TRUE;
    g_autoptr(GString) sql = g_string_new("update " CHECKPOINTS " c set sequence = c.sequence + 1, updated = now(),"
                                          " checkpoint = decode(g.bytes, 'base64') from (values ");
    for (guint i = 0; i < count; i++) {
        Fence *fence = fence_of(progress, checkpoints[i].shard);
        size_t size;
        const guchar *bytes = g_bytes_get_data(checkpoints[i].bytes, &size);
        g_autofree char *text = g_base64_encode(bytes, size);
        g_string_append_printf(sql, "%s(%u, %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ", '%s')", i > 0 ? ", " : "",
                               checkpoints[i].shard, fence->epoch, fence->sequence++, text);
    }
    g_string_append(sql, ") g (shard, epoch, sequence, bytes)"
                         " where (c.shard, c.epoch, c.sequence) = (g.shard, g.epoch, g.sequence)"
                         " and (c.cluster, c.incarnation) = (");
    append_life(sql, progress->session->options);
    g_autoptr(PGresult) result =
        tl_pg_session_query(progress->session, CHECKPOINTS, g_string_append_c(sql, ')')->str, error);
    if (result != NULL && g_ascii_strtoull(PQcmdTuples(result), NULL, 10) != count)
        return tl_fail(error, TL_ERROR_TRANSIENT, "another worker has taken over one of this worker's shards");
    return result != NULL;
}

gboolean
tl_pg_progress_forget(TlPgSession *session, GError **error)
{
    gboolean exists;
    if (!table_exists(session, &exists, error))
        return FALSE;
    g_autoptr(GString) sql = g_string_new("delete from " CHECKPOINTS " where (cluster, incarnation) = (");
    append_life(sql, session->options);
    return !exists || (tl_pg_session_execute(session, CHECKPOINTS, g_string_append_c(sql, ')')->str, error) &&
                       tl_pg_session_commit(session, error));
}
