#include "worker/loop_sink.h"

gboolean
tl_loop_sink_open(TlLoopSink *output, TlLoop *loop, gint64 (*offset)(void *user, guint shard), void *user,
                  GError **error)
{
    output->fence = (TlFence){
        .member = tl_kafka_group_client(loop->group),
        .topic = loop->topic,
        .offset = offset,
        .user = user,
        .checkpoint_topic = tl_running_name(loop->running, TL_CHECKPOINT_TOPIC),
        .producer = tl_loop_producer_options(loop),
    };
    output->options = (TlSinkOptions){
        .plan = loop->plan,
        .config = loop->host->config,
        .destination = loop->destination,
        .incarnation = loop->running->first->incarnation,
        .fence = &output->fence,
        .confined = TRUE,
    };
    output->sink = tl_sink_open(&output->options, error);
    return output->sink != NULL;
}

void
tl_loop_sink_close(TlLoopSink *output)
{
    g_clear_pointer(&output->sink, tl_sink_free);
    g_free((char *)output->fence.checkpoint_topic);
}
