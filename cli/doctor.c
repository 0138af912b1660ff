/* doctor.c: `tagloom doctor`. */
#include <stdio.h>

#include "cli/client.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/io/kafka_admin.h"
#include "common/io/kafka_producer.h"
#include "common/io/kafka_reader.h"
#include "common/protocol/control.h"
#include "coordinator/endpoint_test.h"

typedef struct {
    const TlCall *call;
    json_t *findings;
    guint failures;
} Visit;

static void note(Visit *visit, const char *result, const char *subject, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* result is "ok", "warning" or "failed". Each is printed as it comes, since one that fails may take seconds. */
static void
note(Visit *visit, const char *result, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    visit->failures += g_str_equal(result, "failed");
    json_array_append_new(visit->findings, json_pack("{s:s, s:o, s:o}", "result", result, "subject",
                                                     tl_json_text(subject), "message", tl_json_text(message)));
    if (!visit->call->json)
        tl_print_line("%-8s %s: %s", result, subject, message);
    fflush(stdout);
}

static gboolean
check_endpoint(Visit *visit, const TlEndpoint *endpoint, const char *on_failure)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *found = tl_endpoint_test(visit->call->config, endpoint, &error);
    g_autofree char *subject = g_strconcat("endpoint ", endpoint->name, NULL);
    note(visit, found != NULL ? "ok" : on_failure, subject, "%s", found != NULL ? found : error->message);
    return found != NULL;
}

static gboolean
count_record(void *count, const TlKafkaRecord *record G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    ++*(guint *)count;
    return TRUE;
}

static gboolean
write_and_read(const TlConfig *config, const char *topic, GError **error)
{
    g_autoptr(TlKafkaProducer) producer =
        tl_kafka_producer_new(config, &(TlKafkaProducerOptions){.transactional_id = topic}, error);
    if (producer == NULL || !tl_kafka_send(producer, topic, 0, tl_text("doctor"), tl_text("test"), error) ||
        !tl_kafka_commit(producer, error))
        return FALSE;
    guint count = 0;
    g_autoptr(TlKafkaReader) reader = tl_kafka_reader_new(config, topic, FALSE, error);
    return reader != NULL && tl_kafka_read(reader, 0, 0, 1, count_record, &count, error) &&
           (count == 1 || tl_fail(error, TL_ERROR_FATAL, "a committed record could not be read back"));
}

/* Does what a task does, on a topic made for the purpose. */
static void
check_permissions(Visit *visit, TlKafka *kafka)
{
    g_autofree char *part = g_strdup_printf("doctor.%08x", g_random_int());
    g_autofree char *name = tl_cluster_name(visit->call->config->cluster, part);
    const char *const names[] = {name, NULL};
    g_autoptr(GError) error = NULL;
    if (tl_kafka_create_topics(kafka, &(TlKafkaTopic){name, 1, NULL}, 1, &error)) {
        if (write_and_read(visit->call->config, name, &error))
            tl_kafka_delete_groups(kafka, names, &error);
        tl_kafka_delete_topics(kafka, names, error == NULL ? &error : NULL);
    }
    if (error == NULL)
        note(visit, "ok", "permissions", "topics, groups and transactions work under the prefix \"%s.\"",
             visit->call->config->cluster);
    else
        note(visit, "failed", "permissions", "%s%s", error->message,
             error->code == TL_ERROR_TRANSIENT
                 ? ". With fewer than three brokers, transaction.state.log.replication.factor and "
                   "offsets.topic.replication.factor must be lowered"
                 : "");
}

