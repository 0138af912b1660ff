#include "worker/outlet.h"

#include "worker/route.h"

enum {
    FLUSH_TIMEOUT_MS = 30000
};

struct TlOutlet {
    const TlConfig *config;
    TlKafkaProducer *producer;
    gboolean plain, unflushed;
    char *reject_topic;
    json_t *rejects, *withdrawn; /* Counts by reason, since the last commit. */
    GError *error;
};

TlOutlet *
tl_outlet_new(TlLoop *loop, TlKafkaProducer *producer)
{
    TlOutlet *outlet = g_new0(TlOutlet, 1);
    outlet->config = loop->host->config;
    outlet->producer = producer;
    outlet->plain = producer == NULL;
    outlet->reject_topic = tl_running_name(loop->running, TL_REJECT_TOPIC);
    outlet->rejects = json_object();
    outlet->withdrawn = json_object();
    return outlet;
}

void
tl_outlet_free(TlOutlet *outlet)
{
    if (outlet->plain)
        tl_kafka_producer_free(outlet->producer);
    g_free(outlet->reject_topic);
    json_decref(outlet->rejects);
    json_decref(outlet->withdrawn);
    g_clear_error(&outlet->error);
    g_free(outlet);
}

void
tl_outlet_send(TlOutlet *outlet, const char *topic, guint partition, TlText key, TlText value)
{
    if (outlet->error == NULL && outlet->producer == NULL)
        outlet->producer = tl_kafka_producer_new(
            outlet->config, &(TlKafkaProducerOptions){.record_max = TL_WORK_MESSAGE_MAX}, &outlet->error);
    if (outlet->error == NULL)
        tl_kafka_send(outlet->producer, topic, (int)partition, key, value, &outlet->error);
}

static void
add_reject(void *user, const TlReject *reject)
{
    TlOutlet *outlet = user;
    g_autofree char *key = tl_reject_key(reject);
    g_autofree char *value = tl_reject_encode(reject, g_get_real_time());
    tl_outlet_send(outlet, outlet->reject_topic, 0, tl_text(key), tl_text(value));
    tl_count_reason(outlet->rejects, reject->reason, 1);
    outlet->unflushed = TRUE;
}

static void
withdraw_reject(void *user, const TlReject *reject)
{
    TlOutlet *outlet = user;
    g_autofree char *key = tl_reject_key(reject);
    tl_outlet_send(outlet, outlet->reject_topic, 0, tl_text(key), TL_KAFKA_NULL);
    tl_count_reason(outlet->withdrawn, reject->reason, 1);
    outlet->unflushed = TRUE;
}

TlRejects
tl_outlet_rejects(TlOutlet *outlet)
{
    return (TlRejects){add_reject, outlet};
}

TlRejects
tl_outlet_withdrawn(TlOutlet *outlet)
{
    return (TlRejects){withdraw_reject, outlet};
}

gboolean
tl_outlet_flush(TlOutlet *outlet, GError **error)
{
    if (outlet->error == NULL && outlet->plain && outlet->unflushed)
        tl_kafka_flush(outlet->producer, FLUSH_TIMEOUT_MS, &outlet->error);
    outlet->unflushed = FALSE;
    if (outlet->error != NULL)
        g_propagate_error(error, g_error_copy(outlet->error));
    return outlet->error == NULL;
}

static gboolean
move_counts(json_t *from, json_t *to)
{
    gboolean any = json_object_size(from) > 0;
    const char *reason;
    json_t *count;
    json_object_foreach (from, reason, count)
        tl_count_reason(to, reason, json_integer_value(count));
    json_object_clear(from);
    return any;
}

gboolean
tl_outlet_count(TlOutlet *outlet, TlTally *tally)
{
    gboolean added = move_counts(outlet->rejects, tally->rejects);
    return move_counts(outlet->withdrawn, tally->withdrawn) || added;
}
