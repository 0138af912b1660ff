#include "worker/running.h"

TlRunningTask *
tl_running_new(TlHost *host, TlTaskRecord *record, guint loop_count)
{
    g_assert(loop_count <= TL_LOOPS_MAX);
    TlRunningTask *running = g_new0(TlRunningTask, 1);
    running->host = host;
    running->first = tl_task_record_ref(record);
    running->newest = tl_task_record_ref(record);
    running->loop_count = loop_count;
    running->versions = g_ptr_array_new_with_free_func((GDestroyNotify)tl_control_version_free);
    running->tally.offsets = g_array_new(FALSE, FALSE, sizeof(gint64));
    running->tally.rejects = json_object();
    running->tally.withdrawn = json_object();
    g_mutex_init(&running->lock);
    g_mutex_init(&running->compiling);
    return running;
}

void
tl_running_free(TlRunningTask *running)
{
    for (guint i = 0; i < running->loop_count; i++)
        g_free(running->tally.loops[i].error);
    g_array_unref(running->tally.offsets);
    json_decref(running->tally.rejects);
    json_decref(running->tally.withdrawn);
    g_ptr_array_unref(running->versions);
    tl_task_record_unref(running->first);
    tl_task_record_unref(running->newest);
    g_mutex_clear(&running->lock);
    g_mutex_clear(&running->compiling);
    g_free(running);
}

gboolean
tl_running_set_record(TlRunningTask *running, TlTaskRecord *record)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->lock);
    if (running->newest == record)
        return FALSE;
    tl_task_record_unref(running->newest);
    running->newest = tl_task_record_ref(record);
    return TRUE;
}

TlTaskRecord *
tl_running_record(TlRunningTask *running)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->lock);
    return tl_task_record_ref(running->newest);
}

TlVersion *
tl_running_version(TlRunningTask *running, const TlTaskRecord *record, guint number, GError **error)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&running->compiling);
    while (running->versions->len <= number) {
        TlVersion *version = tl_control_version(running->host->control, record, running->versions->len, error);
        if (version == NULL)
            return NULL;
        g_ptr_array_add(running->versions, version);
    }
    return g_ptr_array_index(running->versions, number);
}

char *
tl_running_name(const TlRunningTask *running, const char *part)
{
    return tl_task_name(running->host->config->cluster, running->first, part);
}

TlTally *
tl_running_lock(TlRunningTask *running)
{
    g_mutex_lock(&running->lock);
    return &running->tally;
}

void
tl_tally_input(TlTally *tally, TlDecodeCounts counts)
{
    tally->messages += (gint64)counts.messages;
    tally->empty_messages += (gint64)counts.empty_messages;
    tally->readings += (gint64)counts.readings;
    tally->unused_readings += (gint64)counts.unused_readings;
}

void
tl_count_reason(json_t *counts, const char *reason, gint64 amount)
{
    json_t *count = json_object_get(counts, reason);
    if (count != NULL)
        json_integer_set(count, json_integer_value(count) + amount);
    else
        json_object_set_new(counts, reason, json_integer(amount));
}

static void
send_report(TlRunningTask *running)
{
    const TlTally *tally = &running->tally;
    g_autoptr(json_t) standing = json_deep_copy(tally->rejects);
    const char *reason;
    json_t *count;
    json_object_foreach (tally->withdrawn, reason, count)
        tl_count_reason(standing, reason, -json_integer_value(count));
    TlTaskReport task = {
        .revision = G_MAXINT64,
        .offsets = tally->offsets,
        .messages = tally->messages,
        .empty_messages = tally->empty_messages,
        .readings = tally->readings,
        .unused_readings = tally->unused_readings,
        .rejects = standing,
    };
    for (guint i = 0; i < running->loop_count; i++) {
        const TlLoopState *loop = &tally->loops[i];
        task.revision = MIN(task.revision, loop->revision);
        if (loop->error != NULL && !task.stopped) {
            task.error = loop->error;
            task.stopped = loop->stopped;
        }
    }
    TlReport report = {.kind = TL_REPORT_TASK, .incarnation = running->first->incarnation, .task = task};
    tl_reporter_send(running->host->reporter, &report);
}

void
tl_running_unlock(TlRunningTask *running, gboolean report)
{
    if (report)
        send_report(running);
    g_mutex_unlock(&running->lock);
}

void
tl_running_log(TlRunningTask *running, TlLogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tl_log(level, running->first->name, "%s", message);
    tl_reporter_log(running->host->reporter, running->first->incarnation, tl_log_level_name(level), message);
}
