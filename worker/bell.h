/* bell.h: wakes a sleeping thread. A ring while it is awake ends its next sleep at once. Starts zeroed. */
#pragma once

#include <glib.h>

typedef struct {
    GMutex lock;
    GCond cond;
    gboolean rung;
} TlBell;

/* Takes a TlBell, so that it can be a callback. */
static inline void
tl_bell_ring(void *data)
{
    TlBell *bell = data;
    g_mutex_lock(&bell->lock);
    bell->rung = TRUE;
    g_cond_signal(&bell->cond);
    g_mutex_unlock(&bell->lock);
}

/* Sleeps until it is rung, or until that monotonic time, when it gives FALSE. */
static inline gboolean
tl_bell_wait(TlBell *bell, gint64 deadline)
{
    g_mutex_lock(&bell->lock);
    while (!bell->rung && g_cond_wait_until(&bell->cond, &bell->lock, deadline))
        continue;
    gboolean rung = bell->rung;
    bell->rung = FALSE;
    g_mutex_unlock(&bell->lock);
    return rung;
}
