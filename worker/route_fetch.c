#include "worker/route_fetch.h"

#include "common/engine/reach.h"

typedef struct {
    TlReading reading;
    guint job;
    char *text;
} Held;

struct TlFetch {
    const TlTask *task;
    TlFetchTo to;
    GArray *held;   /* Held */
    GArray *places; /* By tag: one more than its place in held, or 0. */
};

static guint32
need_count(const TlPlacement *placement)
{
    return placement->needs[tl_names_count(placement->tags)];
}

gboolean
tl_fetch_needed(const TlTask *task, guint job)
{
    guint version = tl_task_job(task, job)->version;
    return tl_task_job(task, job)->kind == TL_JOB_REPLAY ||
           need_count(tl_task_version(task, version)->placement) >
               need_count(tl_task_version(task, version - 1)->placement);
}

static TlWindow
readings_for(const TlPlan *plan, TlWindow rows)
{
    TlWindow window = tl_reach_readings(plan, rows);
    g_autofree TlTime *look_ahead = tl_reach_look_ahead(plan);
    TlTime furthest = 0;
    for (guint32 tag = 0; tag < tl_names_count(plan->matches->tags); tag++)
        furthest = MAX(furthest, look_ahead[tag]);
    window.to = MIN(window.to + furthest + 1, TL_TIME_MAX);
    return window;
}

TlWindow
tl_fetch_window(const TlTask *task, guint job, TlTime begun_at)
{
    const TlJob *work = tl_task_job(task, job);
    if (work->kind == TL_JOB_VERSION)
        return readings_for(tl_task_version(task, work->version)->plan, (TlWindow){begun_at, TL_TIME_MAX});
    /* Earlier versions are evaluated too, to find the rows that they wrote. */
    TlWindow window = work->window;
    for (guint version = 0; version <= work->version; version++) {
        TlWindow needed = readings_for(tl_task_version(task, version)->plan, work->window);
        window = (TlWindow){MIN(window.from, needed.from), MAX(window.to, needed.to)};
    }
    return window;
}

TlFetch *
tl_fetch_new(const TlTask *task, TlFetchTo to)
{
    TlFetch *fetch = g_new(TlFetch, 1);
    *fetch = (TlFetch){task, to, g_array_new(FALSE, TRUE, sizeof(Held)), g_array_new(FALSE, TRUE, sizeof(guint))};
    return fetch;
}

void
tl_fetch_free(TlFetch *fetch)
{
    for (guint i = 0; i < fetch->held->len; i++)
        g_free(g_array_index(fetch->held, Held, i).text);
    g_array_unref(fetch->held);
    g_array_unref(fetch->places);
    g_free(fetch);
}

static gboolean
needs(const TlPlacement *placement, guint32 tag, guint shard)
{
    if (tag >= tl_names_count(placement->tags))
        return FALSE;
    for (guint32 need = placement->needs[tag]; need < placement->needs[tag + 1]; need++)
        if (placement->need_shards[need] == shard)
            return TRUE;
    return FALSE;
}

static void
pass_on(TlFetch *fetch, guint job, const TlReading *reading)
{
    const TlJob *work = tl_task_job(fetch->task, job);
    const TlPlacement *placement = tl_task_version(fetch->task, work->version)->placement;
    if (reading->tag >= tl_names_count(placement->tags))
        return;
    for (guint32 need = placement->needs[reading->tag]; need < placement->needs[reading->tag + 1]; need++) {
        guint shard = placement->need_shards[need];
        if (work->kind == TL_JOB_REPLAY)
            fetch->to.add(fetch->to.user, shard, TL_BLOCK_REPLAY, reading);
        else if (!needs(tl_task_version(fetch->task, work->version - 1)->placement, reading->tag, shard))
            fetch->to.add(fetch->to.user, shard, TL_BLOCK_BACKFILL, reading);
    }
}

static void
hold(TlFetch *fetch, guint job, const TlReading *reading)
{
    if (reading->tag >= fetch->places->len)
        g_array_set_size(fetch->places, reading->tag + 1);
    guint *place = &g_array_index(fetch->places, guint, reading->tag);
    gboolean first = *place == 0;
    if (first)
        *place = g_array_set_size(fetch->held, fetch->held->len + 1)->len;

    Held *held = &g_array_index(fetch->held, Held, *place - 1);
    if (!first && held->job != job)
        pass_on(fetch, held->job, &held->reading);
    else if (!first && (reading->time < held->reading.time ||
                        (reading->time == held->reading.time && reading->position < held->reading.position)))
        return;
    held->job = job;
    held->reading = *reading;
    if (reading->value.type == TL_STRING && reading->value.length > 0) {
        held->text = g_realloc(held->text, reading->value.length);
        held->reading.value.text = memcpy(held->text, reading->value.text, reading->value.length);
    }
}

void
tl_fetch_take(TlFetch *fetch, guint job, TlWindow window, const TlReading *reading)
{
    if (reading->time < window.from)
        hold(fetch, job, reading);
    else if (reading->time < window.to)
        pass_on(fetch, job, reading);
}

void
tl_fetch_flush(TlFetch *fetch)
{
    for (guint i = 0; i < fetch->held->len; i++) {
        Held *held = &g_array_index(fetch->held, Held, i);
        pass_on(fetch, held->job, &held->reading);
        g_array_index(fetch->places, guint, held->reading.tag) = 0;
        g_free(held->text);
    }
    g_array_set_size(fetch->held, 0);
}
