#include "common/run/gather.h"

#include <sys/resource.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/engine/series.h"
#include "common/plan/selection.h"
#include "common/run/outlet.h"

enum {
    TAGS_MAX = 5000000,
    FEW_UNKNOWN_TAGS = 5,
    LEAST_SPILLED_READINGS = 4096
};

typedef struct Gathering Gathering;

/* One thread's part. */
typedef struct {
    Gathering *gathering;
    TlHand *hand;
    TlNames *seen;   /* Tags that were not numbered ahead. */
    GArray *numbers; /* For each of those, its number among the found, or TL_NONE. */
} Gatherer;

struct Gathering {
    TlRunner *runner;
    TlGathered *gathered;
    const TlNames *tags;
    Gatherer *gatherers; /* By lane. */
    GMutex found_lock;
    TlTime oldest;
    guint64 unspilled; /* Readings in the store. */
};

/* Readings with their text after them, in one block. */
typedef struct {
    size_t count;
    guint32 tag_count;
    double share_read;
    TlReading readings[];
} Batch;

static size_t
default_budget(void)
{
    guint64 memory = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    g_autofree char *text = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &text, NULL, NULL) && g_ascii_isdigit(*text))
        memory = MIN(memory, g_ascii_strtoull(text, NULL, 10));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        memory = MIN(memory, limit.rlim_cur / 2);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        memory = MIN(memory, limit.rlim_cur / 2);
    return memory / 4;
}

/* Settles the store, and adds what it holds to the totals. */
static const TlSeries *
take_stock(Gathering *gathering)
{
    TlGathered *gathered = gathering->gathered;
    const TlSeries *series = tl_store_settle(gathered->store);
    for (guint32 tag = 0; tag < gathered->counts->len; tag++) {
        tl_series_prefetch(&series[MIN(tag + TL_SERIES_AHEAD, gathered->counts->len - 1)], 0);
        g_array_index(gathered->counts, guint64, tag) += series[tag].count;
        if (series[tag].count == 0)
            continue;
        gathering->oldest = MIN(gathering->oldest, (TlTime)series[tag].points[0].time);
        gathered->newest = MAX(gathered->newest, (TlTime)series[tag].points[series[tag].count - 1].time);
    }
    gathering->runner->result->conflicts += tl_store_conflicts(gathered->store);
    return series;
}

static gboolean
spill_store(Gathering *gathering, GError **error)
{
    TlGathered *gathered = gathering->gathered;
    if (gathered->spill == NULL)
        gathered->spill = tl_spill_new(gathering->runner->threads, gathering->runner->options->cancel);
    gboolean written = tl_spill_add(gathered->spill, take_stock(gathering), gathered->counts->len, error);
    tl_store_free(gathered->store);
    gathered->store = tl_store_new(gathered->counts->len, FALSE);
    gathering->unspilled = 0;
    return written;
}

static void
widen(TlGathered *gathered, guint32 tag_count)
{
    tl_store_widen(gathered->store, tag_count);
    if (tag_count > gathered->counts->len)
        g_array_set_size(gathered->counts, tag_count);
}

static gboolean
store_batch(void *user, void *data, GError **error)
{
    Gathering *gathering = user;
    TlGathered *gathered = gathering->gathered;
    g_autofree Batch *batch = data;
    if (gathering->tags == NULL && batch->tag_count > TAGS_MAX)
        return tl_fail(error, TL_ERROR_FATAL, "the source has more than %d tags; narrow source.points", TAGS_MAX);
    widen(gathered, batch->tag_count);
    if (gathered->spill == NULL && batch->share_read > 0)
        tl_store_expect(gathered->store, batch->share_read);
    tl_store_add(gathered->store, batch->readings, batch->count);
    gathering->runner->progress.readings += batch->count;
    gathering->unspilled += batch->count;
    /* However small the budget, a spill must be worth its walk over every tag. */
    gboolean full = tl_store_bytes(gathered->store) > gathered->budget &&
                    gathering->unspilled > LEAST_SPILLED_READINGS + gathered->counts->len;
    return tl_run_outlet_open(gathering->runner->outlet, error) && (!full || spill_store(gathering, error));
}

static void
discard_batch(void *user G_GNUC_UNUSED, void *batch)
{
    g_free(batch);
}

