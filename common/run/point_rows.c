#include "common/run/point_rows.h"

#include "common/engine/series.h"
#include "common/plan/selection.h"
#include "common/run/gather.h"
#include "common/run/outlet.h"
#include "common/run/point_batch.h"

enum {
    BATCH_ROWS = 1024
};

/* A point, or a property of an asset. */
typedef struct {
    const char *name;             /* Or the asset's path. */
    const TlAttribute *attribute; /* Of a property. */
    guint32 tag;                  /* TL_NONE if it has no readings. */
} Point;

typedef struct {
    TlRunner *runner;
    const TlSourceSpec *spec;
    const TlSchema *schema;
    const TlGathered *gathered;
    GArray *points;
    GArray *job_starts; /* The first point of each job, and one more. */
    TlNames *sloped;    /* The tags that the model says are not stepped. */
    const GArray *cuts; /* Times that divide spilled readings; NULL with none spilled. */
} Read;

typedef struct {
    const Read *read;
    TlHand *hand;
    TlPointBatch *batch;
} Records;

static gboolean
has_history(const TlSourceSpec *spec)
{
    return spec->read == TL_READ_RAW || spec->read == TL_READ_AGGREGATED;
}

/* How much one thread may load from disk at a time. */
static size_t
load_bytes(const Read *read)
{
    return read->gathered->budget / 2 / read->runner->threads;
}

static gboolean
flush(Records *records, GError **error)
{
    TlPointBatch *batch = records->batch;
    gboolean done = batch->rows.count == 0 ||
                    tl_evaluate_records(tl_hand_evaluator(records->hand), &batch->rows,
                                        &(TlOrigins){tl_point_batch_describe, batch}, &records->hand->receiver, error);
    tl_point_batch_start(batch, BATCH_ROWS);
    return done;
}

static gboolean
add_record(Records *records, const Point *point, TlValue time, TlValue value, GError **error)
{
    tl_point_batch_add(records->batch, tl_text(point->name), point->attribute != NULL ? point->attribute->name : NULL,
                       time, value);
    return records->batch->rows.count < BATCH_ROWS || flush(records, error);
}

static gboolean
add_raw(Records *records, const Point *point, const TlSeries *series, TlWindow window, GError **error)
{
    for (size_t i = tl_series_search(series, 0, window.from - 1);
         i < series->count && series->points[i].time < window.to; i++)
        if (!add_record(records, point, tl_timestamp(series->points[i].time), tl_point_value(&series->points[i]),
                        error))
            return FALSE;
    return TRUE;
}

static gboolean
add_current(Records *records, const Point *point, const TlSeries *series, TlWindow window, GError **error)
{
    const TlAttribute *attribute = point->attribute;
    size_t seen = tl_series_search(series, series->count, window.to - 1);
    if (series->count == 0 || seen == 0)
        return add_record(records, point, TL_NULL_VALUE,
                          attribute != NULL && attribute->tag == NULL ? attribute->value : TL_NULL_VALUE, error);
    const TlPoint *newest = &series->points[seen - 1];
    TlValue value =
        attribute != NULL ? tl_point_as(newest, attribute->datatype, records->batch->arena) : tl_point_value(newest);
    return add_record(records, point, tl_timestamp(newest->time), value, error);
}

/* What a point's readings are converted to: nothing where any value will do, and int64 where all are. */
static TlType
datatype_for(TlSample sample, const TlSeries *series)
{
    if (sample == TL_SAMPLE_COUNT || sample == TL_SAMPLE_START || sample == TL_SAMPLE_END ||
        sample == TL_SAMPLE_PERCENT_GOOD || sample == TL_SAMPLE_PERCENT_BAD)
        return TL_NULL;
    for (size_t i = 0; i < series->count; i++)
        if (series->points[i].quality != TL_BAD && series->points[i].type != TL_INT64)
            return TL_DOUBLE;
    return TL_INT64;
}

static TlSample
sample_named(const char *name)
{
    TlSample sample = TL_SAMPLE_PREVIOUS;
    while (!g_str_equal(tl_sample_names[sample], name))
        sample++;
    return sample;
}

