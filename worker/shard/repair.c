#include "worker/shard/repair.h"

#include "worker/shard/difference.h"
#include "worker/shard/dirt.h"
#include "worker/shard/reopened.h"

#define SHORTEST_PAUSE (100 * TL_MILLISECOND)
#define LONGEST_PAUSE (4 * TL_SECOND)

/* What late readings did to written rows can only be reported. Rows that time has completed since are still added. */
static gboolean
write_unrewritable(TlShard *shard, const TlSide *old, const TlSide *new, TlWindow rows, GError **error)
{
    TlSide then = *new;
    then.known = old->known;
    if (old->cut->offset < shard->changed_offset &&
        !tl_difference_write(shard, old, &then, rows, (TlDifference){.writing = TL_WRITE_NOTHING}, error))
        return FALSE;
    if (!new->share->provisional)
        return TRUE;
    if (!tl_difference_write(shard, &then, new, rows, (TlDifference){.writing = TL_WRITE_ADDITIONS}, error))
        return FALSE;
    tl_reopened_settle(shard, new, rows);
    return TRUE;
}

/* Repairs a piece of the region, whose end comes nearer if it is more than a step's worth. */
static gboolean
repair_piece(TlShard *shard, const TlRegion *region, TlWindow *piece, GError **error)
{
    TlShare *share = tl_shard_share(shard, region->version);
    TlWindow rows = *piece;
    g_autoptr(TlChoice) loaded = tl_dirt_choose(share, &rows);
    if (loaded->places->len == 0)
        return TRUE;
    TlSide new = {.share = share, .choice = loaded, .known = shard->progress.known};
    TlTime wanted_to = rows.to;
    if (!tl_side_load(shard, &new, &rows, error))
        return FALSE;
    if (rows.to < wanted_to)
        piece->to = rows.to;

    TlSlice slice = tl_side_slice(shard, &new);
    tl_dirt_narrow(share, loaded, &slice);
    g_autoptr(TlChoice) choice = tl_dirt_choose(share, &rows);
    if (choice->places->len == 0)
        return TRUE;
    TlSide old = {.share = share, .choice = choice, .cut = region->cut, .known = region->known};
    new.choice = choice;
    wanted_to = rows.to;
    if (!tl_side_load(shard, &old, &rows, error))
        return FALSE;
    if (rows.to < wanted_to)
        piece->to = rows.to;
    if (!shard->options.task->rewritable)
        return write_unrewritable(shard, &old, &new, rows, error);
    return tl_difference_write(shard, &old, &new, rows, (TlDifference){.writing = TL_WRITE_CHANGES}, error);
}

static gboolean
repair(TlShard *shard, guint number, TlTime *cursor, GError **error)
{
    GArray *regions = shard->progress.regions;
    guint version = tl_region(regions, number)->version;
    TlWindow piece = tl_window_overlap(tl_region_window(regions, number), (TlWindow){*cursor, TL_TIME_MAX});
    if (!repair_piece(shard, tl_region(regions, number), &piece, error))
        return FALSE;
    tl_regions_set(regions, piece, version, TL_CLEAN);
    tl_dirt_remove(tl_shard_share(shard, version), piece);
    if (tl_regions_count(regions, TL_DIRTY) == 0)
        for (version = 0; version < shard->shares->len; version++)
            tl_dirt_clear(tl_shard_share(shard, version));
    *cursor = piece.to;
    return TRUE;
}

/* The first dirty region that ends after time; or, to free room in the checkpoint, the narrowest. */
static guint
choose_region(const GArray *regions, TlTime time, gboolean narrowest)
{
    guint chosen = TL_NONE;
    TlTime least = G_MAXINT64;
    for (guint i = 0; i < regions->len; i++) {
        TlWindow window = tl_region_window(regions, i);
        TlTime cost = narrowest ? window.to - window.from : window.from;
        if (tl_region(regions, i)->state == TL_DIRTY && (narrowest || window.to > time) && cost < least) {
            chosen = i;
            least = cost;
        }
    }
    return chosen;
}

/* Waiting lets a burst gather, and spares rows that keep changing from being rewritten at every reading. */
static gboolean
sweep_is_due(TlShard *shard)
{
    const GArray *regions = shard->progress.regions;
    if (tl_shard_share(shard, tl_region(regions, choose_region(regions, TL_TIME_MIN, FALSE))->version)->provisional)
        return TRUE;
    if (shard->sweep.due_at == 0) {
        gboolean soon_again = shard->now - shard->sweep.ended_at < 2 * LONGEST_PAUSE;
        shard->sweep.pause = soon_again ? CLAMP(2 * shard->sweep.pause, SHORTEST_PAUSE, LONGEST_PAUSE) : SHORTEST_PAUSE;
        shard->sweep.due_at = MAX(shard->now + SHORTEST_PAUSE, shard->sweep.ended_at + shard->sweep.pause);
    }
    return shard->now >= shard->sweep.due_at || shard->now < shard->sweep.due_at - LONGEST_PAUSE;
}

gboolean
tl_repair_step(TlShard *shard, gboolean *busy, GError **error)
{
    const GArray *regions = shard->progress.regions;
    guint dirty = tl_regions_count(regions, TL_DIRTY);
    TlTime start = TL_TIME_MIN;
    *busy = dirty >= TL_DIRTY_REGIONS_MAX;
    if (*busy)
        return repair(shard, choose_region(regions, TL_TIME_MIN, TRUE), &start, error);
    if (!shard->sweep.running && dirty > 0 && sweep_is_due(shard)) {
        shard->sweep.running = TRUE;
        shard->sweep.cursor = TL_TIME_MIN;
    }
    if (!shard->sweep.running)
        return TRUE;

    guint number = choose_region(regions, shard->sweep.cursor, FALSE);
    if (number != TL_NONE && !repair(shard, number, &shard->sweep.cursor, error))
        return FALSE;
    /* The live rows may have been waiting for this piece. */
    *busy = TRUE;
    shard->sweep.running = choose_region(regions, shard->sweep.cursor, FALSE) != TL_NONE;
    if (!shard->sweep.running) {
        shard->sweep.ended_at = shard->now;
        shard->sweep.due_at = 0;
    }
    return TRUE;
}
