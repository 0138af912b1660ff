#include "common/protocol/keyframe.h"

void
tl_index_init(TlIndex *index)
{
    index->segments = g_array_new(FALSE, FALSE, sizeof(TlSegment));
    index->keyframes = g_array_new(FALSE, FALSE, sizeof(TlKeyframe));
    index->newest = g_array_new(FALSE, FALSE, sizeof(TlNewest));
}

void
tl_index_clear(TlIndex *index)
{
    g_array_unref(index->segments);
    g_array_unref(index->keyframes);
    g_array_unref(index->newest);
}

void
tl_keyframe_put(GString *out, TlKeyframe keyframe)
{
    tl_varint_append_signed(out, keyframe.time);
    tl_varint_append(out, (guint64)keyframe.as_of);
    tl_varint_append(out, (guint64)(keyframe.offset + 1));
}

TlKeyframe
tl_keyframe_get(TlWire *wire)
{
    TlKeyframe keyframe = {.time = tl_wire_get_time(wire)};
    keyframe.as_of = tl_wire_get_offset(wire);
    keyframe.offset = tl_wire_get_offset(wire) - 1;
    return keyframe;
}

void
tl_keyframe_encode(GString *notes, TlKeyframe keyframe, const TlIndex *index)
{
    tl_keyframe_put(notes, keyframe);
    tl_varint_append(notes, index->segments->len);
    for (guint i = 0; i < index->segments->len; i++) {
        const TlSegment *segment = &g_array_index(index->segments, TlSegment, i);
        tl_varint_append(notes, (guint64)segment->from);
        tl_varint_append(notes, (guint64)segment->to);
        tl_varint_append(notes, segment->bytes);
        tl_varint_append_signed(notes, segment->times.from);
        tl_varint_append_signed(notes, segment->times.to);
    }
    tl_varint_append(notes, index->keyframes->len);
    for (guint i = 0; i < index->keyframes->len; i++)
        tl_keyframe_put(notes, g_array_index(index->keyframes, TlKeyframe, i));
    tl_varint_append(notes, index->newest->len);
    for (guint i = 0; i < index->newest->len; i++) {
        tl_varint_append(notes, g_array_index(index->newest, TlNewest, i).tag);
        tl_varint_append_signed(notes, g_array_index(index->newest, TlNewest, i).time);
    }
}

static void
get_index(TlWire *wire, TlIndex *index)
{
    for (guint left = tl_wire_get_count(wire); left > 0; left--) {
        TlSegment segment = {.from = tl_wire_get_offset(wire)};
        segment.to = tl_wire_get_offset(wire);
        segment.bytes = tl_wire_get(wire);
        segment.times.from = tl_wire_get_time(wire);
        segment.times.to = tl_wire_get_time(wire);
        g_array_append_val(index->segments, segment);
    }
    for (guint left = tl_wire_get_count(wire); left > 0; left--) {
        TlKeyframe keyframe = tl_keyframe_get(wire);
        g_array_append_val(index->keyframes, keyframe);
    }
    for (guint left = tl_wire_get_count(wire); left > 0; left--) {
        TlNewest newest = {.tag = (guint32)tl_wire_get_below(wire, G_MAXINT32)};
        newest.time = tl_wire_get_time(wire);
        g_array_append_val(index->newest, newest);
    }
}

gboolean
tl_keyframe_decode(TlText notes, gint64 offset, TlKeyframe *keyframe, TlIndex *index, GError **error)
{
    TlWire wire = tl_wire(notes);
    *keyframe = tl_keyframe_get(&wire);
    keyframe->offset = offset;
    if (index != NULL)
        get_index(&wire, index);
    return tl_wire_sound(&wire, "a keyframe of the work topic", error);
}
