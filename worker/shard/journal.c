#include "worker/shard/journal.h"

enum {
    SEGMENTS_MAX = 1024,
    KEYFRAMES_MAX = 512,
    STRIDE_BYTES = 512 << 10,
    LOADED_GROWTH = 5, /* How much larger readings are in a view than in a record. */
    RECENT_BYTES = 1 << 20,
    RECORDS_PER_KEYFRAME = 16, /* In bytes, so that keyframes add little to the partition. */
};

void
tl_journal_init(TlJournal *journal, const TlShardOptions *options)
{
    *journal = (TlJournal){
        .log = options->log, .shard = options->number, .memory = options->memory, .whole_from = TL_TIME_MIN};
    tl_index_init(&journal->index);
    journal->tags = g_array_new(FALSE, FALSE, sizeof(TlShardTag));
    journal->locals = g_array_new(FALSE, TRUE, sizeof(guint32));
}

void
tl_journal_clear(TlJournal *journal)
{
    tl_index_clear(&journal->index);
    g_array_unref(journal->tags);
    g_array_unref(journal->locals);
    g_queue_clear_full(&journal->recent, g_free);
}

guint32
tl_journal_add_tag(TlJournal *journal, guint32 number, TlTime look_ahead)
{
    if (number >= journal->locals->len)
        g_array_set_size(journal->locals, number + 1);
    guint32 *local = &g_array_index(journal->locals, guint32, number);
    if (*local == 0) {
        TlShardTag tag = {number, TL_TIME_MIN, 0};
        *local = g_array_append_val(journal->tags, tag)->len;
    }
    TlShardTag *tag = tl_journal_tag(journal, *local - 1);
    tag->look_ahead = MAX(tag->look_ahead, look_ahead);
    return *local - 1;
}

static inline guint32
local_of(const TlJournal *journal, guint32 number)
{
    return number < journal->locals->len ? g_array_index(journal->locals, guint32, number) - 1 : TL_NONE;
}

size_t
tl_journal_localise(const TlJournal *journal, TlReading *readings, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        guint32 local = local_of(journal, readings[i].tag);
        if (kept != i)
            readings[kept] = readings[i];
        readings[kept].tag = local;
        kept += local != TL_NONE;
    }
    return kept;
}

static TlSegment *
segment_at(const TlJournal *journal, guint number)
{
    return &g_array_index(journal->index.segments, TlSegment, number);
}

static void
join(TlSegment *segment, const TlSegment *next)
{
    segment->to = next->to;
    segment->bytes += next->bytes;
    segment->times = tl_window_hull(segment->times, next->times);
}

/* The index stays small however long the partition grows: its smallest neighbours merge. */
static void
add_segment(TlJournal *journal, TlSegment segment)
{
    GArray *segments = journal->index.segments;
    if (segments->len > 0 &&
        segment_at(journal, segments->len - 1)->bytes < MIN(STRIDE_BYTES, journal->memory / 8) / 16) {
        join(segment_at(journal, segments->len - 1), &segment);
        return;
    }
    if (segments->len >= SEGMENTS_MAX) {
        guint smallest = 0;
        for (guint i = 1; i + 1 < segments->len; i++)
            if (segment_at(journal, i)->bytes + segment_at(journal, i + 1)->bytes <
                segment_at(journal, smallest)->bytes + segment_at(journal, smallest + 1)->bytes)
                smallest = i;
        join(segment_at(journal, smallest), segment_at(journal, smallest + 1));
        g_array_remove_index(segments, smallest + 1);
    }
    g_array_append_val(segments, segment);
}

static void
add_keyframe(TlJournal *journal, TlKeyframe keyframe)
{
    GArray *keyframes = journal->index.keyframes;
    const TlKeyframe *all = (const TlKeyframe *)(void *)keyframes->data;
    if (keyframes->len >= KEYFRAMES_MAX) {
        guint closest = 1;
        for (guint i = 2; i + 1 < keyframes->len; i++)
            if (all[i + 1].time - all[i - 1].time < all[closest + 1].time - all[closest - 1].time)
                closest = i;
        g_array_remove_index(keyframes, closest);
    }
    guint place = keyframes->len;
    while (place > 0 && all[place - 1].time > keyframe.time)
        place--;
    g_array_insert_val(keyframes, place, keyframe);
}

typedef struct {
    TlJournal *journal;
    TlBlockFunc take;
    void *user;
} Taking;

static void
note_readings(void *user, TlReading *readings, size_t count)
{
    const Taking *taking = user;
    count = tl_journal_localise(taking->journal, readings, count);
    for (size_t i = 0; i < count; i++) {
        TlShardTag *tag = tl_journal_tag(taking->journal, readings[i].tag);
        tag->newest = MAX(tag->newest, readings[i].time);
    }
    if (taking->take != NULL)
        taking->take(taking->user, readings, count);
}

