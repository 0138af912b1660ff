#include "common/protocol/control.h"

#include "common/base/error.h"

enum {
    FORMAT = 1,
    TASK_NAME_IN_TOPIC_MAX = 80,
    CHUNKS_MAX = 1 << 20
};

#define LETTERS_AND_DIGITS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

const char *const tl_task_kind_names[] = {"sharded", "direct", "run", NULL};

TlTaskKind
tl_task_kind(const TlPlan *plan)
{
    const TlSourceSpec *source = plan->source;
    if (source->place != TL_FROM_TOPIC || source->window.to < TL_TIME_MAX || plan->cluster.schedule != NULL)
        return TL_TASK_RUN;
    if (plan->timeline != NULL)
        return TL_TASK_SHARDED;
    gboolean row_per_record =
        source->read == TL_READ_RECORDS || source->read == TL_READ_RAW || source->read == TL_READ_ALARMS;
    return row_per_record ? TL_TASK_DIRECT : TL_TASK_RUN;
}

static void
clear_version(void *version)
{
    g_free(((TlVersionRecord *)version)->digest);
}

static void
clear_job(void *job)
{
    g_free(((TlJob *)job)->into);
}

TlTaskRecord *
tl_task_record_new(void)
{
    TlTaskRecord *record = g_atomic_rc_box_new0(TlTaskRecord);
    record->history_ends = g_array_new(FALSE, TRUE, sizeof(gint64));
    record->versions = g_array_new(FALSE, TRUE, sizeof(TlVersionRecord));
    record->jobs = g_array_new(FALSE, TRUE, sizeof(TlJob));
    g_array_set_clear_func(record->versions, clear_version);
    g_array_set_clear_func(record->jobs, clear_job);
    return record;
}

TlTaskRecord *
tl_task_record_ref(TlTaskRecord *record)
{
    return g_atomic_rc_box_acquire(record);
}

static void
clear_record(void *data)
{
    TlTaskRecord *record = data;
    g_free(record->name);
    g_free(record->incarnation);
    g_free(record->topic);
    g_free(record->collection);
    g_array_unref(record->history_ends);
    g_array_unref(record->versions);
    g_array_unref(record->jobs);
}

void
tl_task_record_unref(TlTaskRecord *record)
{
    g_atomic_rc_box_release_full(record, clear_record);
}

static json_t *
encode_offsets(const GArray *offsets)
{
    json_t *list = json_array();
    for (guint i = 0; i < offsets->len; i++)
        json_array_append_new(list, json_integer(g_array_index(offsets, gint64, i)));
    return list;
}

GBytes *
tl_task_record_encode(const TlTaskRecord *record)
{
    json_t *versions = json_array(), *jobs = json_array();
    for (guint i = 0; i < record->versions->len; i++) {
        const TlVersionRecord *version = &g_array_index(record->versions, TlVersionRecord, i);
        json_array_append_new(versions, json_pack("{s:I, s:s, s:i}", "applied", (json_int_t)version->applied, "digest",
                                                  version->digest, "chunks", version->chunk_count));
    }
    for (guint i = 0; i < record->jobs->len; i++) {
        const TlJob *job = &g_array_index(record->jobs, TlJob, i);
        json_array_append_new(jobs,
                              json_pack("{s:b, s:i, s:I, s:I, s:i, s:s*, s:o*}", "replay", job->kind == TL_JOB_REPLAY,
                                        "version", job->version, "from", (json_int_t)job->window.from, "to",
                                        (json_int_t)job->window.to, "mode", job->mode, "into", job->into, "request",
                                        job->request != 0 ? json_integer(job->request) : NULL));
    }
    g_autoptr(json_t) json = json_pack(
        "{s:i, s:s, s:s, s:i, s:i, s:s*, s:o, s:I, s:s, s:b, s:o, s:o, s:i, s:I}", "format", FORMAT, "name",
        record->name, "incarnation", record->incarnation, "kind", record->kind, "shards", record->shards, "topic",
        record->topic, "history_ends", encode_offsets(record->history_ends), "revision", (json_int_t)record->revision,
        "collection", record->collection, "paused", record->paused, "versions", versions, "jobs", jobs, "triggers",
        record->triggers, "gap_revision", (json_int_t)record->gap_revision);
    char *text = json_dumps(json, JSON_COMPACT);
    return g_bytes_new_with_free_func(text, strlen(text), free, text);
}

