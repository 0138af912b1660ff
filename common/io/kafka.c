#include "common/io/kafka.h"

#include <sys/prctl.h>

#include "common/base/error.h"

/* Older libraries repeat their nonce, which Kafka 4 refuses. */
enum {
    FIRST_SOUND_SCRAM = 0x02060100
};
enum {
    TIMER_SLACK_NS = 1500 * 1000
};
enum {
    TOPIC_NAME_MAX = 249,
    TOPIC_WAIT = 3 * TL_SECOND,
    TOPIC_RETRY = 20 * TL_MILLISECOND
};

struct TlKafka {
    rd_kafka_t *handle;
    void *owner;
    char *brokers;
    gboolean broken_scram;
    GMutex lock;
    char *last_failure; /* Of a connection, as the library logged it. */
    gint64 failed_at;
};

static const char *const common_defaults[] = {
    "client.id",
    "tagloom",
    "socket.nagle.disable",
    "true",
    "socket.keepalive.enable",
    "true",
    "reconnect.backoff.ms",
    "20",
    "reconnect.backoff.max.ms",
    "1000",
    "retry.backoff.ms",
    "10",
    "topic.metadata.refresh.fast.interval.ms",
    "50",
    "log_level",
    "4",
    NULL,
};

/* A group's member that waits for its sink is not dead, and no other member could do better. */
static const char *const common_required[] = {"allow.auto.create.topics", "false", "max.poll.interval.ms", "86400000",
                                              NULL};

/* Runs on the library's threads. Its lines would repeat all through an outage, so they only explain our own errors. */
static void
note_log(const rd_kafka_t *handle, int level, const char *facility, const char *line)
{
    (void)level;
    TlKafka *kafka = handle != NULL ? rd_kafka_opaque(handle) : NULL;
    g_debug("librdkafka %s: %s", facility, line);
    if (kafka == NULL || strcmp(facility, "FAIL") != 0)
        return;
    g_mutex_lock(&kafka->lock);
    g_free(kafka->last_failure);
    kafka->last_failure = g_strdup(line);
    kafka->failed_at = g_get_monotonic_time();
    g_mutex_unlock(&kafka->lock);
}

static gboolean
set_property(rd_kafka_conf_t *conf, const char *name, const char *value, GError **error)
{
    char why[512];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why) == RD_KAFKA_CONF_OK)
        return TRUE;
    return tl_fail(error, TL_ERROR_INVALID, "kafka.%s in the configuration does not suit librdkafka %s: %s", name,
                   rd_kafka_version_str(), why);
}

static gboolean
set_properties(rd_kafka_conf_t *conf, const char *const *pairs, GError **error)
{
    for (; pairs != NULL && *pairs != NULL; pairs += 2)
        if (!set_property(conf, pairs[0], pairs[1], error))
            return FALSE;
    return TRUE;
}

static gboolean
configure(rd_kafka_conf_t *conf, const TlConfig *config, const TlKafkaOptions *options, GError **error)
{
    /* Before 2.2.0 there is no such property, and consumers wake their fetchers instead. */
    if (options->type == RD_KAFKA_CONSUMER)
        set_property(conf, "fetch.queue.backoff.ms", "10", NULL);
    if (!set_properties(conf, common_defaults, error) || !set_properties(conf, options->defaults, error))
        return FALSE;
    const char *name;
    json_t *value;
    json_object_foreach (config->kafka, name, value)
        if (!set_property(conf, name, json_string_value(value), error))
            return FALSE;
    if (config->brokers != NULL && !set_property(conf, "bootstrap.servers", config->brokers, error))
        return FALSE;
    return set_properties(conf, common_required, error) && set_properties(conf, options->required, error);
}

static char *
get_property(const rd_kafka_conf_t *conf, const char *name)
{
    size_t size = 0;
    if (rd_kafka_conf_get(conf, name, NULL, &size) != RD_KAFKA_CONF_OK)
        return g_strdup("");
    char *value = g_malloc0(size + 1);
    rd_kafka_conf_get(conf, name, value, &size);
    return value;
}

/* In older libraries each client's main thread wakes up to a millisecond before every timer, and spins until it is due.
 * Threads inherit their maker's timer slack, which lets them oversleep instead. */
static rd_kafka_t *
new_handle(rd_kafka_type_t type, rd_kafka_conf_t *conf, char *why, size_t why_size)
{
    int slack = prctl(PR_GET_TIMERSLACK);
    prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NS);
    rd_kafka_t *handle = rd_kafka_new(type, conf, why, why_size);
    prctl(PR_SET_TIMERSLACK, (unsigned long)slack);
    return handle;
}

