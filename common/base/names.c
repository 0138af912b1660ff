/* Open addressing with linear probing, at most half full. A slot leads straight to its name's length and bytes, so a
 * search touches two cache lines. Names that differ only in case share a hash, and so lie in one run of slots. */
#include "common/base/names.h"

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/base/hash.h"

enum {
    FIRST_SLOTS = 16,
    SPARSE_SLOTS = 1 << 15 /* A table this small is kept emptier, so that the first probe mostly decides. */
};

typedef struct {
    guint32 length;
    bool exact_only;
    char data[];
} Name;

typedef struct {
    guint32 hash, number;
    const Name *name; /* NULL in an empty slot. */
} Slot;

struct TlNames {
    Slot *slots;
    size_t mask;
    guint64 fold;
    GPtrArray *by_number; /* Name */
    TlArena *arena;
};

TlNames *
tl_names_new(gboolean fold_case)
{
    TlNames *names = g_new(TlNames, 1);
    *names = (TlNames){g_new0(Slot, FIRST_SLOTS), FIRST_SLOTS - 1, fold_case ? TL_HASH_FOLD : 0, g_ptr_array_new(),
                       tl_arena_new()};
    return names;
}

void
tl_names_free(TlNames *names)
{
    if (names == NULL)
        return;
    g_free(names->slots);
    g_ptr_array_unref(names->by_number);
    tl_arena_free(names->arena);
    g_free(names);
}

static inline TlText
text_of(const Name *name)
{
    return (TlText){name->data, name->length};
}

/* The slot of that exact name, or the empty one that ends its run. */
static inline Slot *
probe(const TlNames *names, TlText name, guint32 hash)
{
    for (size_t i = hash & names->mask;; i = (i + 1) & names->mask) {
        Slot *slot = &names->slots[i];
        if (slot->name == NULL || (slot->hash == hash && tl_text_equal(text_of(slot->name), name)))
            return slot;
    }
}

void
tl_names_reserve(TlNames *names, size_t count)
{
    size_t old_mask = names->mask;
    while (count * (names->mask < SPARSE_SLOTS ? 4 : 2) > names->mask)
        names->mask = names->mask * 2 + 1;
    if (names->mask == old_mask)
        return;

    g_autofree Slot *old = names->slots;
    names->slots = g_new0(Slot, names->mask + 1);
    for (size_t i = 0; i <= old_mask; i++) {
        if (old[i].name == NULL)
            continue;
        size_t place = old[i].hash & names->mask;
        while (names->slots[place].name != NULL)
            place = (place + 1) & names->mask;
        names->slots[place] = old[i];
    }
}

static inline guint32
add(TlNames *names, TlText name, guint32 hash)
{
    Slot *slot = probe(names, name, hash);
    if (slot->name != NULL)
        return slot->number;

    Name *copy = tl_arena_alloc(names->arena, offsetof(Name, data) + name.length + 1);
    copy->length = (guint32)name.length;
    copy->exact_only = false;
    if (name.length > 0)
        memcpy(copy->data, name.data, name.length);
    copy->data[name.length] = '\0';

    guint32 number = names->by_number->len;
    *slot = (Slot){hash, number, copy};
    g_ptr_array_add(names->by_number, copy);
    tl_names_reserve(names, names->by_number->len);
    return number;
}

guint32
tl_names_add(TlNames *names, TlText name)
{
    return add(names, name, (guint32)tl_hash(name, names->fold));
}

/* Each pass asks for the memory that the next one reads, so the waits of a whole batch overlap. */
static inline void
hash_all(const TlNames *names, const TlText *texts, size_t count, guint32 *hashes)
{
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (guint32)tl_hash(texts[i], names->fold);
        __builtin_prefetch(&names->slots[hashes[i] & names->mask]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(names->slots[hashes[i] & names->mask].name);
}

void
tl_names_add_all(TlNames *names, const TlText *texts, size_t count, guint32 *numbers)
{
    hash_all(names, texts, count, numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = add(names, texts[i], numbers[i]);
}

/* The only name that differs from this one in case alone. */
G_GNUC_NO_INLINE static guint32
find_other_case(const TlNames *names, TlText name, guint32 hash)
{
    guint32 found = TL_NONE;
    for (size_t i = hash & names->mask; names->slots[i].name != NULL; i = (i + 1) & names->mask) {
        const Slot *slot = &names->slots[i];
        if (slot->hash != hash || !tl_text_equal_fold(text_of(slot->name), name))
            continue;
        if (found != TL_NONE || slot->name->exact_only)
            return TL_NONE;
        found = slot->number;
    }
    return found;
}

static inline guint32
find(const TlNames *names, TlText name, guint32 hash)
{
    const Slot *slot = probe(names, name, hash);
    if (G_LIKELY(slot->name != NULL))
        return slot->number;
    return names->fold != 0 ? find_other_case(names, name, hash) : TL_NONE;
}

__attribute__((flatten)) guint32
tl_names_find(const TlNames *names, TlText name)
{
    return find(names, name, (guint32)tl_hash(name, names->fold));
}

__attribute__((flatten)) void
tl_names_find_all(const TlNames *names, const TlText *texts, size_t count, guint32 *numbers)
{
    hash_all(names, texts, count, numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = find(names, texts[i], numbers[i]);
}

TlText
tl_names_get(const TlNames *names, guint32 number)
{
    return text_of(names->by_number->pdata[number]);
}

void
tl_names_require_case(TlNames *names, guint32 number)
{
    ((Name *)names->by_number->pdata[number])->exact_only = true;
}

guint32
tl_names_count(const TlNames *names)
{
    return names->by_number->len;
}
