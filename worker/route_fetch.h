/* route_fetch.h: picks out of a second reading of the source what a new version or a replay needs. */
#pragma once

#include "common/protocol/block.h"
#include "worker/task.h"

/* Whether the job needs any reading that was routed before it began. */
gboolean tl_fetch_needed(const TlTask *task, guint job);

/* The readings that the job needs in full, from a partition whose newest reading was begun_at when the job began. */
TlWindow tl_fetch_window(const TlTask *task, guint job, TlTime begun_at);

typedef struct {
    void (*add)(void *user, guint shard, TlBlockKind kind, const TlReading *reading);
    void *user;
} TlFetchTo;

typedef struct TlFetch TlFetch;

TlFetch *tl_fetch_new(const TlTask *task, TlFetchTo to);
void tl_fetch_free(TlFetch *fetch);

/* Passes on a reading in window. Of those before it, holds back each tag's newest. */
void tl_fetch_take(TlFetch *fetch, guint job, TlWindow window, const TlReading *reading);

/* Passes on what is held back. */
void tl_fetch_flush(TlFetch *fetch);
