/* turns.h: the tasks of a worker that are catching up take turns at reading their sources. Side by side they would
 * get no further, evict each other from the processor's caches, and each commit many times for the same work. */
#pragma once

#include "worker/bell.h"

/* Starts zeroed. A member is known by its bell, which rings when its turn has come. */
typedef struct {
    GMutex lock;
    GQueue members; /* Those at the front have their turns. */
} TlTurns;

/* Joins the queue, unless member is in it. Whether it is member's turn. */
gboolean tl_turns_ask(TlTurns *turns, TlBell *member);

/* Does nothing if member is not in the queue. */
void tl_turns_leave(TlTurns *turns, TlBell *member);
