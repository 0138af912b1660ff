#include "worker/shard/replay.h"

#include "worker/shard/clock.h"
#include "worker/shard/difference.h"

static TlDifference
how_to_write(const TlTask *task, const TlJob *job)
{
    gboolean keeps = task->mode == TL_MODE_KEEP_EXISTING;
    gboolean replaces = (task->rewritable || keeps) && (job->mode == TL_MODE_DEFAULT || job->mode == TL_MODE_REPLACE);
    return (TlDifference){.writing = replaces ? TL_WRITE_ALL : TL_WRITE_ADDITIONS,
                          .mode = replaces && keeps ? TL_MODE_REPLACE : job->mode,
                          .target = job->into};
}

/* Rows that the replay's version cannot write yet: the old ones go, and the live flow will write the new. */
static gboolean
hand_to_live(TlShard *shard, TlSide *old, const TlJob *job, TlWindow *rows, GError **error)
{
    g_autoptr(TlChoice) nothing = tl_choice_new();
    if (old != NULL) {
        if (!tl_side_load(shard, old, rows, error))
            return FALSE;
        TlSide new = *old;
        new.choice = nothing;
        if (!tl_difference_write(shard, old, &new, *rows, how_to_write(shard->options.task, job), error))
            return FALSE;
    }
    tl_regions_set(shard->progress.regions, *rows, job->version, TL_UNWRITTEN);
    return TRUE;
}

static void
mark_redone(TlShard *shard, TlWindow rows)
{
    TlProgress *progress = &shard->progress;
    if (rows.from <= progress->redo.from)
        progress->redo.from = MAX(progress->redo.from, rows.to);
    else if (rows.to >= progress->redo.to)
        progress->redo.to = MIN(progress->redo.to, rows.from);
    if (!tl_window_is_empty(progress->redo))
        return;
    progress->redo = TL_NO_WINDOW;
    /* Only the rows to redo differed from their cuts. */
    for (guint version = 0; version < shard->shares->len; version++)
        tl_regions_change(progress->regions, TL_ALL_TIME, TL_FROZEN, (TlRegion){.version = version, .state = TL_CLEAN});
}

/* Replays the start of *rows, which lie in region, and says up to where. */
static gboolean
replay_piece(TlShard *shard, const TlJob *job, const TlRegion *region, TlWindow *rows, GError **error)
{
    TlProgress *progress = &shard->progress;
    const TlTask *task = shard->options.task;
    TlDifference how = how_to_write(task, job);
    /* Otherwise the replay's rows go beside those that the task wrote, and change nothing of the regions. */
    gboolean owns = how.writing == TL_WRITE_ALL && job->into == NULL;
    if (owns && region->version > job->version)
        return TRUE;

    TlSide new = {.share = tl_shard_share(shard, job->version), .known = progress->known};
    TlSide written = {.share = tl_shard_share(shard, region->version),
                      .cut = region->cut,
                      .known = region->cut != NULL ? region->known : progress->known};
    gboolean unchanged = region->state == TL_CLEAN && region->version == job->version;
    TlSide *old = owns && region->state != TL_UNWRITTEN && !unchanged ? &written : NULL;
    TlTime final = tl_clock_final(new.share, progress->known);
    if (rows->from >= final)
        return !owns || hand_to_live(shard, old, job, rows, error);

    rows->to = MIN(rows->to, final);
    how.again = !owns || unchanged;
    if (!tl_side_load(shard, &new, rows, error) || (old != NULL && !tl_side_load(shard, old, rows, error)) ||
        !tl_difference_write(shard, old, &new, *rows, how, error))
        return FALSE;
    /* One of these frames may still be running. The replay's readings reach to the present, and stay until it ends. */
    if (new.share->frames && job->into == NULL)
        progress->first_frame = MIN(progress->first_frame, rows->from);
    if (owns)
        tl_regions_set(progress->regions, *rows, job->version, TL_CLEAN);
    /* Published files never change, so their window is redone by writing it again. */
    if (owns || (!task->rewritable && task->mode != TL_MODE_KEEP_EXISTING))
        mark_redone(shard, *rows);
    return TRUE;
}

gboolean
tl_replay_step(TlShard *shard, gboolean *busy, GError **error)
{
    TlProgress *progress = &shard->progress;
    while (progress->jobs_done < progress->jobs_routed &&
           tl_task_job(shard->options.task, progress->jobs_done)->kind == TL_JOB_VERSION)
        progress->jobs_done++;
    *busy = progress->jobs_done < progress->jobs_routed && !tl_clock_in_history(shard);
    if (!*busy)
        return TRUE;

    const TlJob *job = tl_task_job(shard->options.task, progress->jobs_done);
    TlWindow rows = {MAX(job->window.from, progress->replayed_to), job->window.to};
    if (tl_window_is_empty(rows)) {
        progress->jobs_done++;
        progress->replayed_to = TL_TIME_MIN;
        return TRUE;
    }
    guint number = tl_regions_find(progress->regions, rows.from);
    rows.to = MIN(rows.to, tl_region_window(progress->regions, number).to);
    if (!replay_piece(shard, job, tl_region(progress->regions, number), &rows, error))
        return FALSE;
    progress->replayed_to = rows.to;
    return TRUE;
}

double
tl_replay_progress(const TlShard *shard)
{
    const TlProgress *progress = &shard->progress;
    if (progress->replayed_to == TL_TIME_MIN)
        return 0;
    TlWindow window = tl_window_overlap(tl_task_job(shard->options.task, progress->jobs_done)->window,
                                        tl_journal_times(&shard->journal));
    double done = tl_window_is_empty(window)
                      ? 1
                      : (double)(progress->replayed_to - window.from) / (double)(window.to - window.from);
    return CLAMP(done, 0, 1);
}
