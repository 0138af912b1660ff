#include "common/run/outlet.h"

#include "common/sink/draft.h"
#include "common/sink/held_rows.h"

enum {
    JOB_CELLS = 1 << 17,
    LEAST_JOB_ROWS = 256,
    MOST_JOB_ROWS = 16384,
    ENCODED_BYTES_PER_CELL = 24
};

/* Rows collected for a sink that wants many in one write. */
typedef struct {
    TlRows rows;
    TlArena *texts;
} Collection;

struct TlRunOutlet {
    TlRunner *runner;
    TlSinkOptions options; /* The caller's, if any, with what the run learns on the way. */
    TlSink *sink;
    gboolean owns_sink;
    size_t batch_rows;
    guint64 refused;         /* Atomic: the rows that the sink has rejected. */
    TlRejects sink_rejects;  /* For staging and flushing. */
    Collection *collections; /* By lane. */
    /* A table, or an Avro topic, needs every column and its type before its first row. Where the data decides them,
     * the rows wait on disk. Files see to this themselves. */
    TlScratch *scratch;
    TlHeldRows *held;
    TlPlan settled_plan; /* The plan, with the columns that were found. */
};

static gboolean
needs_all_columns(const TlPlan *plan, const TlDestination *destination)
{
    TlEndpointType type = destination->endpoint->type;
    return !plan->writes_back && !tl_draft_is_typed(plan) &&
           (type == TL_ENDPOINT_POSTGRES || (type == TL_ENDPOINT_KAFKA && destination->format == TL_FORMAT_AVRO));
}

static void
refuse_staged(void *user, const TlReject *reject)
{
    TlRunOutlet *outlet = user;
    __atomic_add_fetch(&outlet->refused, 1, __ATOMIC_RELAXED);
    outlet->runner->rejects.add(outlet->runner->rejects.user, reject);
}

static void
refuse_encoded(void *user, const TlReject *reject)
{
    TlHand *hand = user;
    __atomic_add_fetch(&hand->runner->outlet->refused, 1, __ATOMIC_RELAXED);
    hand->receiver.rejects.add(hand->receiver.rejects.user, reject);
}

guint64
tl_run_outlet_refused(const TlRunOutlet *outlet)
{
    return outlet->refused;
}

TlRunOutlet *
tl_run_outlet_new(TlRunner *runner)
{
    TlRunOutlet *outlet = g_new0(TlRunOutlet, 1);
    const TlSinkOptions *sink_options = runner->options->sink_options;
    outlet->runner = runner;
    outlet->sink_rejects = (TlRejects){refuse_staged, outlet};
    outlet->sink = runner->options->sink;
    if (sink_options != NULL)
        outlet->options = *sink_options;
    outlet->collections = g_new0(Collection, runner->threads);
    if (sink_options != NULL && needs_all_columns(runner->plan, &sink_options->destination)) {
        outlet->scratch = tl_scratch_new(g_get_tmp_dir());
        outlet->held = tl_held_rows_new(outlet->scratch, runner->plan->schema, TRUE);
    } else if (sink_options != NULL && runner->plan->schema != NULL) {
        outlet->batch_rows = sink_options->destination.batch_rows;
    }
    return outlet;
}

static void
clear_collection(Collection *collection)
{
    if (collection->texts == NULL)
        return;
    for (guint column = 0; column < collection->rows.schema->count; column++)
        g_free(collection->rows.cells[column]);
    g_free(collection->rows.cells);
    g_free(collection->rows.times);
    g_free(collection->rows.matches);
    g_free(collection->rows.targets);
    tl_arena_free(collection->texts);
}

void
tl_run_outlet_free(TlRunOutlet *outlet)
{
    if (outlet->owns_sink)
        tl_sink_free(outlet->sink);
    for (guint lane = 0; lane < outlet->runner->threads; lane++)
        clear_collection(&outlet->collections[lane]);
    g_free(outlet->collections);
    g_clear_pointer(&outlet->held, tl_held_rows_free);
    g_clear_pointer(&outlet->scratch, tl_scratch_free);
    g_free(outlet);
}

