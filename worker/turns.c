#include "worker/turns.h"

/* A router and the library's thread that feeds it each keep a core busy. */
static guint
turns_at_once(void)
{
    return MAX(g_get_num_processors() / 2, 1);
}

gboolean
tl_turns_ask(TlTurns *turns, TlBell *member)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&turns->lock);
    if (g_queue_find(&turns->members, member) == NULL)
        g_queue_push_tail(&turns->members, member);
    return (guint)g_queue_index(&turns->members, member) < turns_at_once();
}

void
tl_turns_leave(TlTurns *turns, TlBell *member)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&turns->lock);
    TlBell *next =
        g_queue_remove(&turns->members, member) ? g_queue_peek_nth(&turns->members, turns_at_once() - 1) : NULL;
    if (next != NULL)
        tl_bell_ring(next);
}
