#include "tests/simulation/world.h"

static void
send_block(void *user, guint shard, const void *block, size_t size)
{
    g_ptr_array_add(((Router *)user)->sent[shard], g_bytes_new(block, size));
}

static void
must(Router *router, gboolean done, GError **error)
{
    if (!done)
        world_fail(router->world, "router: %s", (*error)->message);
    g_clear_error(error);
}

static guint
entry_at(const Log *log, gint64 offset)
{
    guint next = 0;
    while (next < log->entries->len && g_array_index(log->entries, Entry, next).offset < offset)
        next++;
    return next;
}

static void
assign(Router *router, guint number)
{
    World *world = router->world;
    Partition *partition = &world->partitions[number];
    GError *error = NULL;
    router->generations[number] = ++partition->generation;
    router->next[number] = entry_at(&partition->log, partition->committed);
    must(router,
         tl_router_assign(router->router, number, partition->committed, partition->state, world->now + router->skew,
                          &error),
         &error);
}

void
router_start(Router *router, guint partition_mask)
{
    World *world = router->world;
    router_stop(router);
    router->router =
        tl_router_new(&world->task, &(TlRouteTo){.send = send_block, .user = router, .rejects = DROPPED_REJECTS});
    for (guint shard = 0; shard < SHARDS_MAX; shard++)
        router->sent[shard] = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint number = 0; number < world->partition_count; number++)
        if (partition_mask >> number & 1)
            assign(router, number);
}

void
router_reassign(Router *router, guint partition_mask)
{
    router_commit(router);
    if (router->router == NULL) {
        router_start(router, partition_mask);
        return;
    }
    for (guint number = 0; number < router->world->partition_count; number++) {
        if ((partition_mask >> number & 1) == 0) {
            tl_router_drop(router->router, number);
            router->generations[number] = 0;
        } else if (!router_holds(router, number)) {
            assign(router, number);
        }
    }
}

void
router_stop(Router *router)
{
    g_clear_pointer(&router->router, tl_router_free);
    for (guint shard = 0; shard < SHARDS_MAX; shard++)
        g_clear_pointer(&router->sent[shard], g_ptr_array_unref);
    memset(router->generations, 0, sizeof router->generations);
}

gboolean
router_holds(const Router *router, guint partition)
{
    return router->generations[partition] != 0 &&
           router->generations[partition] == router->world->partitions[partition].generation;
}

static TlMessage
message_at(const Log *log, guint partition, guint number)
{
    const Entry *entry = &g_array_index(log->entries, Entry, number);
    return (TlMessage){.value = {g_bytes_get_data(entry->bytes, NULL), g_bytes_get_size(entry->bytes)},
                       .position = TL_POSITION(partition, entry->offset),
                       .arrival = entry->arrival};
}

static void
fetch(Router *router, guint partition, guint most)
{
    const Log *log = &router->world->partitions[partition].log;
    GError *error = NULL;
    gint64 from = 0, to = 0;
    if (!tl_router_fetching(router->router, partition, &from, &to))
        return;
    guint next = entry_at(log, from), end = entry_at(log, to);
    for (; next < end && most > 0; next++, most--) {
        TlMessage message = message_at(log, partition, next);
        must(router, tl_router_take_fetched(router->router, &message, &error), &error);
    }
    if (next == end)
        tl_router_fetched_to(router->router, partition, to);
}

void
router_read(Router *router, guint most)
{
    GError *error = NULL;
    for (guint partition = 0; partition < PARTITIONS_MAX; partition++) {
        const Log *log = &router->world->partitions[partition].log;
        if (router->generations[partition] == 0 || (most != G_MAXUINT && one_in(router->world, 5)))
            continue;
        for (guint left = most; left > 0 && router->next[partition] < log->entries->len; left--) {
            TlMessage message = message_at(log, partition, router->next[partition]++);
            must(router, tl_router_take(router->router, &message, &error), &error);
        }
        if (router->next[partition] == log->entries->len)
            tl_router_at_end(router->router, partition, log->end);
        fetch(router, partition, MAX(most, 40));
    }
}

void
router_commit(Router *router)
{
    World *world = router->world;
    GError *error = NULL;
    gboolean changed = FALSE;
    if (router->router == NULL)
        return;
    must(router, tl_router_flush(router->router, world->now + router->skew, world->partition_count, &changed, &error),
         &error);
    for (guint number = 0; changed && world->fenced && number < PARTITIONS_MAX; number++) {
        if (router->generations[number] != 0 && !router_holds(router, number)) {
            router_stop(router);
            return;
        }
    }
    for (guint number = 0; changed && number < PARTITIONS_MAX; number++) {
        Partition *partition = &world->partitions[number];
        if (router->generations[number] != 0) {
            g_free(partition->state);
            partition->state = tl_router_save(router->router, number, &partition->committed);
        }
    }
    for (guint shard = 0; shard < SHARDS_MAX; shard++) {
        for (guint i = 0; i < router->sent[shard]->len; i++)
            log_append(world, &world->shards[shard].log, g_bytes_ref(g_ptr_array_index(router->sent[shard], i)));
        g_ptr_array_set_size(router->sent[shard], 0);
    }
}
