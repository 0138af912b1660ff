#include "common/sink/topic_records.h"

#include "common/base/time_text.h"
#include "common/codec/avro_writer.h"
#include "common/codec/json_writer.h"
#include "common/protocol/control.h"
#include "common/sink/targets.h"

enum {
    GUESSED_RECORD_SIZE = 256
};

/* Writes keys, or values. */
typedef struct {
    gboolean keys;
    TlJsonWriter *json; /* NULL for Avro. */
    GString *prefix;
} Part;

typedef struct {
    const TlTopicStyle *style;
    const TlWrite *write;
    const TlRejects *rejects;
    TlArena *arena;
    gboolean has_key, tombstones;
    Part key, value;
    GPtrArray *batches;
} Encoder;

static void
part_init(Part *part, const TlTopicStyle *style, const TlWrite *write, gboolean keys)
{
    *part = (Part){.keys = keys, .prefix = g_string_new(NULL)};
    if (style->format != TL_FORMAT_AVRO)
        part->json = tl_json_writer_new(write->rows->schema, keys);
    else if (style->registry)
        tl_avro_append_registry_prefix(part->prefix, 0);
    else
        tl_avro_append_object_prefix(part->prefix, write->rows->schema, write->plan->name, keys);
}

static void
part_clear(Part *part)
{
    g_clear_pointer(&part->json, tl_json_writer_free);
    if (part->prefix != NULL)
        g_string_free(part->prefix, TRUE);
}

static void
part_append(const Part *part, const TlRows *rows, size_t row, GString *out)
{
    if (part->json != NULL) {
        tl_json_writer_row(part->json, rows, row, out);
    } else {
        tl_string_append(out, part->prefix->str, part->prefix->len);
        tl_avro_append_row(out, rows, row, part->keys);
    }
}

static void
batch_free(void *data)
{
    TlTopicBatch *batch = data;
    g_free(batch->topic);
    g_string_free(batch->bytes, TRUE);
    g_free(batch->records);
    g_free(batch->key_schema);
    g_free(batch->value_schema);
    g_free(batch);
}

static void
reject_row(const Encoder *encoder, const char *topic, const TlRows *rows, size_t row, const char *reason,
           const char *message)
{
    if (encoder->write->change == TL_REMOVE)
        return;
    g_autoptr(GString) original = g_string_new(NULL);
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(rows->schema, FALSE);
    tl_json_writer_row(writer, rows, row, original);
    g_autofree char *time = rows->times != NULL ? tl_time_to_string(rows->times[row]) : NULL;
    g_autofree char *place = g_strconcat(topic, time != NULL ? " at " : NULL, time, NULL);
    encoder->rejects->add(encoder->rejects->user, &(TlReject){reason, message, place, {original->str, original->len}});
}

/* The buffer moves as it grows, so the records hold only lengths until it is whole. */
static void
point_records(const Encoder *encoder, TlTopicBatch *batch)
{
    const char *at = batch->bytes->str;
    for (size_t i = 0; i < batch->count; i++) {
        TlKafkaPair *record = &batch->records[i];
        record->key.data = encoder->has_key ? at : NULL;
        at += record->key.length;
        record->value.data = encoder->tombstones ? NULL : at;
        at += record->value.length;
    }
}

static void
add_batch(Encoder *encoder, const char *topic, int lane, const TlRows *rows)
{
    const TlPlan *plan = encoder->write->plan;
    TlTopicBatch *batch = g_new0(TlTopicBatch, 1);
    batch->topic = g_strdup(topic);
    batch->lane = lane;
    batch->records = g_new(TlKafkaPair, rows->count);
    GString *out = batch->bytes = g_string_sized_new(rows->count * GUESSED_RECORD_SIZE);
    for (size_t row = 0; row < rows->count; row++) {
        size_t start = out->len;
        if (plan->writes_back)
            tl_value_append(out, rows->cells[TL_WRITTEN_TAG][row]);
        else if (encoder->has_key)
            part_append(&encoder->key, rows, row, out);
        size_t middle = out->len;
        if (!encoder->tombstones)
            part_append(&encoder->value, rows, row, out);
        if (G_LIKELY(out->len - start <= TL_KAFKA_RECORD_MAX)) {
            batch->records[batch->count++] = (TlKafkaPair){{NULL, middle - start}, {NULL, out->len - middle}};
            continue;
        }
        g_string_truncate(out, start);
        reject_row(encoder, topic, rows, row, "too_large",
                   "the row is over the 1,000,000 bytes that a Kafka record holds: write less, or to a table or files");
    }
    point_records(encoder, batch);
    if (encoder->style->format == TL_FORMAT_AVRO && encoder->style->registry) {
        if (encoder->key.prefix != NULL)
            batch->key_schema = tl_avro_schema_text(rows->schema, plan->name, TRUE);
        batch->value_schema = tl_avro_schema_text(rows->schema, plan->name, FALSE);
    }
    g_ptr_array_add(encoder->batches, batch);
}

