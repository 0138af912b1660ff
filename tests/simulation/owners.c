#include "common/base/error.h"
#include "tests/simulation/world.h"

static Shard *
shard_of(const Owner *owner)
{
    return &owner->world->shards[owner->number];
}

static gboolean
is_current(const Owner *owner)
{
    return owner->epoch == shard_of(owner)->epoch;
}

static gboolean
read_log(void *user, guint shard G_GNUC_UNUSED, gint64 from, gint64 to, TlRecordFunc take, void *taker, GError **error)
{
    const Log *log = &shard_of(user)->log;
    if (from < log->start)
        return tl_fail(error, TL_ERROR_FATAL, "offset %" G_GINT64_FORMAT " has been trimmed", from);
    for (guint i = 0; i < log->entries->len; i++) {
        Entry entry = g_array_index(log->entries, Entry, i);
        if (entry.offset >= from && entry.offset < to &&
            !take(taker, entry.offset, g_bytes_get_data(entry.bytes, NULL), g_bytes_get_size(entry.bytes), error))
            return FALSE;
    }
    return TRUE;
}

static void
append_log(void *user, guint shard G_GNUC_UNUSED, const void *data, size_t size)
{
    Owner *owner = user;
    if (!one_in(owner->world, 8))
        log_append(owner->world, &shard_of(owner)->log, g_bytes_new(data, size));
}

static void
trim_log(void *user, guint shard G_GNUC_UNUSED, gint64 offset)
{
    Log *log = &shard_of(user)->log;
    log->start = MAX(log->start, offset);
}

/* An owner that has been replaced may find the log trimmed under it; for the present one, any error is a fault. */
static void
give_up(Owner *owner, const GError *error)
{
    if (is_current(owner))
        world_fail(owner->world, "shard %u: %s", owner->number, error->message);
    owner_stop(owner);
}

void
owner_start(Owner *owner)
{
    World *world = owner->world;
    owner_stop(owner);
    owner->epoch = ++shard_of(owner)->epoch;
    owner->staged = g_ptr_array_new_with_free_func(target_change_free);
    TlShardOptions options = {.task = &world->task,
                              .number = owner->number,
                              .log = {read_log, append_log, trim_log, owner},
                              .sink = &owner->sink,
                              .rejects = DROPPED_REJECTS,
                              .withdrawn = DROPPED_REJECTS,
                              .memory = world->scenario.memory};
    g_autoptr(GError) error = NULL;
    owner->shard = tl_shard_open(&options, shard_of(owner)->checkpoint, &error);
    if (owner->shard == NULL)
        give_up(owner, error);
}

void
owner_stop(Owner *owner)
{
    g_clear_pointer(&owner->shard, tl_shard_free);
    g_clear_pointer(&owner->staged, g_ptr_array_unref);
}

void
owner_feed(Owner *owner, guint most)
{
    const GArray *entries = shard_of(owner)->log.entries;
    for (guint i = 0; owner->shard != NULL && i < entries->len && most > 0; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (entry->offset >= tl_shard_offset(owner->shard)) {
            trace_record(owner->world, owner->number, entry);
            tl_shard_feed(owner->shard, entry->offset, g_bytes_get_data(entry->bytes, NULL),
                          g_bytes_get_size(entry->bytes));
            most--;
        }
    }
}

gboolean
owner_step(Owner *owner)
{
    g_autoptr(GError) error = NULL;
    gboolean busy = FALSE;
    if (owner->shard != NULL && !tl_shard_step(owner->shard, owner->world->now + owner->skew, &busy, &error))
        give_up(owner, error);
    return busy && owner->shard != NULL;
}

void
owner_commit(Owner *owner, gboolean hears_back)
{
    if (owner->shard == NULL)
        return;
    g_autoptr(GBytes) checkpoint = tl_shard_checkpoint(owner->shard);
    if (checkpoint == NULL) {
        if (owner->staged->len > 0)
            world_fail(owner->world, "rows were staged with no change of checkpoint");
        return;
    }
    if (owner->world->fenced && !is_current(owner)) {
        owner_stop(owner);
        return;
    }
    target_apply(owner->world, owner->staged);
    g_bytes_unref(shard_of(owner)->checkpoint);
    shard_of(owner)->checkpoint = g_steal_pointer(&checkpoint);
    trace_checkpoint(owner->world, owner->number);
    if (hears_back)
        tl_shard_committed(owner->shard);
    else
        owner_stop(owner);
}
