#include "common/io/kafka_admin.h"

#include "common/base/error.h"

enum {
    OPERATION_TIMEOUT_MS = 10000,
    REQUEST_TIMEOUT_MS = 15000,
    LONGEST_TIMEOUT_MS = 3600 * 1000,
    FIRST_PATIENCE_MS = 1000,
    COORDINATOR_RETRY_MS = 100
};

/* One call of the admin API, and its answer. */
typedef struct {
    TlKafka *kafka;
    rd_kafka_AdminOptions_t *options;
    rd_kafka_queue_t *queue;
    rd_kafka_event_t *answer;
    int patience_ms;
} Request;

static Request
request_new(TlKafka *kafka)
{
    Request request = {kafka, rd_kafka_AdminOptions_new(tl_kafka_handle(kafka), RD_KAFKA_ADMIN_OP_ANY),
                       rd_kafka_queue_new(tl_kafka_handle(kafka)), NULL, 2 * REQUEST_TIMEOUT_MS};
    char why[128];
    rd_kafka_AdminOptions_set_request_timeout(request.options, REQUEST_TIMEOUT_MS, why, sizeof why);
    rd_kafka_AdminOptions_set_operation_timeout(request.options, OPERATION_TIMEOUT_MS, why, sizeof why);
    return request;
}

static void
request_clear(Request *request)
{
    rd_kafka_event_destroy(request->answer);
    rd_kafka_queue_destroy(request->queue);
    rd_kafka_AdminOptions_destroy(request->options);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static gboolean
await_answer(Request *request, const char *action, GError **error)
{
    request->answer = rd_kafka_queue_poll(request->queue, request->patience_ms);
    if (request->answer == NULL)
        return tl_kafka_fail(request->kafka, RD_KAFKA_RESP_ERR__TIMED_OUT, NULL, error, "%s", action);
    rd_kafka_resp_err_t code = rd_kafka_event_error(request->answer);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR ||
           tl_kafka_fail(request->kafka, code, rd_kafka_event_error_string(request->answer), error, "%s", action);
}

static gboolean
check_topics(TlKafka *kafka, const rd_kafka_topic_result_t **results, size_t count, rd_kafka_resp_err_t harmless,
             const char *verb, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        rd_kafka_resp_err_t code = rd_kafka_topic_result_error(results[i]);
        if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != harmless)
            return tl_kafka_fail(kafka, code, rd_kafka_topic_result_error_string(results[i]), error,
                                 "%s the topic \"%s\"", verb, rd_kafka_topic_result_name(results[i]));
    }
    return TRUE;
}

gboolean
tl_kafka_create_topics(TlKafka *kafka, const TlKafkaTopic *topics, size_t count, GError **error)
{
    if (!tl_kafka_connect(kafka, error))
        return FALSE;
    g_auto(Request) request = request_new(kafka);
    g_autofree rd_kafka_NewTopic_t **wanted = g_new(rd_kafka_NewTopic_t *, count);
    for (size_t i = 0; i < count; i++) {
        char why[128];
        wanted[i] = rd_kafka_NewTopic_new(topics[i].name, (int)topics[i].partitions, -1, why, sizeof why);
        g_assert(wanted[i] != NULL);
        for (const char *const *pair = topics[i].settings; pair != NULL && *pair != NULL; pair += 2)
            rd_kafka_NewTopic_set_config(wanted[i], pair[0], pair[1]);
    }
    rd_kafka_CreateTopics(tl_kafka_handle(kafka), wanted, count, request.options, request.queue);
    rd_kafka_NewTopic_destroy_array(wanted, count);
    if (!await_answer(&request, "create topics", error))
        return FALSE;
    const rd_kafka_topic_result_t **results = rd_kafka_CreateTopics_result_topics(request.answer, &count);
    return check_topics(kafka, results, count, RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS, "create", error);
}

gboolean
tl_kafka_delete_topics(TlKafka *kafka, const char *const *names, GError **error)
{
    if (!tl_kafka_connect(kafka, error))
        return FALSE;
    g_auto(Request) request = request_new(kafka);
    size_t count = g_strv_length((char **)names);
    g_autofree rd_kafka_DeleteTopic_t **unwanted = g_new(rd_kafka_DeleteTopic_t *, count);
    for (size_t i = 0; i < count; i++)
        unwanted[i] = rd_kafka_DeleteTopic_new(names[i]);
    rd_kafka_DeleteTopics(tl_kafka_handle(kafka), unwanted, count, request.options, request.queue);
    rd_kafka_DeleteTopic_destroy_array(unwanted, count);
    if (!await_answer(&request, "delete topics", error))
        return FALSE;
    const rd_kafka_topic_result_t **results = rd_kafka_DeleteTopics_result_topics(request.answer, &count);
    return check_topics(kafka, results, count, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, "delete", error);
}

