/* Staged batches queue for a thread that writes them, so the server works while the caller evaluates. The thread takes
 * all that has queued at once: the further the server falls behind, the larger its statements, up to a budget at which
 * stage waits. After a flush the thread is idle, and the caller uses the connection. */
#include "common/sink/postgres_sink.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/sink/postgres_progress.h"
#include "common/sink/postgres_writer.h"

enum {
    WORTH_WRITING_BYTES = 256 << 10,
    QUEUE_BYTES = 16 << 20
};

typedef struct {
    TlSink base;
    TlPgSession *session;
    TlPgTables *tables;
    TlPgProgress *progress; /* NULL outside the cluster. */
    TlWindow written;       /* The span of the rows' times. */
    int socket;             /* The connection's, by a descriptor that libpq cannot close. */
    GThread *thread;

    GMutex mutex; /* Guards the rest. */
    GCond changed;
    GPtrArray *queue; /* TlPgBatch */
    size_t queued_bytes;
    GPtrArray *refusals; /* TlPgRefusals */
    gboolean flushing, writing, closing;
    GError *failure;
} Sink;

static gboolean
has_work(const Sink *sink)
{
    return sink->failure == NULL && sink->queue->len > 0 &&
           (sink->flushing || sink->queued_bytes >= WORTH_WRITING_BYTES);
}

static void *
write_queued(void *user)
{
    Sink *sink = user;
    g_mutex_lock(&sink->mutex);
    while (!sink->closing) {
        if (!has_work(sink)) {
            g_cond_wait(&sink->changed, &sink->mutex);
            continue;
        }
        GPtrArray *batches = sink->queue;
        sink->queue = g_ptr_array_new_with_free_func(tl_pg_batch_free);
        sink->queued_bytes = 0;
        sink->writing = TRUE;
        g_cond_broadcast(&sink->changed);
        g_mutex_unlock(&sink->mutex);

        GError *failure = NULL;
        TlPgRefusals *refusals = tl_pg_refusals_new();
        tl_pg_write(sink->session, sink->tables, batches, refusals, &failure);
        g_ptr_array_unref(batches);

        g_mutex_lock(&sink->mutex);
        g_ptr_array_add(sink->refusals, refusals);
        sink->failure = failure;
        sink->writing = FALSE;
        g_cond_broadcast(&sink->changed);
    }
    g_mutex_unlock(&sink->mutex);
    return NULL;
}

/* Unlocks, and gives the caller what the thread has found. */
static gboolean
unlock_and_report(Sink *sink, const TlRejects *rejects, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(tl_pg_refusals_free);
    GError *failure = sink->failure != NULL ? g_error_copy(sink->failure) : NULL;
    while (rejects != NULL && sink->refusals->len > 0)
        g_ptr_array_add(found, g_ptr_array_steal_index(sink->refusals, 0));
    g_mutex_unlock(&sink->mutex);
    if (failure != NULL) {
        g_propagate_error(error, failure);
        return FALSE;
    }
    for (guint i = 0; rejects != NULL && i < found->len; i++) {
        const GArray *refused = ((TlPgRefusals *)found->pdata[i])->rejects;
        for (guint j = 0; j < refused->len; j++)
            rejects->add(rejects->user, &g_array_index(refused, TlReject, j));
    }
    return TRUE;
}

static void *
encode(TlSink *base, const TlWrite *write, const TlRejects *rejects G_GNUC_UNUSED)
{
    const TlSinkOptions *options = ((Sink *)base)->session->options;
    return tl_pg_batch_new(write, write->mode != TL_MODE_DEFAULT ? write->mode : options->destination.mode);
}

static gboolean
is_bounded(const Sink *sink)
{
    return sink->session->options->incarnation == NULL || sink->session->options->scheduled;
}

static void
note_times(Sink *sink, const TlPgBatch *batch)
{
    for (guint i = 0; i < batch->count; i++) {
        const TlRows *rows = &batch->pieces[i].rows;
        for (size_t row = 0; rows->times != NULL && row < rows->count; row++) {
            sink->written.from = MIN(sink->written.from, rows->times[row]);
            sink->written.to = MAX(sink->written.to, rows->times[row] + 1);
        }
    }
}

static gboolean
stage(TlSink *base, void *encoded, const TlRejects *rejects, GError **error)
{
    Sink *sink = (Sink *)base;
    TlPgBatch *batch = encoded;
    if (is_bounded(sink))
        note_times(sink, batch);
    g_mutex_lock(&sink->mutex);
    while (sink->failure == NULL && sink->queued_bytes >= QUEUE_BYTES)
        g_cond_wait(&sink->changed, &sink->mutex);
    g_ptr_array_add(sink->queue, batch);
    sink->queued_bytes += tl_arena_bytes(batch->arena);
    if (has_work(sink))
        g_cond_broadcast(&sink->changed);
    /* In the cluster these rejects are one shard's, and the refused rows may be another's. */
    return unlock_and_report(sink, is_bounded(sink) ? rejects : NULL, error);
}

