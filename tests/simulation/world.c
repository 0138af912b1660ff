#include "tests/simulation/world.h"

static void
entry_clear(void *entry)
{
    g_bytes_unref(((Entry *)entry)->bytes);
}

static Log
log_new(void)
{
    Log log = {.entries = g_array_new(FALSE, FALSE, sizeof(Entry))};
    g_array_set_clear_func(log.entries, entry_clear);
    return log;
}

void
log_append(World *world, Log *log, GBytes *bytes)
{
    Entry entry = {log->end, world->now, bytes};
    g_array_append_val(log->entries, entry);
    log->end += one_in(world, 4) ? 2 : 1;
}

static void
job_clear(void *job)
{
    g_free(((TlJob *)job)->into);
}

static void
version_free(void *data)
{
    TlVersion *version = data;
    tl_placement_free(version->placement);
    tl_plan_free(version->plan);
    g_free(version);
}

World *
world_new(guint32 seed)
{
    World *world = g_new0(World, 1);
    world->random = g_rand_new_with_seed(seed);
    world->now = scenario_start;
    world->target = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    world->task.jobs = g_array_new(FALSE, FALSE, sizeof(TlJob));
    g_array_set_clear_func(world->task.jobs, job_clear);
    world->task.versions = g_ptr_array_new_with_free_func(version_free);
    world->task.history_ends = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < PARTITIONS_MAX; i++)
        world->partitions[i].log = log_new();
    for (guint i = 0; i < ROUTERS; i++)
        world->routers[i].world = world;
    for (guint i = 0; i < SHARDS_MAX; i++) {
        world->shards[i].log = log_new();
        for (guint j = 0; j < OWNERS; j++)
            world->owners[i][j] = (Owner){.sink = {&target_ops}, .world = world, .number = i};
    }
    return world;
}

void
world_free(World *world)
{
    for (guint i = 0; i < ROUTERS; i++)
        router_stop(&world->routers[i]);
    for (guint i = 0; i < SHARDS_MAX; i++) {
        for (guint j = 0; j < OWNERS; j++)
            owner_stop(&world->owners[i][j]);
        g_array_unref(world->shards[i].log.entries);
        g_bytes_unref(world->shards[i].checkpoint);
    }
    for (guint i = 0; i < PARTITIONS_MAX; i++) {
        g_array_unref(world->partitions[i].log.entries);
        g_free(world->partitions[i].state);
    }
    g_array_unref(world->task.jobs);
    g_ptr_array_unref(world->task.versions);
    g_array_unref(world->task.history_ends);
    g_hash_table_unref(world->target);
    g_rand_free(world->random);
    g_free(world->failure);
    g_free(world);
}

void
world_fail(World *world, const char *format, ...)
{
    if (world->failure != NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    world->failure = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void
world_drop_reject(void *user G_GNUC_UNUSED, const TlReject *reject G_GNUC_UNUSED)
{
}
