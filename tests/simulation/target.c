/* A strict target: it fails the seed when a row is added twice, or a row is removed that is not there as written. */
#include "common/codec/json_writer.h"
#include "tests/simulation/world.h"

typedef struct {
    TlChange change;
    char *key, *row;
} Change;

void
target_change_free(void *data)
{
    Change *change = data;
    g_free(change->key);
    g_free(change->row);
    g_free(change);
}

char *
target_key(const TlPlan *plan, const TlRows *rows, size_t row, const char *target)
{
    GString *key = g_string_new(target != NULL ? target : rows->targets == NULL ? plan->target : NULL);
    if (target == NULL && rows->targets != NULL)
        tl_value_append(key, rows->targets[row]);
    g_string_append_printf(key, " %" G_GINT64_FORMAT, rows->times[row]);
    for (guint column = 0; column < rows->schema->count; column++)
        if (rows->schema->columns[column].key)
            tl_value_append(g_string_append_c(key, ' '), rows->cells[column][row]);
    return g_string_free(key, FALSE);
}

char *
target_row(const TlRows *rows, size_t row)
{
    GString *text = g_string_new(NULL);
    for (guint column = 0; column < rows->schema->count; column++)
        tl_json_append_value(g_string_append_c(text, ' '), rows->cells[column][row]);
    return g_string_free(text, FALSE);
}

static void *
encode(TlSink *sink G_GNUC_UNUSED, const TlWrite *write, const TlRejects *rejects G_GNUC_UNUSED)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(target_change_free);
    for (size_t row = 0; row < write->rows->count; row++) {
        Change change = {write->change, target_key(write->plan, write->rows, row, write->target),
                         target_row(write->rows, row)};
        g_ptr_array_add(changes, g_memdup2(&change, sizeof change));
    }
    return changes;
}

static gboolean
stage(TlSink *sink, void *encoded, const TlRejects *rejects G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_extend_and_steal(((Owner *)sink)->staged, encoded);
    return TRUE;
}

const TlSinkOps target_ops = {.encode = encode, .stage = stage};

void
target_apply(World *world, GPtrArray *staged)
{
    for (guint i = 0; i < staged->len; i++) {
        Change *change = g_ptr_array_index(staged, i);
        const char *before = g_hash_table_lookup(world->target, change->key);
        trace_change(world, change->change, change->row);
        world->rewrites += change->change != TL_ADD;
        if (change->change == TL_ADD && before != NULL)
            world_fail(world, "added twice: %s:%s, over%s", change->key, change->row, before);
        if (change->change == TL_REMOVE && !world->scenario.short_horizon && g_strcmp0(before, change->row) != 0)
            world_fail(world, "removed %s:%s, where the target has%s", change->key, change->row,
                       before != NULL ? before : " nothing");
        if (change->change == TL_REMOVE)
            g_hash_table_remove(world->target, change->key);
        else
            g_hash_table_insert(world->target, g_steal_pointer(&change->key), g_steal_pointer(&change->row));
    }
    g_ptr_array_set_size(staged, 0);
}