/* A point's intervals are the rows of a pattern of one channel, so a sampler is given a plan of just that. */
static gboolean
add_aggregated(Records *records, const Point *point, const TlSeries *series, TlWindow window, GError **error)
{
    const Read *read = records->read;
    const TlSourceSpec *spec = read->spec;
    TlSample sample = sample_named(spec->aggregate);
    TlSlot slot = {.kind = TL_SLOT_CHANNEL,
                   .sample = sample,
                   .per = TL_SECOND,
                   .stale_after = TL_TIME_MAX,
                   .datatype = datatype_for(sample, series)};
    TlAttribute attribute = {.stepped = tl_names_find(read->sloped, tl_text(point->name)) == TL_NONE};
    g_autoptr(TlNames) tags = tl_names_new(FALSE);
    TlMember member = {NULL, &attribute, tl_names_add(tags, tl_text(point->name))};
    TlMatches matches = {.slots = &slot, .slot_count = 1, .count = 1, .fills = &(TlFill){&member, 1}, .tags = tags};
    TlTimeline timeline = {.kind = TL_ROWS_EVERY,
                           .zone = read->runner->plan->zone,
                           .triggers = &(gboolean){TRUE},
                           .every = spec->interval,
                           .max_gap = MAX(TL_DAY, 2 * spec->interval),
                           .reach = MAX(TL_HOUR, spec->interval),
                           .percent_good = spec->percent_good,
                           .percent_bad = spec->percent_bad,
                           .uncertain_is_bad = spec->uncertain_is_bad,
                           .aggregates = tl_sample_is_aggregate(sample)};
    TlInput input = {.kind = TL_INPUT_SLOT_VALUE, .type = tl_sample_type(sample, slot.datatype)};
    TlPlan plan = {
        .zone = timeline.zone, .matches = &matches, .timeline = &timeline, .inputs = &input, .input_count = 1};

    TlSlice slice = {series, TL_ALL_TIME, read->gathered->newest};
    TlSampler *sampler = tl_sampler_new(&plan);
    g_autoptr(TlArena) arena = tl_arena_new();
    guint32 only_match = 0;
    tl_sampler_start(sampler, &slice, (TlMatchSet){&only_match, 1}, window);
    gboolean done = TRUE;
    for (TlSampled batch; done && tl_sampler_next(sampler, arena, &batch); tl_arena_reset(arena))
        for (size_t row = 0; done && row < batch.count; row++)
            done = add_record(records, point, tl_timestamp(batch.times[row]), batch.inputs[0][row], error);
    tl_sampler_free(sampler);
    return done;
}

static gboolean
add_window(Records *records, const Point *point, TlWindow window, TlArena *loaded, GError **error)
{
    const TlSourceSpec *spec = records->read->spec;
    TlWindow needed = window;
    if (!has_history(spec))
        needed.from = window.to;
    else if (spec->read == TL_READ_AGGREGATED && window.to < TL_TIME_MAX)
        needed.to = tl_grid_next(records->hand->runner->plan->zone, spec->interval, window.to - 1);
    TlSeries series = {0};
    tl_arena_reset(loaded);
    if (point->tag != TL_NONE &&
        !tl_gathered_series(records->read->gathered, point->tag, needed, loaded, &series, error))
        return FALSE;
    if (spec->read == TL_READ_AGGREGATED)
        return add_aggregated(records, point, &series, window, error);
    return (spec->read == TL_READ_RAW ? add_raw : add_current)(records, point, &series, window, error);
}

/* A point with too many spilled readings to load at once goes a stretch of time after another. */
static gboolean
add_point(Records *records, const Point *point, TlArena *loaded, GError **error)
{
    const Read *read = records->read;
    TlWindow window = read->runner->options->window;
    gboolean large = read->cuts != NULL && has_history(read->spec) &&
                     g_array_index(read->gathered->counts, guint64, point->tag) * sizeof(TlPoint) > load_bytes(read);
    for (guint i = 0; large && i < read->cuts->len; i++) {
        TlWindow stretch = {window.from, g_array_index(read->cuts, TlTime, i)};
        if (stretch.to <= window.from || stretch.to >= window.to)
            continue;
        if (!add_window(records, point, stretch, loaded, error))
            return FALSE;
        window.from = stretch.to;
    }
    return add_window(records, point, window, loaded, error);
}

static gboolean
write_points(void *user, TlHand *hand, gint64 job, GError **error)
{
    const Read *read = user;
    g_autoptr(TlArena) loaded = tl_arena_new();
    g_auto(TlPointBatch) batch;
    tl_point_batch_init(&batch, read->runner->plan, read->schema);
    tl_point_batch_start(&batch, BATCH_ROWS);
    Records records = {read, hand, &batch};
    for (guint i = g_array_index(read->job_starts, guint, job); i < g_array_index(read->job_starts, guint, job + 1);
         i++)
        if (!add_point(&records, &g_array_index(read->points, Point, i), loaded, error))
            return FALSE;
    return flush(&records, error);
}