static void
check_topic(Visit *visit, TlKafka *kafka, const char *part)
{
    g_autofree char *topic = tl_cluster_name(visit->call->config->cluster, part);
    g_autofree char *subject = g_strconcat("topic ", topic, NULL);
    g_autoptr(GError) error = NULL;
    guint count;
    if (tl_kafka_partition_count(kafka, topic, &count, &error) && count == 0) {
        note(visit, "ok", subject, "not there yet; the first coordinator or worker creates it");
        return;
    }
    g_autofree char *policy = error == NULL ? tl_kafka_topic_setting(kafka, topic, "cleanup.policy", &error) : NULL;
    g_autofree char *unclean =
        error == NULL ? tl_kafka_topic_setting(kafka, topic, "unclean.leader.election.enable", &error) : NULL;
    if (error != NULL)
        note(visit, "failed", subject, "%s", error->message);
    else if (count != 1)
        note(visit, "failed", subject, "it has %u partitions, and must have one", count);
    else if (g_strcmp0(policy, "compact") != 0)
        note(visit, "failed", subject, "cleanup.policy is \"%s\", so its records expire; set it to compact", policy);
    else if (g_strcmp0(unclean, "true") == 0)
        note(visit, "failed", subject, "unclean.leader.election.enable can lose committed records; turn it off");
    else
        note(visit, "ok", subject, "compacted");
}

static void
check_kafka(Visit *visit)
{
    const TlConfig *config = visit->call->config;
    note(visit, "ok", "librdkafka", "%s", rd_kafka_version_str());
    g_autoptr(TlKafka) kafka = NULL;
    if (!check_endpoint(visit, &(TlEndpoint){"kafka", TL_ENDPOINT_KAFKA, NULL}, "failed") ||
        (kafka = tl_kafka_open(config, NULL)) == NULL)
        return;
    check_permissions(visit, kafka);
    check_topic(visit, kafka, TL_CONTROL_TOPIC);
    check_topic(visit, kafka, TL_STATUS_TOPIC);
}

static void
check_endpoints(Visit *visit)
{
    for (guint i = 0; i < visit->call->config->endpoints->len; i++) {
        const TlEndpoint *endpoint = visit->call->config->endpoints->pdata[i];
        if (endpoint->settings != NULL && endpoint->type != TL_ENDPOINT_KAFKA)
            check_endpoint(visit, endpoint, "failed");
        else if (endpoint->type == TL_ENDPOINT_POSTGRES)
            check_endpoint(visit, endpoint, g_getenv("PGHOST") || g_getenv("PGSERVICE") ? "failed" : "warning");
    }
}

static void
check_task(Visit *visit, const json_t *task)
{
    g_autofree char *subject = g_strconcat("task ", tl_member_text(task, "name"), NULL);
    const char *state = tl_member_text(task, "state");
    if (*tl_member_text(task, "error") != '\0')
        note(visit, "failed", subject, "%s: %s", state, tl_member_text(task, "error"));
    else if (g_str_equal(state, "waiting"))
        note(visit, "failed", subject, "no worker can take it; start 'tagloom worker --collection %s'",
             tl_member_text(task, "collection"));
    else
        note(visit, "ok", subject, "%s", state);
}

/* Rows flow with no coordinator up, and doctor may run before the first has started. */
static void
check_cluster(Visit *visit)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(visit->call->config);
    g_autoptr(json_t) status = tl_client_call(client, "GET", "/status", NULL, &error);
    if (status == NULL) {
        note(visit, error->code == TL_ERROR_TRANSIENT ? "warning" : "failed", "coordinator", "%s", error->message);
        return;
    }
    const json_t *tasks = json_object_get(status, "tasks");
    note(visit, "ok", "coordinator", "the cluster \"%s\" has %zu tasks and %zu workers",
         tl_member_text(status, "cluster"), json_array_size(tasks),
         json_array_size(json_object_get(status, "workers")));
    for (size_t i = 0; i < json_array_size(tasks); i++)
        check_task(visit, json_array_get(tasks, i));
}

static TlExit
run_doctor(const TlCall *call)
{
    Visit visit = {call, json_array(), 0};
    check_kafka(&visit);
    check_endpoints(&visit);
    check_cluster(&visit);
    g_autoptr(json_t) report = json_pack("{s:b, s:o}", "ok", visit.failures == 0, "findings", visit.findings);
    if (call->json)
        tl_command_print_json(report);
    return visit.failures == 0 ? TL_EXIT_DONE : TL_EXIT_FAILED;
}

static const TlCommand doctor_command = {
    .name = "doctor",
    .summary = "Check brokers, topics, endpoints and permissions, and say what to fix",
    .example = "tagloom doctor --config /etc/tagloom/config.json",
    .reports = TRUE,
    .run = run_doctor,
};
TL_COMMAND(doctor_command)