static void
send_readings(void *user, const TlReading *readings, size_t count)
{
    Gatherer *gatherer = user;
    if (count == 0)
        return;
    size_t text_bytes = 0;
    guint32 last_tag = 0;
    for (size_t i = 0; i < count; i++) {
        text_bytes += readings[i].value.type == TL_STRING ? readings[i].value.length + 1 : 0;
        last_tag = MAX(last_tag, readings[i].tag);
    }
    size_t bytes = sizeof(Batch) + count * sizeof(TlReading) + text_bytes;
    Batch *batch = g_malloc(bytes);
    batch->count = count;
    batch->share_read = gatherer->hand->share_read;
    batch->tag_count = last_tag + 1;
    char *room = mempcpy(batch->readings, readings, count * sizeof(TlReading));
    for (size_t i = 0; text_bytes > 0 && i < count; i++) {
        if (readings[i].value.type != TL_STRING || readings[i].value.length == 0)
            continue;
        batch->readings[i].value.text = room;
        room = mempcpy(room, readings[i].value.text, readings[i].value.length);
    }
    g_atomic_int_set(&gatherer->hand->runner->found, TRUE);
    tl_lane_send(gatherer->hand->lane, (TlParcel){store_batch, discard_batch, gatherer->gathering, batch, bytes});
}

static guint
unknown_tag_limit(const TlRunner *runner)
{
    return MAX(runner->options->unknown_tag_limit, FEW_UNKNOWN_TAGS);
}

static guint32
note_unknown_tag(void *user, TlText tag)
{
    Gatherer *gatherer = user;
    if (tl_names_count(gatherer->seen) < unknown_tag_limit(gatherer->hand->runner))
        tl_names_add(gatherer->seen, tag);
    return TL_NONE;
}

static guint32
number_point(void *user, TlText tag)
{
    Gatherer *gatherer = user;
    guint32 seen = tl_names_add(gatherer->seen, tag);
    if (seen == gatherer->numbers->len) {
        guint32 number = TL_NONE;
        if (tl_selection_takes(gatherer->hand->runner->plan->source->points, tag)) {
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gatherer->gathering->found_lock);
            number = tl_names_add(gatherer->gathering->gathered->found, tag);
        }
        g_array_append_val(gatherer->numbers, number);
    }
    return g_array_index(gatherer->numbers, guint32, seen);
}

typedef struct {
    Gathering *gathering;
    const TlNames *none;
} Preparation;

static void
prepare(void *user, TlHand *hand, TlDecodeTo *to)
{
    const Preparation *preparation = user;
    Gathering *gathering = preparation->gathering;
    Gatherer *gatherer = &gathering->gatherers[tl_lane_number(hand->lane)];
    *gatherer = (Gatherer){gathering, hand, tl_names_new(FALSE), g_array_new(FALSE, FALSE, sizeof(guint32))};
    to->tags = gathering->tags != NULL ? gathering->tags : preparation->none;
    to->unknown_tag = gathering->tags != NULL ? note_unknown_tag : number_point;
    to->readings = send_readings;
    to->user = gatherer;
}

static void
close_gatherer(Gatherer *gatherer)
{
    if (gatherer->seen == NULL)
        return;
    const TlRunner *runner = gatherer->gathering->runner;
    TlNames *unknown = runner->result->unknown_tags;
    for (guint32 i = 0; i < tl_names_count(gatherer->seen) && tl_names_count(unknown) < unknown_tag_limit(runner); i++)
        if (i >= gatherer->numbers->len || g_array_index(gatherer->numbers, guint32, i) == TL_NONE)
            tl_names_add(unknown, tl_names_get(gatherer->seen, i));
    tl_names_free(gatherer->seen);
    g_array_unref(gatherer->numbers);
}

static gboolean
read_source(Gathering *gathering, GError **error)
{
    TlRunner *runner = gathering->runner;
    g_autoptr(TlNames) none = tl_names_new(FALSE);
    gathering->gatherers = g_new0(Gatherer, runner->threads);
    g_mutex_init(&gathering->found_lock);
    gboolean done = tl_runner_read(runner, runner->threads, prepare, &(Preparation){gathering, none}, error);
    for (guint lane = 0; lane < runner->threads; lane++)
        close_gatherer(&gathering->gatherers[lane]);
    g_mutex_clear(&gathering->found_lock);
    g_free(gathering->gatherers);
    return done;
}

