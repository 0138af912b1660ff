/* The right answer is each version evaluated once over the whole source, as a bounded run does. The checkpoints say
 * only which version answers for which time, and that is checked against the task's jobs. */
#include "common/engine/evaluate.h"
#include "common/engine/reach.h"
#include "common/engine/store.h"
#include "tests/simulation/world.h"
#include "worker/shard/regions.h"

typedef struct {
    const TlPlan *plan;
    const char *into;
    GHashTable *rows;
} Answer;

static void
store_readings(void *store, const TlReading *readings, size_t count)
{
    tl_store_add(store, readings, count);
}

static TlStore *
read_source(const World *world, const TlPlan *plan, TlTime *newest)
{
    guint32 tag_count = tl_names_count(plan->matches->tags);
    TlStore *store = tl_store_new(tag_count, FALSE);
    TlDecodeTo to = {
        .tags = plan->matches->tags, .readings = store_readings, .user = store, .rejects = DROPPED_REJECTS};
    g_autoptr(TlDecoder) decoder = tl_decoder_new(plan, &to);
    for (guint partition = 0; partition < world->partition_count; partition++) {
        const GArray *entries = world->partitions[partition].log.entries;
        for (guint i = 0; i < entries->len; i++) {
            const Entry *entry = &g_array_index(entries, Entry, i);
            TlMessage message = {.value = {g_bytes_get_data(entry->bytes, NULL), g_bytes_get_size(entry->bytes)},
                                 .arrival = entry->arrival};
            tl_decoder_add(decoder, &message, NULL);
        }
    }
    tl_decoder_flush(decoder, NULL);
    const TlSeries *series = tl_store_settle(store);
    for (guint32 tag = 0; tag < tag_count; tag++)
        if (series[tag].count > 0)
            *newest = MAX(*newest, (TlTime)series[tag].points[series[tag].count - 1].time);
    return store;
}

static gboolean
keep_rows(void *user, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    Answer *answer = user;
    for (size_t row = 0; row < rows->count; row++)
        g_hash_table_insert(answer->rows, target_key(answer->plan, rows, row, answer->into), target_row(rows, row));
    return TRUE;
}

/* Adds the version's rows in window, for one shard or with TL_NONE for all. An interval that is still open waits. */
static void
add_answer(Answer *answer, const TlVersion *version, TlSlice slice, guint shard, TlWindow window)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 match = 0; match < version->placement->match_count; match++)
        if (shard == TL_NONE || version->placement->match_shards[match] == shard)
            g_array_append_val(matches, match);
    const TlPlan *plan = answer->plan = version->plan;
    if (plan->timeline->kind == TL_ROWS_EVERY && plan->timeline->aggregates)
        window.to = MIN(window.to, tl_reach_final(plan, slice.newest));
    g_autoptr(TlEvaluator) evaluator = tl_evaluator_new(plan);
    if (!tl_window_is_empty(window) && matches->len > 0 && slice.newest > TL_TIME_MIN)
        tl_evaluate(evaluator, &slice, (TlMatchSet){(guint32 *)(void *)matches->data, matches->len}, window,
                    &(TlReceiver){keep_rows, answer, DROPPED_REJECTS}, NULL);
}

static void
progress_of(const World *world, guint shard, TlProgress *progress)
{
    tl_progress_init(progress);
    if (world->shards[shard].checkpoint != NULL)
        tl_progress_decode(progress, world->shards[shard].checkpoint, NULL);
}

TlWindow
verdict_redo(const World *world)
{
    TlWindow redo = TL_NO_WINDOW;
    for (guint shard = 0; shard < world->scenario.shards; shard++) {
        TlProgress progress;
        progress_of(world, shard, &progress);
        redo = tl_window_hull(redo, progress.redo);
        tl_progress_clear(&progress);
    }
    return redo;
}

