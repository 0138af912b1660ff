/* keyframe.h: a summary of a work partition, which its shard appends to it.
 *
 * The record is a block. Its readings are each tag's newest from before a time, so that no earlier record is needed
 * to load a later window, and a value outlives the trimming of the partition. Its notes are the partition's index,
 * so that a new owner need not read the partition from its start. All of it follows from the records before it: a
 * keyframe is true whoever wrote it. */
#pragma once

#include "common/protocol/block.h"

typedef struct {
    TlTime time;   /* TL_TIME_MIN when it has no readings, only the index. */
    gint64 as_of;  /* It sums up the records below this offset. */
    gint64 offset; /* Where it lies; -1 for no keyframe. */
} TlKeyframe;

#define TL_NO_KEYFRAME ((TlKeyframe){TL_TIME_MIN, 0, -1})

/* A run of records. */
typedef struct {
    gint64 from, to;
    guint64 bytes;
    TlWindow times;
} TlSegment;

typedef struct {
    guint32 tag;
    TlTime time;
} TlNewest;

typedef struct {
    GArray *segments;  /* TlSegment, by offset. */
    GArray *keyframes; /* TlKeyframe, by time. */
    GArray *newest;    /* TlNewest */
} TlIndex;

void tl_index_init(TlIndex *index);
void tl_index_clear(TlIndex *index);

void tl_keyframe_put(GString *out, TlKeyframe keyframe);
TlKeyframe tl_keyframe_get(TlWire *wire);

void tl_keyframe_encode(GString *notes, TlKeyframe keyframe, const TlIndex *index);

/* Adds to index, unless that is NULL. */
gboolean tl_keyframe_decode(TlText notes, gint64 offset, TlKeyframe *keyframe, TlIndex *index, GError **error);