static gboolean
open_sink(TlRunOutlet *outlet, GError **error)
{
    if (outlet->sink != NULL || outlet->options.plan == NULL)
        return TRUE;
    outlet->sink = tl_sink_open(&outlet->options, error);
    return outlet->owns_sink = outlet->sink != NULL;
}

gboolean
tl_run_outlet_open(TlRunOutlet *outlet, GError **error)
{
    return outlet->held != NULL || open_sink(outlet, error);
}

void
tl_run_outlet_bound(TlRunOutlet *outlet, TlWindow span)
{
    TlWindow *window = &outlet->options.window;
    if (window->from == TL_TIME_MIN)
        window->from = span.from;
    if (window->to == TL_TIME_MAX)
        window->to = span.to;
}

size_t
tl_run_outlet_job_rows(const TlRunOutlet *outlet)
{
    const TlSchema *schema = outlet->runner->plan->schema;
    if (outlet->batch_rows > 0)
        return outlet->batch_rows;
    return CLAMP(JOB_CELLS / (schema != NULL ? schema->count + 1 : 1), LEAST_JOB_ROWS, MOST_JOB_ROWS);
}

static gboolean
stage(void *user, void *encoded, GError **error)
{
    TlRunOutlet *outlet = user;
    return outlet->sink->ops->stage(outlet->sink, encoded, &outlet->sink_rejects, error);
}

static void
discard_encoded(void *user, void *encoded)
{
    ((TlRunOutlet *)user)->sink->ops->discard(encoded);
}

static gboolean
count_rows(void *user, void *count, GError **error G_GNUC_UNUSED)
{
    ((TlRunner *)user)->progress.rows += GPOINTER_TO_SIZE(count);
    return TRUE;
}