/* *keyframe is the record's, or TL_NO_KEYFRAME. */
static gboolean
index_record(Taking *taking, gint64 offset, size_t size, const TlBlock *block, TlKeyframe *keyframe, GError **error)
{
    TlJournal *journal = taking->journal;
    *keyframe = TL_NO_KEYFRAME;
    if (block->kind == TL_BLOCK_KEYFRAME) {
        journal->keyframe_bytes = size;
        return tl_keyframe_decode(block->notes, offset, keyframe, NULL, error);
    }
    journal->unsummed_bytes += size;
    if (block->kind == TL_BLOCK_REPLAY && block->times.from >= journal->whole_from)
        return TRUE;
    if (block->count > 0)
        add_segment(journal, (TlSegment){offset, offset + 1, size, block->times});
    return tl_block_read(block, note_readings, taking, error);
}

gboolean
tl_journal_take(TlJournal *journal, TlProgress *progress, TlRecord *record, const TlBlock *block, TlBlockFunc take,
                void *user, GError **error)
{
    TlKeyframe keyframe;
    journal->whole_from = MAX(journal->whole_from, progress->base.time);
    gboolean sound =
        index_record(&(Taking){journal, take, user}, record->offset, record->size, block, &keyframe, error);
    if (sound && keyframe.offset >= 0 && keyframe.as_of >= progress->floor) {
        if (keyframe.time > progress->base.time)
            add_keyframe(journal, keyframe);
        if (keyframe.as_of >= progress->latest.as_of)
            progress->latest = keyframe;
    }
    progress->offset = record->offset + 1;

    g_queue_push_tail(&journal->recent, record);
    journal->recent_bytes += record->size;
    while (journal->recent_bytes > MIN(RECENT_BYTES, journal->memory / 8)) {
        g_autofree TlRecord *oldest = g_queue_pop_head(&journal->recent);
        journal->recent_bytes -= oldest->size;
        journal->recent_from = oldest->offset + 1;
    }
    return sound;
}

static gboolean
restore_index(void *user, gint64 offset, const void *data, size_t size, GError **error)
{
    TlJournal *journal = user;
    TlBlock block;
    TlKeyframe keyframe;
    if (!tl_block_open(&block, data, size, error) ||
        !tl_keyframe_decode(block.notes, offset, &keyframe, &journal->index, error))
        return FALSE;
    for (guint i = 0; i < journal->index.newest->len; i++) {
        TlNewest newest = g_array_index(journal->index.newest, TlNewest, i);
        if (local_of(journal, newest.tag) != TL_NONE)
            tl_journal_tag(journal, local_of(journal, newest.tag))->newest = newest.time;
    }
    return TRUE;
}

static gboolean
index_again(void *user, gint64 offset, const void *data, size_t size, GError **error)
{
    TlBlock block;
    TlKeyframe keyframe;
    if (!tl_block_open(&block, data, size, error) ||
        !index_record(&(Taking){.journal = user}, offset, size, &block, &keyframe, error))
        return FALSE;
    if (keyframe.time > TL_TIME_MIN)
        add_keyframe(user, keyframe);
    return TRUE;
}

static void
forget(TlJournal *journal, gint64 floor, TlKeyframe base)
{
    GArray *segments = journal->index.segments, *keyframes = journal->index.keyframes;
    guint gone = 0;
    while (gone < segments->len && segment_at(journal, gone)->to <= floor)
        gone++;
    if (gone > 0)
        g_array_remove_range(segments, 0, gone);
    if (segments->len > 0)
        segment_at(journal, 0)->from = MAX(segment_at(journal, 0)->from, floor);
    for (guint i = keyframes->len; i-- > 0;) {
        const TlKeyframe *keyframe = &g_array_index(keyframes, TlKeyframe, i);
        if (keyframe->as_of < floor || keyframe->time <= base.time)
            g_array_remove_index(keyframes, i);
    }
}

gboolean
tl_journal_recover(TlJournal *journal, const TlProgress *progress, GError **error)
{
    TlKeyframe latest = progress->latest;
    journal->recent_from = progress->offset;
    journal->whole_from = MAX(journal->whole_from, progress->base.time);
    if (latest.offset >= 0 &&
        !tl_journal_read(journal, latest.offset, latest.offset + 1, restore_index, journal, error))
        return FALSE;
    if (!tl_journal_read(journal, latest.as_of, progress->offset, index_again, journal, error))
        return FALSE;
    forget(journal, progress->floor, progress->base);
    return TRUE;
}

