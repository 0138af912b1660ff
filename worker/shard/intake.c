#include "worker/shard/intake.h"

#include "common/base/time_text.h"
#include "common/engine/reach.h"
#include "worker/shard/clock.h"
#include "worker/shard/dirt.h"
#include "worker/shard/side.h"

enum {
    FROZEN_REGIONS_MAX = 1024
};

typedef struct {
    TlShard *shard;
    TlBlockKind kind;
    TlTime horizon;
    TlCut *cut;   /* From before these records. */
    GArray *tags; /* Those that have had a reading. */
} Intake;

static void
watch_tag(TlShard *shard, guint32 local)
{
    g_array_index(shard->late, TlLate, local) =
        (TlLate){tl_journal_tag(&shard->journal, local)->newest, TL_TIME_MAX, TL_TIME_MIN};
}

void
tl_intake_reset(TlShard *shard)
{
    g_array_set_size(shard->late, shard->journal.tags->len);
    for (guint32 local = 0; local < shard->late->len; local++)
        watch_tag(shard, local);
}

void
tl_intake_follow_task(TlShard *shard)
{
    const TlTask *task = shard->options.task;
    shard->jobs_known = task->jobs->len;
    if (shard->shares->len == task->versions->len)
        return;
    while (shard->shares->len < task->versions->len) {
        guint tags_before = shard->journal.tags->len;
        g_ptr_array_add(shard->shares, tl_share_new(task, shard->shares->len, &shard->journal));
        /* A tag that a later version brings has come only from its takeover on. */
        if (shard->shares->len > 1 && shard->journal.tags->len > tags_before)
            shard->journal.whole_from = TL_TIME_MAX;
    }
    g_clear_pointer(&shard->cache, tl_view_free);
    tl_sides_forget(shard, FALSE);
    tl_intake_reset(shard);
}

static void
reject_too_late(TlShard *shard, const TlReading *reading)
{
    const TlVersion *version = tl_task_newest(shard->options.task);
    TlText tag = tl_names_get(version->placement->tags, tl_journal_tag(&shard->journal, reading->tag)->number);
    g_autofree char *time = tl_time_to_string(reading->time);
    g_autofree char *place =
        g_strdup_printf("%s/%u@%" G_GINT64_FORMAT, version->plan->source->name,
                        TL_POSITION_PARTITION(reading->position), TL_POSITION_OFFSET(reading->position));
    g_autoptr(GString) original = g_string_new(NULL);
    g_string_printf(original, "%s at %s: ", tag.data, time);
    tl_value_append(original, reading->value);
    TlReject reject = {
        "too_late",
        "the reading is more than repair_horizon behind, so the rows already written from then keep their "
        "values; replay the window that status names",
        place,
        {original->str, original->len}};
    shard->options.rejects.add(shard->options.rejects.user, &reject);
}

/* before is the newest reading that its tag had. One that is not late itself may be what earlier rows lean on. */
static inline gboolean
may_change_rows(const TlShard *shard, const TlReading *reading, TlTime before)
{
    TlTime previous = before < reading->time ? before : TL_TIME_MIN;
    return MAX(previous, reading->time - tl_journal_tag(&shard->journal, reading->tag)->look_ahead) <
           shard->progress.known;
}

static void
take_readings(void *user, TlReading *readings, size_t count)
{
    Intake *intake = user;
    TlShard *shard = intake->shard;
    for (const TlReading *reading = readings; intake->kind != TL_BLOCK_REPLAY && reading < readings + count;
         reading++) {
        TlLate *late = &g_array_index(shard->late, TlLate, reading->tag);
        if (G_UNLIKELY(late->first == TL_TIME_MAX))
            g_array_append_vals(intake->tags, &reading->tag, 1);
        late->first = MIN(late->first, reading->time);
        if (G_UNLIKELY(may_change_rows(shard, reading, late->before)))
            late->last = MAX(late->last, reading->time);
        if (G_UNLIKELY(reading->time < intake->horizon) && intake->kind == TL_BLOCK_LIVE)
            reject_too_late(shard, reading);
    }
    if (shard->cache != NULL)
        tl_view_add(shard->cache, readings, count);
}

