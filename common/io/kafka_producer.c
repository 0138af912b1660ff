#include "common/io/kafka_producer.h"

enum {
    TRANSACTION_TIMEOUT_MS = 5000,
    INIT_TIMEOUT_MS = 15000, /* A broker's first transaction waits for its coordinator to load. */
    ABORT_TIMEOUT_MS = 1000,
    RECORD_OVERHEAD = 1024,
    CHUNK = 256, /* Records handed to the library in one call. */
    FULL_WAIT = 2 * TL_MILLISECOND,
    WAITS_PER_FLUSH = 5,
    REST_AFTER = 10 * TL_SECOND,
};

typedef struct {
    rd_kafka_topic_t *handle;
    guint partition_count;
} Topic;

struct TlKafkaProducer {
    const TlConfig *config;
    TlKafkaProducerOptions options; /* Owns its id. */
    TlKafka *kafka;                 /* NULL while it rests. */
    gint64 used_at;                 /* Monotonic: when it connected, or last committed. */
    gboolean transactional, in_transaction;
    GMutex lock;
    GHashTable *topics; /* Name to Topic. */
    int lost;           /* Atomic: the rd_kafka_resp_err_t of a record that a plain producer could not deliver. */
};

static void
topic_free(void *data)
{
    Topic *topic = data;
    rd_kafka_topic_destroy(topic->handle);
    g_free(topic);
}

static void
note_loss(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    TlKafkaProducer *producer = tl_kafka_owner(opaque);
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        g_atomic_int_compare_and_exchange(&producer->lost, 0, (int)message->err);
}

static void
report_losses(rd_kafka_conf_t *conf)
{
    rd_kafka_conf_set_dr_msg_cb(conf, note_loss);
}

static TlKafka *
new_client(TlKafkaProducer *producer, GError **error)
{
    const TlKafkaProducerOptions *options = &producer->options;
    int timeout_ms = options->transaction_timeout_ms > 0 ? options->transaction_timeout_ms : TRANSACTION_TIMEOUT_MS;
    size_t largest = (options->record_max > 0 ? options->record_max : TL_KAFKA_RECORD_MAX) + RECORD_OVERHEAD;
    g_autofree char *timeout = g_strdup_printf("%d", producer->transactional ? timeout_ms : 30000);
    g_autofree char *message_bytes = g_strdup_printf("%zu", largest);
    g_autofree char *buffer_kbytes = g_strdup_printf("%zu", MAX(largest / 1024 + 1, 12 * 1024));
    /* The library's thread spins while a batch that has lingered long enough waits for the broker to answer the one
     * before. So a transaction's batches leave when they are full, or at its end. */
    const char *const defaults[] = {
        "compression.type",
        options->compact ? "none" : "lz4",
        "linger.ms",
        producer->transactional ? "500" : "20",
        "batch.size",
        "262144",
        "queue.buffering.max.messages",
        "25000",
        "queue.buffering.max.kbytes",
        buffer_kbytes,
        producer->transactional ? "transaction.timeout.ms" : "message.timeout.ms",
        timeout,
        NULL,
    };
    const char *const required[] = {
        "enable.idempotence",
        "true",
        "partitioner",
        "murmur2_random",
        "message.max.bytes",
        message_bytes,
        "isolation.level",
        "read_uncommitted",
        "delivery.report.only.error",
        "true",
        producer->transactional ? "transactional.id" : NULL,
        options->transactional_id,
        NULL,
    };
    /* A failed record fails its transaction, so only a plain producer needs reports. */
    TlKafkaOptions client = {RD_KAFKA_PRODUCER, defaults, required, producer->transactional ? NULL : report_losses,
                             producer};
    return tl_kafka_new(producer->config, &client, error);
}

/* Connecting first spares the library's retry timer, and gives the plainer message when no broker is up. */
static gboolean
init_transactions(TlKafka *kafka, GError **error)
{
    return tl_kafka_connect(kafka, error) &&
           tl_kafka_check(kafka, rd_kafka_init_transactions(tl_kafka_handle(kafka), INIT_TIMEOUT_MS),
                          "start transactions", error);
}

TlKafka *
tl_kafka_producer_client(TlKafkaProducer *producer, GError **error)
{
    if (producer->kafka != NULL)
        return producer->kafka;
    g_autoptr(TlKafka) kafka = new_client(producer, error);
    if (kafka == NULL || (producer->transactional && !init_transactions(kafka, error)))
        return NULL;
    producer->used_at = g_get_monotonic_time();
    return producer->kafka = g_steal_pointer(&kafka);
}

