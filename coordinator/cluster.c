#include "coordinator/cluster.h"

#include "common/io/kafka_producer.h"

enum {
    CHANGE_ATTEMPTS = 8,
    RECORD_MAX = 16 << 20,
    TRANSACTION_MS = 5 * 60 * 1000
};
enum {
    ECHO_PATIENCE = 5 * TL_SECOND,
    ECHO_PAUSE = 2 * TL_MILLISECOND
};

TlCluster *
tl_cluster_new(const TlConfig *config, GError **error)
{
    g_autoptr(TlCluster) cluster = g_new0(TlCluster, 1);
    cluster->config = config;
    if ((cluster->kafka = tl_kafka_open(config, error)) == NULL ||
        (cluster->control = tl_control_follow(config, NULL, NULL, error)) == NULL ||
        (cluster->board = tl_board_follow(config, error)) == NULL)
        return NULL;
    return g_steal_pointer(&cluster);
}

void
tl_cluster_free(TlCluster *cluster)
{
    g_clear_pointer(&cluster->board, tl_board_free);
    g_clear_pointer(&cluster->control, tl_control_free);
    g_clear_pointer(&cluster->kafka, tl_kafka_free);
    g_free(cluster);
}

gboolean
tl_cluster_sync(TlCluster *cluster, GError **error)
{
    return tl_kafka_connect(cluster->kafka, error) && tl_control_sync(cluster->control, cluster->kafka, error) &&
           tl_board_sync(cluster->board, cluster->kafka, error);
}

static TlTaskRecord *
find_task(TlCluster *cluster, const char *name, GError **error)
{
    TlTaskRecord *record = tl_control_task(cluster->control, name);
    if (record != NULL)
        return record;
    g_autoptr(GPtrArray) tasks = tl_control_tasks(cluster->control);
    g_autofree const char **names = g_new0(const char *, tasks->len + 1);
    for (guint i = 0; i < tasks->len; i++)
        names[i] = ((TlTaskRecord *)tasks->pdata[i])->name;
    const char *nearest = tl_text_nearest(name, names);
    if (nearest != NULL)
        return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "there is no task \"%s\"; did you mean \"%s\"?", name, nearest);
    return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "there is no task \"%s\"; 'tagloom status' lists the tasks", name);
}

TlTaskRecord *
tl_cluster_task(TlCluster *cluster, const char *name, GError **error)
{
    return tl_cluster_sync(cluster, error) ? find_task(cluster, name, error) : NULL;
}

GArray *
tl_cluster_source_offsets(TlCluster *cluster, const TlTaskRecord *record, gint64 at, GError **error)
{
    guint count = 0;
    if (record->topic != NULL && !tl_kafka_partition_count(cluster->kafka, record->topic, &count, error))
        return NULL;
    return count > 0 ? tl_kafka_offsets(cluster->kafka, record->topic, at, error)
                     : g_array_new(FALSE, TRUE, sizeof(gint64));
}

static gboolean
send_version(TlKafkaProducer *producer, const char *topic, const TlEdit *edit, guint number, GError **error)
{
    for (guint i = 0; i < g_array_index(edit->record->versions, TlVersionRecord, number).chunk_count; i++) {
        g_autofree char *key = tl_chunk_key(edit->record, number, i);
        TlText value = edit->deleted ? TL_KAFKA_NULL : tl_bytes_text(edit->chunks->pdata[i]);
        if (!tl_kafka_send(producer, topic, 0, tl_text(key), value, error))
            return FALSE;
    }
    return TRUE;
}

/* A reader may see part of a transaction, so chunks come before the record that names them, and go after it. */
static gboolean
commit_edit(TlKafkaProducer *producer, const char *topic, const TlEdit *edit, GError **error)
{
    const TlTaskRecord *record = edit->record;
    g_autofree char *key = g_strconcat(TL_TASK_KEY_PREFIX, record->name, NULL);
    g_autoptr(GBytes) value = tl_task_record_encode(record);
    if (edit->chunks != NULL && !send_version(producer, topic, edit, record->versions->len - 1, error))
        return FALSE;
    if (!tl_kafka_send(producer, topic, 0, tl_text(key), edit->deleted ? TL_KAFKA_NULL : tl_bytes_text(value), error))
        return FALSE;
    for (guint number = 0; edit->deleted && number < record->versions->len; number++)
        if (!send_version(producer, topic, edit, number, error))
            return FALSE;
    return tl_kafka_commit(producer, error);
}