/* *code is the brokers' answer about the group, if they gave one. */
static gboolean
try_to_delete_group(TlKafka *kafka, const char *name, int patience_ms, rd_kafka_resp_err_t *code, GError **error)
{
    g_auto(Request) request = request_new(kafka);
    request.patience_ms = patience_ms;
    /* The library aborts the process if it finds the group's coordinator after the request has timed out. So we give up
     * waiting, but it does not. */
    char why[128];
    rd_kafka_AdminOptions_set_request_timeout(request.options, LONGEST_TIMEOUT_MS, why, sizeof why);
    rd_kafka_DeleteGroup_t *unwanted = rd_kafka_DeleteGroup_new(name);
    rd_kafka_DeleteGroups(tl_kafka_handle(kafka), &unwanted, 1, request.options, request.queue);
    rd_kafka_DeleteGroup_destroy(unwanted);
    if (!await_answer(&request, "delete a consumer group", error))
        return FALSE;
    size_t count;
    const rd_kafka_group_result_t **results = rd_kafka_DeleteGroups_result_groups(request.answer, &count);
    const rd_kafka_error_t *outcome = count > 0 ? rd_kafka_group_result_error(results[0]) : NULL;
    *code = rd_kafka_error_code(outcome);
    return *code == RD_KAFKA_RESP_ERR_NO_ERROR || *code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND ||
           tl_kafka_fail(kafka, *code, rd_kafka_error_string(outcome), error, "delete the group \"%s\"", name);
}

/* A group's coordinator takes a moment to start, as when it is the cluster's first group. If the library looks for it
 * meanwhile, it may never look again, so silence too is a reason to ask anew. */
static gboolean
delete_group(TlKafka *kafka, const char *name, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + REQUEST_TIMEOUT_MS * TL_MILLISECOND;
    for (int patience_ms = FIRST_PATIENCE_MS;;) {
        g_autoptr(GError) failure = NULL;
        rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
        if (try_to_delete_group(kafka, name, patience_ms, &code, &failure))
            return TRUE;
        gboolean silent = code == RD_KAFKA_RESP_ERR__TIMED_OUT && failure->code == TL_ERROR_TRANSIENT;
        gboolean starting = code == RD_KAFKA_RESP_ERR_NOT_COORDINATOR ||
                            code == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS ||
                            code == RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE;
        if (!(silent || starting) || g_get_monotonic_time() > deadline) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return FALSE;
        }
        if (silent)
            patience_ms = MIN(2 * patience_ms, REQUEST_TIMEOUT_MS);
        g_usleep(COORDINATOR_RETRY_MS * TL_MILLISECOND);
    }
}

gboolean
tl_kafka_delete_groups(TlKafka *kafka, const char *const *names, GError **error)
{
    if (!tl_kafka_connect(kafka, error))
        return FALSE;
    for (; *names != NULL; names++)
        if (!delete_group(kafka, *names, error))
            return FALSE;
    return TRUE;
}

char *
tl_kafka_topic_setting(TlKafka *kafka, const char *topic, const char *name, GError **error)
{
    if (!tl_kafka_connect(kafka, error))
        return NULL;
    g_auto(Request) request = request_new(kafka);
    rd_kafka_ConfigResource_t *asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_DescribeConfigs(tl_kafka_handle(kafka), &asked, 1, request.options, request.queue);
    rd_kafka_ConfigResource_destroy(asked);
    if (!await_answer(&request, "describe a topic", error))
        return NULL;
    size_t count;
    const rd_kafka_ConfigResource_t **resources = rd_kafka_DescribeConfigs_result_resources(request.answer, &count);
    rd_kafka_resp_err_t code = count > 0 ? rd_kafka_ConfigResource_error(resources[0]) : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        tl_kafka_fail(kafka, code, NULL, error, "describe the topic \"%s\"", topic);
        return NULL;
    }
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(resources[0], &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), name) == 0 && rd_kafka_ConfigEntry_value(entries[i]) != NULL)
            return g_strdup(rd_kafka_ConfigEntry_value(entries[i]));
    return g_strdup("");
}

void
tl_kafka_trim(TlKafka *kafka, const char *topic, guint partition, gint64 offset)
{
    /* The answer finds its queue gone, and is dropped. */
    g_auto(Request) request = request_new(kafka);
    g_autoptr(TlKafkaPartitions) below = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(below, topic, (int)partition)->offset = offset;
    rd_kafka_DeleteRecords_t *unwanted = rd_kafka_DeleteRecords_new(below);
    rd_kafka_DeleteRecords(tl_kafka_handle(kafka), &unwanted, 1, request.options, request.queue);
    rd_kafka_DeleteRecords_destroy(unwanted);
}