/* Lists the selected properties and numbers their tags; for the other reads, only notes which tags slope. */
static void
examine_model(Read *read, TlNames *tags)
{
    const TlSourceSpec *spec = read->spec;
    size_t count = 0;
    const TlModel *model = read->runner->plan->model;
    const TlElement *elements = model != NULL ? tl_model_elements(model, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        gboolean wanted = tags != NULL && tl_selection_takes(spec->asset_path, tl_text(elements[i].path));
        for (guint j = 0; j < elements[i].attribute_count; j++) {
            const TlAttribute *attribute = &elements[i].attributes[j];
            if (attribute->tag != NULL && !attribute->stepped)
                tl_names_add(read->sloped, tl_text(attribute->tag));
            if (!wanted || !tl_selection_takes(spec->property_filter, tl_text(attribute->name)))
                continue;
            Point point = {elements[i].path, attribute,
                           attribute->tag != NULL ? tl_names_add(tags, tl_text(attribute->tag)) : TL_NONE};
            g_array_append_val(read->points, point);
        }
    }
}

static int
compare_points(const void *a, const void *b)
{
    return strcmp(((const Point *)a)->name, ((const Point *)b)->name);
}

/* A point that was asked for by name and never read still has a current value, which is bad. */
static void
add_silent_points(Read *read)
{
    g_autoptr(TlNames) covered = tl_names_new(FALSE);
    for (guint i = 0; i < read->points->len; i++) {
        g_autofree char *name = g_ascii_strdown(g_array_index(read->points, Point, i).name, -1);
        for (const char *end = name; *end != '\0'; end++)
            if (end[1] == '\0' || strchr("./\\", *end) != NULL || strchr("./\\", end[1]) != NULL)
                tl_names_add(covered, (TlText){name, (size_t)(end + 1 - name)});
    }
    for (const char *const *asked = tl_selection_names(read->spec->points); *asked != NULL; asked++) {
        g_autofree char *name = g_ascii_strdown(*asked, -1);
        guint32 known = tl_names_count(covered);
        Point point = {*asked, NULL, TL_NONE};
        if (tl_names_add(covered, tl_text(name)) == known)
            g_array_append_val(read->points, point);
    }
}

static void
list_found_points(Read *read)
{
    for (guint32 tag = 0; tag < tl_names_count(read->gathered->found); tag++) {
        Point point = {tl_names_get(read->gathered->found, tag).data, NULL, tag};
        if (g_array_index(read->gathered->counts, guint64, tag) > 0)
            g_array_append_val(read->points, point);
    }
    if (read->spec->read == TL_READ_CURRENT && *tl_selection_names(read->spec->points) != NULL)
        add_silent_points(read);
    g_array_sort(read->points, compare_points);
}

static void
cut_jobs(Read *read)
{
    guint64 work = G_MAXUINT32;
    for (guint i = 0; i < read->points->len; i++) {
        if (work >= tl_run_outlet_job_rows(read->runner->outlet)) {
            g_array_append_val(read->job_starts, i);
            work = 0;
        }
        work += has_history(read->spec)
                    ? g_array_index(read->gathered->counts, guint64, g_array_index(read->points, Point, i).tag)
                    : 1;
    }
    g_array_append_val(read->job_starts, read->points->len);
}

gboolean
tl_run_points(TlRunner *runner, GError **error)
{
    const TlSourceSpec *spec = runner->plan->source;
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    g_autoptr(GArray) job_starts = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(TlNames) sloped = tl_names_new(TRUE);
    g_autoptr(TlNames) tags = spec->read == TL_READ_PROPERTY_VALUES ? tl_names_new(TRUE) : NULL;
    Read read = {runner, spec,   tl_source_spec_schema(runner->plan->source, runner->plan->model),
                 NULL,   points, job_starts,
                 sloped, NULL};
    examine_model(&read, tags);
    g_autoptr(TlGathered) gathered = tl_gather(runner, tags, error);
    if (gathered == NULL)
        return FALSE;
    read.gathered = gathered;
    gboolean needs_readings = tags == NULL || tl_names_count(tags) > 0;
    if ((needs_readings && !tl_gathered_require_any(gathered, runner, error)) ||
        !tl_run_outlet_open(runner->outlet, error))
        return FALSE;
    if (tags == NULL)
        list_found_points(&read);
    cut_jobs(&read);
    g_autoptr(GArray) cuts = gathered->spill != NULL ? tl_spill_cuts(gathered->spill, load_bytes(&read)) : NULL;
    read.cuts = cuts;
    return tl_runner_write(runner, &(TlRowJobs){job_starts->len - 1, write_points, &read, 0, 1}, error);
}