static gboolean
start(TlKafka *kafka, rd_kafka_conf_t *conf, const TlKafkaOptions *options, GError **error)
{
    g_autofree char *mechanism = get_property(conf, "sasl.mechanisms");
    kafka->broken_scram = g_str_has_prefix(mechanism, "SCRAM") && rd_kafka_version() < FIRST_SOUND_SCRAM;
    kafka->brokers = get_property(conf, "bootstrap.servers");
    if (*kafka->brokers == '\0')
        return tl_fail(error, TL_ERROR_INVALID,
                       "no Kafka brokers are given: set TAGLOOM_BROKERS, for example to localhost:9092");
    rd_kafka_conf_set_opaque(conf, kafka);
    rd_kafka_conf_set_log_cb(conf, note_log);
    if (options->prepare != NULL)
        options->prepare(conf);
    char why[512];
    kafka->handle = new_handle(options->type, conf, why, sizeof why);
    return kafka->handle != NULL || tl_fail(error, TL_ERROR_FATAL, "could not start a Kafka client: %s", why);
}

TlKafka *
tl_kafka_new(const TlConfig *config, const TlKafkaOptions *options, GError **error)
{
    g_autoptr(TlKafka) kafka = g_new0(TlKafka, 1);
    g_mutex_init(&kafka->lock);
    kafka->owner = options->owner;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (!configure(conf, config, options, error) || !start(kafka, conf, options, error)) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    return g_steal_pointer(&kafka);
}

TlKafka *
tl_kafka_open(const TlConfig *config, GError **error)
{
    /* A consumer, because only its isolation level applies to a request for offsets. */
    static const char *const required[] = {"isolation.level", "read_committed", NULL};
    return tl_kafka_new(config, &(TlKafkaOptions){.type = RD_KAFKA_CONSUMER, .required = required}, error);
}

void
tl_kafka_free(TlKafka *kafka)
{
    if (kafka == NULL)
        return;
    if (kafka->handle != NULL)
        rd_kafka_destroy_flags(kafka->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    g_mutex_clear(&kafka->lock);
    g_free(kafka->last_failure);
    g_free(kafka->brokers);
    g_free(kafka);
}

rd_kafka_t *
tl_kafka_handle(const TlKafka *kafka)
{
    return kafka->handle;
}

void *
tl_kafka_owner(const TlKafka *kafka)
{
    return kafka->owner;
}

/* What to do about an error that retrying cannot mend; NULL for any other. */
static const char *
remedy(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return "Grant Tagloom's Kafka user the missing permission";
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
        return "Raise the topic's max.message.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
        return "Raise the brokers' transaction.max.timeout.ms, or lower kafka.transaction.timeout.ms";
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
        return "Set kafka.session.timeout.ms to at least the brokers' group.min.session.timeout.ms";
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        return "A topic's name is at most 249 letters, digits, dots, dashes and underscores";
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED:
        return "Check the settings of the topic and of the brokers";
    default:
        return NULL;
    }
}

static void
explain_outage(TlKafka *kafka, GString *message)
{
    g_mutex_lock(&kafka->lock);
    if (kafka->last_failure != NULL && g_get_monotonic_time() - kafka->failed_at < TL_MINUTE) {
        const char *after_thread = strstr(kafka->last_failure, "]: ");
        g_string_append_printf(message, " (%s)", after_thread != NULL ? after_thread + 3 : kafka->last_failure);
        /* Only some versions of the library name the setting themselves. */
        if (strstr(kafka->last_failure, "certificate verify failed") != NULL &&
            strstr(kafka->last_failure, "ssl.ca.location") == NULL)
            g_string_append(message,
                            ". Set kafka.ssl.ca.location to the certificate of the authority that signed the brokers'");
        if (kafka->broken_scram && strstr(kafka->last_failure, "SASL") != NULL)
            g_string_append_printf(message,
                                   ". librdkafka %s cannot do SCRAM with Kafka 4, even with the right password: use "
                                   "2.6.1 or later, or PLAIN over TLS, or client certificates",
                                   rd_kafka_version_str());
    }
    g_mutex_unlock(&kafka->lock);
}

