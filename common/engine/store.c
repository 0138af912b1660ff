/* Each tag has one growing array, so a reading that comes in order costs an append and nothing more. One that does not
 * marks its tag, and settling sorts only the end of that array, from the oldest such reading on. */
#include "common/engine/store.h"

#include "common/engine/series.h"

enum {
    DOUBLING_POINTS = 256
};

typedef struct {
    TlPoint *points;
    TlPosition *positions;
    TlTime last; /* Of the last point, while all are in order. TL_TIME_MAX once they are not. */
    guint32 count, capacity;
} Track;

typedef struct {
    guint32 tag;
    guint32 ordered; /* How many of its first points are in order. */
} Disorder;

struct TlStore {
    guint32 tag_count;
    gboolean keep_positions;
    Track *tracks;
    TlSeries *series;
    GArray *changed;    /* The tags whose series is out of date. */
    guint8 *is_changed; /* By tag. */
    GArray *disorders;
    double share;       /* See tl_store_expect. */
    float *first_share; /* By tag: the share when its first reading came. */
    TlArena *texts;
    gboolean has_text;
    size_t capacity; /* Of all tracks, in points. */
    guint64 conflicts;
};

TlStore *
tl_store_new(guint32 tag_count, gboolean keep_positions)
{
    TlStore *store = g_new0(TlStore, 1);
    store->keep_positions = keep_positions;
    store->changed = g_array_new(FALSE, FALSE, sizeof(guint32));
    store->disorders = g_array_new(FALSE, FALSE, sizeof(Disorder));
    store->texts = tl_arena_new();
    tl_store_widen(store, tag_count);
    return store;
}

/* How far into its block a tag's array starts. An allocator aligns large blocks alike, and tags advance in step, so
 * without this their ends would all compete for the same few sets of the processor's cache. */
static size_t
lead(guint32 tag, size_t capacity)
{
    return (tag * 0x9E3779B9U >> 24) % (capacity / 8 + 1);
}

static void
free_track(const Track *track, guint32 tag)
{
    if (track->points != NULL)
        g_free(track->points - lead(tag, track->capacity));
    g_free(track->positions);
}

void
tl_store_free(TlStore *store)
{
    if (store == NULL)
        return;
    for (guint32 tag = 0; tag < store->tag_count; tag++)
        free_track(&store->tracks[tag], tag);
    g_free(store->tracks);
    g_free(store->series);
    g_free(store->is_changed);
    g_free(store->first_share);
    g_array_unref(store->changed);
    g_array_unref(store->disorders);
    tl_arena_free(store->texts);
    g_free(store);
}

void
tl_store_widen(TlStore *store, guint32 tag_count)
{
    if (tag_count <= store->tag_count)
        return;
    tag_count = MAX(tag_count, store->tag_count + store->tag_count / 2);
    store->tracks = g_renew(Track, store->tracks, tag_count);
    store->series = g_renew(TlSeries, store->series, tag_count);
    store->is_changed = g_renew(guint8, store->is_changed, tag_count);
    store->first_share = g_renew(float, store->first_share, tag_count);
    for (guint32 tag = store->tag_count; tag < tag_count; tag++) {
        store->tracks[tag] = (Track){.last = TL_TIME_MIN};
        store->series[tag] = (TlSeries){0};
        store->is_changed[tag] = FALSE;
    }
    store->tag_count = tag_count;
}

/* Keeps count points, from first on, in fresh blocks: an allocator may keep the old size when asked to shrink one. */
static void
resize(TlStore *store, guint32 tag, size_t first, size_t count, size_t capacity)
{
    g_assert(capacity <= G_MAXUINT32);
    Track old = store->tracks[tag];
    Track *track = &store->tracks[tag];
    *track = (Track){g_new(TlPoint, lead(tag, capacity) + capacity) + lead(tag, capacity),
                     store->keep_positions ? g_new(TlPosition, capacity) : NULL, old.last, (guint32)count,
                     (guint32)capacity};
    if (count > 0)
        memcpy(track->points, old.points + first, count * sizeof(TlPoint));
    if (count > 0 && track->positions != NULL)
        memcpy(track->positions, old.positions + first, count * sizeof(TlPosition));
    free_track(&old, tag);
    store->capacity += capacity - old.capacity;
}

void
tl_store_expect(TlStore *store, double share)
{
    store->share = share;
}

/* Small steps waste little but copy much. So a tag that has been coming all along, and will probably go on, takes a few
 * large ones that end just above its likely size. */