TlKafkaProducer *
tl_kafka_producer_new(const TlConfig *config, const TlKafkaProducerOptions *options, GError **error)
{
    g_autoptr(TlKafkaProducer) producer = g_new0(TlKafkaProducer, 1);
    producer->config = config;
    if (options != NULL)
        producer->options = *options;
    producer->options.transactional_id = g_strdup(producer->options.transactional_id);
    producer->transactional = producer->options.transactional_id != NULL;
    g_mutex_init(&producer->lock);
    producer->topics = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, topic_free);
    return tl_kafka_producer_client(producer, error) != NULL ? g_steal_pointer(&producer) : NULL;
}

void
tl_kafka_producer_rest(TlKafkaProducer *producer)
{
    if (producer->in_transaction || g_get_monotonic_time() - producer->used_at < REST_AFTER)
        return;
    g_hash_table_remove_all(producer->topics);
    g_clear_pointer(&producer->kafka, tl_kafka_free);
}

void
tl_kafka_producer_free(TlKafkaProducer *producer)
{
    if (producer == NULL)
        return;
    if (producer->kafka != NULL) {
        rd_kafka_t *handle = tl_kafka_handle(producer->kafka);
        if (producer->in_transaction)
            rd_kafka_error_destroy(rd_kafka_abort_transaction(handle, ABORT_TIMEOUT_MS));
        rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
        rd_kafka_poll(handle, 0);
    }
    g_hash_table_unref(producer->topics);
    tl_kafka_free(producer->kafka);
    g_free((char *)producer->options.transactional_id);
    g_mutex_clear(&producer->lock);
    g_free(producer);
}

/* Asking for a topic's metadata before the first record saves the library's wait of a second. */
static const Topic *
find_topic(TlKafkaProducer *producer, const char *name, GError **error)
{
    g_mutex_lock(&producer->lock);
    Topic *topic = g_hash_table_lookup(producer->topics, name);
    g_mutex_unlock(&producer->lock);
    if (topic != NULL)
        return topic;

    if (tl_kafka_producer_client(producer, error) == NULL)
        return NULL;
    rd_kafka_topic_t *handle = rd_kafka_topic_new(tl_kafka_handle(producer->kafka), name, NULL);
    guint count;
    if (!tl_kafka_await_topic(producer->kafka, name, &count, error)) {
        g_clear_pointer(&handle, rd_kafka_topic_destroy);
        return NULL;
    }
    g_mutex_lock(&producer->lock);
    topic = g_hash_table_lookup(producer->topics, name);
    if (topic == NULL) {
        topic = g_memdup2(&(Topic){g_steal_pointer(&handle), count}, sizeof *topic);
        g_hash_table_insert(producer->topics, g_strdup(name), topic);
    }
    g_mutex_unlock(&producer->lock);
    g_clear_pointer(&handle, rd_kafka_topic_destroy);
    return topic;
}

gboolean
tl_kafka_producer_partitions(TlKafkaProducer *producer, const char *topic, guint *count, GError **error)
{
    const Topic *found = find_topic(producer, topic, error);
    *count = found != NULL ? found->partition_count : 0;
    return found != NULL;
}

static gboolean
begin(TlKafkaProducer *producer, GError **error)
{
    if (!producer->transactional || producer->in_transaction)
        return TRUE;
    producer->in_transaction = TRUE;
    return tl_kafka_check(producer->kafka, rd_kafka_begin_transaction(tl_kafka_handle(producer->kafka)),
                          "begin a transaction", error);
}

static gboolean
fail_to_send(TlKafkaProducer *producer, const Topic *topic, rd_kafka_resp_err_t code, GError **error)
{
    /* The transaction has already failed, and only a call that ends it tells why. It cannot commit. */
    if (code == RD_KAFKA_RESP_ERR__STATE && !tl_kafka_commit(producer, error))
        return FALSE;
    return tl_kafka_fail(producer->kafka, code, NULL, error, "write to \"%s\"", rd_kafka_topic_name(topic->handle));
}

