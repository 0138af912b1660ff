#include "common/io/follower.h"

#include "common/base/error.h"
#include "common/base/log.h"
#include "common/io/kafka_admin.h"
#include "common/io/kafka_reader.h"
#include "common/protocol/control.h"

enum {
    POLL_MS = 200,
    RETRY_PAUSE = TL_SECOND / 2,
    SYNC_PATIENCE = 20 * TL_SECOND
};

struct TlFollower {
    TlFollowerOptions options;
    const TlConfig *config;
    char *topic;
    TlKafkaReader *reader;
    GThread *thread;
    gboolean taken; /* Since changed was last called. */

    GMutex lock; /* Guards the rest. */
    GCond moved;
    gint64 next;
    gboolean ready;
    GError *trouble;
    int stopping;
};

/* Segments are short because only closed ones are compacted, and each start reads the whole topic. */
static gboolean
create_cluster_topics(TlKafka *kafka, const char *cluster, GError **error)
{
    static const char *const kept[] = {"cleanup.policy", "compact", "max.message.bytes", "16777216", NULL};
    static const char *const changing[] = {"cleanup.policy", "compact",  "segment.ms", "600000",
                                           "segment.bytes",  "16777216", NULL};
    static const char *const for_a_week[] = {"cleanup.policy", "delete", "retention.ms", "604800000", NULL};
    g_autofree char *control = tl_cluster_name(cluster, TL_CONTROL_TOPIC);
    g_autofree char *status = tl_cluster_name(cluster, TL_STATUS_TOPIC);
    g_autofree char *logs = tl_cluster_name(cluster, TL_LOG_TOPIC);
    TlKafkaTopic topics[] = {{control, 1, kept}, {status, 1, changing}, {logs, 1, for_a_week}};
    return tl_kafka_create_topics(kafka, topics, G_N_ELEMENTS(topics), error);
}

/* The offset to have read up to. A reader passes a final commit marker only after an idle fetch, so it is left out. */
static gboolean
find_end(const TlFollower *follower, TlKafka *kafka, gint64 *end, GError **error)
{
    g_autoptr(GArray) ends = tl_kafka_offsets(kafka, follower->topic, TL_KAFKA_END, error);
    if (ends != NULL)
        *end = g_array_index(ends, gint64, 0) - (follower->options.transactional ? 1 : 0);
    return ends != NULL;
}

static gboolean
take(void *user, const TlKafkaRecord *record, GError **error G_GNUC_UNUSED)
{
    TlFollower *follower = user;
    g_autofree char *key = g_strndup(record->key.data, record->key.length);
    if (key != NULL)
        follower->options.take(follower->options.user, key, record->value);
    follower->taken = TRUE;
    return TRUE;
}

static void
set_progress(TlFollower *follower, gint64 next, gboolean ready, const GError *trouble)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&follower->lock);
    if (trouble != NULL && follower->trouble == NULL)
        tl_log(TL_LOG_WARNING, NULL, "%s; trying again", trouble->message);
    g_clear_error(&follower->trouble);
    follower->trouble = trouble != NULL ? g_error_copy(trouble) : NULL;
    follower->next = next;
    follower->ready = ready;
    g_cond_broadcast(&follower->moved);
}

/* Returns on an error, or when stopped. */
static gboolean
follow(TlFollower *follower, GError **error)
{
    TlKafka *kafka = tl_kafka_reader_client(follower->reader);
    guint partitions;
    gint64 end;
    if (!tl_kafka_partition_count(kafka, follower->topic, &partitions, error) ||
        (partitions == 0 && !create_cluster_topics(kafka, follower->config->cluster, error)) ||
        !find_end(follower, kafka, &end, error))
        return FALSE;
    follower->options.forget(follower->options.user);
    follower->taken = TRUE;
    if (!tl_kafka_reader_add(follower->reader, 0, end > 0 ? TL_KAFKA_START : 0, TL_KAFKA_NO_END, error))
        return FALSE;
    while (!g_atomic_int_get(&follower->stopping)) {
        gint64 next = tl_kafka_reader_cursor(follower->reader, 0)->next;
        if (next >= end && follower->taken) {
            follower->taken = FALSE;
            follower->options.changed(follower->options.user);
        }
        set_progress(follower, next, next >= end, NULL);
        if (!tl_kafka_reader_poll(follower->reader, POLL_MS, take, follower, error))
            return FALSE;
    }
    return TRUE;
}

static void *
keep_following(void *data)
{
    TlFollower *follower = data;
    while (!g_atomic_int_get(&follower->stopping)) {
        g_autoptr(GError) error = NULL;
        if (follow(follower, &error))
            break;
        set_progress(follower, 0, FALSE, error);
        g_usleep(RETRY_PAUSE);
    }
    return NULL;
}

TlFollower *
tl_follower_start(const TlConfig *config, const TlFollowerOptions *options, GError **error)
{
    g_autofree char *topic = tl_cluster_name(config->cluster, options->part);
    TlKafkaReader *reader = tl_kafka_reader_new(config, topic, TRUE, error);
    if (reader == NULL)
        return NULL;
    TlFollower *follower = g_new0(TlFollower, 1);
    follower->options = *options;
    follower->config = config;
    follower->topic = g_steal_pointer(&topic);
    follower->reader = reader;
    follower->thread = g_thread_new(options->part, keep_following, follower);
    return follower;
}

void
tl_follower_stop(TlFollower *follower)
{
    g_atomic_int_set(&follower->stopping, TRUE);
    g_thread_join(follower->thread);
    tl_kafka_reader_free(follower->reader);
    g_clear_error(&follower->trouble);
    g_free(follower->topic);
    g_free(follower);
}

static gboolean
wait_for_offset(TlFollower *follower, gint64 offset, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&follower->lock);
    gint64 deadline = g_get_monotonic_time() + SYNC_PATIENCE;
    while (!follower->ready || follower->next < offset) {
        if (follower->trouble != NULL)
            return tl_fail(error, TL_ERROR_TRANSIENT, "%s", follower->trouble->message);
        if (!g_cond_wait_until(&follower->moved, &follower->lock, deadline))
            return tl_fail(error, TL_ERROR_TRANSIENT, "the topic \"%s\" on Kafka at %s is still being read; try again",
                           follower->topic, follower->config->brokers);
    }
    return TRUE;
}

gboolean
tl_follower_sync(TlFollower *follower, TlKafka *kafka, GError **error)
{
    gint64 end;
    return wait_for_offset(follower, 0, error) && find_end(follower, kafka, &end, error) &&
           wait_for_offset(follower, end, error);
}
