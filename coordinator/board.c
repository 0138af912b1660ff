#include "coordinator/board.h"

#include "common/base/log.h"
#include "common/io/follower.h"

/* A worker that has been silent for this long is gone. */
#define SILENCE (3 * TL_REPORT_INTERVAL)
#define WORKERS "worker"

typedef struct {
    TlReport *report;
    TlTime heard; /* By this machine's clock where possible, as the worker's may be wrong. */
} Entry;

struct TlBoard {
    TlFollower *follower;
    gboolean caught_up; /* For the follower's thread. */
    GMutex lock;
    GCond reported;
    GHashTable *groups; /* A key's first part, which is WORKERS or an incarnation, to a table of keys and Entry. */
};

static void
free_entry(void *entry)
{
    tl_report_free(((Entry *)entry)->report);
    g_free(entry);
}

static void
take(void *user, const char *key, TlText value)
{
    TlBoard *board = user;
    g_autoptr(GError) error = NULL;
    TlReport *report = value.data != NULL ? tl_report_decode(value, &error) : NULL;
    if (error != NULL)
        tl_log(TL_LOG_WARNING, NULL, "the report %s is ignored: %s", key, error->message);
    g_autofree char *name = g_strndup(key, strcspn(key, "/"));
    g_autoptr(GMutexLocker) locker = tl_board_lock(board);
    GHashTable *group = g_hash_table_lookup(board->groups, name);
    if (group == NULL) {
        group = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
        g_hash_table_insert(board->groups, g_strdup(name), group);
    }
    if (report != NULL) {
        Entry entry = {report, board->caught_up ? g_get_real_time() : report->time};
        g_hash_table_replace(group, g_strdup(key), g_memdup2(&entry, sizeof entry));
    } else if (g_hash_table_remove(group, key), g_hash_table_size(group) == 0) {
        g_hash_table_remove(board->groups, name);
    }
}

static void
forget(void *user)
{
    TlBoard *board = user;
    g_autoptr(GMutexLocker) locker = tl_board_lock(board);
    g_hash_table_remove_all(board->groups);
    board->caught_up = FALSE;
}

static void
announce(void *user)
{
    TlBoard *board = user;
    g_autoptr(GMutexLocker) locker = tl_board_lock(board);
    board->caught_up = TRUE;
    g_cond_broadcast(&board->reported);
}

TlBoard *
tl_board_follow(const TlConfig *config, GError **error)
{
    TlBoard *board = g_new0(TlBoard, 1);
    board->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    TlFollowerOptions options = {TL_STATUS_TOPIC, FALSE, take, forget, announce, board};
    board->follower = tl_follower_start(config, &options, error);
    if (board->follower == NULL)
        g_clear_pointer(&board, tl_board_free);
    return board;
}

void
tl_board_free(TlBoard *board)
{
    g_clear_pointer(&board->follower, tl_follower_stop);
    g_hash_table_unref(board->groups);
    g_free(board);
}

gboolean
tl_board_sync(TlBoard *board, TlKafka *kafka, GError **error)
{
    return tl_follower_sync(board->follower, kafka, error);
}

GMutexLocker *
tl_board_lock(TlBoard *board)
{
    return g_mutex_locker_new(&board->lock);
}

gboolean
tl_board_wait(TlBoard *board, gint64 deadline)
{
    return g_get_monotonic_time() < deadline && g_cond_wait_until(&board->reported, &board->lock, deadline);
}

static GList *
list_entries(TlBoard *board, const char *name)
{
    GHashTable *group = g_hash_table_lookup(board->groups, name);
    return group != NULL ? g_hash_table_get_values(group) : NULL;
}

static gboolean
is_live_worker(const Entry *entry)
{
    return entry != NULL && entry->report->kind == TL_REPORT_WORKER && g_get_real_time() - entry->heard < SILENCE;
}

static int
compare_workers(const void *a, const void *b)
{
    return strcmp((*(TlReport *const *)a)->worker_id, (*(TlReport *const *)b)->worker_id);
}

GPtrArray *
tl_board_workers(TlBoard *board)
{
    GPtrArray *workers = g_ptr_array_new();
    g_autoptr(GList) entries = list_entries(board, WORKERS);
    for (GList *link = entries; link != NULL; link = link->next)
        if (is_live_worker(link->data))
            g_ptr_array_add(workers, ((Entry *)link->data)->report);
    g_ptr_array_sort(workers, compare_workers);
    return workers;
}

gboolean
tl_board_is_alive(TlBoard *board, const char *worker_id)
{
    GHashTable *workers = g_hash_table_lookup(board->groups, WORKERS);
    g_autofree char *key = tl_report_key(&(TlReport){.kind = TL_REPORT_WORKER, .worker_id = (char *)worker_id});
    return workers != NULL && is_live_worker(g_hash_table_lookup(workers, key));
}

TlTaskReports *
tl_board_task(TlBoard *board, const TlTaskRecord *record)
{
    TlTaskReports *reports = g_new0(TlTaskReports, 1);
    reports->parts = g_ptr_array_new();
    reports->shards = g_ptr_array_new();
    g_ptr_array_set_size(reports->shards, record->kind == TL_TASK_SHARDED ? (int)record->shards : 0);
    g_autoptr(GList) entries = list_entries(board, record->incarnation);
    for (GList *link = entries; link != NULL; link = link->next) {
        TlReport *report = ((Entry *)link->data)->report;
        if (report->kind == TL_REPORT_TASK) {
            g_ptr_array_add(reports->parts, report);
        } else if (report->kind == TL_REPORT_RUN) {
            reports->run = report;
        } else if (report->kind == TL_REPORT_SHARD && (guint64)report->shard.number <= G_MAXUINT16) {
            g_ptr_array_set_size(reports->shards, (int)MAX(reports->shards->len, report->shard.number + 1));
            reports->shards->pdata[report->shard.number] = report;
        }
    }
    return reports;
}

void
tl_task_reports_free(TlTaskReports *reports)
{
    g_ptr_array_unref(reports->parts);
    g_ptr_array_unref(reports->shards);
    g_free(reports);
}

const TlTaskReport *
tl_board_trouble(TlBoard *board, const TlTaskRecord *record, const TlTaskReports *reports)
{
    const TlTaskReport *worst = NULL;
    for (guint i = 0; i < reports->parts->len; i++) {
        const TlReport *part = reports->parts->pdata[i];
        if (part->task.error != NULL && (guint64)part->task.revision >= record->revision &&
            tl_board_is_alive(board, part->worker_id) && (worst == NULL || part->task.stopped))
            worst = &part->task;
    }
    return worst;
}

GStrv
tl_board_keys(TlBoard *board, const TlTaskRecord *record)
{
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    g_autoptr(GList) entries = list_entries(board, record->incarnation);
    for (GList *link = entries; link != NULL; link = link->next) {
        g_autofree char *key = tl_report_key(((Entry *)link->data)->report);
        g_strv_builder_add(keys, key);
    }
    return g_strv_builder_end(keys);
}

gint64
tl_shard_report_routed(const TlReport *report, guint partition)
{
    if (report == NULL || partition >= report->shard.routed->len)
        return 0;
    return MAX(g_array_index(report->shard.routed, gint64, partition), 0);
}
