#include "common/protocol/report.h"

#include "common/base/error.h"

/* What is kept of a reject, so that its record fits a topic with Kafka's default settings. */
enum {
    FORMAT = 1,
    ORIGINAL_MAX = 512 * 1024,
    TEXT_MAX = 16 * 1024
};

typedef enum {
    END,
    INTEGER,
    REAL,
    BOOLEAN,
    TEXT,
    OPTIONAL_TEXT,
    INTEGERS,
    OBJECT
} FieldType;

typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
} Field;

#define FIELD(type, part, member)                                                                                      \
    {                                                                                                                  \
#member, type, offsetof(TlReport, part.member)                                                                 \
    }

static const Field common_fields[] = {
    {"worker", TEXT, offsetof(TlReport, worker_id)},
    {"incarnation", OPTIONAL_TEXT, offsetof(TlReport, incarnation)},
    {"time", INTEGER, offsetof(TlReport, time)},
    {0},
};

static const Field worker_fields[] = {
    FIELD(TEXT, worker, host),
    FIELD(TEXT, worker, collection),
    FIELD(INTEGER, worker, started),
    FIELD(INTEGER, worker, memory),
    {0},
};

static const Field task_fields[] = {
    FIELD(INTEGER, task, revision), FIELD(OPTIONAL_TEXT, task, error),
    FIELD(BOOLEAN, task, stopped),  FIELD(INTEGERS, task, offsets),
    FIELD(INTEGER, task, messages), FIELD(INTEGER, task, empty_messages),
    FIELD(INTEGER, task, readings), FIELD(INTEGER, task, unused_readings),
    FIELD(OBJECT, task, rejects),   {0},
};

static const Field shard_fields[] = {
    FIELD(INTEGER, shard, number),
    FIELD(INTEGER, shard, offset),
    FIELD(INTEGER, shard, clean_offset),
    FIELD(INTEGERS, shard, routed),
    FIELD(INTEGER, shard, jobs_done),
    FIELD(REAL, shard, job_progress),
    FIELD(BOOLEAN, shard, history),
    FIELD(INTEGER, shard, newest),
    FIELD(INTEGER, shard, settled),
    FIELD(INTEGER, shard, repairing.from),
    FIELD(INTEGER, shard, repairing.to),
    FIELD(INTEGER, shard, redo.from),
    FIELD(INTEGER, shard, redo.to),
    FIELD(INTEGER, shard, rows),
    FIELD(INTEGER, shard, repaired_rows),
    FIELD(INTEGER, shard, removed_rows),
    {0},
};

static const Field run_fields[] = {
    FIELD(INTEGER, run, number),    FIELD(BOOLEAN, run, running),       FIELD(BOOLEAN, run, ok),
    FIELD(INTEGER, run, started),   FIELD(INTEGER, run, ended),         FIELD(INTEGER, run, next_due),
    FIELD(INTEGER, run, rows),      FIELD(INTEGER, run, rejects),       FIELD(OPTIONAL_TEXT, run, error),
    FIELD(INTEGER, run, jobs_done), FIELD(INTEGER, run, triggers_done), {0},
};

static const struct {
    const char *name;
    const Field *fields;
} kinds[] = {
    [TL_REPORT_WORKER] = {"worker", worker_fields},
    [TL_REPORT_TASK] = {"task", task_fields},
    [TL_REPORT_SHARD] = {"shard", shard_fields},
    [TL_REPORT_RUN] = {"run", run_fields},
};

char *
tl_report_key(const TlReport *report)
{
    switch (report->kind) {
    case TL_REPORT_WORKER:
        return g_strconcat("worker/", report->worker_id, NULL);
    case TL_REPORT_TASK:
        return g_strconcat(report->incarnation, "/task/", report->worker_id, NULL);
    case TL_REPORT_SHARD:
        return g_strdup_printf("%s/shard/%" G_GINT64_FORMAT, report->incarnation, report->shard.number);
    default:
        return g_strconcat(report->incarnation, "/run", NULL);
    }
}

/* Messages may quote bytes that are not UTF-8. */
static json_t *
text_to_json(const char *text)
{
    if (text == NULL)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, TEXT_MAX));
    return json_string(valid);
}

static json_t *
integers_to_json(const GArray *integers)
{
    json_t *array = json_array();
    for (guint i = 0; integers != NULL && i < integers->len; i++)
        json_array_append_new(array, json_integer(g_array_index(integers, gint64, i)));
    return array;
}

static json_t *
field_to_json(FieldType type, const void *member)
{
    switch (type) {
    case INTEGER:
        return json_integer(*(const gint64 *)member);
    case REAL:
        return json_real(*(const double *)member);
    case BOOLEAN:
        return json_boolean(*(const gboolean *)member);
    case INTEGERS:
        return integers_to_json(*(GArray *const *)member);
    case OBJECT:
        return json_deep_copy(*(json_t *const *)member);
    default:
        return text_to_json(*(char *const *)member);
    }
}