static void
check_versions(World *world, const GArray *regions)
{
    if (tl_region(regions, regions->len - 1)->version + 1 != world->task.versions->len)
        world_fail(world, "the newest version has not taken over");
    for (guint number = 0; number < world->task.jobs->len; number++) {
        const TlJob *job = tl_task_job(&world->task, number);
        for (guint i = 0; job->kind == TL_JOB_REPLAY && job->into == NULL && i < regions->len; i++)
            if (tl_region(regions, i)->version < job->version &&
                !tl_window_is_empty(tl_window_overlap(job->window, tl_region_window(regions, i))))
                world_fail(world, "a replayed window still belongs to an older version");
    }
}

/* Where the shard owns up to rows that may be out of date. A replay of its redo window must be able to mend them. */
static void
add_excuses(const World *world, const TlProgress *progress, GArray *excused)
{
    if (!world->task.rewritable)
        g_array_append_val(excused, progress->redo);
    for (guint i = 0; i < progress->regions->len; i++) {
        TlWindow window = tl_window_overlap(tl_region_window(progress->regions, i), progress->redo);
        if (tl_region(progress->regions, i)->state == TL_FROZEN)
            g_array_append_val(excused, window);
    }
}

static gboolean
is_excused(const GArray *excused, TlTime time)
{
    for (guint i = 0; excused != NULL && i < excused->len; i++)
        if (time >= g_array_index(excused, TlWindow, i).from && time < g_array_index(excused, TlWindow, i).to)
            return TRUE;
    return FALSE;
}

/* Reports each row of these that those lack. A key is a target, a time and more. */
static void
compare(World *world, GHashTable *these, GHashTable *those, const char *into, const GArray *excused, const char *fault)
{
    GHashTableIter rows;
    void *key = NULL, *row = NULL;
    for (g_hash_table_iter_init(&rows, these); g_hash_table_iter_next(&rows, &key, &row);) {
        TlTime time = g_ascii_strtoll(strchr(key, ' '), NULL, 10);
        const char *other = g_hash_table_lookup(those, key);
        if (g_str_has_prefix(key, "copy") == (into != NULL) && g_strcmp0(row, other) != 0 && !is_excused(excused, time))
            world_fail(world, "%s %s:%s, against%s", fault, (char *)key, (char *)row,
                       other != NULL ? other : " nothing");
    }
}

static void
compare_both_ways(World *world, const Answer *answer, const GArray *excused)
{
    compare(world, answer->rows, world->target, answer->into, excused, "the bounded run has");
    compare(world, world->target, answer->rows, answer->into, excused, "the target has");
}

void
verdict_check(World *world)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Answer answer = {.rows = rows};
    g_autoptr(GArray) excused = g_array_new(FALSE, FALSE, sizeof(TlWindow));
    TlTime newest = TL_TIME_MIN;
    /* Versions only add tags, so the last has the newest reading. */
    for (guint number = world->task.versions->len; number-- > 0;) {
        const TlVersion *version = tl_task_version(&world->task, number);
        g_autoptr(TlStore) store = read_source(world, version->plan, &newest);
        for (guint shard = 0; shard < world->scenario.shards; shard++) {
            TlProgress progress;
            progress_of(world, shard, &progress);
            check_versions(world, progress.regions);
            if (number == 0)
                add_excuses(world, &progress, excused);
            for (guint i = 0; i < progress.regions->len; i++)
                if (tl_region(progress.regions, i)->version == number)
                    add_answer(&answer, version, (TlSlice){tl_store_settle(store), TL_ALL_TIME, newest}, shard,
                               tl_region_window(progress.regions, i));
            tl_progress_clear(&progress);
        }
    }
    compare_both_ways(world, &answer, excused);
}

void
verdict_check_copy(World *world, const char *into, TlWindow window)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Answer answer = {.into = into, .rows = rows};
    TlTime newest = TL_TIME_MIN;
    const TlVersion *version = tl_task_newest(&world->task);
    g_autoptr(TlStore) store = read_source(world, version->plan, &newest);
    add_answer(&answer, version, (TlSlice){tl_store_settle(store), TL_ALL_TIME, newest}, TL_NONE, window);
    compare_both_ways(world, &answer, NULL);
}
