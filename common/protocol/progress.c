#include "common/protocol/progress.h"

enum {
    FORMAT = 3
};

static const char what[] = "a shard's checkpoint";

TlCut *
tl_cut_new(gint64 offset, guint partition_count)
{
    TlCut *cut = g_rc_box_alloc0(sizeof(TlCut) + partition_count * sizeof(gint64));
    cut->offset = offset;
    cut->partition_count = partition_count;
    return cut;
}

static void
region_clear(void *data)
{
    g_clear_pointer(&((TlRegion *)data)->cut, g_rc_box_release);
}

void
tl_progress_init(TlProgress *progress)
{
    *progress = (TlProgress){
        .marks = g_array_new(FALSE, FALSE, sizeof(TlMark)),
        .clock = TL_TIME_MIN,
        .known = TL_TIME_MIN,
        .regions = g_array_new(FALSE, FALSE, sizeof(TlRegion)),
        .reopened = g_array_new(FALSE, FALSE, sizeof(TlWrittenFrame)),
        .latest = TL_NO_KEYFRAME,
        .base = TL_NO_KEYFRAME,
        .first_frame = TL_TIME_MIN,
        .horizon = TL_TIME_MIN,
        .jobs_routed = 1,
        .jobs_done = 1,
        .begun_at = g_array_new(FALSE, FALSE, sizeof(TlTime)),
        .replayed_to = TL_TIME_MIN,
        .redo = TL_NO_WINDOW,
    };
    g_array_set_clear_func(progress->regions, region_clear);
    TlRegion all = {.from = TL_TIME_MIN};
    g_array_append_val(progress->regions, all);
}

void
tl_progress_clear(TlProgress *progress)
{
    g_array_unref(progress->marks);
    g_array_unref(progress->regions);
    g_array_unref(progress->reopened);
    g_array_unref(progress->begun_at);
}

static void
put_region(GString *out, const TlRegion *region)
{
    tl_varint_append_signed(out, region->from);
    tl_varint_append(out, region->version);
    tl_varint_append(out, region->state);
    if (region->state < TL_DIRTY)
        return;
    tl_varint_append_signed(out, region->known);
    tl_varint_append(out, (guint64)region->cut->offset);
    tl_varint_append(out, region->cut->partition_count);
    for (guint i = 0; i < region->cut->partition_count; i++)
        tl_varint_append(out, (guint64)region->cut->routed[i]);
}

static TlRegion
get_region(TlWire *wire)
{
    TlRegion region = {.from = tl_wire_get_time(wire)};
    region.version = (guint)tl_wire_get_below(wire, G_MAXINT32);
    region.state = (TlRegionState)tl_wire_get_below(wire, TL_FROZEN + 1);
    if (region.state < TL_DIRTY)
        return region;
    region.known = tl_wire_get_time(wire);
    gint64 offset = tl_wire_get_offset(wire);
    region.cut = tl_cut_new(offset, tl_wire_get_count(wire));
    for (guint i = 0; i < region.cut->partition_count; i++)
        region.cut->routed[i] = tl_wire_get_offset(wire);
    return region;
}

GBytes *
tl_progress_encode(const TlProgress *progress)
{
    GString *out = g_string_new(NULL);
    tl_varint_append(out, FORMAT);
    const TlTime times[] = {progress->clock,     progress->known,   progress->horizon,    progress->replayed_to,
                            progress->redo.from, progress->redo.to, progress->first_frame};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        tl_varint_append_signed(out, times[i]);
    const guint64 numbers[] = {
        progress->rows,           progress->repaired_rows, progress->removed_rows, (guint64)progress->offset,
        (guint64)progress->floor, progress->jobs_routed,   progress->jobs_done};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        tl_varint_append(out, numbers[i]);
    tl_keyframe_put(out, progress->latest);
    tl_keyframe_put(out, progress->base);

    tl_varint_append(out, progress->marks->len);
    for (guint i = 0; i < progress->marks->len; i++)
        tl_mark_put(out, &g_array_index(progress->marks, TlMark, i));
    tl_varint_append(out, progress->begun_at->len);
    for (guint i = 0; i < progress->begun_at->len; i++)
        tl_varint_append_signed(out, g_array_index(progress->begun_at, TlTime, i));
    tl_varint_append(out, progress->regions->len);
    for (guint i = 0; i < progress->regions->len; i++)
        put_region(out, &g_array_index(progress->regions, TlRegion, i));
    tl_varint_append(out, progress->reopened->len);
    for (guint i = 0; i < progress->reopened->len; i++) {
        TlWrittenFrame frame = g_array_index(progress->reopened, TlWrittenFrame, i);
        tl_varint_append(out, frame.version);
        tl_varint_append(out, frame.match);
        tl_varint_append_signed(out, frame.start);
    }
    return g_string_free_to_bytes(out);
}

gboolean
tl_progress_decode(TlProgress *progress, GBytes *bytes, GError **error)
{
    TlWire wire = tl_wire(tl_bytes_text(bytes));
    if (!tl_wire_begin(&wire, FORMAT, what, error))
        return FALSE;
    TlTime *times[] = {&progress->clock,     &progress->known,   &progress->horizon,    &progress->replayed_to,
                       &progress->redo.from, &progress->redo.to, &progress->first_frame};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        *times[i] = tl_wire_get_time(&wire);
    guint64 *counts[] = {&progress->rows, &progress->repaired_rows, &progress->removed_rows};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        *counts[i] = tl_wire_get(&wire);
    progress->offset = tl_wire_get_offset(&wire);
    progress->floor = tl_wire_get_offset(&wire);
    progress->jobs_routed = (guint)tl_wire_get_below(&wire, G_MAXINT32);
    progress->jobs_done = (guint)tl_wire_get_below(&wire, progress->jobs_routed + 1);
    progress->latest = tl_keyframe_get(&wire);
    progress->base = tl_keyframe_get(&wire);

    for (guint left = tl_wire_get_count(&wire); left > 0; left--) {
        TlMark mark = tl_mark_get(&wire);
        g_array_append_val(progress->marks, mark);
    }
    for (guint left = tl_wire_get_count(&wire); left > 0; left--) {
        TlTime time = tl_wire_get_time(&wire);
        g_array_append_val(progress->begun_at, time);
    }
    g_array_set_size(progress->regions, 0);
    for (guint left = tl_wire_get_count(&wire); left > 0; left--) {
        TlRegion region = get_region(&wire);
        g_array_append_val(progress->regions, region);
    }
    for (guint left = tl_wire_get_count(&wire); left > 0; left--) {
        TlWrittenFrame frame = {.version = (guint)tl_wire_get_below(&wire, G_MAXINT32)};
        frame.match = (guint32)tl_wire_get_below(&wire, G_MAXUINT32);
        frame.start = tl_wire_get_time(&wire);
        g_array_append_val(progress->reopened, frame);
    }
    if (progress->regions->len == 0 || g_array_index(progress->regions, TlRegion, 0).from != TL_TIME_MIN)
        tl_wire_damage(&wire);
    return tl_wire_sound(&wire, what, error);
}