static size_t
next_capacity(TlStore *store, guint32 tag, size_t count)
{
    if (count == 0)
        store->first_share[tag] = (float)store->share;
    if (count < DOUBLING_POINTS)
        return count + MAX(count, 4);
    if (store->share <= 4 * store->first_share[tag])
        return count + count / 4;
    double capacity = (double)count / store->share * 1.03;
    while (capacity > 5 * (double)count)
        capacity /= 4;
    return MAX((size_t)capacity, count + count / 8);
}

/* A state is reported again and again, so a text that equals the one before it is shared. */
static const TlStoredText *
keep_text(TlArena *texts, TlText text, const TlPoint *before)
{
    if (before != NULL && before->type == TL_STRING && tl_text_equal(text, tl_value_text(tl_point_value(before))))
        return before->text;
    TlStoredText *stored = tl_arena_alloc(texts, sizeof(TlStoredText) + text.length);
    stored->length = (guint32)text.length;
    if (text.length > 0)
        memcpy(stored->data, text.data, text.length);
    return stored;
}

TlPoint
tl_point_new(const TlReading *reading, const TlPoint *before, TlArena *texts)
{
    TlValue value = reading->value;
    TlPoint point = {.time = reading->time, .type = value.type, .quality = value.quality, .integer = value.integer};
    if (value.type == TL_STRING)
        point.text = keep_text(texts, tl_value_text(value), before);
    return point;
}

static inline void
add_one(TlStore *store, const TlReading *reading)
{
    Track *track = &store->tracks[reading->tag];
    size_t count = track->count;
    if (G_UNLIKELY(count == track->capacity))
        resize(store, reading->tag, 0, count, next_capacity(store, reading->tag, count));
    if (G_UNLIKELY(!store->is_changed[reading->tag])) {
        store->is_changed[reading->tag] = TRUE;
        g_array_append_val(store->changed, reading->tag);
    }
    if (G_LIKELY(reading->time > track->last)) {
        track->last = reading->time;
    } else if (track->last != TL_TIME_MAX) {
        Disorder disorder = {reading->tag, track->count};
        g_array_append_val(store->disorders, disorder);
        track->last = TL_TIME_MAX;
    }

    track->points[count] = tl_point_new(reading, count > 0 ? &track->points[count - 1] : NULL, store->texts);
    store->has_text |= reading->value.type == TL_STRING;
    if (store->keep_positions)
        track->positions[count] = reading->position;
    track->count++;
}

__attribute__((flatten)) void
tl_store_add(TlStore *store, const TlReading *readings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i + TL_SERIES_AHEAD < count)
            __builtin_prefetch(&store->tracks[readings[i + TL_SERIES_AHEAD].tag]);
        add_one(store, &readings[i]);
    }
}

typedef struct {
    TlTime time;
    size_t index;
} SortKey;

/* A stable merge sort, which only compares its way over what is already in order. spare holds half of count. */
static void
sort_keys(SortKey *keys, size_t count, SortKey *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_keys(keys, half, spare);
    sort_keys(keys + half, count - half, spare);
    if (keys[half - 1].time <= keys[half].time)
        return;
    memcpy(spare, keys, half * sizeof(SortKey));
    const SortKey *left = spare;
    const SortKey *right = keys + half;
    SortKey *out = keys;
    while (left < spare + half && right < keys + count) {
        gboolean from_right = right->time < left->time;
        *out++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    memcpy(out, left, (size_t)(spare + half - left) * sizeof(SortKey));
}

/* Chooses among count points of one time, which keys lists as they were added. */
static size_t
settle_tie(const Track *track, const SortKey *keys, size_t count, guint64 *conflicts)
{
    size_t winner = keys[0].index;
    for (size_t i = 1; i < count; i++)
        if (track->positions == NULL || track->positions[keys[i].index] >= track->positions[winner])
            winner = keys[i].index;
    TlValue kept = tl_point_value(&track->points[winner]);
    for (size_t i = 0; i < count; i++) {
        TlValue other = tl_point_value(&track->points[keys[i].index]);
        *conflicts += other.quality != kept.quality || !tl_value_same(other, kept);
    }
    return winner;
}

static void
sort_track(Track *track, size_t ordered, TlArena *scratch, guint64 *conflicts)
{
    TlTime oldest = TL_TIME_MAX;
    for (size_t i = ordered; i < track->count; i++)
        oldest = MIN(oldest, (TlTime)track->points[i].time);
    size_t first = tl_series_search(&(TlSeries){track->points, ordered}, ordered, oldest - 1);
    size_t count = track->count - first;
    SortKey *keys = tl_arena_array(scratch, SortKey, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = (SortKey){track->points[first + i].time, first + i};
    void *spare = tl_arena_array(scratch, TlPoint, count);
    sort_keys(keys, count, spare);

    size_t kept = 0;
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && keys[end].time == keys[i].time)
            end++;
        keys[kept++].index = end - i == 1 ? keys[i].index : settle_tie(track, keys + i, end - i, conflicts);
    }
    for (size_t i = 0; i < kept; i++)
        ((TlPoint *)spare)[i] = track->points[keys[i].index];
    memcpy(track->points + first, spare, kept * sizeof(TlPoint));
    if (track->positions != NULL) {
        for (size_t i = 0; i < kept; i++)
            ((TlPosition *)spare)[i] = track->positions[keys[i].index];
        memcpy(track->positions + first, spare, kept * sizeof(TlPosition));
    }
    track->count = (guint32)(first + kept);
    track->last = track->points[track->count - 1].time;
}

