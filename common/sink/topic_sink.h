/* topic_sink.h: rows as Kafka records, committed with their checkpoints in one transaction. */
#pragma once

#include "common/io/kafka.h"
#include "common/sink/sink.h"

TlSink *tl_topic_sink_open(const TlSinkOptions *options, GError **error);

/* Its checkpoints are in one of the task's own topics, and go with those. */
gboolean tl_topic_sink_forget(const TlSinkOptions *options, GError **error);
