#include "worker/records_keys.h"

#include "common/base/error.h"
#include "common/base/names.h"
#include "common/protocol/wire.h"

enum {
    MEMORY_MAX = 512 << 20,
    BYTES_BESIDE_A_KEY = 40
};

struct TlRecordKeys {
    gboolean as_table;
    TlNames *names;
    GArray *partitions; /* guint, by key: the highest that has given it. */
    size_t memory;
    GString *key;
    TlArena *arena;
};

TlRecordKeys *
tl_record_keys_new(gboolean as_table)
{
    TlRecordKeys *keys = g_new(TlRecordKeys, 1);
    *keys = (TlRecordKeys){.as_table = as_table,
                           .names = tl_names_new(FALSE),
                           .partitions = g_array_new(FALSE, TRUE, sizeof(guint)),
                           .key = g_string_new(NULL),
                           .arena = tl_arena_new()};
    return keys;
}

void
tl_record_keys_free(TlRecordKeys *keys)
{
    tl_names_free(keys->names);
    g_array_unref(keys->partitions);
    g_string_free(keys->key, TRUE);
    tl_arena_free(keys->arena);
    g_free(keys);
}

static void
append_part(GString *key, TlValue value, gboolean as_table)
{
    char buffer[TL_VALUE_TEXT_MAX];
    TlText text = tl_is_null(value) ? tl_text("") : tl_value_show(value, buffer);
    while (as_table && text.length > 0 && text.data[text.length - 1] == '\0')
        text.length--;
    tl_varint_append(key, text.length * 2 + (!as_table && value.type == TL_STRING));
    tl_string_append(key, text.data, text.length);
}

static TlText
key_of(TlRecordKeys *keys, const TlRows *rows, size_t row)
{
    g_string_truncate(keys->key, 0);
    if (rows->targets != NULL)
        append_part(keys->key, rows->targets[row], FALSE);
    for (guint column = 0; column < rows->schema->count; column++)
        if (rows->schema->columns[column].key)
            append_part(keys->key, rows->cells[column][row], keys->as_table);
    return (TlText){keys->key->str, keys->key->len};
}

static gboolean
has_last_word(TlRecordKeys *keys, TlText key, guint partition)
{
    /* The first partition outranks none, so its keys need not be held. */
    if (partition == 0)
        return tl_names_find(keys->names, key) == TL_NONE;
    guint32 number = tl_names_add(keys->names, key);
    if (number == keys->partitions->len) {
        g_array_append_val(keys->partitions, partition);
        keys->memory += key.length + BYTES_BESIDE_A_KEY;
    }
    guint *highest = &g_array_index(keys->partitions, guint, number);
    *highest = MAX(*highest, partition);
    return *highest == partition;
}

gboolean
tl_record_keys_admit(TlRecordKeys *keys, guint partition, const TlRows *rows, TlRows *admitted, GError **error)
{
    tl_arena_reset(keys->arena);
    guint32 *chosen = tl_arena_array(keys->arena, guint32, rows->count);
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        if (has_last_word(keys, key_of(keys, rows, row), partition))
            chosen[count++] = (guint32)row;
    *admitted = count == rows->count ? *rows : tl_rows_select(rows, chosen, count, keys->arena);
    return keys->memory <= MEMORY_MAX ||
           tl_fail(error, TL_ERROR_FATAL,
                   "the source's %u keys are more than a worker remembers to put its partitions in order. If no key "
                   "comes on more than one partition, say so with \"partitioned_by_key\": true in the task; otherwise "
                   "apply it anew with a \"schedule\"",
                   keys->partitions->len);
}
