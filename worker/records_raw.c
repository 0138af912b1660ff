#include "worker/records_raw.h"

#include "common/plan/selection.h"

enum {
    NAME,
    TIME,
    VALUE,
    QUALITY,
    WIDTH
};

struct TlRawRecords {
    const TlPlan *plan;
    const TlSchema *schema;
    TlDecodeTo to;
    TlNames *points; /* The chosen ones that have been seen. */
    TlArena *arena;
    GError *failure;
    /* While a batch is out. */
    const TlRows *rows;
    TlPosition *positions;
    GString *place, *original;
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
    g_string_printf(raw->place, "%s/%u@%" G_GINT64_FORMAT " ", raw->plan->source->name,
                    TL_POSITION_PARTITION(raw->positions[row]), TL_POSITION_OFFSET(raw->positions[row]));
    tl_value_append(raw->place, raw->rows->cells[NAME][row]);
    tl_value_append(g_string_append(raw->place, " at "), raw->rows->cells[TIME][row]);
    tl_value_append(g_string_truncate(raw->original, 0), raw->rows->cells[VALUE][row]);
    *place = raw->place->str;
    *original = (TlText){raw->original->str, raw->original->len};
}

static void
give_readings(void *user, const TlReading *readings, size_t count)
{
    TlRawRecords *raw = user;
    const TlSourceSpec *source = raw->plan->source;
    tl_arena_reset(raw->arena);
    TlValue *cells[WIDTH];
    for (guint column = 0; column < WIDTH; column++)
        cells[column] = tl_arena_array(raw->arena, TlValue, count);
    TlRows rows = {.schema = raw->schema, .cells = cells, .matches = tl_arena_array(raw->arena, guint32, count)};
    raw->positions = tl_arena_array(raw->arena, TlPosition, count);
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        if (reading->time < source->window.from)
            continue;
        TlValue value = reading->value;
        if (tl_is_null(value) || (source->value_type != TL_NULL &&
                                  !tl_value_convert(&value, source->value_type, raw->plan->zone, raw->arena)))
            value = TL_NULL_VALUE;
        size_t row = rows.count++;
        cells[NAME][row] = tl_string(tl_names_get(raw->points, reading->tag));
        cells[TIME][row] = tl_timestamp(reading->time);
        cells[VALUE][row] = value;
        cells[QUALITY][row] = tl_string(tl_text(tl_quality_name(value.quality)));
        rows.matches[row] = (guint32)row;
        raw->positions[row] = reading->position;
    }
    raw->rows = &rows;
    if (raw->failure == NULL)
        raw->to.records(raw->to.user, &rows, &(TlOrigins){describe, raw}, &raw->failure);
    raw->rows = NULL;
}

TlRawRecords *
tl_raw_records_new(const TlPlan *plan, TlDecodeTo *to)
{
    TlRawRecords *raw = g_new(TlRawRecords, 1);
    *raw = (TlRawRecords){.plan = plan,
                          .schema = tl_source_spec_schema(plan->source, plan->model),
                          .to = *to,
                          .points = tl_names_new(FALSE),
                          .arena = tl_arena_new(),
                          .place = g_string_new(NULL),
                          .original = g_string_new(NULL)};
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
    tl_arena_free(raw->arena);
    g_clear_error(&raw->failure);
    g_string_free(raw->place, TRUE);
    g_string_free(raw->original, TRUE);
    g_free(raw);
}

gboolean
tl_raw_records_check(const TlRawRecords *raw, GError **error)
{
    if (raw->failure != NULL)
        g_propagate_error(error, g_error_copy(raw->failure));
    return raw->failure == NULL;
}
