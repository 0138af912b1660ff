/* Each shard has a block under way. A full block leaves at once; the marks leave at a flush, behind every reading that
 * they vouch for. Live readings always go by the newest placement, which includes all the earlier ones. */
#include "worker/route.h"

#include "worker/route_fetch.h"

enum {
    STATE_FORMAT = 1,
    BLOCK_BYTES = 128 << 10,
    ROUTED_KINDS = TL_BLOCK_REPLAY + 1
};

typedef struct {
    TlMark mark;
    gint64 fetch_next, fetch_end; /* Of the last job begun, until it is routed. */
    TlWindow fetch_window;

    char *saved;        /* The state at the last flush. */
    TlTime arrival;     /* The newest record timestamp. */
    TlTime advanced_at; /* By the wall clock, when its times last moved. */
    TlTime newest_then;
    TlTime ended_at; /* By the wall clock, when it was last seen at its end. */
    gboolean ended;  /* It has been at its end since the last flush. */
    gint64 end;
} Partition;

struct TlRouter {
    const TlTask *task;
    TlRouteTo to;
    GPtrArray *partitions; /* Partition by number; NULL where it is not ours. */
    guint shard_count;
    TlBlockWriter *writers; /* [shard * ROUTED_KINDS + kind] */
    GString *record;
    gboolean sent;

    const TlVersion *version;
    guint8 *bound; /* By tag: whether the newest version uses it. */
    TlDecoder *live, *fetched;
    TlFetch *fetch;
    TlDecodeCounts counts;
};

static Partition *
partition_at(const TlRouter *router, guint number)
{
    return number < router->partitions->len ? g_ptr_array_index(router->partitions, number) : NULL;
}

static void
send_block(TlRouter *router, guint shard, TlBlockKind kind, TlText notes)
{
    TlBlock header = {.kind = kind, .jobs = router->task->jobs->len, .notes = notes};
    tl_block_finish(&router->writers[shard * ROUTED_KINDS + kind], &header, g_string_truncate(router->record, 0));
    router->to.send(router->to.user, shard, router->record->str, router->record->len);
    router->sent = TRUE;
}

/* The library takes a request, and a millisecond of spinning, each time that partitions join a transaction. So the
 * first full block takes the other shards' along. */
static void
send_full(TlRouter *router, guint full, TlBlockKind kind)
{
    gboolean first = !router->sent;
    for (guint shard = 0; shard < router->shard_count; shard++)
        if (shard == full || (first && router->writers[shard * ROUTED_KINDS + kind].count > 0))
            send_block(router, shard, kind, (TlText){0});
}

static inline void
add_reading(void *user, guint shard, TlBlockKind kind, const TlReading *reading)
{
    TlRouter *router = user;
    TlBlockWriter *writer = &router->writers[shard * ROUTED_KINDS + kind];
    tl_block_add(writer, reading);
    if (writer->readings->len >= BLOCK_BYTES)
        send_full(router, shard, kind);
}

static inline Partition *
note_reading(TlRouter *router, const TlReading *reading)
{
    Partition *partition = g_ptr_array_index(router->partitions, TL_POSITION_PARTITION(reading->position));
    if (router->bound[reading->tag])
        partition->mark.newest = MAX(partition->mark.newest, reading->time);
    return partition;
}

static void
take_live(void *user, const TlReading *readings, size_t count)
{
    TlRouter *router = user;
    const TlPlacement *placement = router->version->placement;
    /* With many tags each of these is a cache miss, and asking ahead lets them overlap. */
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&placement->needs[readings[i].tag]);
        __builtin_prefetch(&router->bound[readings[i].tag]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&placement->need_shards[placement->needs[readings[i].tag]]);
    TlTime lateness = router->version->plan->cluster.lateness;
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        TlMark *mark = &note_reading(router, reading)->mark;
        if (G_UNLIKELY(reading->time < mark->newest - lateness))
            mark->disordered = TRUE;
        for (guint32 need = placement->needs[reading->tag]; need < placement->needs[reading->tag + 1]; need++)
            add_reading(router, placement->need_shards[need], TL_BLOCK_LIVE, reading);
    }
}

