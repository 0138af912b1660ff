#include "worker/shard/clock.h"

#include "common/engine/reach.h"

/* Where rows can be rewritten, they wait no longer than this for a tag's next reading. */
#define LONGEST_WAIT TL_MINUTE

static const TlMark *
mark_at(const TlShard *shard, guint partition)
{
    return &g_array_index(shard->progress.marks, TlMark, partition);
}

static void
expect_partitions(GArray *marks, guint count)
{
    while (marks->len < count) {
        TlMark unheard = {.partition = marks->len, .newest = TL_TIME_MIN, .time = TL_TIME_MIN, .begun_at = TL_TIME_MIN};
        g_array_append_val(marks, unheard);
    }
}

static TlTime *
begun_at(TlProgress *progress, guint job)
{
    for (TlTime none = TL_TIME_MIN; progress->begun_at->len <= job - progress->jobs_routed;)
        g_array_append_val(progress->begun_at, none);
    return &g_array_index(progress->begun_at, TlTime, job - progress->jobs_routed);
}

gboolean
tl_clock_note(TlShard *shard, TlText notes, GError **error)
{
    TlProgress *progress = &shard->progress;
    TlWire wire = tl_wire(notes);
    if (notes.length > 0)
        expect_partitions(progress->marks, (guint)tl_wire_get_below(&wire, TL_PARTITIONS_MAX));
    while (wire.rest.length > 0) {
        TlMark mark = tl_mark_get(&wire);
        if (wire.damaged || mark.jobs_begun > shard->jobs_known) {
            tl_wire_damage(&wire);
            break;
        }
        expect_partitions(progress->marks, mark.partition + 1);
        g_array_index(progress->marks, TlMark, mark.partition) = mark;
        if (mark.jobs_begun > progress->jobs_routed) {
            TlTime *time = begun_at(progress, mark.jobs_begun - 1);
            *time = MAX(*time, mark.begun_at);
        }
    }
    return tl_wire_sound(&wire, "a time mark of the work topic", error);
}

/* In messages. */
static gint64
history_left(const TlShard *shard)
{
    const GArray *ends = shard->options.task->history_ends;
    gint64 left = 0;
    for (guint partition = 0; partition < ends->len; partition++) {
        gint64 routed = partition < shard->progress.marks->len ? mark_at(shard, partition)->offset : -1;
        left += MAX(g_array_index(ends, gint64, partition) - routed, 0);
    }
    return left;
}

gboolean
tl_clock_in_history(const TlShard *shard)
{
    return history_left(shard) > 0;
}

TlTime
tl_clock_newest(const TlShard *shard)
{
    TlTime newest = TL_TIME_MIN;
    for (guint partition = 0; partition < shard->progress.marks->len; partition++)
        newest = MAX(newest, mark_at(shard, partition)->newest);
    return newest;
}

static gboolean
all_idle(const TlShard *shard)
{
    for (guint partition = 0; partition < shard->progress.marks->len; partition++)
        if (!mark_at(shard, partition)->idle)
            return FALSE;
    return TRUE;
}

static TlTime
lowest_mark(const TlShard *shard)
{
    /* A partition that keeps up with its source and is still this far behind carries only late readings. */
    TlTime late = shard->progress.clock - tl_shard_spec(shard)->lateness - tl_task_idle_after(shard->options.task);
    TlTime lowest = TL_TIME_MAX, highest = TL_TIME_MIN;
    for (guint partition = 0; partition < shard->progress.marks->len; partition++) {
        const TlMark *mark = mark_at(shard, partition);
        highest = MAX(highest, mark->time);
        if (!mark->idle && !(shard->options.task->rewritable && mark->caught_up && mark->time < late))
            lowest = MIN(lowest, mark->time);
    }
    return MIN(lowest, highest);
}

/* Where the job's version takes over: just after the newest reading that any partition had when the job began. Never
 * before the previous version does, since the tags that that one brought have come only from then on. */
static TlTime
takeover(const TlProgress *progress, guint job)
{
    TlTime time = g_array_index(progress->begun_at, TlTime, job - progress->jobs_routed);
    TlTime previous = tl_region_window(progress->regions, progress->regions->len - 1).from;
    return MAX(time == TL_TIME_MIN ? time : time + 1, MAX(progress->known, previous));
}

