#include "worker/records_raw.h"

#include "common/plan/selection.h"
#include "common/run/point_batch.h"

struct TlRawRecords {
    const TlPlan *plan;
    TlDecodeTo to;
    TlNames *points; /* The chosen ones that have been seen. */
    GError *failure;
    TlPointBatch batch;
    TlPosition *positions; /* Of the batch's records. */
    GString *place;
};

static guint32
number_point(void *user, TlText tag)
{
    TlRawRecords *raw = user;
    return tl_selection_takes(raw->plan->source->points, tag) ? tl_names_add(raw->points, tag) : TL_NONE;
}

static void
describe(void *user, guint32 row, const char **place, TlText *original)
{
    TlRawRecords *raw = user;
    tl_point_batch_describe(&raw->batch, row, place, original);
    g_string_printf(raw->place, "%s/%u@%" G_GINT64_FORMAT " %s", raw->plan->source->name,
                    TL_POSITION_PARTITION(raw->positions[row]), TL_POSITION_OFFSET(raw->positions[row]), *place);
    *place = raw->place->str;
}

static void
give_readings(void *user, const TlReading *readings, size_t count)
{
    TlRawRecords *raw = user;
    TlPointBatch *batch = &raw->batch;
    tl_point_batch_start(batch, count);
    raw->positions = tl_arena_array(batch->arena, TlPosition, count);
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        if (reading->time < raw->plan->source->window.from)
            continue;
        raw->positions[batch->rows.count] = reading->position;
        tl_point_batch_add(batch, tl_names_get(raw->points, reading->tag), NULL, tl_timestamp(reading->time),
                           reading->value);
    }
    if (raw->failure == NULL)
        raw->to.records(raw->to.user, &batch->rows, &(TlOrigins){describe, raw}, &raw->failure);
}

TlRawRecords *
tl_raw_records_new(const TlPlan *plan, TlDecodeTo *to)
{
    TlRawRecords *raw = g_new(TlRawRecords, 1);
    *raw = (TlRawRecords){.plan = plan, .to = *to, .points = tl_names_new(FALSE), .place = g_string_new(NULL)};
    tl_point_batch_init(&raw->batch, plan, tl_source_spec_schema(plan->source, plan->model));
    *to = (TlDecodeTo){.tags = raw->points,
                       .unknown_tag = number_point,
                       .readings = give_readings,
                       .user = raw,
                       .rejects = to->rejects,
                       .schemas = to->schemas};
    return raw;
}

void
tl_raw_records_free(TlRawRecords *raw)
{
    tl_names_free(raw->points);
    tl_point_batch_clear(&raw->batch);
    g_clear_error(&raw->failure);
    g_string_free(raw->place, TRUE);
    g_free(raw);
}

gboolean
tl_raw_records_check(const TlRawRecords *raw, GError **error)
{
    if (raw->failure != NULL)
        g_propagate_error(error, g_error_copy(raw->failure));
    return raw->failure == NULL;
}