static void
take_fetched(void *user, const TlReading *readings, size_t count)
{
    TlRouter *router = user;
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        const Partition *partition = note_reading(router, reading);
        tl_fetch_take(router->fetch, partition->mark.jobs_routed, partition->fetch_window, reading);
    }
}

static TlDecoder *
new_decoder(TlRouter *router, TlReadingsFunc take, TlRejects rejects)
{
    TlDecodeTo to = {.tags = router->version->placement->tags,
                     .readings = take,
                     .user = router,
                     .rejects = rejects,
                     .schemas = router->to.schemas};
    return tl_decoder_new(router->version->plan, &to);
}

static void
use_newest_version(TlRouter *router)
{
    const TlVersion *version = router->version = tl_task_newest(router->task);
    const TlPlacement *placement = version->placement;
    g_free(router->bound);
    router->bound = g_new0(guint8, tl_names_count(placement->tags));
    for (guint32 tag = 0; tag < placement->plan_tag_count; tag++)
        router->bound[placement->plan_tags[tag]] = TRUE;

    g_clear_pointer(&router->live, tl_decoder_free);
    g_clear_pointer(&router->fetched, tl_decoder_free);
    router->live = new_decoder(router, take_live, router->to.rejects);
}

static void
partition_free(void *data)
{
    Partition *partition = data;
    if (partition != NULL)
        g_free(partition->saved);
    g_free(partition);
}

TlRouter *
tl_router_new(const TlTask *task, const TlRouteTo *to)
{
    TlRouter *router = g_new0(TlRouter, 1);
    router->task = task;
    router->to = *to;
    router->partitions = g_ptr_array_new_with_free_func(partition_free);
    router->shard_count = tl_task_newest(task)->placement->shard_count;
    router->writers = g_new(TlBlockWriter, (size_t)router->shard_count * ROUTED_KINDS);
    for (guint i = 0; i < router->shard_count * ROUTED_KINDS; i++)
        tl_block_writer_init(&router->writers[i]);
    router->record = g_string_new(NULL);
    router->fetch = tl_fetch_new(task, (TlFetchTo){add_reading, router});
    use_newest_version(router);
    return router;
}

void
tl_router_free(TlRouter *router)
{
    if (router == NULL)
        return;
    g_clear_pointer(&router->live, tl_decoder_free);
    g_clear_pointer(&router->fetched, tl_decoder_free);
    tl_fetch_free(router->fetch);
    for (guint i = 0; i < router->shard_count * ROUTED_KINDS; i++)
        tl_block_writer_clear(&router->writers[i]);
    g_ptr_array_unref(router->partitions);
    g_string_free(router->record, TRUE);
    g_free(router->writers);
    g_free(router->bound);
    g_free(router);
}

/* Base64, because older clients garble an offset's metadata unless it is text. */
static char *
state_of(const Partition *partition)
{
    g_autoptr(GString) state = g_string_new(NULL);
    tl_varint_append(state, STATE_FORMAT);
    tl_mark_put(state, &partition->mark);
    tl_varint_append(state, (guint64)partition->fetch_next);
    tl_varint_append(state, (guint64)partition->fetch_end);
    return g_base64_encode((const guchar *)state->str, state->len);
}

static gboolean
restore(Partition *partition, const TlTask *task, const char *state, GError **error)
{
    static const char what[] = "the routing state saved with the source's offsets";
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(state, &size);
    TlWire wire = tl_wire((TlText){(const char *)bytes, size});
    if (!tl_wire_begin(&wire, STATE_FORMAT, what, error))
        return FALSE;
    TlMark mark = partition->mark = tl_mark_get(&wire);
    partition->fetch_next = tl_wire_get_offset(&wire);
    partition->fetch_end = tl_wire_get_offset(&wire);
    if (mark.jobs_routed == 0)
        tl_wire_damage(&wire);
    if (!tl_wire_sound(&wire, what, error))
        return FALSE;
    if (mark.jobs_begun > task->jobs->len)
        return tl_fail(error, TL_ERROR_TRANSIENT, "this worker has not yet read the task's newest change");
    if (mark.jobs_routed < mark.jobs_begun)
        partition->fetch_window = tl_fetch_window(task, mark.jobs_routed, mark.begun_at);
    partition->saved = g_strdup(state);
    return TRUE;
}