static void
finish_routed_jobs(TlShard *shard)
{
    TlProgress *progress = &shard->progress;
    guint routed = progress->begun_at->len + progress->jobs_routed;
    for (guint partition = 0; partition < progress->marks->len; partition++)
        routed = MIN(routed, mark_at(shard, partition)->jobs_routed);
    for (; progress->jobs_routed < routed; progress->jobs_routed++) {
        const TlJob *job = tl_task_job(shard->options.task, progress->jobs_routed);
        if (job->kind == TL_JOB_VERSION)
            tl_regions_set(progress->regions, (TlWindow){takeover(progress, progress->jobs_routed), TL_TIME_MAX},
                           job->version, TL_UNWRITTEN);
        g_array_remove_index(progress->begun_at, 0);
    }
}

/* History may be in any order. Its rows wait for all of it, unless it is long, is in order so far, and they can
 * be rewritten. */
static gboolean
waits_for_history(const TlShard *shard)
{
    gint64 left = history_left(shard);
    if (left == 0)
        return FALSE;
    gboolean waits = !shard->options.task->rewritable || left <= shard->options.task->short_history;
    for (guint partition = 0; partition < shard->progress.marks->len; partition++)
        waits |= mark_at(shard, partition)->disordered;
    return waits;
}

void
tl_clock_advance(TlShard *shard)
{
    TlProgress *progress = &shard->progress;
    expect_partitions(progress->marks, shard->options.task->history_ends->len);
    finish_routed_jobs(shard);
    TlTime newest = tl_clock_newest(shard);
    if (waits_for_history(shard) || newest == TL_TIME_MIN)
        return;
    TlTime clock = all_idle(shard) ? MIN(newest, shard->now) + 1 : lowest_mark(shard);
    progress->clock = MAX(progress->clock, clock);
}

/* Holds time back for the tags whose rows lean on their next reading. */
static TlTime
wait_for_next_readings(const TlShard *shard, TlTime clock)
{
    TlTime ready = clock;
    gboolean rewritable = shard->options.task->rewritable;
    for (guint32 local = 0; local < shard->journal.tags->len; local++) {
        const TlShardTag *tag = tl_journal_tag(&shard->journal, local);
        TlTime given_up = clock - (rewritable ? MIN(tag->look_ahead, LONGEST_WAIT) : tag->look_ahead);
        if (tag->newest > given_up || !rewritable)
            ready = MIN(ready, MAX(tag->newest, given_up));
    }
    return ready;
}

TlTime
tl_clock_ready(const TlShard *shard)
{
    const TlProgress *progress = &shard->progress;
    const TlShare *newest = tl_shard_share(shard, tl_region(progress->regions, progress->regions->len - 1)->version);
    TlTime ready = progress->clock;
    if (!all_idle(shard) && newest->look_ahead > 0)
        ready = wait_for_next_readings(shard, ready);
    /* While readings flow, compression waits for whole pages rather than rewrite its last point again and again. */
    if (!all_idle(shard) && newest->provisional)
        ready = tl_reach_final(newest->plan, ready);
    for (guint job = progress->jobs_routed; job < progress->jobs_routed + progress->begun_at->len; job++)
        if (tl_task_job(shard->options.task, job)->kind == TL_JOB_VERSION)
            ready = MIN(ready, takeover(progress, job));
    return MAX(ready, progress->known);
}

TlTime
tl_clock_final(const TlShare *share, TlTime known)
{
    if (share->provisional || known == TL_TIME_MIN)
        return known;
    /* An interval is over only when a reading has reached its end. */
    return tl_reach_final(share->plan, share->plan->timeline->aggregates ? known - 1 : known);
}

TlTime
tl_clock_horizon(const TlShard *shard)
{
    const TlProgress *progress = &shard->progress;
    if (tl_clock_in_history(shard))
        return progress->horizon;
    TlTime horizon = MAX(progress->known - tl_shard_spec(shard)->repair_horizon, progress->horizon);
    return MIN(horizon, tl_regions_hull(progress->regions, TL_UNWRITTEN).from);
}

TlCut *
tl_clock_cut(const TlShard *shard)
{
    TlCut *cut = tl_cut_new(shard->progress.offset, shard->progress.marks->len);
    for (guint partition = 0; partition < cut->partition_count; partition++)
        cut->routed[partition] = mark_at(shard, partition)->offset;
    return cut;
}