static void
discard_nothing(void *user G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static gboolean
send_encoded(TlHand *hand, const TlRows *rows)
{
    TlRunOutlet *outlet = hand->runner->outlet;
    TlWrite write = {.plan = hand->runner->plan, .rows = rows, .target = hand->runner->options->target};
    void *encoded = outlet->sink->ops->encode(outlet->sink, &write, &(TlRejects){refuse_encoded, hand});
    /* A write of the size that the sink asked for is compressed, and is about all that its job sends. */
    size_t bytes = rows->count * rows->schema->count * (outlet->batch_rows > 0 ? 2 : ENCODED_BYTES_PER_CELL);
    return tl_lane_send(hand->lane, (TlParcel){stage, discard_encoded, outlet, encoded, bytes}) &&
           tl_lane_send(hand->lane,
                        (TlParcel){count_rows, discard_nothing, hand->runner, GSIZE_TO_POINTER(rows->count), 0});
}

typedef struct {
    TlRows rows;
    TlArena *arena;
} KeptRows;

static void
discard_kept(void *user G_GNUC_UNUSED, void *data)
{
    tl_arena_free(((KeptRows *)data)->arena);
}

static gboolean
hold(void *user, void *data, GError **error)
{
    TlRunOutlet *outlet = user;
    KeptRows *kept = data;
    g_autoptr(TlArena) arena = kept->arena;
    outlet->runner->progress.rows += kept->rows.count;
    return tl_held_rows_add(outlet->held, &kept->rows, error);
}

static gboolean
send_kept(TlHand *hand, const TlRows *rows)
{
    TlArena *arena = tl_arena_new();
    KeptRows *kept = tl_arena_array(arena, KeptRows, 1);
    *kept = (KeptRows){tl_rows_keep(rows, arena), arena};
    kept->rows.schema = tl_schema_keep(rows->schema, arena);
    return tl_lane_send(hand->lane, (TlParcel){hold, discard_kept, hand->runner->outlet, kept, tl_arena_bytes(arena)});
}

static void
start_collection(Collection *collection, const TlSchema *schema, const TlRows *like, size_t capacity)
{
    collection->texts = tl_arena_new();
    collection->rows = (TlRows){.schema = schema,
                                .cells = g_new(TlValue *, schema->count),
                                .times = like->times != NULL ? g_new(TlTime, capacity) : NULL,
                                .matches = like->matches != NULL ? g_new(guint32, capacity) : NULL,
                                .targets = like->targets != NULL ? g_new(TlValue, capacity) : NULL};
    for (guint column = 0; column < schema->count; column++)
        collection->rows.cells[column] = g_new(TlValue, capacity);
}

static gboolean
collect(TlHand *hand, const TlRows *rows)
{
    TlRunOutlet *outlet = hand->runner->outlet;
    Collection *collection = &outlet->collections[tl_lane_number(hand->lane)];
    /* Jobs are cut by an estimate, so leave room for one that runs over. */
    size_t capacity = outlet->batch_rows + outlet->batch_rows / 2;
    if (collection->rows.count + rows->count > capacity && !tl_run_outlet_end_job(hand))
        return FALSE;
    if (rows->count > capacity)
        return send_encoded(hand, rows);
    if (collection->texts == NULL)
        start_collection(collection, hand->runner->plan->schema, rows, capacity);

    TlRows *all = &collection->rows;
    for (guint column = 0; column < all->schema->count; column++)
        tl_cells_keep(all->cells[column] + all->count, rows->cells[column], rows->count, collection->texts);
    if (all->times != NULL && rows->times != NULL)
        memcpy(all->times + all->count, rows->times, rows->count * sizeof(TlTime));
    if (all->matches != NULL && rows->matches != NULL)
        memcpy(all->matches + all->count, rows->matches, rows->count * sizeof(guint32));
    if (all->targets != NULL && rows->targets != NULL)
        tl_cells_keep(all->targets + all->count, rows->targets, rows->count, collection->texts);
    all->count += rows->count;
    return TRUE;
}

gboolean
tl_run_outlet_take(void *user, const TlRows *rows, GError **error)
{
    TlHand *hand = user;
    const TlRunOptions *options = hand->runner->options;
    if (rows->count == 0)
        return TRUE;
    if (options->rows != NULL)
        return options->rows(options->user, rows, error);
    if (hand->runner->outlet->held != NULL)
        return send_kept(hand, rows);
    return hand->runner->outlet->batch_rows > 0 ? collect(hand, rows) : send_encoded(hand, rows);
}

gboolean
tl_run_outlet_end_job(TlHand *hand)
{
    Collection *collection = &hand->runner->outlet->collections[tl_lane_number(hand->lane)];
    if (collection->rows.count == 0)
        return TRUE;
    gboolean sent = send_encoded(hand, &collection->rows);
    collection->rows.count = 0;
    tl_arena_reset(collection->texts);
    return sent;
}

static gboolean
write_held(void *user, const TlRows *rows, GError **error)
{
    TlRunOutlet *outlet = user;
    TlWrite write = {.plan = outlet->owns_sink ? &outlet->settled_plan : outlet->runner->plan,
                     .rows = rows,
                     .target = outlet->runner->options->target};
    return tl_sink_write(outlet->sink, &write, &outlet->sink_rejects, error);
}

static gboolean
release_held(TlRunOutlet *outlet, GError **error)
{
    outlet->settled_plan = *outlet->runner->plan;
    outlet->options.plan = &outlet->settled_plan;
    if (tl_held_rows_count(outlet->held) > 0)
        outlet->settled_plan.schema = tl_held_rows_schema(outlet->held);
    return open_sink(outlet, error) &&
           tl_held_rows_drain(outlet->held, tl_run_outlet_job_rows(outlet), write_held, outlet, error);
}

gboolean
tl_run_outlet_finish(TlRunOutlet *outlet, GError **error)
{
    if (!(outlet->held != NULL ? release_held(outlet, error) : tl_run_outlet_open(outlet, error)))
        return FALSE;
    TlSink *sink = outlet->sink;
    return sink == NULL || (sink->ops->flush(sink, &outlet->sink_rejects, error) &&
                            (!outlet->owns_sink || sink->ops->commit(sink, NULL, 0, error)));
}
