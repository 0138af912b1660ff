/* A replay removes the rows that its window no longer gives, so over readings that Kafka has dropped it would remove
 * right rows. Nothing tells what a dropped message held, except that its readings were no later than its arrival. */
#include "coordinator/replay.h"

#include "common/base/log.h"
#include "common/base/time_text.h"
#include "common/io/kafka_admin.h"
#include "common/io/kafka_reader.h"
#include "common/sink/sink.h"

typedef struct {
    const char *from, *to, *into;
    TlMode mode;
    gboolean accept_gap;
    gint64 request;
} Replay;

static gboolean
take_first_time(void *time, const TlKafkaRecord *record, GError **error)
{
    if (record->timestamp >= 0)
        *(TlTime *)time = record->timestamp;
    return tl_fail(error, TL_ERROR_DATA, "the first record is enough");
}

/* Raises *whole_from to the arrival of each trimmed partition's first record, or to now where it has none. */
static gboolean
allow_for_retention(TlCluster *cluster, const char *topic, TlTime *whole_from, GError **error)
{
    g_autoptr(GArray) starts = tl_kafka_offsets(cluster->kafka, topic, TL_KAFKA_START, error);
    g_autoptr(GArray) ends = starts != NULL ? tl_kafka_offsets(cluster->kafka, topic, TL_KAFKA_END, error) : NULL;
    g_autoptr(TlKafkaReader) reader = ends != NULL ? tl_kafka_reader_new(cluster->config, topic, FALSE, error) : NULL;
    for (guint i = 0; reader != NULL && i < starts->len && i < ends->len; i++) {
        gint64 start = g_array_index(starts, gint64, i), end = g_array_index(ends, gint64, i);
        if (start == 0)
            continue;
        TlTime first = g_get_real_time();
        g_autoptr(GError) cause = NULL;
        if (!tl_kafka_read(reader, i, start, end, take_first_time, &first, &cause) && cause->code != TL_ERROR_DATA) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        *whole_from = MAX(*whole_from, first);
    }
    return reader != NULL;
}

static gboolean
allow_for_compaction(TlCluster *cluster, const char *topic, TlTime *whole_from, GError **error)
{
    g_autofree char *policy = tl_kafka_topic_setting(cluster->kafka, topic, "cleanup.policy", error);
    if (policy == NULL || strstr(policy, "compact") == NULL)
        return policy != NULL;
    g_autofree char *lag = tl_kafka_topic_setting(cluster->kafka, topic, "min.compaction.lag.ms", error);
    if (lag == NULL)
        return FALSE;
    TlTime kept = MIN(g_ascii_strtoll(lag, NULL, 10), TL_TIME_MAX / TL_MILLISECOND) * TL_MILLISECOND;
    *whole_from = MAX(*whole_from, g_get_real_time() - kept);
    return TRUE;
}

static gboolean
check_source(TlCluster *cluster, const char *topic, TlWindow window, GError **error)
{
    TlTime retained = TL_TIME_MIN, uncompacted = TL_TIME_MIN;
    if (!allow_for_retention(cluster, topic, &retained, error) ||
        !allow_for_compaction(cluster, topic, &uncompacted, error))
        return FALSE;
    if (window.from >= MAX(retained, uncompacted))
        return TRUE;
    g_autofree char *since = tl_time_to_string(MAX(retained, uncompacted));
    tl_refuse(
        error, TL_REFUSAL_CONFLICT,
        "%s may have removed readings from before %s from the topic \"%s\", and a replay would remove their rows. "
        "Start the window there, and redo what is older from an export with 'tagloom run --input'; or, if you know "
        "that the window is whole, add --accept-gap",
        retained > uncompacted ? "retention" : "compaction", since, topic);
    return FALSE;
}