/* The first row of share that a reading at time can change, where nothing is known of its neighbours. */
static TlTime
first_affected(const TlShare *share, TlTime time)
{
    return tl_reach_affected(share->plan, share->look_ahead, TL_TIME_MIN, time, TL_TIME_MAX).from;
}

/* All the rows before end share one cut, however few have changed, so that still older readings add no regions. */
static void
freeze(Intake *intake, const TlShare *share, TlTime end)
{
    TlProgress *progress = &intake->shard->progress;
    GArray *regions = progress->regions;
    TlRegion frozen = {.version = share->version, .state = TL_FROZEN, .cut = intake->cut, .known = progress->known};
    /* A checkpoint cannot grow without end. With an older cut, a replay may miss a row that it should remove. */
    if (tl_regions_count(regions, TL_FROZEN) >= FROZEN_REGIONS_MAX) {
        frozen = *tl_region(regions, tl_regions_find(regions, tl_regions_hull(regions, TL_FROZEN).to - 1));
        frozen.version = share->version;
    }
    tl_regions_change(regions, (TlWindow){TL_TIME_MIN, end}, TL_CLEAN, frozen);
}

static void
redo_frozen(TlProgress *progress, const TlShare *share, TlTime from)
{
    const GArray *regions = progress->regions;
    for (guint i = tl_regions_find(regions, from); i < regions->len; i++) {
        TlWindow window = tl_window_overlap(tl_region_window(regions, i), (TlWindow){from, TL_TIME_MAX});
        if (tl_region(regions, i)->state == TL_FROZEN && tl_region(regions, i)->version == share->version)
            progress->redo = tl_window_hull(progress->redo, window);
    }
}

/* The first row that can still be repaired. */
static TlTime
first_repairable(const Intake *intake, const TlShare *share)
{
    const TlShard *shard = intake->shard;
    /* A frame from before the horizon may still have to end, so frames stay repairable as far as the log reaches. */
    if (share->frames)
        return shard->progress.first_frame;
    /* So do other rows, once readings have often been too late: then only a trim of the log adds a frozen region. */
    gboolean often = tl_regions_count(shard->progress.regions, TL_FROZEN) >= CLAMP(shard->options.memory / 4096, 2, 24);
    return first_affected(share, often ? shard->progress.horizon : intake->horizon);
}

/* A late reading may lengthen, shorten or join the frame that is running when it happens. */
static gboolean
reach_frame_starts(TlShard *shard, TlShare *share, const gboolean *touched, TlTime *from, GError **error)
{
    g_autoptr(TlChoice) choice = tl_choice_new();
    for (guint32 place = 0; place < share->all.count; place++)
        if (touched[place])
            tl_choice_add(choice, share, place);
    g_autofree TlTime *starts = g_new(TlTime, choice->places->len);
    if (!tl_frame_starts(shard, share, choice, MIN(*from, shard->progress.known), starts, error))
        return FALSE;
    for (guint i = 0; i < choice->places->len; i++) {
        tl_dirt_add(share, g_array_index(choice->places, guint32, i), starts[i], TL_TIME_MIN);
        *from = MIN(*from, starts[i]);
    }
    return TRUE;
}

