/* An external merge sort. A run is a stretch of a file holding records in order of tag and time, with an index in
 * memory of the first key of each block. Each full store becomes a run; the runs are then merged into one, a range of
 * keys at a time, through a store again, which settles the ties. The files never outlive the process that wrote them,
 * so they hold its own structs and carry no version. */
#include "common/run/spill.h"

#include <errno.h>
#include <unistd.h>

#include "common/engine/store.h"
#include "common/run/pipeline.h"
#include "common/sink/spool.h"

enum {
    BLOCK_RECORDS = 128,
    BLOCK_BYTES = 16 << 10,
    WRITE_BYTES = 1 << 20,
    MERGE_BLOCKS = 256,
    MERGE_BLOCKS_PER_RUN = 8
};

/* A text's length stands in the place of its pointer, and its bytes follow. */
typedef struct __attribute__((packed)) {
    TlPoint point;
    guint32 tag;
} Record;

typedef struct {
    guint32 tag;
    TlTime time;
} Key;

typedef struct {
    Key first;
    TlTime sample; /* The time of one of its records, taken at random. */
    size_t offset;
} Block;

typedef struct {
    GArray *blocks;
    size_t end;
} Run;

/* Records on their way to a file. The blocks' offsets are into bytes. */
typedef struct {
    GString *bytes;
    GArray *blocks;
    guint records; /* In the last block. */
    guint64 conflicts;
} Draft;

struct TlSpill {
    guint threads;
    const gint *cancel;
    guint32 tag_count;
    TlScratch *scratch;
    TlSpool *spool;
    FILE *file; /* The spool, once it is being read. */
    GArray *runs;
    /* While merging. */
    GArray *ranges; /* The Key at which each starts, and one more. */
    TlSpool *merged_spool;
    Run merged;
    guint64 conflicts;
};

static void
clear_run(void *run)
{
    g_clear_pointer(&((Run *)run)->blocks, g_array_unref);
}

static Run
new_run(void)
{
    return (Run){g_array_new(FALSE, FALSE, sizeof(Block)), 0};
}

TlSpill *
tl_spill_new(guint32 threads, const gint *cancel)
{
    TlSpill *spill = g_new0(TlSpill, 1);
    spill->threads = threads;
    spill->cancel = cancel;
    spill->scratch = tl_scratch_new(g_get_tmp_dir());
    spill->spool = tl_spool_new(spill->scratch);
    spill->runs = g_array_new(FALSE, FALSE, sizeof(Run));
    g_array_set_clear_func(spill->runs, clear_run);
    spill->ranges = g_array_new(FALSE, FALSE, sizeof(Key));
    spill->merged_spool = tl_spool_new(spill->scratch);
    spill->merged = new_run();
    return spill;
}

static void
drop_runs(TlSpill *spill)
{
    g_clear_pointer(&spill->file, fclose);
    g_clear_pointer(&spill->spool, tl_spool_free);
    g_array_set_size(spill->runs, 0);
}

void
tl_spill_free(TlSpill *spill)
{
    drop_runs(spill);
    g_array_unref(spill->runs);
    g_array_unref(spill->ranges);
    clear_run(&spill->merged);
    tl_spool_free(spill->merged_spool);
    tl_scratch_free(spill->scratch);
    g_free(spill);
}

static Draft *
draft_new(void)
{
    Draft *draft = g_new0(Draft, 1);
    draft->bytes = g_string_new(NULL);
    draft->blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    return draft;
}

