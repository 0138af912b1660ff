#include "coordinator/history.h"

#include "coordinator/status.h"

enum {
    INTERVAL = 5 * TL_SECOND,
    SAMPLES_MAX = 720
};

typedef struct {
    TlTime time;
    json_int_t readings, rows;
    json_int_t lag; /* Negative when unknown, as is delay. */
    double delay;
} Sample;

struct TlHistory {
    TlCluster *cluster;
    GThread *thread;
    GMutex lock; /* Guards the rest. */
    GCond stopped;
    gboolean stopping;
    GHashTable *series; /* An incarnation to its GArray of Sample. */
};

static GHashTable *
new_series(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

static double
number_at(const json_t *task, const char *key)
{
    const json_t *value = json_object_get(task, key);
    return json_is_number(value) ? json_number_value(value) : -1;
}

/* Tasks that are gone leave their samples behind in the old table. */
static void
add_samples(TlHistory *history, const json_t *tasks)
{
    g_autoptr(GHashTable) old = history->series;
    history->series = new_series();
    size_t i;
    json_t *task;
    json_array_foreach (tasks, i, task) {
        const char *incarnation = json_string_value(json_object_get(task, "incarnation"));
        GArray *samples = g_hash_table_lookup(old, incarnation);
        samples = samples != NULL ? g_array_ref(samples) : g_array_new(FALSE, FALSE, sizeof(Sample));
        if (samples->len > SAMPLES_MAX)
            g_array_remove_index(samples, 0);
        Sample sample = {g_get_real_time(), number_at(task, "readings"), number_at(task, "rows"),
                         number_at(task, "lag"), number_at(task, "delay")};
        g_array_append_val(samples, sample);
        g_hash_table_insert(history->series, g_strdup(incarnation), samples);
    }
}

static void *
keep_sampling(void *data)
{
    TlHistory *history = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
    for (gint64 due = g_get_monotonic_time() + INTERVAL; !history->stopping;) {
        if (g_cond_wait_until(&history->stopped, &history->lock, due))
            continue;
        g_mutex_unlock(&history->lock);
        g_autoptr(json_t) status = tl_status_of_cluster(history->cluster, NULL);
        g_mutex_lock(&history->lock);
        if (status != NULL)
            add_samples(history, json_object_get(status, "tasks"));
        due = g_get_monotonic_time() + INTERVAL;
    }
    return NULL;
}

TlHistory *
tl_history_start(TlCluster *cluster)
{
    TlHistory *history = g_new0(TlHistory, 1);
    history->cluster = cluster;
    history->series = new_series();
    history->thread = g_thread_new("history", keep_sampling, history);
    return history;
}

void
tl_history_stop(TlHistory *history)
{
    g_mutex_lock(&history->lock);
    history->stopping = TRUE;
    g_cond_signal(&history->stopped);
    g_mutex_unlock(&history->lock);
    g_thread_join(history->thread);
    g_hash_table_unref(history->series);
    g_free(history);
}

/* Over the interval that ends at sample, which is not the first. */
static void
set_rates(json_t *object, const Sample *sample)
{
    const Sample *before = sample - 1;
    double seconds = (double)MAX(sample->time - before->time, 1) / TL_SECOND;
    json_object_set_new(object, "readings_per_second",
                        json_real(MAX(sample->readings - before->readings, 0) / seconds));
    json_object_set_new(object, "rows_per_second", json_real(MAX(sample->rows - before->rows, 0) / seconds));
}

json_t *
tl_history_of_task(TlHistory *history, const TlTaskRecord *record)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
    const GArray *samples = g_hash_table_lookup(history->series, record->incarnation);
    json_t *points = json_array();
    for (guint i = 1; samples != NULL && i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        json_t *point = json_pack("{s:o, s:o?, s:o?}", "time", tl_json_time(sample->time / TL_SECOND * TL_SECOND),
                                  "lag", sample->lag >= 0 ? json_integer(sample->lag) : NULL, "delay",
                                  sample->delay >= 0 ? json_real(sample->delay) : NULL);
        set_rates(point, sample);
        json_array_append_new(points, point);
    }
    return json_pack("{s:o}", "samples", points);
}

void
tl_history_add_rates(TlHistory *history, json_t *task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&history->lock);
    const GArray *samples =
        g_hash_table_lookup(history->series, json_string_value(json_object_get(task, "incarnation")));
    if (samples != NULL && samples->len > 1)
        set_rates(task, &g_array_index(samples, Sample, samples->len - 1));
}
