/* progress.h: a shard's checkpoint. It says, for all of time, what the shard's rows in the target were computed from.
 */
#pragma once

#include "common/protocol/keyframe.h"

/* The readings that a shard had at one moment. Counted with g_rc_box, and never changed. */
typedef struct {
    gint64 offset; /* Of the work partition. */
    /* The same moment by source partition, for readings that a replay routes a second time. */
    guint partition_count;
    gint64 routed[];
} TlCut;

TlCut *tl_cut_new(gint64 offset, guint partition_count);

typedef enum {
    TL_UNWRITTEN,
    TL_CLEAN,  /* The target holds what the readings now give. */
    TL_DIRTY,  /* It holds what they gave at the region's cut. */
    TL_FROZEN, /* Dirty, but past repair until a replay. */
} TlRegionState;

/* Rows from this time up to the next region's. */
typedef struct {
    TlTime from;
    guint version;
    TlRegionState state;
    TlCut *cut;   /* When dirty or frozen, as is the next. */
    TlTime known; /* The shard's, at that cut. */
} TlRegion;

typedef struct {
    guint version;
    guint32 match;
    TlTime start;
} TlWrittenFrame;

typedef struct {
    gint64 offset;
    GArray *marks; /* TlMark by source partition. One that has not been heard from has begun no job. */
    TlTime clock;
    TlTime known;     /* Readings before this are taken as complete. It follows the clock. */
    GArray *regions;  /* TlRegion, from TL_TIME_MIN on. */
    GArray *reopened; /* TlWrittenFrame, sorted: running again, though the target holds their rows for good. */

    TlKeyframe latest;  /* The one to recover from. */
    TlKeyframe base;    /* No window before its time can be loaded, except by a replay. */
    TlTime first_frame; /* The base's time, or an earlier one from which a replay has since brought frames. */
    gint64 floor;       /* The lowest offset still needed. */
    TlTime horizon;     /* What has been trimmed allows no repair before this. */

    guint jobs_routed;  /* Those that every source partition has been through. Their versions have taken over. */
    guint jobs_done;    /* Those whose rows are written too. */
    GArray *begun_at;   /* TlTime by job, from jobs_routed on: the newest reading of any partition when it began. */
    TlTime replayed_to; /* Of the job after those done. */

    TlWindow redo;
    guint64 rows, repaired_rows, removed_rows;
} TlProgress;

/* That of a shard that has done nothing. */
void tl_progress_init(TlProgress *progress);
void tl_progress_clear(TlProgress *progress);

GBytes *tl_progress_encode(const TlProgress *progress);

/* progress is newly initialised. */
gboolean tl_progress_decode(TlProgress *progress, GBytes *bytes, GError **error);