gboolean
tl_router_assign(TlRouter *router, guint number, gint64 offset, const char *state, TlTime now, GError **error)
{
    if (number >= router->partitions->len)
        g_ptr_array_set_size(router->partitions, (int)number + 1);
    partition_free(router->partitions->pdata[number]);
    Partition *partition = router->partitions->pdata[number] = g_new0(Partition, 1);
    /* With nothing routed yet, no job has anything to fetch. */
    guint jobs = router->task->jobs->len;
    partition->mark = (TlMark){
        .newest = TL_TIME_MIN, .time = TL_TIME_MIN, .jobs_begun = jobs, .jobs_routed = jobs, .begun_at = TL_TIME_MIN};
    if (state != NULL && !restore(partition, router->task, state, error))
        return FALSE;
    partition->mark.partition = number;
    partition->mark.offset = offset;
    partition->newest_then = partition->mark.newest;
    partition->advanced_at = now;
    partition->ended_at = partition->mark.caught_up ? now : TL_TIME_MIN;
    partition->arrival = TL_TIME_MIN;
    partition->end = -1;
    return TRUE;
}

void
tl_router_drop(TlRouter *router, guint number)
{
    if (number < router->partitions->len)
        partition_free(g_steal_pointer(&router->partitions->pdata[number]));
}

static gboolean
drain(TlRouter *router, GError **error)
{
    if (!tl_decoder_flush(router->live, error) ||
        (router->fetched != NULL && !tl_decoder_flush(router->fetched, error)))
        return FALSE;
    tl_decode_counts_add(&router->counts, tl_decoder_take_counts(router->live));
    return TRUE;
}

static inline gboolean
follow_versions(TlRouter *router, GError **error)
{
    if (G_LIKELY(router->version == tl_task_newest(router->task)))
        return TRUE;
    if (!drain(router, error))
        return FALSE;
    use_newest_version(router);
    return TRUE;
}

gboolean
tl_router_take(TlRouter *router, const TlMessage *message, GError **error)
{
    Partition *partition = partition_at(router, TL_POSITION_PARTITION(message->position));
    gint64 offset = TL_POSITION_OFFSET(message->position);
    if (partition == NULL || offset < partition->mark.offset)
        return TRUE;
    partition->mark.offset = offset + 1;
    partition->arrival = MAX(partition->arrival, message->arrival);
    return follow_versions(router, error) && tl_decoder_add(router->live, message, error);
}

void
tl_router_at_end(TlRouter *router, guint number, gint64 offset)
{
    Partition *partition = partition_at(router, number);
    if (partition == NULL || offset < partition->mark.offset)
        return;
    partition->mark.offset = partition->end = offset;
    partition->ended = TRUE;
}

void
tl_router_forget_ends(TlRouter *router)
{
    for (guint number = 0; number < router->partitions->len; number++) {
        Partition *partition = partition_at(router, number);
        if (partition != NULL) {
            partition->end = -1;
            partition->ended = FALSE;
        }
    }
}

gboolean
tl_router_fetching(const TlRouter *router, guint number, gint64 *from, gint64 *to)
{
    const Partition *partition = partition_at(router, number);
    if (partition == NULL || partition->fetch_next >= partition->fetch_end)
        return FALSE;
    *from = partition->fetch_next;
    *to = partition->fetch_end;
    return TRUE;
}