static gboolean
decode_offsets(json_t *list, GArray *offsets)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        gint64 offset = json_integer_value(json_array_get(list, i));
        if (offset < 0)
            return FALSE;
        g_array_append_val(offsets, offset);
    }
    return json_is_array(list);
}

static gboolean
is_time(json_int_t time)
{
    return time >= TL_TIME_MIN && time <= TL_TIME_MAX;
}

static gboolean
decode_versions(json_t *list, TlTaskRecord *record)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t applied;
        const char *digest;
        int chunks;
        if (json_unpack(json_array_get(list, i), "{s:I, s:s, s:i}", "applied", &applied, "digest", &digest, "chunks",
                        &chunks) != 0 ||
            !is_time(applied) || chunks < 1 || chunks > CHUNKS_MAX)
            return FALSE;
        TlVersionRecord version = {applied, g_strdup(digest), (guint)chunks};
        g_array_append_val(record->versions, version);
    }
    return record->versions->len > 0;
}

static gboolean
decode_jobs(json_t *list, TlTaskRecord *record)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        int replay, version, mode;
        json_int_t from, to, request = 0;
        const char *into = NULL;
        if (json_unpack(json_array_get(list, i), "{s:b, s:i, s:I, s:I, s:i, s?s, s?I}", "replay", &replay, "version",
                        &version, "from", &from, "to", &to, "mode", &mode, "into", &into, "request", &request) != 0 ||
            (guint)version >= record->versions->len || !is_time(from) || !is_time(to) || (guint)mode > TL_MODE_APPEND)
            return FALSE;
        TlJob job = {
            replay ? TL_JOB_REPLAY : TL_JOB_VERSION, (guint)version, {from, to}, mode, g_strdup(into), request};
        g_array_append_val(record->jobs, job);
    }
    return record->jobs->len > 0;
}

static gboolean
decode_record(json_t *json, TlTaskRecord *record)
{
    const char *name, *incarnation, *collection, *topic = NULL;
    int kind, shards, triggers;
    json_int_t revision, gap_revision;
    if (json_unpack(json, "{s:s, s:s, s:i, s:i, s?s, s:I, s:s, s:b, s:i, s:I}", "name", &name, "incarnation",
                    &incarnation, "kind", &kind, "shards", &shards, "topic", &topic, "revision", &revision,
                    "collection", &collection, "paused", &record->paused, "triggers", &triggers, "gap_revision",
                    &gap_revision) != 0)
        return FALSE;
    record->name = g_strdup(name);
    record->incarnation = g_strdup(incarnation);
    record->kind = (TlTaskKind)kind;
    record->shards = (guint)shards;
    record->topic = g_strdup(topic);
    record->revision = (guint64)revision;
    record->gap_revision = (guint64)gap_revision;
    record->collection = g_strdup(collection);
    record->triggers = (guint)triggers;
    return (guint)kind <= TL_TASK_RUN && (kind == TL_TASK_RUN || topic != NULL) && shards >= 1 &&
           shards <= G_MAXUINT16 && triggers >= 0 && incarnation[strspn(incarnation, LETTERS_AND_DIGITS)] == '\0' &&
           decode_offsets(json_object_get(json, "history_ends"), record->history_ends) &&
           decode_versions(json_object_get(json, "versions"), record) &&
           decode_jobs(json_object_get(json, "jobs"), record);
}

TlTaskRecord *
tl_task_record_decode(TlText bytes, GError **error)
{
    g_autoptr(json_t) json = json_loadb(bytes.data, bytes.length, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    g_autoptr(TlTaskRecord) record = tl_task_record_new();
    if (format == FORMAT && decode_record(json, record))
        return g_steal_pointer(&record);
    if (format > FORMAT)
        tl_fail(error, TL_ERROR_FATAL, "its record has format %lld, from a newer Tagloom; upgrade this process",
                format);
    else
        tl_fail(error, TL_ERROR_FATAL, "its record is damaged; apply the task again");
    return NULL;
}

char *
tl_chunk_key(const TlTaskRecord *record, guint version, guint chunk)
{
    return g_strdup_printf("version/%s/%u/%u", record->incarnation, version, chunk);
}

char *
tl_cluster_name(const char *cluster, const char *part)
{
    return g_strconcat(cluster, ".", part, NULL);
}

char *
tl_task_name(const char *cluster, const TlTaskRecord *record, const char *part)
{
    g_autofree char *task = g_strcanon(g_strndup(record->name, TASK_NAME_IN_TOPIC_MAX), LETTERS_AND_DIGITS "_", '-');
    return g_strjoin(".", cluster, task, record->incarnation, part, NULL);
}
