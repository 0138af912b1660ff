/* loop_sink.h: the sink of a loop whose partitions are its shards, fenced by the loop's group where it is a topic. */
#pragma once

#include "common/sink/topic_sink.h"
#include "worker/loop.h"

typedef struct {
    TlSink *sink;
    TlSinkOptions options;
    TlFence fence;
} TlLoopSink;

/* offset gives what a shard is to read next. output must not move, and is to be closed whatever the result. */
gboolean tl_loop_sink_open(TlLoopSink *output, TlLoop *loop, gint64 (*offset)(void *user, guint shard), void *user,
                           GError **error);
void tl_loop_sink_close(TlLoopSink *output);