static void
write_fields(json_t *json, const Field *fields, const TlReport *report)
{
    for (; fields->type != END; fields++)
        json_object_set_new(json, fields->name, field_to_json(fields->type, (const char *)report + fields->offset));
}

/* Takes json. */
static char *
dump(json_t *json)
{
    json_object_set_new(json, "format", json_integer(FORMAT));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

char *
tl_report_encode(const TlReport *report)
{
    json_t *json = json_pack("{ss}", "kind", kinds[report->kind].name);
    write_fields(json, common_fields, report);
    write_fields(json, kinds[report->kind].fields, report);
    return dump(json);
}

static GArray *
integers_from_json(const json_t *array)
{
    GArray *integers = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (size_t i = 0; i < json_array_size(array); i++)
        g_array_append_vals(integers, &(gint64){json_integer_value(json_array_get(array, i))}, 1);
    return integers;
}

static void
read_fields(json_t *json, const Field *fields, TlReport *report)
{
    for (; fields->type != END; fields++) {
        json_t *value = json_object_get(json, fields->name);
        void *member = (char *)report + fields->offset;
        if (fields->type == INTEGER)
            *(gint64 *)member = json_integer_value(value);
        else if (fields->type == REAL)
            *(double *)member = json_number_value(value);
        else if (fields->type == BOOLEAN)
            *(gboolean *)member = json_is_true(value);
        else if (fields->type == INTEGERS)
            *(GArray **)member = integers_from_json(value);
        else if (fields->type == OBJECT)
            *(json_t **)member = json_is_object(value) ? json_incref(value) : json_object();
        else if (json_is_string(value) || fields->type == TEXT)
            *(char **)member = g_strdup(json_is_string(value) ? json_string_value(value) : "");
    }
}

TlReport *
tl_report_decode(TlText value, GError **error)
{
    g_autoptr(json_t) json = json_loadb(value.data, value.length, 0, NULL);
    gboolean known = json_integer_value(json_object_get(json, "format")) == FORMAT;
    const char *kind = json_string_value(json_object_get(json, "kind"));
    gboolean of_task = json_is_string(json_object_get(json, "incarnation"));
    for (guint i = 0; known && i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(kind, kinds[i].name) != 0 || of_task == (i == TL_REPORT_WORKER))
            continue;
        TlReport *report = g_new0(TlReport, 1);
        report->kind = (TlReportKind)i;
        read_fields(json, common_fields, report);
        read_fields(json, kinds[i].fields, report);
        return report;
    }
    tl_fail(error, TL_ERROR_DATA, "a record of the status topic is not a report of format %d", FORMAT);
    return NULL;
}

static void
free_fields(const Field *fields, TlReport *report)
{
    for (; fields->type != END; fields++) {
        void *member = (char *)report + fields->offset;
        if (fields->type == INTEGERS)
            g_array_unref(*(GArray **)member);
        else if (fields->type == OBJECT)
            json_decref(*(json_t **)member);
        else if (fields->type == TEXT || fields->type == OPTIONAL_TEXT)
            g_free(*(char **)member);
    }
}

void
tl_report_free(TlReport *report)
{
    if (report == NULL)
        return;
    free_fields(common_fields, report);
    free_fields(kinds[report->kind].fields, report);
    g_free(report);
}

char *
tl_reject_key(const TlReject *reject)
{
    /* One message or row time may have several rejects of one reason. */
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)reject->place, (gssize)strlen(reject->place) + 1);
    g_checksum_update(sum, (const guchar *)reject->message, (gssize)strlen(reject->message) + 1);
    g_checksum_update(sum, (const guchar *)reject->original.data, (gssize)reject->original.length);
    return g_strdup_printf("%s/%.32s", reject->reason, g_checksum_get_string(sum));
}

char *
tl_reject_encode(const TlReject *reject, TlTime now)
{
    size_t kept = MIN(reject->original.length, ORIGINAL_MAX);
    g_autofree char *original = g_base64_encode((const guchar *)reject->original.data, kept);
    json_t *json = json_pack("{ss so so sI ss}", "reason", reject->reason, "message", text_to_json(reject->message),
                             "place", text_to_json(reject->place), "time", (json_int_t)now, "original", original);
    if (kept < reject->original.length)
        json_object_set_new(json, "truncated", json_true());
    return dump(json);
}

char *
tl_log_encode(TlTime now, const char *level, const char *worker_id, const char *message)
{
    return dump(json_pack("{sI ss so so}", "time", (json_int_t)now, "level", level, "worker", text_to_json(worker_id),
                          "message", text_to_json(message)));
}
