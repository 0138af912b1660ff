#include "common/engine/thinning.h"

#include "common/engine/compress.h"
#include "common/engine/written_rows.h"

typedef struct {
    TlTime time, page;
    TlValue value, target;
    guint32 tag, match;
    guint32 arrival;
} Held;

struct TlThinning {
    const TlPlan *plan;
    TlNames *tags;
    GArray *held;
    TlArena *arena;
};

TlThinning *
tl_thinning_new(const TlPlan *plan)
{
    TlThinning thinning = {plan, tl_names_new(FALSE), g_array_new(FALSE, FALSE, sizeof(Held)), tl_arena_new()};
    return g_memdup2(&thinning, sizeof thinning);
}

void
tl_thinning_free(TlThinning *thinning)
{
    tl_names_free(thinning->tags);
    g_array_unref(thinning->held);
    tl_arena_free(thinning->arena);
    g_free(thinning);
}

void
tl_thinning_add(TlThinning *thinning, const TlRows *readings, size_t first, size_t end)
{
    const TlTimeline *timeline = thinning->plan->timeline;
    if (thinning->held->len == 0)
        tl_arena_reset(thinning->arena);
    for (size_t row = first; row < end; row++) {
        TlTime time = readings->times[row];
        Held held = {
            .time = time,
            .page = timeline != NULL ? tl_timeline_page(timeline, time) : tl_floor_divide(time, TL_HOUR),
            .value = tl_value_keep(readings->cells[TL_WRITTEN_VALUE][row], thinning->arena),
            .target =
                readings->targets != NULL ? tl_value_keep(readings->targets[row], thinning->arena) : TL_NULL_VALUE,
            .tag = tl_names_add(thinning->tags, tl_value_text(readings->cells[TL_WRITTEN_TAG][row])),
            .match = readings->matches != NULL ? readings->matches[row] : 0,
            .arrival = thinning->held->len,
        };
        g_array_append_val(thinning->held, held);
    }
}

static int
compare_by_tag_and_time(const void *left, const void *right)
{
    const Held *a = left;
    const Held *b = right;
    if (a->tag != b->tag)
        return a->tag < b->tag ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

/* By arrival: the reading, or NULL where it is dropped. */
static const Held **
choose(TlThinning *thinning)
{
    size_t count = thinning->held->len;
    g_array_sort(thinning->held, compare_by_tag_and_time);
    const Held *held = (const Held *)(void *)thinning->held->data;
    TlTime *times = tl_arena_array(thinning->arena, TlTime, count);
    TlValue *values = tl_arena_array(thinning->arena, TlValue, count);
    gboolean *keep = tl_arena_array(thinning->arena, gboolean, count);
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        times[i] = held[i].time;
        values[i] = held[i].value;
        if (i + 1 == count || held[i + 1].tag != held[i].tag || held[i + 1].page != held[i].page) {
            tl_compress(thinning->plan->output, times + first, values + first, i + 1 - first, keep + first);
            first = i + 1;
        }
    }
    const Held **chosen = tl_arena_array(thinning->arena, const Held *, count);
    for (size_t i = 0; i < count; i++)
        chosen[held[i].arrival] = keep[i] ? &held[i] : NULL;
    return chosen;
}

TlRows
tl_thinning_take(TlThinning *thinning, TlWindow window)
{
    size_t count = thinning->held->len;
    const Held **chosen = choose(thinning);
    TlRows rows = tl_written_rows_new(thinning->plan, count, thinning->arena);
    for (size_t i = 0; i < count; i++) {
        const Held *held = chosen[i];
        if (held != NULL && held->time >= window.from && held->time < window.to)
            tl_written_rows_add(&rows, tl_string(tl_names_get(thinning->tags, held->tag)), held->time, held->value,
                                held->match, held->target);
    }
    g_array_set_size(thinning->held, 0);
    return rows;
}