gboolean
tl_kafka_fail(TlKafka *kafka, rd_kafka_resp_err_t code, const char *detail, GError **error, const char *format, ...)
{
    char fatal[512];
    if (code == RD_KAFKA_RESP_ERR__FATAL) {
        code = rd_kafka_fatal_error(kafka->handle, fatal, sizeof fatal);
        detail = code != RD_KAFKA_RESP_ERR_NO_ERROR ? fatal : detail;
    }
    if (code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION || code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
        detail = "the group was rebalanced meanwhile";
    g_autoptr(GString) message = g_string_new("could not ");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_string_append_printf(message, " on Kafka at %s: %s", kafka->brokers,
                           detail != NULL && *detail != '\0' ? detail : rd_kafka_err2str(code));
    if (remedy(code) != NULL)
        return tl_fail(error, TL_ERROR_FATAL, "%s. %s", message->str, remedy(code));
    explain_outage(kafka, message);
    return tl_fail(error, TL_ERROR_TRANSIENT, "%s", message->str);
}

gboolean
tl_kafka_check(TlKafka *kafka, rd_kafka_error_t *outcome, const char *action, GError **error)
{
    if (outcome == NULL)
        return TRUE;
    tl_kafka_fail(kafka, rd_kafka_error_code(outcome), rd_kafka_error_string(outcome), error, "%s", action);
    rd_kafka_error_destroy(outcome);
    return FALSE;
}

gboolean
tl_kafka_connect(TlKafka *kafka, GError **error)
{
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(kafka->handle, FALSE, NULL, &metadata, TL_KAFKA_TIMEOUT_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return tl_kafka_fail(kafka, code, NULL, error, "reach a broker");
    rd_kafka_metadata_destroy(metadata);
    return TRUE;
}

static rd_kafka_resp_err_t
ask_for_topic(TlKafka *kafka, const char *name, guint *count)
{
    *count = 0;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(kafka->handle, name, NULL);
    if (topic == NULL)
        return RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(kafka->handle, FALSE, topic, &metadata, TL_KAFKA_TIMEOUT_MS);
    rd_kafka_topic_destroy(topic);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return code;
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        *count = (guint)metadata->topics[0].partition_cnt;
    rd_kafka_metadata_destroy(metadata);
    return code;
}

gboolean
tl_kafka_partition_count(TlKafka *kafka, const char *topic, guint *count, GError **error)
{
    rd_kafka_resp_err_t code = ask_for_topic(kafka, topic, count);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           tl_kafka_fail(kafka, code, NULL, error, "look up the topic \"%s\"", topic);
}

/* Waits a moment and gives TRUE if code is what brokers say while a topic is being made or its leader is moving. */
static gboolean
settling(rd_kafka_resp_err_t code, gint64 since)
{
    gboolean passing =
        code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || code == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
        code == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION || code == RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH ||
        code == RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH || code == RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE ||
        code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
    if (!passing || g_get_monotonic_time() - since > TOPIC_WAIT)
        return FALSE;
    g_usleep(TOPIC_RETRY);
    return TRUE;
}

gboolean
tl_kafka_await_topic(TlKafka *kafka, const char *topic, guint *count, GError **error)
{
    gint64 since = g_get_monotonic_time();
    rd_kafka_resp_err_t code;
    do
        code = ask_for_topic(kafka, topic, count);
    while (settling(code, since));
    const char *detail = code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ? "there is no such topic" : NULL;
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           tl_kafka_fail(kafka, code, detail, error, "find the topic \"%s\"", topic);
}

static rd_kafka_resp_err_t
ask_for_offsets(TlKafka *kafka, const char *topic, gint64 at, GArray *offsets)
{
    g_autoptr(TlKafkaPartitions) list = rd_kafka_topic_partition_list_new((int)offsets->len);
    for (guint i = 0; i < offsets->len; i++)
        rd_kafka_topic_partition_list_add(list, topic, (int)i)->offset = at;
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(kafka->handle, list, TL_KAFKA_TIMEOUT_MS);
    for (int i = 0; i < list->cnt && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++) {
        code = list->elems[i].err;
        /* A partition with no leader is left out of the request, and comes back as it went in. */
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR && at < 0 && list->elems[i].offset < 0)
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
        g_array_index(offsets, gint64, list->elems[i].partition) = list->elems[i].offset;
    }
    return code;
}

GArray *
tl_kafka_offsets(TlKafka *kafka, const char *topic, gint64 at, GError **error)
{
    g_autoptr(GArray) offsets = g_array_new(FALSE, TRUE, sizeof(gint64));
    gint64 since = g_get_monotonic_time();
    rd_kafka_resp_err_t code;
    do {
        guint count;
        if (!tl_kafka_await_topic(kafka, topic, &count, error))
            return NULL;
        code = ask_for_offsets(kafka, topic, at, g_array_set_size(offsets, count));
    } while (settling(code, since));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return g_steal_pointer(&offsets);
    tl_kafka_fail(kafka, code, NULL, error, "get the offsets of \"%s\"", topic);
    return NULL;
}

gboolean
tl_kafka_topic_name_valid(TlText name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!g_ascii_isalnum(name.data[i]) && name.data[i] != '.' && name.data[i] != '_' && name.data[i] != '-')
            return FALSE;
    return name.length > 0 && name.length <= TOPIC_NAME_MAX && !tl_text_equal(name, tl_text(".")) &&
           !tl_text_equal(name, tl_text(".."));
}