static gboolean
settle_share(void *user, TlLane *lane G_GNUC_UNUSED, gint64 share, GError **error G_GNUC_UNUSED)
{
    Gathering *gathering = user;
    tl_store_settle_share(gathering->gathered->store, (guint)share, gathering->runner->threads);
    return TRUE;
}

static gboolean
settle(Gathering *gathering, GError **error)
{
    TlRunner *runner = gathering->runner;
    TlGathered *gathered = gathering->gathered;
    TlPipeline sorting = {
        runner->threads, runner->options->cancel, gathering, runner->threads, NULL, settle_share, NULL};
    if (!tl_pipeline_run(&sorting, error))
        return FALSE;
    if (gathered->spill == NULL) {
        gathered->series = take_stock(gathering);
        return TRUE;
    }
    if (!spill_store(gathering, error) || !tl_spill_merge(gathered->spill, &runner->result->conflicts, error))
        return FALSE;
    runner->result->spilled_bytes = tl_spill_bytes(gathered->spill);
    return TRUE;
}

TlGathered *
tl_gather(TlRunner *runner, const TlNames *tags, GError **error)
{
    g_autoptr(TlGathered) gathered = g_new(TlGathered, 1);
    size_t budget = runner->options->config->memory;
    *gathered = (TlGathered){.store = tl_store_new(0, FALSE),
                             .budget = budget > 0 ? budget : default_budget(),
                             .counts = g_array_new(FALSE, TRUE, sizeof(guint64)),
                             .newest = TL_TIME_MIN,
                             .found = tl_names_new(FALSE)};
    widen(gathered, tags != NULL ? tl_names_count(tags) : 0);
    Gathering gathering = {.runner = runner, .gathered = gathered, .tags = tags, .oldest = TL_TIME_MAX};
    if (!read_source(&gathering, error))
        return NULL;
    widen(gathered, tl_names_count(gathered->found));
    if (!settle(&gathering, error))
        return NULL;
    runner->result->newest = gathered->newest;
    if (runner->options->clock != 0)
        gathered->newest = MIN(gathered->newest, runner->options->clock);
    if (gathered->newest > TL_TIME_MIN)
        tl_run_outlet_bound(runner->outlet, (TlWindow){gathering.oldest, gathered->newest + 1});
    return g_steal_pointer(&gathered);
}

void
tl_gathered_free(TlGathered *gathered)
{
    tl_store_free(gathered->store);
    g_clear_pointer(&gathered->spill, tl_spill_free);
    g_array_unref(gathered->counts);
    tl_names_free(gathered->found);
    g_free(gathered);
}

gboolean
tl_gathered_series(const TlGathered *gathered, guint32 tag, TlWindow window, TlArena *arena, TlSeries *series,
                   GError **error)
{
    if (gathered->spill != NULL)
        return tl_spill_load(gathered->spill, tag, window, arena, series, error);
    *series = gathered->series[tag];
    return TRUE;
}

static void
list_first(GString *out, const TlNames *names)
{
    for (guint32 i = 0; i < MIN(tl_names_count(names), 3); i++)
        g_string_append_printf(out, "%s\"%s\"", i > 0 ? ", " : "", tl_names_get(names, i).data);
}

gboolean
tl_gathered_require_any(const TlGathered *gathered, const TlRunner *runner, GError **error)
{
    if (gathered->newest > TL_TIME_MIN || runner->options->may_use_none)
        return TRUE;
    const TlRunResult *result = runner->result;
    g_autoptr(GString) why = g_string_new(NULL);
    if (tl_names_count(result->unknown_tags) > 0) {
        g_string_append(why, "The source has tags such as ");
        list_first(why, result->unknown_tags);
        g_string_append(why, runner->plan->matches != NULL ? ", and the task reads tags such as "
                                                           : ", and the task selects none of them");
        if (runner->plan->matches != NULL)
            list_first(why, runner->plan->matches->tags);
        g_string_append(why, "; `tagloom preview` shows which come close");
    } else if (runner->first_reject != NULL) {
        g_string_append_printf(why, "All that it holds was rejected, starting with %s", runner->first_reject);
    } else {
        g_string_append(why, "The source is empty");
    }
    return tl_fail(error, TL_ERROR_FATAL, "the run used none of the source's readings, so nothing was written. %s",
                   why->str);
}
