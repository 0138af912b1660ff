/* state.h: a shard, as its parts see it.
 *
 * The checkpoint divides time into regions, each of which says what the target's rows there were computed from. Every
 * part keeps that true:
 *
 *   intake   takes records in, and marks dirty the regions that late readings change
 *   clock    decides how far readings count as complete, and where a new version takes over
 *   live     writes the unwritten regions behind that time
 *   repair   writes the difference between a dirty region's cut and now
 *   replay   writes a window anew, by the newest version
 *   upkeep   writes keyframes and trims the log
 *
 * So the clock only schedules work: a wrong guess costs a rewrite, never a wrong row. */
#pragma once

#include "worker/shard/regions.h"
#include "worker/shard/share.h"

/* The readings of a tag that came since the last step and may change written rows. */
typedef struct {
    TlTime before; /* Its newest reading at the last step. */
    TlTime first, last;
} TlLate;

/* A checkpoint, with what may be said and done once it is committed. */
typedef struct {
    GBytes *bytes;
    TlShardStatus status;
    gint64 floor;
    TlKeyframe base;
} TlSnapshot;

struct TlShard {
    TlShardOptions options;
    TlProgress progress;
    TlJournal journal;
    GPtrArray *shares; /* TlShare by version. */
    guint jobs_known;
    TlTime now;

    GQueue waiting; /* TlRecord: fed, and not yet taken in. */
    gint64 next_offset;
    GArray *late;          /* TlLate by the shard's tag number. */
    gint64 changed_offset; /* No reading from this offset on has changed a written row. */

    TlView *cache; /* The readings around the live rows; NULL until they are needed. */
    TlTime advanced_at;
    /* What a repair or replay has loaded, for as many of its steps as it lasts: at a cut, and as of now. */
    TlView *then, *present;

    /* Repairs go in sweeps from the past to the present, with a pause that grows while they keep coming. */
    struct {
        gboolean running;
        TlTime cursor, due_at, ended_at, pause;
    } sweep;
    TlTime next_trim;

    TlSnapshot proposed, committed; /* On its way to the sink, and there. */
};

static inline TlShare *
tl_shard_share(const TlShard *shard, guint version)
{
    return g_ptr_array_index(shard->shares, version);
}

/* The settings in force. */
static inline const TlClusterSpec *
tl_shard_spec(const TlShard *shard)
{
    return &tl_task_version(shard->options.task,
                            tl_task_job(shard->options.task, shard->progress.jobs_routed - 1)->version)
                ->plan->cluster;
}

/* A step's work is bounded, so that transactions stay short and shards take turns. */
static inline guint64
tl_shard_rows_per_step(const TlShard *shard)
{
    return CLAMP(shard->options.memory / 256, 16, 32768);
}

/* A checkpoint holds at most about this many dirty regions. */
enum {
    TL_DIRTY_REGIONS_MAX = 24
};
