/* Tells a seed's story as it happens, for whoever has to find out why it went wrong. Times are seconds from its start.
 */
#include <math.h>
#include <stdio.h>

#include "tests/simulation/world.h"
#include "worker/shard/regions.h"

static double
seconds(TlTime time)
{
    return time <= 0 ? -INFINITY : time >= TL_TIME_MAX ? INFINITY : (double)(time - scenario_start) / TL_SECOND;
}

static void
trace_readings(void *user, TlReading *readings, size_t count)
{
    const TlNames *tags = tl_task_newest(&((World *)user)->task)->placement->tags;
    g_autoptr(GString) value = g_string_new(NULL);
    for (const TlReading *reading = readings; reading < readings + count; reading++) {
        tl_value_append(g_string_truncate(value, 0), reading->value);
        printf("    %s at %g: %s, from %u@%" G_GINT64_FORMAT "\n", tl_names_get(tags, reading->tag).data,
               seconds(reading->time), value->str, TL_POSITION_PARTITION(reading->position),
               TL_POSITION_OFFSET(reading->position));
    }
}

void
trace_record(World *world, guint shard, const Entry *entry)
{
    static const char *const kinds[] = {"live", "backfill", "replay", "keyframe"};
    TlBlock block;
    if (!world->traced ||
        !tl_block_open(&block, g_bytes_get_data(entry->bytes, NULL), g_bytes_get_size(entry->bytes), NULL))
        return;
    printf("shard %u is fed %s record %" G_GINT64_FORMAT "\n", shard, kinds[block.kind], entry->offset);
    tl_block_read(&block, trace_readings, world, NULL);
}

void
trace_checkpoint(const World *world, guint shard)
{
    static const char *const states[] = {"unwritten", "clean", "dirty", "frozen"};
    if (!world->traced)
        return;
    TlProgress progress;
    tl_progress_init(&progress);
    tl_progress_decode(&progress, world->shards[shard].checkpoint, NULL);
    printf("shard %u commits offset %" G_GINT64_FORMAT ": known %g, base %g, floor %" G_GINT64_FORMAT
           ", jobs done %u\n",
           shard, progress.offset, seconds(progress.known), seconds(progress.base.time), progress.floor,
           progress.jobs_done);
    for (guint i = 0; i < progress.regions->len; i++) {
        const TlRegion *region = tl_region(progress.regions, i);
        printf("    from %g: version %u, %s", seconds(region->from), region->version, states[region->state]);
        if (region->cut != NULL)
            printf(" at offset %" G_GINT64_FORMAT ", known %g", region->cut->offset, seconds(region->known));
        putchar('\n');
    }
    tl_progress_clear(&progress);
}

void
trace_change(const World *world, TlChange change, const char *row)
{
    static const char *const verbs[] = {[TL_ADD] = "add", [TL_REPLACE] = "replace", [TL_REMOVE] = "remove"};
    if (world->traced)
        printf("%s%s\n", verbs[change], row);
}
