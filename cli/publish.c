#include "cli/command.h"
#include "cli/source_trial.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/base/time_text.h"
#include "common/codec/json_writer.h"
#include "common/io/kafka_admin.h"
#include "common/io/kafka_producer.h"
#include "common/run/reject_file.h"

enum {
    FLUSH_MS = 120000
};

static struct {
    char *topic, *task, *rejects;
    int partitions;
} given = {.partitions = 8};

static const GOptionEntry options[] = {
    {"topic", 0, 0, G_OPTION_ARG_FILENAME, &given.topic, "The topic, which is made if it is missing", "T"},
    {"task", 0, 0, G_OPTION_ARG_FILENAME, &given.task, "Read the files as this task's source does", "TASK"},
    {"partitions", 0, 0, G_OPTION_ARG_INT, &given.partitions, "The partitions of a topic that is made (default 8)",
     "N"},
    {"rejects", 0, 0, G_OPTION_ARG_FILENAME, &given.rejects, "Where rejects go (default T.rejects.jsonl)", "FILE"},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    TlKafkaProducer *producer;
    TlNames *tags;
    GString *message;
    TlRejects kept;
    guint64 readings, rejects;
    gint stop;
    GError *failure;
} Publishing;

static guint32
number_tag(void *user, TlText tag)
{
    return tl_names_add(((Publishing *)user)->tags, tag);
}

static void
keep_reject(void *user, const TlReject *reject)
{
    Publishing *publishing = user;
    if (publishing->rejects++ == 0)
        tl_print_message("%s: %s", reject->place, reject->message);
    publishing->kept.add(publishing->kept.user, reject);
}

/* The time is epoch milliseconds, unless those would lose a part of it or be taken for seconds. */
static void
write_reading(GString *out, TlText tag, const TlReading *reading)
{
    gint64 milliseconds = reading->time / TL_MILLISECOND;
    tl_json_append_string(g_string_assign(out, "{\"tag\":"), tag);
    tl_json_append_value(g_string_append(out, ",\"time\":"), tl_time_from_epoch(milliseconds) == reading->time
                                                                 ? tl_int64(milliseconds)
                                                                 : tl_timestamp(reading->time));
    tl_json_append_value(g_string_append(out, ",\"value\":"), reading->value);
    g_string_append(g_string_append(g_string_append(out, ",\"quality\":\""), tl_quality_name(reading->value.quality)),
                    "\"}");
}

static void
send_readings(void *user, const TlReading *readings, size_t count)
{
    Publishing *publishing = user;
    GString *message = publishing->message;
    for (size_t i = 0; i < count && !publishing->stop; i++) {
        TlText tag = tl_names_get(publishing->tags, readings[i].tag);
        write_reading(message, tag, &readings[i]);
        publishing->stop = !tl_kafka_send(publishing->producer, given.topic, TL_KAFKA_BY_KEY, tag,
                                          (TlText){message->str, message->len}, &publishing->failure);
        publishing->readings++;
    }
}

static gboolean
check_usage(const TlCall *call, const TlPlan *plan, GError **error)
{
    if (given.topic == NULL || !tl_kafka_topic_name_valid(tl_text(given.topic)))
        return tl_fail(error, TL_ERROR_INVALID, "give --topic a name of letters, digits, \".\", \"_\" and \"-\"");
    if (call->settings != NULL && given.task == NULL)
        return tl_fail(error, TL_ERROR_INVALID, "--set overrides a parameter of the task, so it needs --task");
    if (given.partitions < 1)
        return tl_fail(error, TL_ERROR_INVALID, "--partitions must be 1 or more");
    if (!tl_read_takes_readings(plan->source->read))
        return tl_fail(error, TL_ERROR_INVALID, "the task reads %s, and only readings can be published",
                       tl_read_name(plan->source->read));
    /* A misspelt last name must not leave the earlier files published. */
    for (char **path = call->arguments; *path != NULL; path++) {
        g_autoptr(TlSource) source =
            tl_source_open(plan, &(TlSourceOptions){.config = call->config, .input = *path}, error);
        if (source == NULL)
            return FALSE;
    }
    return TRUE;
}

static gboolean
publish_files(const TlCall *call, const TlPlan *plan, Publishing *publishing, GError **error)
{
    TlKafka *kafka = tl_kafka_producer_client(publishing->producer, error);
    guint partitions;
    if (kafka == NULL || !tl_kafka_partition_count(kafka, given.topic, &partitions, error) ||
        (partitions == 0 &&
         !tl_kafka_create_topics(kafka, &(TlKafkaTopic){given.topic, (guint)given.partitions, NULL}, 1, error)))
        return FALSE;
    TlDecodeTo to = {publishing->tags, send_readings, publishing, {keep_reject, publishing}, .unknown_tag = number_tag};
    for (char **path = call->arguments; *path != NULL && !publishing->stop; path++)
        if (!tl_trial_read(plan, call->config, *path, &to, &publishing->stop, error))
            return FALSE;
    if (publishing->failure == NULL)
        return tl_kafka_flush(publishing->producer, FLUSH_MS, error);
    g_propagate_error(error, publishing->failure);
    return FALSE;
}

static TlExit
publish(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    TlExit status = TL_EXIT_INVALID;
    g_autoptr(TlPlan) plan = given.task != NULL ? tl_command_plan(call, given.task, NULL, &status)
                                                : tl_trial_plan(json_pack("{ss}", "read", "raw"), &error);
    if (plan == NULL)
        return error != NULL ? tl_command_fail(error) : status;
    g_autoptr(TlKafkaProducer) producer =
        check_usage(call, plan, &error) ? tl_kafka_producer_new(call->config, NULL, &error) : NULL;
    if (producer == NULL)
        return tl_command_fail(error);

    g_autoptr(TlNames) tags = tl_names_new(FALSE);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autofree char *rejects_path =
        given.rejects != NULL ? g_strdup(given.rejects) : g_strconcat(given.topic, ".rejects.jsonl", NULL);
    Publishing publishing = {producer, tags, .message = message};
    TlRejectFile *rejects = tl_reject_file_new(rejects_path, "publish", &publishing.stop);
    publishing.kept = tl_reject_file_rejects(rejects);
    gboolean published = publish_files(call, plan, &publishing, &error);
    if (!tl_reject_file_close(rejects, given.rejects != NULL, published ? &error : NULL) || !published)
        return tl_command_fail(error);

    g_printerr("published %" G_GUINT64_FORMAT " reading%s of %u tag%s to %s\n", publishing.readings,
               publishing.readings == 1 ? "" : "s", tl_names_count(tags), tl_names_count(tags) == 1 ? "" : "s",
               given.topic);
    if (publishing.rejects == 0)
        return TL_EXIT_DONE;
    g_printerr("  %" G_GUINT64_FORMAT " rejected: see %s\n", publishing.rejects, rejects_path);
    return TL_EXIT_REJECTS;
}

static const TlCommand publish_command = {
    .name = "publish",
    .arguments = "FILE...",
    .summary = "Put the readings of files on a topic, keyed by tag",
    .example = "tagloom publish readings.csv --topic readings",
    .least_arguments = 1,
    .most_arguments = -1,
    .options = options,
    .reads_task = TRUE,
    .run = publish,
};
TL_COMMAND(publish_command)
