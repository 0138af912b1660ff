/* arena.h: memory that is freed all at once. One thread uses each arena. */
#pragma once

#include <glib.h>

typedef struct TlArena TlArena;

TlArena *tl_arena_new(void);
void tl_arena_free(TlArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlArena, tl_arena_free)

/* Uninitialised, aligned to 8 bytes, never NULL. */
void *tl_arena_alloc(TlArena *arena, size_t size);
#define tl_arena_array(arena, type, count) ((type *)tl_arena_alloc((arena), sizeof(type) * (count)))

/* Gives back the unused end of the latest allocation, which keeps size bytes. */
void tl_arena_shrink(TlArena *arena, void *latest, size_t size);

/* Copies length bytes and adds a NUL. */
char *tl_arena_copy(TlArena *arena, const char *text, size_t length);

/* Ends the life of all that was allocated, and keeps the memory for the next batch. */
void tl_arena_reset(TlArena *arena);
size_t tl_arena_bytes(const TlArena *arena);