static gboolean
check_destination(TlCluster *cluster, const TlPlan *plan, const Replay *replay, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlDestination destination;
    tl_sink_resolve_run(plan, cluster->config, &(TlOutputOverrides){.mode = replay->mode}, &destination, problems);
    if (!tl_problems_pass(problems, error))
        return FALSE;
    TlEndpointType type = destination.endpoint->type;
    if (type == TL_ENDPOINT_KAFKA && replay->into != NULL && !tl_kafka_topic_name_valid(tl_text(replay->into)))
        return tl_fail(error, TL_ERROR_INVALID, "--into: \"%s\" cannot be a topic's name", replay->into);
    gboolean replaces = type == TL_ENDPOINT_KAFKA || (type == TL_ENDPOINT_POSTGRES && plan->keyed);
    if (!replaces && replay->into == NULL && replay->mode == TL_MODE_DEFAULT)
        return tl_fail(error, TL_ERROR_INVALID,
                       "this task's rows cannot be replaced, so a replay would write them twice; give --into another "
                       "target, or state the --mode that adds them");
    return TRUE;
}

static gboolean
parse_window(const Replay *replay, const TlZone *zone, TlWindow *window, GError **error)
{
    TlTime now = g_get_real_time();
    if (!tl_time_parse_bound(replay->from, zone, now, &window->from, error) ||
        !tl_time_parse_bound(replay->to, zone, now, &window->to, error))
        return FALSE;
    return window->from < window->to ||
           tl_fail(error, TL_ERROR_INVALID, "the window is empty: %s is not before %s", replay->from, replay->to);
}

static gboolean
append_replay(TlCluster *cluster, TlEdit *edit, void *user, GError **error)
{
    const Replay *replay = user;
    TlTaskRecord *record = edit->record;
    for (guint i = 0; replay->request != 0 && i < record->jobs->len; i++)
        if (g_array_index(record->jobs, TlJob, i).request == replay->request)
            return TRUE;
    TlJob job = {
        .kind = TL_JOB_REPLAY, .version = record->versions->len - 1, .mode = replay->mode, .request = replay->request};
    g_autoptr(TlVersion) version = tl_control_version(cluster->control, record, job.version, error);
    if (version != NULL && version->plan->timeline == NULL) {
        tl_refuse(error, TL_REFUSAL_CONFLICT,
                  "task \"%s\" has no pattern, so it has no window to replay; use 'tagloom run' with --from and --to",
                  record->name);
        return FALSE;
    }
    if (version == NULL || !parse_window(replay, version->plan->zone, &job.window, error) ||
        !check_destination(cluster, version->plan, replay, error) ||
        (!replay->accept_gap && record->topic != NULL && !check_source(cluster, record->topic, job.window, error)))
        return FALSE;
    job.into = g_strdup(replay->into);
    g_array_append_val(record->jobs, job);
    return TRUE;
}

TlTaskRecord *
tl_replay(TlCluster *cluster, const char *name, json_t *request, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlSettings *settings = tl_settings_open(request, "", problems);
    tl_settings_require(settings, "from");
    tl_settings_require(settings, "to");
    Replay replay = {
        .from = tl_settings_string(settings, "from", NULL),
        .to = tl_settings_string(settings, "to", NULL),
        .into = tl_settings_string(settings, "into", NULL),
        .mode = (TlMode)tl_settings_choice(settings, "mode", tl_mode_names, TL_MODE_DEFAULT),
        .accept_gap = tl_settings_boolean(settings, "accept_gap", FALSE),
        .request = tl_settings_integer(settings, "request", 0, 1, G_MAXINT64),
    };
    if (replay.into != NULL && *replay.into == '\0')
        tl_settings_problem(settings, "into", "is empty; name a table or topic, or leave it out");
    tl_settings_close(settings);
    if (!tl_problems_pass(problems, error))
        return NULL;
    TlTaskRecord *record = tl_cluster_change(cluster, name, FALSE, append_replay, &replay, error);
    if (record != NULL)
        tl_log(TL_LOG_INFO, name, "replaying from %s to %s", replay.from, replay.to);
    return record;
}