/* Whether the control topic shows the edit; with exactly, and nothing since. */
static gboolean
has_landed(TlCluster *cluster, const TlEdit *edit, gboolean exactly)
{
    g_autoptr(TlTaskRecord) present = tl_control_task(cluster->control, edit->record->name);
    if (present == NULL || !g_str_equal(present->incarnation, edit->record->incarnation))
        return edit->deleted;
    if (!exactly)
        return !edit->deleted && present->revision >= edit->record->revision;
    g_autoptr(GBytes) found = tl_task_record_encode(present);
    g_autoptr(GBytes) written = tl_task_record_encode(edit->record);
    return !edit->deleted && g_bytes_equal(found, written);
}

static void
clear_edit(TlEdit *edit)
{
    g_clear_pointer(&edit->record, tl_task_record_unref);
    g_clear_pointer(&edit->chunks, g_ptr_array_unref);
    *edit = (TlEdit){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlEdit, clear_edit)

static gboolean
begin_edit(TlCluster *cluster, const char *name, gboolean creates, TlEdit *edit, GError **error)
{
    g_autoptr(TlTaskRecord) present = find_task(cluster, name, creates ? NULL : error);
    if (present == NULL)
        return creates;
    g_autoptr(GBytes) bytes = tl_task_record_encode(present);
    if ((edit->record = tl_task_record_decode(tl_bytes_text(bytes), error)) == NULL)
        return FALSE;
    edit->record->revision++;
    return TRUE;
}

/* A commit returns before readers can see it. Waiting for that lets the caller's next request, to any coordinator,
 * find the change. */
static void
await_echo(TlCluster *cluster, const TlEdit *edit)
{
    gint64 deadline = g_get_monotonic_time() + ECHO_PATIENCE;
    while (!has_landed(cluster, edit, FALSE) && g_get_monotonic_time() < deadline)
        g_usleep(ECHO_PAUSE);
}

TlTaskRecord *
tl_cluster_change(TlCluster *cluster, const char *name, gboolean creates, TlEditor editor, void *user, GError **error)
{
    g_autofree char *topic = tl_cluster_name(cluster->config->cluster, TL_CONTROL_TOPIC);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cluster->changing);
    g_auto(TlEdit) edit = {0};
    g_autoptr(GError) cause = NULL;
    for (int attempt = 0; attempt < CHANGE_ATTEMPTS && (cause == NULL || cause->code == TL_ERROR_TRANSIENT);
         attempt++) {
        g_clear_error(&cause);
        g_usleep((gulong)g_random_int_range(0, 1 + attempt * 200 * TL_MILLISECOND));
        if (!tl_kafka_connect(cluster->kafka, error))
            return NULL;
        TlKafkaProducerOptions options = {topic, TRANSACTION_MS, RECORD_MAX, FALSE};
        g_autoptr(TlKafkaProducer) producer = tl_kafka_producer_new(cluster->config, &options, &cause);
        if (producer == NULL)
            continue;
        if (!tl_control_sync(cluster->control, cluster->kafka, error))
            return NULL;
        /* The last attempt may have committed after all, or another coordinator made the very same change. */
        if (edit.record != NULL && has_landed(cluster, &edit, TRUE))
            return g_steal_pointer(&edit.record);
        clear_edit(&edit);
        if (!begin_edit(cluster, name, creates, &edit, error) || !editor(cluster, &edit, user, error))
            return NULL;
        if (edit.unchanged) {
            edit.record->revision--;
            return g_steal_pointer(&edit.record);
        }
        if (commit_edit(producer, topic, &edit, &cause)) {
            await_echo(cluster, &edit);
            return g_steal_pointer(&edit.record);
        }
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