static void
draft_free(Draft *draft)
{
    g_string_free(draft->bytes, TRUE);
    g_array_unref(draft->blocks);
    g_free(draft);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

static void
draft_add(Draft *draft, guint32 tag, const TlPoint *point)
{
    GArray *blocks = draft->blocks;
    if (blocks->len == 0 || draft->records == BLOCK_RECORDS ||
        draft->bytes->len - g_array_index(blocks, Block, blocks->len - 1).offset > BLOCK_BYTES) {
        Block block = {{tag, point->time}, point->time, draft->bytes->len};
        g_array_append_val(blocks, block);
        draft->records = 0;
    }
    /* The golden ratio spreads the samples over the places in a block. */
    if (draft->records++ == (guint32)(blocks->len * 0x9E3779B9U) / (G_MAXUINT32 / BLOCK_RECORDS + 1))
        g_array_index(blocks, Block, blocks->len - 1).sample = point->time;
    Record record = {*point, tag};
    if (point->type == TL_STRING)
        record.point.integer = point->text->length;
    tl_string_append(draft->bytes, &record, sizeof record);
    if (point->type == TL_STRING)
        tl_string_append(draft->bytes, point->text->data, point->text->length);
}

/* Adds the draft to the end of run, and empties it. */
static gboolean
draft_write(Draft *draft, TlSpool *spool, Run *run, GError **error)
{
    for (guint i = 0; i < draft->blocks->len; i++)
        g_array_index(draft->blocks, Block, i).offset += tl_spool_size(spool);
    g_array_append_vals(run->blocks, draft->blocks->data, draft->blocks->len);
    gboolean written = tl_spool_write(spool, draft->bytes->str, draft->bytes->len, error);
    if (!written)
        g_prefix_error(error, "the readings do not fit in memory, and need room under TMPDIR: ");
    run->end = tl_spool_size(spool);
    g_array_set_size(draft->blocks, 0);
    g_string_truncate(draft->bytes, 0);
    return written;
}

gboolean
tl_spill_add(TlSpill *spill, const TlSeries *series, guint32 tag_count, GError **error)
{
    Run added = new_run();
    g_array_append_val(spill->runs, added);
    Run *run = &g_array_index(spill->runs, Run, spill->runs->len - 1);
    spill->tag_count = MAX(spill->tag_count, tag_count);
    g_autoptr(Draft) draft = draft_new();
    for (guint32 tag = 0; tag < tag_count; tag++) {
        for (size_t i = 0; i < series[tag].count; i++) {
            draft_add(draft, tag, &series[tag].points[i]);
            if (draft->bytes->len >= WRITE_BYTES && !draft_write(draft, spill->spool, run, error))
                return FALSE;
        }
    }
    return draft_write(draft, spill->spool, run, error);
}

static int
compare_keys(const void *a, const void *b)
{
    const Key *first = a;
    const Key *second = b;
    if (first->tag != second->tag)
        return first->tag < second->tag ? -1 : 1;
    return (first->time > second->time) - (first->time < second->time);
}

static guint
blocks_before(const Run *run, Key key)
{
    guint low = 0;
    for (guint high = run->blocks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_keys(&g_array_index(run->blocks, Block, middle).first, &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t
block_offset(const Run *run, guint block)
{
    return block < run->blocks->len ? g_array_index(run->blocks, Block, block).offset : run->end;
}

/* The records from from up to to, and at least one on either side if there is one. The caller frees them. */
static char *
read_records(const TlSpill *spill, const Run *run, Key from, Key to, const char **end, GError **error)
{
    size_t offset = block_offset(run, MAX(blocks_before(run, from), 1) - 1);
    size_t size = block_offset(run, blocks_before(run, to) + 1) - offset;
    g_autofree char *bytes = g_malloc(size + 1);
    for (size_t got = 0; got < size;) {
        ssize_t part = pread(fileno(spill->file), bytes + got, size - got, (off_t)(offset + got));
        if (part <= 0) {
            errno = part == 0 ? EIO : errno;
            tl_fail_errno(error, "read back the readings set aside in", g_get_tmp_dir());
            return NULL;
        }
        got += (size_t)part;
    }
    *end = bytes + size;
    return g_steal_pointer(&bytes);
}

/* The reading borrows its text from the records. */
static inline TlReading
next_reading(const char **at)
{
    Record record;
    memcpy(&record, *at, sizeof record);
    *at += sizeof record;
    TlReading reading = {.time = record.point.time, .tag = record.tag};
    reading.value =
        (TlValue){.integer = record.point.integer, .type = record.point.type, .quality = record.point.quality};
    if (record.point.type == TL_STRING) {
        reading.value.length = (guint32)record.point.integer;
        reading.value.text = *at;
        *at += reading.value.length;
    }
    return reading;
}

static gboolean
write_merged(void *user, void *data, GError **error)
{
    TlSpill *spill = user;
    g_autoptr(Draft) draft = data;
    spill->conflicts += draft->conflicts;
    return draft_write(draft, spill->merged_spool, &spill->merged, error);
}

static void
discard_merged(void *user G_GNUC_UNUSED, void *draft)
{
    draft_free(draft);
}

static gboolean
merge_range(void *user, TlLane *lane, gint64 range, GError **error)
{
    TlSpill *spill = user;
    Key from = g_array_index(spill->ranges, Key, range);
    Key to = g_array_index(spill->ranges, Key, range + 1);
    guint32 tag_count = to.tag - from.tag + 1;
    g_autoptr(TlStore) store = tl_store_new(tag_count, FALSE);
    for (guint i = 0; i < spill->runs->len; i++) {
        const char *end;
        g_autofree char *records = read_records(spill, &g_array_index(spill->runs, Run, i), from, to, &end, error);
        if (records == NULL)
            return FALSE;
        for (const char *at = records; at < end;) {
            TlReading reading = next_reading(&at);
            Key key = {reading.tag, reading.time};
            reading.tag -= from.tag;
            if (compare_keys(&key, &from) >= 0 && compare_keys(&key, &to) < 0)
                tl_store_add(store, &reading, 1);
        }
    }
    const TlSeries *series = tl_store_settle(store);
    Draft *draft = draft_new();
    draft->conflicts = tl_store_conflicts(store);
    for (guint32 tag = 0; tag < tag_count; tag++)
        for (size_t i = 0; i < series[tag].count; i++)
            draft_add(draft, from.tag + tag, &series[tag].points[i]);
    return tl_lane_send(lane, (TlParcel){write_merged, discard_merged, spill, draft, draft->bytes->len});
}

/* A range also reads a block or two on each side in every run, so the more runs, the longer it is. */
static void
choose_ranges(TlSpill *spill)
{
    GArray *keys = spill->ranges;
    for (guint i = 0; i < spill->runs->len; i++) {
        const GArray *blocks = g_array_index(spill->runs, Run, i).blocks;
        for (guint block = 0; block < blocks->len; block++)
            g_array_append_val(keys, g_array_index(blocks, Block, block).first);
    }
    g_array_sort(keys, compare_keys);
    guint kept = 0;
    for (guint i = 0; i < keys->len; i += MAX(MERGE_BLOCKS, MERGE_BLOCKS_PER_RUN * spill->runs->len))
        g_array_index(keys, Key, kept++) = g_array_index(keys, Key, i);
    g_array_set_size(keys, kept);
    Key end = {spill->tag_count, TL_TIME_MIN};
    g_array_append_val(keys, end);
}

gboolean
tl_spill_merge(TlSpill *spill, guint64 *conflicts, GError **error)
{
    choose_ranges(spill);
    TlPipeline pipeline = {spill->threads, spill->cancel, spill, spill->ranges->len - 1, NULL, merge_range, NULL};
    if ((spill->file = tl_spool_open(spill->spool, "rb", error)) == NULL || !tl_pipeline_run(&pipeline, error))
        return FALSE;
    drop_runs(spill);
    *conflicts += spill->conflicts;
    return (spill->file = tl_spool_open(spill->merged_spool, "rb", error)) != NULL;
}

gboolean
tl_spill_load(const TlSpill *spill, guint32 tag, TlWindow window, TlArena *arena, TlSeries *series, GError **error)
{
    const char *end;
    g_autofree char *records =
        read_records(spill, &spill->merged, (Key){tag, window.from}, (Key){tag, window.to}, &end, error);
    if (records == NULL)
        return FALSE;
    const char *first = NULL;
    size_t count = 0;
    for (const char *at = records; at < end;) {
        const char *start = at;
        TlReading reading = next_reading(&at);
        if (reading.tag != tag)
            continue;
        if (first == NULL || reading.time < window.from) {
            first = start;
            count = 0;
        }
        count++;
        if (reading.time >= window.to)
            break;
    }
    TlPoint *points = tl_arena_array(arena, TlPoint, count);
    for (size_t i = 0; i < count; i++) {
        TlReading reading = next_reading(&first);
        points[i] = tl_point_new(&reading, i > 0 ? &points[i - 1] : NULL, arena);
    }
    *series = (TlSeries){points, count};
    return TRUE;
}

GArray *
tl_spill_cuts(const TlSpill *spill, size_t bytes)
{
    /* Keys of one tag, so as to sort by time; each stands for a block of average size. */
    const GArray *blocks = spill->merged.blocks;
    g_autoptr(GArray) samples = g_array_sized_new(FALSE, FALSE, sizeof(Key), blocks->len);
    for (guint i = 0; i < blocks->len; i++) {
        Key sample = {0, g_array_index(blocks, Block, i).sample};
        g_array_append_val(samples, sample);
    }
    g_array_sort(samples, compare_keys);
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(TlTime));
    size_t stride = bytes / (spill->merged.end / MAX(blocks->len, 1) + 1) + 1;
    for (size_t i = stride; i < samples->len; i += stride)
        g_array_append_val(cuts, g_array_index(samples, Key, i).time);
    return cuts;
}

size_t
tl_spill_bytes(const TlSpill *spill)
{
    return spill->merged.end;
}