static gboolean
flush(TlSink *base, const TlRejects *rejects, GError **error)
{
    Sink *sink = (Sink *)base;
    g_mutex_lock(&sink->mutex);
    sink->flushing = TRUE;
    if (has_work(sink))
        g_cond_broadcast(&sink->changed);
    while (sink->writing || has_work(sink))
        g_cond_wait(&sink->changed, &sink->mutex);
    sink->flushing = FALSE;
    return unlock_and_report(sink, rejects, error);
}

/* An open end reaches only as far as the run's rows, so that runs on successive exports add up. */
static TlWindow
window_to_sweep(const Sink *sink)
{
    TlWindow window = sink->session->options->window;
    return (TlWindow){window.from > TL_TIME_MIN ? window.from : sink->written.from,
                      window.to < TL_TIME_MAX ? window.to : sink->written.to};
}

static gboolean
commit(TlSink *base, const TlCheckpoint *checkpoints, guint count, GError **error)
{
    Sink *sink = (Sink *)base;
    g_assert(sink->queue->len == 0 && !sink->writing);
    if (sink->progress != NULL && !tl_pg_progress_save(sink->progress, checkpoints, count, error))
        return FALSE;
    if (is_bounded(sink) && sink->session->options->destination.mode == TL_MODE_REPLACE &&
        !tl_pg_tables_sweep(sink->tables, window_to_sweep(sink), error))
        return FALSE;
    return tl_pg_session_commit(sink->session, error);
}

static gboolean
claim(TlSink *base, guint shard, GBytes **checkpoint, GError **error)
{
    Sink *sink = (Sink *)base;
    g_assert(sink->queue->len == 0 && !sink->writing && !sink->session->in_transaction);
    return tl_pg_progress_claim(sink->progress, shard, checkpoint, error);
}

static void
stop_thread(Sink *sink)
{
    g_mutex_lock(&sink->mutex);
    sink->closing = TRUE;
    if (sink->writing)
        shutdown(sink->socket, SHUT_RDWR);
    g_cond_broadcast(&sink->changed);
    g_mutex_unlock(&sink->mutex);
    g_thread_join(sink->thread);
}

static void
free_sink(TlSink *base)
{
    Sink *sink = (Sink *)base;
    if (sink->thread != NULL)
        stop_thread(sink);
    g_clear_pointer(&sink->progress, tl_pg_progress_free);
    tl_pg_tables_free(sink->tables);
    tl_pg_session_free(sink->session);
    close(sink->socket);
    g_ptr_array_unref(sink->queue);
    g_ptr_array_unref(sink->refusals);
    g_clear_error(&sink->failure);
    g_mutex_clear(&sink->mutex);
    g_cond_clear(&sink->changed);
    g_free(sink);
}

static const TlSinkOps ops = {
    .encode = encode,
    .stage = stage,
    .flush = flush,
    .commit = commit,
    .claim = claim,
    .discard = tl_pg_batch_free,
    .free = free_sink,
};

/* A table that does not suit the task is found before any reading is read. */
static gboolean
prepare_plan(Sink *sink, const TlSinkOptions *options, GError **error)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    TlPgPiece piece;
    return !tl_pg_piece_of_plan(options->plan, options->destination.mode, arena, &piece) ||
           tl_pg_tables_prepare(sink->tables, &piece, error) != NULL;
}

TlSink *
tl_postgres_sink_open(const TlSinkOptions *options, GError **error)
{
    TlPgSession *session = tl_pg_session_open(options, error);
    if (session == NULL)
        return NULL;
    Sink *sink = g_new(Sink, 1);
    *sink = (Sink){
        .base.ops = &ops,
        .session = session,
        .tables = tl_pg_tables_new(session),
        .written = TL_NO_WINDOW,
        .socket = fcntl(PQsocket(session->connection), F_DUPFD_CLOEXEC, 0),
        .queue = g_ptr_array_new_with_free_func(tl_pg_batch_free),
        .refusals = g_ptr_array_new_with_free_func(tl_pg_refusals_free),
    };
    g_mutex_init(&sink->mutex);
    g_cond_init(&sink->changed);
    if ((options->incarnation != NULL && (sink->progress = tl_pg_progress_open(session, error)) == NULL) ||
        !prepare_plan(sink, options, error)) {
        free_sink(&sink->base);
        return NULL;
    }
    sink->thread = g_thread_new("postgres", write_queued, sink);
    return &sink->base;
}

gboolean
tl_postgres_sink_forget(const TlSinkOptions *options, GError **error)
{
    g_autoptr(TlPgSession) session = tl_pg_session_open(options, error);
    return session != NULL && tl_pg_progress_forget(session, error);
}
