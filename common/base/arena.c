#include "common/base/arena.h"

#include <string.h>

enum {
    FIRST_CHUNK_BYTES = 1024,
    LARGEST_GROWTH_BYTES = 4 << 20,
    LARGEST_KEPT_BYTES = 32 << 20
};

struct TlArena {
    char *next;
    size_t room;
    size_t bytes;
    GSList *chunks;
};

static void
add_chunk(TlArena *arena, size_t size)
{
    arena->next = g_malloc(size);
    arena->room = size;
    arena->bytes += size;
    arena->chunks = g_slist_prepend(arena->chunks, arena->next);
}

TlArena *
tl_arena_new(void)
{
    TlArena *arena = g_new0(TlArena, 1);
    add_chunk(arena, FIRST_CHUNK_BYTES);
    return arena;
}

void
tl_arena_free(TlArena *arena)
{
    if (arena == NULL)
        return;
    g_slist_free_full(arena->chunks, g_free);
    g_free(arena);
}

void *
tl_arena_alloc(TlArena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (G_UNLIKELY(size > arena->room))
        add_chunk(arena, MAX(size, MIN(arena->bytes, LARGEST_GROWTH_BYTES)));
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

void
tl_arena_shrink(TlArena *arena, void *latest, size_t size)
{
    char *end = (char *)latest + ((size + 7) & ~(size_t)7);
    arena->room += (size_t)(arena->next - end);
    arena->next = end;
}

char *
tl_arena_copy(TlArena *arena, const char *text, size_t length)
{
    char *copy = tl_arena_alloc(arena, length + 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void
tl_arena_reset(TlArena *arena)
{
    if (arena->chunks->next == NULL) {
        arena->next = arena->chunks->data;
        arena->room = arena->bytes;
        return;
    }
    /* One chunk as large as all of them, so that a like batch allocates nothing. */
    size_t size = MIN(arena->bytes, LARGEST_KEPT_BYTES);
    g_slist_free_full(g_steal_pointer(&arena->chunks), g_free);
    arena->bytes = 0;
    add_chunk(arena, size);
}

size_t
tl_arena_bytes(const TlArena *arena)
{
    return arena->bytes;
}
