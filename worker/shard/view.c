#include "worker/shard/view.h"

enum {
    SAMPLES = 256,
    GAP_BYTES = 256 << 10,    /* Reading through this much is cheaper than seeking past it. */
    BEYOND_BYTES = 256 << 10, /* Read for next readings between two looks at whether they have been found. */
};

static inline gboolean
wants(const TlView *view, guint32 tag)
{
    return view->wanted == NULL || view->wanted[tag];
}

static inline gboolean
reaches(const TlView *view, const TlReading *reading)
{
    if (reading->time < view->covers.to)
        return TRUE;
    TlTime look_ahead = tl_journal_tag(view->journal, reading->tag)->look_ahead;
    return look_ahead > 0 && reading->time <= view->covers.to + look_ahead;
}

static void
add_from(TlView *view, TlTime from, TlReading *readings, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (readings[i].time >= from && reaches(view, &readings[i]) && wants(view, readings[i].tag) && kept++ != i)
            readings[kept - 1] = readings[i];
    tl_store_add(view->store, readings, kept);
}

void
tl_view_add(TlView *view, TlReading *readings, size_t count)
{
    add_from(view, TL_TIME_MIN, readings, count);
}

/* Where to end the view so that it has room to grow again. */
static TlTime
affordable_end(TlView *view)
{
    const TlSeries *series = tl_store_settle(view->store);
    guint32 tag_count = view->journal->tags->len;
    size_t total = 0, pinned = 0;
    for (guint32 tag = 0; tag < tag_count; tag++) {
        total += series[tag].count;
        pinned += tl_points_before(&series[tag], view->needed.to) - tl_points_before(&series[tag], view->needed.from);
    }
    double fitting = (double)total * (double)view->budget / (double)tl_store_bytes(view->store);
    double room = MAX(fitting * 0.6 - (double)pinned, fitting * 0.25);

    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(TlTime));
    size_t step = total / SAMPLES + 1, skip = 0;
    for (guint32 tag = 0; tag < tag_count; tag++) {
        size_t i = tl_points_before(&series[tag], view->needed.to) + skip;
        for (; i < series[tag].count; i += step) {
            TlTime time = series[tag].points[i].time;
            g_array_append_val(times, time);
        }
        skip = i - series[tag].count;
    }
    g_array_sort(times, tl_time_compare);
    size_t last = (size_t)room / step;
    return last < times->len ? MIN(g_array_index(times, TlTime, last), view->covers.to) : view->covers.to;
}

void
tl_view_drop_before(TlView *view, TlTime time)
{
    view->covers.from = CLAMP(time, view->covers.from, view->covers.to);
    tl_store_trim(view->store, view->covers);
    view->limit = MAX(view->budget, tl_store_bytes(view->store) / 2 * 3);
}

void
tl_view_relieve(TlView *view)
{
    if (tl_store_bytes(view->store) <= view->limit)
        return;
    view->covers.to = affordable_end(view);
    tl_view_drop_before(view, view->needed.from);
}

typedef struct {
    TlView *view;
    gboolean by_position; /* The block's offset does not tell whether the cut had its readings. */
    TlTime from;          /* The view has all that it needs of the block's earlier readings. */
} Loading;

static void
load_readings(void *user, TlReading *readings, size_t count)
{
    const Loading *loading = user;
    if (loading->by_position) {
        const TlCut *cut = loading->view->cut;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            guint partition = TL_POSITION_PARTITION(readings[i].position);
            if (partition < cut->partition_count && TL_POSITION_OFFSET(readings[i].position) < cut->routed[partition])
                readings[kept++] = readings[i];
        }
        count = kept;
    }
    add_from(loading->view, loading->from, readings, tl_journal_localise(loading->view->journal, readings, count));
}

static gboolean
load_keyframe(void *user, gint64 offset G_GNUC_UNUSED, const void *data, size_t size, GError **error)
{
    TlBlock block;
    return tl_block_open(&block, data, size, error) && tl_block_read(&block, load_readings, user, error);
}

TlView *
tl_view_open(TlJournal *journal, const TlProgress *progress, TlTime from, const TlCut *cut, guint8 *wanted,
             size_t budget, GError **error)
{
    g_autoptr(TlView) view = g_new0(TlView, 1);
    *view = (TlView){.journal = journal,
                     .cut = cut != NULL ? g_rc_box_acquire((TlCut *)cut) : NULL,
                     .wanted = wanted,
                     .budget = budget,
                     .limit = budget};
    view->store = tl_store_new(journal->tags->len, TRUE);
    view->needed = (TlWindow){from, from};

    TlKeyframe keyframe = tl_journal_keyframe(journal, progress, from, cut != NULL ? cut->offset : G_MAXINT64);
    view->summed_to = keyframe.time;
    view->summed_below = keyframe.as_of;
    /* A replay from before the base still needs the values that only the base has kept. */
    if (keyframe.offset < 0)
        keyframe = progress->base;
    Loading loading = {view, cut != NULL && keyframe.as_of > cut->offset, TL_TIME_MIN};
    view->covers = TL_ALL_TIME;
    if (keyframe.offset >= 0 &&
        !tl_journal_read(journal, keyframe.offset, keyframe.offset + 1, load_keyframe, &loading, error))
        return NULL;
    view->covers = view->needed;
    return g_steal_pointer(&view);
}

