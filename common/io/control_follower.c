#include "common/io/control_follower.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/io/follower.h"
#include "common/protocol/bundle_codec.h"

struct TlControl {
    TlFollower *follower;
    void (*changed)(void *user);
    void *user;

    GMutex lock;        /* Guards the rest. */
    GHashTable *chunks; /* A key to its GBytes. */
    GHashTable *read;   /* A name to its TlTaskRecord, as far as the topic has been read. */
    /* The same when it was last read to its end, so that reading it again never makes a task seem deleted. */
    GPtrArray *tasks;
    gboolean ready;
};

static void
take(void *user, const char *key, TlText value)
{
    TlControl *control = user;
    gboolean is_task = g_str_has_prefix(key, TL_TASK_KEY_PREFIX);
    const char *name = is_task ? key + strlen(TL_TASK_KEY_PREFIX) : key;
    g_autoptr(GError) error = NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    TlTaskRecord *record;
    if (value.data == NULL)
        g_hash_table_remove(is_task ? control->read : control->chunks, name);
    else if (!is_task)
        g_hash_table_replace(control->chunks, g_strdup(key), g_bytes_new(value.data, value.length));
    else if ((record = tl_task_record_decode(value, &error)) != NULL)
        g_hash_table_replace(control->read, g_strdup(name), record);
    else
        tl_log(TL_LOG_ERROR, name, "a change to the task is ignored: %s", error->message);
}

static void
forget(void *user)
{
    TlControl *control = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    g_hash_table_remove_all(control->read);
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp((*(TlTaskRecord *const *)a)->name, (*(TlTaskRecord *const *)b)->name);
}

static void
publish(void *user)
{
    TlControl *control = user;
    g_mutex_lock(&control->lock);
    g_ptr_array_set_size(control->tasks, 0);
    GHashTableIter records;
    void *record;
    for (g_hash_table_iter_init(&records, control->read); g_hash_table_iter_next(&records, NULL, &record);)
        g_ptr_array_add(control->tasks, tl_task_record_ref(record));
    g_ptr_array_sort(control->tasks, compare_names);
    control->ready = TRUE;
    g_mutex_unlock(&control->lock);
    if (control->changed != NULL)
        control->changed(control->user);
}

TlControl *
tl_control_follow(const TlConfig *config, void (*changed)(void *user), void *user, GError **error)
{
    g_autoptr(TlControl) control = g_new0(TlControl, 1);
    control->changed = changed;
    control->user = user;
    control->chunks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    control->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)tl_task_record_unref);
    control->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)tl_task_record_unref);
    TlFollowerOptions options = {TL_CONTROL_TOPIC, TRUE, take, forget, publish, control};
    control->follower = tl_follower_start(config, &options, error);
    return control->follower != NULL ? g_steal_pointer(&control) : NULL;
}

void
tl_control_free(TlControl *control)
{
    g_clear_pointer(&control->follower, tl_follower_stop);
    g_ptr_array_unref(control->tasks);
    g_hash_table_unref(control->read);
    g_hash_table_unref(control->chunks);
    g_free(control);
}

gboolean
tl_control_ready(TlControl *control)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    return control->ready;
}

gboolean
tl_control_sync(TlControl *control, TlKafka *kafka, GError **error)
{
    return tl_follower_sync(control->follower, kafka, error);
}

GPtrArray *
tl_control_tasks(TlControl *control)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    GPtrArray *tasks = g_ptr_array_new_with_free_func((GDestroyNotify)tl_task_record_unref);
    for (guint i = 0; i < control->tasks->len; i++)
        g_ptr_array_add(tasks, tl_task_record_ref(control->tasks->pdata[i]));
    return tasks;
}

TlTaskRecord *
tl_control_task(TlControl *control, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    for (guint i = 0; i < control->tasks->len; i++)
        if (g_str_equal(((TlTaskRecord *)control->tasks->pdata[i])->name, name))
            return tl_task_record_ref(control->tasks->pdata[i]);
    return NULL;
}

static GPtrArray *
find_chunks(TlControl *control, const TlTaskRecord *record, guint number, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&control->lock);
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < g_array_index(record->versions, TlVersionRecord, number).chunk_count; i++) {
        g_autofree char *key = tl_chunk_key(record, number, i);
        GBytes *chunk = g_hash_table_lookup(control->chunks, key);
        if (chunk == NULL) {
            tl_fail(error, TL_ERROR_FATAL, "version %u of task \"%s\" is no longer in the control topic", number + 1,
                    record->name);
            return NULL;
        }
        g_ptr_array_add(chunks, g_bytes_ref(chunk));
    }
    return g_steal_pointer(&chunks);
}

TlBundle *
tl_control_bundle(TlControl *control, const TlTaskRecord *record, guint number, TlPlacement **placement, GError **error)
{
    TlTime applied = g_array_index(record->versions, TlVersionRecord, number).applied;
    g_autoptr(GPtrArray) chunks = find_chunks(control, record, number, error);
    g_autoptr(GBytes) placed = NULL;
    g_autoptr(TlBundle) bundle = chunks != NULL ? tl_bundle_unpack(chunks, applied, &placed, error) : NULL;
    if (placement != NULL)
        *placement = NULL;
    if (bundle != NULL && placement != NULL && record->kind == TL_TASK_SHARDED &&
        (*placement = tl_placement_decode(placed, error)) == NULL)
        return NULL;
    return g_steal_pointer(&bundle);
}

TlVersion *
tl_control_version(TlControl *control, const TlTaskRecord *record, guint number, GError **error)
{
    g_autoptr(TlPlacement) placement = NULL;
    g_autoptr(TlBundle) bundle = tl_control_bundle(control, record, number, &placement, error);
    if (bundle == NULL)
        return NULL;
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlPlan *plan = tl_plan_compile(bundle, problems);
    g_autoptr(GError) cause = NULL;
    if (!tl_problems_pass(problems, &cause)) {
        tl_fail(error, TL_ERROR_FATAL, "version %u of task \"%s\" does not compile on this machine: %s", number + 1,
                record->name, cause->message);
        return NULL;
    }
    TlVersion version = {plan, g_steal_pointer(&placement)};
    return g_memdup2(&version, sizeof version);
}

void
tl_control_version_free(TlVersion *version)
{
    g_clear_pointer(&version->placement, tl_placement_free);
    tl_plan_free(version->plan);
    g_free(version);
}