void
tl_store_settle_share(TlStore *store, guint part, guint part_count)
{
    if (part >= store->disorders->len)
        return;
    g_autoptr(TlArena) scratch = tl_arena_new();
    guint64 conflicts = 0;
    for (guint i = part; i < store->disorders->len; i += part_count) {
        Disorder disorder = g_array_index(store->disorders, Disorder, i);
        if (store->tracks[disorder.tag].last == TL_TIME_MAX)
            sort_track(&store->tracks[disorder.tag], disorder.ordered, scratch, &conflicts);
        tl_arena_reset(scratch);
    }
    __atomic_add_fetch(&store->conflicts, conflicts, __ATOMIC_RELAXED);
}

const TlSeries *
tl_store_settle(TlStore *store)
{
    tl_store_settle_share(store, 0, 1);
    g_array_set_size(store->disorders, 0);
    for (guint i = 0; i < store->changed->len; i++) {
        guint32 tag = g_array_index(store->changed, guint32, i);
        store->series[tag] = (TlSeries){store->tracks[tag].points, store->tracks[tag].count};
        store->is_changed[tag] = FALSE;
    }
    g_array_set_size(store->changed, 0);
    return store->series;
}

/* Moves the texts that points still use to a new arena. */
static void
compact_texts(TlStore *store)
{
    TlArena *texts = tl_arena_new();
    store->has_text = FALSE;
    for (guint32 tag = 0; tag < store->tag_count; tag++) {
        TlPoint *points = store->tracks[tag].points;
        for (size_t i = 0; i < store->tracks[tag].count; i++) {
            if (points[i].type != TL_STRING)
                continue;
            points[i].text = keep_text(texts, tl_value_text(tl_point_value(&points[i])), i > 0 ? &points[i - 1] : NULL);
            store->has_text = TRUE;
        }
    }
    tl_arena_free(store->texts);
    store->texts = texts;
}

void
tl_store_trim(TlStore *store, TlWindow window)
{
    tl_store_settle(store);
    for (guint32 tag = 0; tag < store->tag_count; tag++) {
        TlSeries *series = &store->series[tag];
        tl_series_prefetch(&store->series[MIN(tag + TL_SERIES_AHEAD, store->tag_count - 1)], 0);
        size_t before = tl_series_search(series, 0, window.from - 1);
        size_t first = before > 0 ? before - 1 : 0;
        size_t end = MIN(MAX(before, tl_series_search(series, series->count, window.to - 1)) + 1, series->count);
        if (end - first == series->count)
            continue;
        Track *track = &store->tracks[tag];
        resize(store, tag, first, end - first, end - first);
        track->last = track->points[track->count - 1].time;
        *series = (TlSeries){track->points, track->count};
    }
    if (store->has_text)
        compact_texts(store);
}

const TlPosition *
tl_store_positions(const TlStore *store, guint32 tag)
{
    return store->tracks[tag].positions;
}

size_t
tl_store_bytes(const TlStore *store)
{
    return store->capacity * (sizeof(TlPoint) + (store->keep_positions ? sizeof(TlPosition) : 0)) +
           store->tag_count * (sizeof(Track) + sizeof(TlSeries)) + tl_arena_bytes(store->texts);
}

guint64
tl_store_conflicts(const TlStore *store)
{
    return store->conflicts;
}