static gboolean
send_chunk(TlKafkaProducer *producer, const Topic *topic, int partition, rd_kafka_message_t *messages, int count,
           GError **error)
{
    rd_kafka_t *handle = tl_kafka_handle(producer->kafka);
    for (guint waits = 0;; waits++) {
        int sent = rd_kafka_produce_batch(topic->handle, partition, RD_KAFKA_MSG_F_COPY, messages, count);
        if (sent == count)
            return TRUE;
        /* A full buffer refuses all that follow; it empties in time, as records are delivered or expire. */
        for (int i = 0; i < count; i++) {
            if (messages[i].err != RD_KAFKA_RESP_ERR_NO_ERROR && messages[i].err != RD_KAFKA_RESP_ERR__QUEUE_FULL)
                return fail_to_send(producer, topic, messages[i].err, error);
            messages[i].err = RD_KAFKA_RESP_ERR_NO_ERROR;
        }
        messages += sent;
        count -= sent;
        rd_kafka_poll(handle, 0);
        /* Over many partitions, the buffer fills before any batch does. */
        if (waits % WAITS_PER_FLUSH == WAITS_PER_FLUSH - 1)
            rd_kafka_flush(handle, FULL_WAIT / TL_MILLISECOND);
        else
            g_usleep(FULL_WAIT);
    }
}

gboolean
tl_kafka_send_many(TlKafkaProducer *producer, const char *topic, int partition, const TlKafkaPair *records,
                   size_t count, GError **error)
{
    const Topic *found = find_topic(producer, topic, error);
    if (found == NULL || !begin(producer, error))
        return FALSE;
    rd_kafka_message_t messages[CHUNK];
    for (size_t first = 0; first < count; first += CHUNK) {
        int size = (int)MIN(count - first, CHUNK);
        for (int i = 0; i < size; i++) {
            const TlKafkaPair *record = &records[first + i];
            messages[i] = (rd_kafka_message_t){.key = (void *)record->key.data,
                                               .key_len = record->key.length,
                                               .payload = (void *)record->value.data,
                                               .len = record->value.length};
        }
        if (!send_chunk(producer, found, partition, messages, size, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
tl_kafka_send(TlKafkaProducer *producer, const char *topic, int partition, TlText key, TlText value, GError **error)
{
    return tl_kafka_send_many(producer, topic, partition, &(TlKafkaPair){key, value}, 1, error);
}

gboolean
tl_kafka_flush(TlKafkaProducer *producer, int timeout_ms, GError **error)
{
    rd_kafka_resp_err_t code = rd_kafka_flush(tl_kafka_handle(producer->kafka), timeout_ms);
    int lost = g_atomic_int_exchange(&producer->lost, 0);
    code = lost != 0 ? (rd_kafka_resp_err_t)lost : code;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || tl_kafka_fail(producer->kafka, code, NULL, error, "deliver records");
}

/* A consumer that has been thrown out forgets its id and generation, and brokers take offsets without those from
 * anyone. */
static gboolean
still_member(TlKafka *consumer, GError **error)
{
    rd_kafka_t *handle = tl_kafka_handle(consumer);
    char *id = rd_kafka_memberid(handle);
    gboolean member = id != NULL && *id != '\0' && !rd_kafka_assignment_lost(handle);
    rd_kafka_mem_free(handle, id);
    return member || tl_kafka_fail(consumer, RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST, NULL, error, "commit offsets");
}

gboolean
tl_kafka_send_offsets(TlKafkaProducer *producer, TlKafka *consumer, const TlKafkaPartitions *offsets, GError **error)
{
    /* With no offset the library asks no broker, and nothing would be fenced. */
    g_assert(offsets->cnt > 0 && offsets->elems[0].offset >= 0);
    if (tl_kafka_producer_client(producer, error) == NULL)
        return FALSE;
    rd_kafka_t *handle = tl_kafka_handle(producer->kafka);
    /* With the records out of the way, a rebalance has the least time in which to outdate the member's generation. */
    rd_kafka_flush(handle, TL_KAFKA_TIMEOUT_MS);
    rd_kafka_consumer_group_metadata_t *member = rd_kafka_consumer_group_metadata(tl_kafka_handle(consumer));
    gboolean sent = still_member(consumer, error) && begin(producer, error) &&
                    tl_kafka_check(producer->kafka, rd_kafka_send_offsets_to_transaction(handle, offsets, member, -1),
                                   "commit offsets", error);
    rd_kafka_consumer_group_metadata_destroy(member);
    return sent;
}

gboolean
tl_kafka_commit(TlKafkaProducer *producer, GError **error)
{
    if (!producer->in_transaction)
        return TRUE;
    rd_kafka_t *handle = tl_kafka_handle(producer->kafka);
    if (!tl_kafka_check(producer->kafka, rd_kafka_commit_transaction(handle, -1), "commit a transaction", error))
        return FALSE;
    producer->in_transaction = FALSE;
    producer->used_at = g_get_monotonic_time();
    /* Notices of lost connections would otherwise pile up for ever. */
    rd_kafka_poll(handle, 0);
    return TRUE;
}

gboolean
tl_kafka_in_transaction(const TlKafkaProducer *producer)
{
    return producer->in_transaction;
}