static gboolean
mark_share(Intake *intake, TlShare *share, GError **error)
{
    TlShard *shard = intake->shard;
    TlProgress *progress = &shard->progress;
    TlTime repairable = first_repairable(intake, share);
    TlTime earliest = TL_TIME_MAX;
    g_autofree gboolean *touched = share->frames ? g_new0(gboolean, share->all.count + 1) : NULL;
    for (guint i = 0; i < intake->tags->len; i++) {
        guint32 local = g_array_index(intake->tags, guint32, i);
        const TlLate *late = &g_array_index(shard->late, TlLate, local);
        TlShareTag *tag = tl_share_tag(share, local);
        TlTime previous = late->before < late->first ? late->before : TL_TIME_MIN;
        if (tag == NULL || MAX(previous, late->first - tag->look_ahead) >= progress->known)
            continue;
        TlTime from = tl_reach_affected(share->plan, tag->look_ahead, previous, late->first, TL_TIME_MAX).from;
        earliest = MIN(earliest, from);
        tag->last_late = MAX(tag->last_late, late->last);
        /* Past the horizon too: a region there that is dirty already is not frozen, so its repair must take this in. */
        for (guint32 user = tag->first_user; user < tag->first_user + tag->user_count; user++) {
            tl_dirt_add(share, share->users[user], from, TL_TIME_MIN);
            if (touched != NULL)
                touched[share->users[user]] = TRUE;
        }
    }
    if (earliest == TL_TIME_MAX)
        return TRUE;

    shard->changed_offset = progress->offset;
    gboolean too_late = earliest < (share->frames ? first_affected(share, intake->horizon) : repairable);
    if (too_late)
        freeze(intake, share, repairable);
    /* Where a frame began that was running then is no longer known. No reading is older than 1971. */
    redo_frozen(progress, share, too_late && share->frames ? 0 : earliest);
    earliest = MAX(earliest, repairable);
    if (share->frames && !reach_frame_starts(shard, share, touched, &earliest, error))
        return FALSE;
    TlRegion dirty = {.version = share->version, .state = TL_DIRTY, .cut = intake->cut, .known = progress->known};
    tl_regions_change(progress->regions, (TlWindow){earliest, TL_TIME_MAX}, TL_CLEAN, dirty);
    return TRUE;
}

static gboolean
has_written(const TlProgress *progress, guint version)
{
    for (guint i = 0; i < progress->regions->len; i++)
        if (tl_region(progress->regions, i)->version == version &&
            tl_region(progress->regions, i)->state != TL_UNWRITTEN)
            return TRUE;
    return FALSE;
}

static gboolean
mark(Intake *intake, GError **error)
{
    TlShard *shard = intake->shard;
    for (guint version = 0; version < shard->shares->len; version++)
        if (has_written(&shard->progress, version) && !mark_share(intake, tl_shard_share(shard, version), error))
            return FALSE;
    for (guint i = 0; i < intake->tags->len; i++)
        watch_tag(shard, g_array_index(intake->tags, guint32, i));
    return TRUE;
}

/* Whether readings at those times may belong in the shard's present view. */
static gboolean
could_outdate(const TlShard *shard, TlWindow times)
{
    TlTime look_ahead = 0;
    for (guint version = 0; version < shard->shares->len; version++)
        look_ahead = MAX(look_ahead, tl_shard_share(shard, version)->look_ahead);
    return !tl_window_is_empty(times) && times.from - look_ahead <= shard->present->covers.to;
}

static gboolean
take_records(Intake *intake, GError **error)
{
    TlShard *shard = intake->shard;
    for (TlRecord *record; (record = g_queue_peek_head(&shard->waiting)) != NULL;) {
        TlBlock block;
        if (!tl_block_open(&block, record->data, record->size, error))
            return FALSE;
        if (block.jobs > shard->jobs_known)
            break;
        intake->kind = block.kind;
        if (block.kind == TL_BLOCK_REPLAY)
            tl_sides_forget(shard, FALSE);
        else if (block.kind != TL_BLOCK_KEYFRAME && shard->present != NULL && could_outdate(shard, block.times))
            tl_sides_forget(shard, TRUE);
        if (block.kind != TL_BLOCK_KEYFRAME && !tl_clock_note(shard, block.notes, error))
            return FALSE;
        if (!tl_journal_take(&shard->journal, &shard->progress, g_queue_pop_head(&shard->waiting), &block,
                             take_readings, intake, error))
            return FALSE;
        if (shard->cache != NULL)
            tl_view_relieve(shard->cache);
    }
    return TRUE;
}

gboolean
tl_intake(TlShard *shard, GError **error)
{
    if (g_queue_is_empty(&shard->waiting))
        return TRUE;
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(guint32));
    Intake intake = {.shard = shard, .horizon = tl_clock_horizon(shard), .cut = tl_clock_cut(shard), .tags = tags};
    /* Frames are repaired for as long as nothing has been trimmed. */
    if (tl_shard_share(shard, shard->shares->len - 1)->frames && shard->progress.base.offset < 0)
        intake.horizon = TL_TIME_MIN;
    gboolean taken = take_records(&intake, error) && mark(&intake, error);
    g_rc_box_release(intake.cut);
    return taken;
}