gboolean
tl_router_take_fetched(TlRouter *router, const TlMessage *message, GError **error)
{
    Partition *partition = partition_at(router, TL_POSITION_PARTITION(message->position));
    gint64 offset = TL_POSITION_OFFSET(message->position);
    if (partition == NULL || offset < partition->fetch_next || offset >= partition->fetch_end)
        return TRUE;
    partition->fetch_next = offset + 1;
    /* The first reading of the source has reported its rejects. */
    if (router->fetched == NULL)
        router->fetched = new_decoder(router, take_fetched, (TlRejects){0});
    return tl_decoder_add(router->fetched, message, error);
}

void
tl_router_fetched_to(TlRouter *router, guint number, gint64 offset)
{
    Partition *partition = partition_at(router, number);
    if (partition != NULL)
        partition->fetch_next = CLAMP(offset, partition->fetch_next, partition->fetch_end);
}

static void
update_time(const TlRouter *router, Partition *partition, TlTime now)
{
    const TlClusterSpec *spec = &router->version->plan->cluster;
    TlTime idle_after = tl_task_idle_after(router->task);
    TlMark *mark = &partition->mark;
    /* One fast device clock must not make everyone else late. */
    TlTime time = MIN(mark->newest, MIN(partition->arrival, now)) - spec->lateness;
    if (mark->newest > partition->newest_then || time > mark->time) {
        partition->newest_then = mark->newest;
        partition->advanced_at = now;
        mark->time = MAX(mark->time, time);
        mark->idle = FALSE;
    }

    gboolean at_end = partition->ended || partition->end == mark->offset;
    partition->ended = FALSE;
    if (at_end)
        partition->ended_at = now;
    mark->caught_up = now - partition->ended_at <= idle_after;
    if (at_end && ABS(now - partition->advanced_at) >= idle_after)
        mark->idle = TRUE;
}

/* One job a flush at most, so that the shards see each begin. */
static void
update_jobs(const TlRouter *router, Partition *partition, TlTime now)
{
    TlMark *mark = &partition->mark;
    if (mark->jobs_routed == mark->jobs_begun && mark->jobs_begun < router->task->jobs->len) {
        guint job = mark->jobs_begun++;
        mark->begun_at = MIN(mark->newest, now);
        partition->fetch_next = 0;
        partition->fetch_end = tl_fetch_needed(router->task, job) ? mark->offset : 0;
        partition->fetch_window = tl_fetch_window(router->task, job, mark->begun_at);
    }
    if (partition->fetch_next >= partition->fetch_end)
        mark->jobs_routed = mark->jobs_begun;
}

gboolean
tl_router_flush(TlRouter *router, TlTime now, guint partition_count, gboolean *changed, GError **error)
{
    if (!drain(router, error) || !follow_versions(router, error))
        return FALSE;
    tl_fetch_flush(router->fetch);

    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint number = 0; number < router->partitions->len; number++) {
        Partition *partition = partition_at(router, number);
        if (partition == NULL)
            continue;
        update_time(router, partition, now);
        update_jobs(router, partition, now);
        char *state = state_of(partition);
        if (g_strcmp0(state, partition->saved) != 0) {
            if (notes->len == 0)
                tl_varint_append(notes, partition_count);
            tl_mark_put(notes, &partition->mark);
        }
        g_free(partition->saved);
        partition->saved = state;
    }

    for (guint shard = 0; shard < router->shard_count; shard++) {
        for (int kind = ROUTED_KINDS - 1; kind >= TL_BLOCK_LIVE; kind--) {
            TlText marks = {notes->str, kind == TL_BLOCK_LIVE ? notes->len : 0};
            if (marks.length > 0 || router->writers[shard * ROUTED_KINDS + (guint)kind].count > 0)
                send_block(router, shard, (TlBlockKind)kind, marks);
        }
    }
    *changed = router->sent;
    router->sent = FALSE;
    return TRUE;
}

char *
tl_router_save(const TlRouter *router, guint number, gint64 *offset)
{
    const Partition *partition = partition_at(router, number);
    *offset = partition->mark.offset;
    return state_of(partition);
}

TlDecodeCounts
tl_router_take_counts(TlRouter *router)
{
    TlDecodeCounts counts = router->counts;
    router->counts = (TlDecodeCounts){0};
    return counts;
}