gboolean
tl_journal_read(const TlJournal *journal, gint64 from, gint64 to, TlRecordFunc take, void *user, GError **error)
{
    gint64 older_to = MIN(to, journal->recent_from);
    if (from < older_to && !journal->log.read(journal->log.user, journal->shard, from, older_to, take, user, error))
        return FALSE;
    for (const GList *link = to > older_to ? journal->recent.head : NULL; link != NULL; link = link->next) {
        const TlRecord *record = link->data;
        if (record->offset >= from && record->offset < to &&
            !take(user, record->offset, record->data, record->size, error))
            return FALSE;
    }
    return TRUE;
}

TlWindow
tl_journal_times(const TlJournal *journal)
{
    TlWindow times = TL_NO_WINDOW;
    for (guint i = 0; i < journal->index.segments->len; i++)
        times = tl_window_hull(times, segment_at(journal, i)->times);
    return times;
}

/* As if each segment's readings were spread evenly over its times. */
static double
bytes_between(const TlJournal *journal, TlWindow window)
{
    double bytes = 0;
    for (guint i = 0; i < journal->index.segments->len; i++) {
        const TlSegment *segment = segment_at(journal, i);
        TlWindow part = tl_window_overlap(window, segment->times);
        if (!tl_window_is_empty(part))
            bytes += (double)segment->bytes * (double)(part.to - part.from) /
                     (double)(segment->times.to - segment->times.from);
    }
    return bytes;
}

TlTime
tl_journal_reach(const TlJournal *journal, TlTime from, guint64 bytes)
{
    TlWindow times = tl_journal_times(journal);
    if (bytes_between(journal, (TlWindow){from, TL_TIME_MAX}) <= (double)bytes)
        return TL_TIME_MAX;
    TlTime low = MAX(from, times.from), high = times.to;
    for (TlTime start = low; high - low > (high - start) / 16 + 1;) {
        TlTime middle = low + (high - low) / 2;
        *(bytes_between(journal, (TlWindow){from, middle}) <= (double)bytes ? &low : &high) = middle;
    }
    return high;
}

guint64
tl_journal_stride(const TlJournal *journal)
{
    return MAX(MIN(STRIDE_BYTES, journal->memory / 8), journal->keyframe_bytes * RECORDS_PER_KEYFRAME);
}

TlTime
tl_journal_span(const TlJournal *journal, TlTime from, size_t budget)
{
    guint64 most = budget / LOADED_GROWTH, least = MIN(2 * tl_journal_stride(journal), most), touched = 0;
    TlWindow window = {from, tl_journal_reach(journal, from, least)};
    for (guint i = 0; i < journal->index.segments->len; i++)
        if (!tl_window_is_empty(tl_window_overlap(window, segment_at(journal, i)->times)))
            touched += segment_at(journal, i)->bytes;
    return touched / 2 <= least ? window.to : tl_journal_reach(journal, from, MIN(touched / 2, most));
}

TlKeyframe
tl_journal_keyframe(const TlJournal *journal, const TlProgress *progress, TlTime time, gint64 offset)
{
    for (guint i = journal->index.keyframes->len; i-- > 0;) {
        TlKeyframe keyframe = g_array_index(journal->index.keyframes, TlKeyframe, i);
        if (keyframe.time <= time && keyframe.as_of <= offset)
            return keyframe;
    }
    return progress->base.time <= time && progress->base.as_of <= offset ? progress->base : TL_NO_KEYFRAME;
}

void
tl_journal_sum_up(TlJournal *journal, const TlProgress *progress, TlTime time, TlBlockWriter *held)
{
    g_array_set_size(journal->index.newest, journal->tags->len);
    for (guint32 local = 0; local < journal->tags->len; local++) {
        const TlShardTag *tag = tl_journal_tag(journal, local);
        g_array_index(journal->index.newest, TlNewest, local) = (TlNewest){tag->number, tag->newest};
    }
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GString) record = g_string_new(NULL);
    tl_keyframe_encode(notes, (TlKeyframe){time, progress->offset, -1}, &journal->index);
    tl_block_finish(held, &(TlBlock){.kind = TL_BLOCK_KEYFRAME, .notes = {notes->str, notes->len}}, record);
    journal->log.append(journal->log.user, journal->shard, record->str, record->len);
    journal->keyframe_bytes = record->len;
    journal->unsummed_bytes = 0;
}

gint64
tl_journal_floor(const TlJournal *journal, const TlProgress *progress, TlKeyframe base)
{
    gint64 floor = MIN(base.as_of, progress->latest.as_of);
    for (guint i = 0; i < journal->index.segments->len; i++)
        if (segment_at(journal, i)->times.to > base.time)
            return MIN(floor, segment_at(journal, i)->from);
    return floor;
}

void
tl_journal_trim(TlJournal *journal, gint64 floor, TlKeyframe base)
{
    forget(journal, floor, base);
    journal->log.trim(journal->log.user, journal->shard, floor);
}