void
tl_view_free(TlView *view)
{
    if (view == NULL)
        return;
    tl_store_free(view->store);
    g_clear_pointer(&view->cut, g_rc_box_release);
    g_free(view->wanted);
    g_free(view);
}

/* The time past which no record has anything to add: each tag that looks ahead has its next reading by then. */
static TlTime
look_until(TlView *view)
{
    const TlSeries *series = NULL;
    TlTime end = view->covers.to, until = end;
    for (guint32 local = 0; local < view->journal->tags->len; local++) {
        const TlShardTag *tag = tl_journal_tag(view->journal, local);
        if (tag->look_ahead == 0 || tag->newest < end || !wants(view, local))
            continue;
        if (series == NULL)
            series = tl_store_settle(view->store);
        size_t next = tl_points_before(&series[local], end);
        TlTime found = next < series[local].count ? series[local].points[next].time : tag->newest;
        until = MAX(until, MIN(found, end + tag->look_ahead) + 1);
    }
    return until;
}

static gboolean
has_news(const TlView *view, TlWindow times, gint64 end_offset)
{
    return times.from < view->until && (times.to > view->summed_to || end_offset > view->summed_below);
}

static gboolean
load_record(void *user, gint64 offset, const void *data, size_t size, GError **error)
{
    TlView *view = user;
    TlBlock block;
    if (!tl_block_open(&block, data, size, error))
        return FALSE;
    gboolean after_cut = view->cut != NULL && offset >= view->cut->offset;
    if (block.kind == TL_BLOCK_KEYFRAME || !has_news(view, block.times, offset + 1) ||
        (after_cut && block.kind != TL_BLOCK_REPLAY))
        return TRUE;
    view->bytes_read += size;
    Loading loading = {view, after_cut, offset < view->summed_below ? view->summed_to : TL_TIME_MIN};
    if (!tl_block_read(&block, load_readings, &loading, error))
        return FALSE;
    tl_view_relieve(view);
    return TRUE;
}

/* The next run of segments to read, starting the search at *next. FALSE when there is none. */
static gboolean
next_run(TlView *view, guint *next, gint64 *from, gint64 *to)
{
    const GArray *segments = view->journal->index.segments;
    view->until = look_until(view);
    guint64 bytes = 0, gap = 0, beyond = 0;
    for (guint i = *next; i < segments->len && gap <= GAP_BYTES && beyond <= BEYOND_BYTES && bytes <= view->budget;
         i++) {
        const TlSegment *segment = &g_array_index(segments, TlSegment, i);
        if (!has_news(view, segment->times, segment->to)) {
            gap += bytes > 0 ? segment->bytes : 0;
            continue;
        }
        if (bytes == 0)
            *from = segment->from;
        *to = segment->to;
        *next = i + 1;
        bytes += segment->bytes;
        beyond += segment->times.from >= view->covers.to ? segment->bytes : 0;
        gap = 0;
    }
    return bytes > 0;
}

gboolean
tl_view_extend(TlView *view, TlTime least, TlTime most, GError **error)
{
    view->needed.to = MAX(least, view->needed.from);
    most = MAX(least, most);
    if (view->summed_below == G_MAXINT64) {
        if (most <= view->covers.to)
            return TRUE;
        view->summed_to = view->covers.to;
    }
    view->covers.to = most >= tl_journal_times(view->journal).to ? TL_TIME_MAX : MAX(most, view->covers.to);
    gint64 from = 0, to = 0;
    for (guint next = 0; next_run(view, &next, &from, &to);)
        if (!tl_journal_read(view->journal, from, to, load_record, view, error))
            return FALSE;
    view->summed_below = G_MAXINT64;
    return TRUE;
}

void
tl_view_held(TlView *view, TlTime time, TlBlockWriter *held)
{
    const TlSeries *series = tl_store_settle(view->store);
    for (guint32 local = 0; local < view->journal->tags->len; local++) {
        size_t count = tl_points_before(&series[local], time);
        if (count == 0)
            continue;
        const TlPoint *point = &series[local].points[count - 1];
        TlReading reading = {point->time, tl_point_value(point), tl_store_positions(view->store, local)[count - 1],
                             tl_journal_tag(view->journal, local)->number};
        tl_block_add(held, &reading);
    }
}