static void
add_batches_by_match(Encoder *encoder, const char *topic, const TlRows *rows)
{
    const TlPlacement *placement = encoder->style->placement;
    guint32 *lanes = tl_arena_array(encoder->arena, guint32, rows->count);
    for (size_t row = 0; row < rows->count; row++)
        lanes[row] = placement->match_shards[rows->matches[row]];
    size_t *ends;
    const guint32 *order = tl_targets_order(lanes, rows->count, placement->shard_count, encoder->arena, &ends);
    size_t first = 0;
    for (guint lane = 0; lane < placement->shard_count; first = ends[lane++]) {
        TlRows chosen = tl_rows_select(rows, order + first, ends[lane] - first, encoder->arena);
        if (chosen.count > 0)
            add_batch(encoder, topic, (int)lane, &chosen);
    }
}

static gboolean
is_internal(const char *cluster, const char *topic)
{
    static const char *const endings[] = {"." TL_CONTROL_TOPIC, "." TL_STATUS_TOPIC, "." TL_LOG_TOPIC,
                                          "." TL_WORK_TOPIC,    "." TL_REJECT_TOPIC, "." TL_CHECKPOINT_TOPIC};
    if (!g_str_has_prefix(topic, cluster) || topic[strlen(cluster)] != '.')
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(topic, endings[i]))
            return TRUE;
    return FALSE;
}

/* A topic of readings cannot forget one, so a reading that no longer holds is overwritten by a bad one. */
static TlRows
as_bad_readings(const TlRows *rows, TlArena *arena)
{
    TlRows bad = tl_rows_keep(rows, arena);
    for (size_t row = 0; row < bad.count; row++) {
        bad.cells[TL_WRITTEN_VALUE][row] = TL_NULL_VALUE;
        bad.cells[TL_WRITTEN_QUALITY][row] = tl_string(tl_text(tl_quality_name(TL_BAD)));
    }
    return bad;
}

static const char *
find_objection(const TlTopicStyle *style, const char *topic)
{
    if (is_internal(style->cluster, topic))
        return "that is one of Tagloom's own topics: use another name";
    if (g_strcmp0(topic, style->followed) == 0)
        return "that is the task's source, so it would read this row and write it again without end: use another name";
    return NULL;
}

static void
add_target(Encoder *encoder, const TlTargetRows *target)
{
    const TlWrite *write = encoder->write;
    g_autofree char *topic = tl_topic_of_target(write->plan, target->name);
    const TlRows *rows = &target->rows;
    const char *objection = find_objection(encoder->style, topic);
    if (objection != NULL) {
        for (size_t row = 0; row < rows->count; row++)
            reject_row(encoder, topic, rows, row, "bad_target", objection);
    } else if (write->plan->writes_back && write->change == TL_REMOVE) {
        TlRows bad = as_bad_readings(rows, encoder->arena);
        add_batch(encoder, topic, TL_KAFKA_BY_KEY, &bad);
    } else if (write->plan->writes_back || (write->plan->matches == NULL && encoder->has_key)) {
        add_batch(encoder, topic, TL_KAFKA_BY_KEY, rows);
    } else if (encoder->style->placement != NULL && rows->matches != NULL) {
        add_batches_by_match(encoder, topic, rows);
    } else {
        add_batch(encoder, topic, (int)write->shard, rows);
    }
}

char *
tl_topic_of_target(const TlPlan *plan, TlText target)
{
    gboolean to_source = plan->writes_back && plan->output->endpoint == NULL;
    return to_source ? g_strdup(plan->source->name) : tl_target_topic(target);
}

GPtrArray *
tl_topic_encode(const TlTopicStyle *style, const TlWrite *write, const TlRejects *rejects)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    const TlSchema *schema = write->rows->schema;
    Encoder encoder = {style,
                       write,
                       rejects,
                       arena,
                       .has_key = write->plan->writes_back,
                       .tombstones = write->change == TL_REMOVE && !write->plan->writes_back,
                       .batches = g_ptr_array_new_with_free_func(batch_free)};
    for (guint i = 0; i < schema->count; i++)
        encoder.has_key |= schema->columns[i].key;
    if (encoder.has_key && !write->plan->writes_back)
        part_init(&encoder.key, style, write, TRUE);
    part_init(&encoder.value, style, write, FALSE);

    guint count;
    const TlTargetRows *targets = tl_targets_group(write, arena, &count);
    for (guint i = 0; i < count; i++)
        add_target(&encoder, &targets[i]);
    part_clear(&encoder.key);
    part_clear(&encoder.value);
    return encoder.batches;
}

void
tl_topic_batch_set_ids(TlTopicBatch *batch, guint32 key_id, guint32 value_id)
{
    g_autoptr(GString) key_prefix = g_string_new(NULL);
    g_autoptr(GString) value_prefix = g_string_new(NULL);
    tl_avro_append_registry_prefix(key_prefix, key_id);
    tl_avro_append_registry_prefix(value_prefix, value_id);
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->key_schema != NULL)
            memcpy((char *)batch->records[i].key.data, key_prefix->str, key_prefix->len);
        if (batch->records[i].value.data != NULL)
            memcpy((char *)batch->records[i].value.data, value_prefix->str, value_prefix->len);
    }
}
