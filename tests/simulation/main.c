/* Runs seeded stories of a cluster under faults, and compares each one's target with the bounded run.
 *
 *   simulation FIRST_SEED COUNT [trace | no-fence | short-repairs]
 *
 * The last two break the system on purpose, to show that the simulation notices. */
#include <stdio.h>

#include "common/engine/reach.h"
#include "tests/simulation/world.h"

enum {
    ACTIONS = 400,
    SETTLING_ROUNDS = 60,
    STEPS_MAX = 20000,
    VERSIONS_MAX = 4
};

static gboolean short_repairs;

/* The linker sends every call of tl_reach_affected here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(tl_reach_affected) __real_tl_reach_affected, __wrap_tl_reach_affected;

TlWindow
__wrap_tl_reach_affected(const TlPlan *plan, TlTime look_ahead, TlTime previous, TlTime time, TlTime next)
{
    return __real_tl_reach_affected(plan, look_ahead, previous, time, short_repairs ? time + 1 : next);
}
// NOLINTEND(bugprone-reserved-identifier)

static TlTime
draw_skew(World *world)
{
    return world->scenario.punctual || !one_in(world, 5) ? 0 : ((TlTime)draw(world, 80) - 40) * TL_SECOND;
}

/* Whoever held the partitions before is not told, and finds out at its next commit. */
static void
rebalance(World *world)
{
    Router *router = &world->routers[draw(world, ROUTERS)];
    guint mask = draw(world, 1U << world->partition_count);
    if (one_in(world, 2))
        router_stop(router);
    for (guint partition = 0; partition < world->partition_count; partition++) {
        gboolean held = FALSE;
        for (guint i = 0; i < ROUTERS; i++)
            held |= &world->routers[i] != router && router_holds(&world->routers[i], partition);
        mask |= (held ? 0U : 1U) << partition;
    }
    router->skew = draw_skew(world);
    router_reassign(router, mask);
}

static void
act_on_router(World *world)
{
    Router *router = &world->routers[draw(world, ROUTERS)];
    if (one_in(world, router->router == NULL ? 3 : 25)) {
        rebalance(world);
        return;
    }
    router_read(router, 1 + draw(world, 20));
    if (!one_in(world, 3))
        router_commit(router);
}

static void
act_on_shard(World *world)
{
    guint shard = draw(world, world->scenario.shards);
    Owner *owner = &world->owners[shard][draw(world, OWNERS)];
    gboolean owned = FALSE;
    for (Owner *other = world->owners[shard]; other < world->owners[shard] + OWNERS; other++) {
        gboolean current = other->shard != NULL && other->epoch == world->shards[shard].epoch;
        owned |= current;
        if (current && !one_in(world, 6))
            owner = other;
    }
    if (!owned || one_in(world, 30)) {
        owner->skew = draw_skew(world);
        owner_start(owner);
    }
    owner_feed(owner, 1 + draw(world, 12));
    for (guint left = 1 + draw(world, 4); left > 0 && owner_step(owner); left--)
        continue;
    if (!one_in(world, 3))
        owner_commit(owner, !one_in(world, 20));
}

static TlWindow
draw_window(World *world)
{
    TlTime from = world->now - draw(world, 400) * TL_SECOND;
    return (TlWindow){from, from + (1 + draw(world, 300)) * TL_SECOND};
}

static void
act(World *world, gboolean changes)
{
    guint luck = draw(world, 400);
    world->now += draw(world, 3) * (TL_SECOND / 2);
    if (luck < 100)
        scenario_publish(world);
    else if (luck < 220)
        act_on_router(world);
    else if (luck < 392)
        act_on_shard(world);
    else if (luck < 394)
        world->now += draw(world, 90) * TL_SECOND;
    else if (luck < 395 && world->partition_count < PARTITIONS_MAX && !world->scenario.punctual)
        world->partition_count++;
    else if (luck < 398 && changes && world->task.versions->len < VERSIONS_MAX)
        scenario_add_version(world);
    else if (changes && world->task.rewritable)
        scenario_add_replay(world, draw_window(world), NULL);
}

static gboolean
is_settled(const World *world, const TlShardStatus *status)
{
    for (guint partition = 0; partition < world->partition_count; partition++)
        if (partition >= status->partition_count || status->routed[partition] < world->partitions[partition].log.end)
            return FALSE;
    return !status->history && status->jobs_done == world->task.jobs->len && status->settled >= status->newest &&
           status->clean_offset == status->offset;
}

/* The faults stop. Whatever the shards' status then calls settled must be right. */
static void
settle(World *world)
{
    Router *router = &world->routers[0];
    world->now += 2 * TL_MINUTE;
    router->skew = 0;
    router_start(router, G_MAXUINT);
    for (guint shard = 0; shard < world->scenario.shards; shard++) {
        Owner *owner = &world->owners[shard][0];
        owner->skew = 0;
        if (owner->shard == NULL || owner->epoch != world->shards[shard].epoch)
            owner_start(owner);
    }
    for (guint round = 0; round < SETTLING_ROUNDS && world->failure == NULL; round++) {
        gboolean settled = TRUE;
        world->now += 3 * TL_SECOND;
        router_read(router, G_MAXUINT);
        router_commit(router);
        for (guint shard = 0; shard < world->scenario.shards && world->failure == NULL; shard++) {
            Owner *owner = &world->owners[shard][0];
            owner_feed(owner, G_MAXUINT);
            for (guint steps = 0; owner_step(owner) && world->failure == NULL; steps++)
                if (steps == STEPS_MAX)
                    world_fail(world, "shard %u is busy without end", shard);
            owner_commit(owner, TRUE);
            settled &= owner->shard != NULL && is_settled(world, tl_shard_status(owner->shard));
        }
        if (settled)
            return;
    }
    world_fail(world, "the task does not settle");
}

static void
finish(World *world)
{
    settle(world);
    verdict_check(world);
    TlWindow redo = verdict_redo(world);
    if (!tl_window_is_empty(redo) && world->task.rewritable && world->failure == NULL) {
        if (!world->scenario.short_horizon)
            world_fail(world, "a window is left to redo, though no reading was too late");
        scenario_add_replay(world, redo, NULL);
        settle(world);
        if (!tl_window_is_empty(verdict_redo(world)))
            world_fail(world, "a replay has left a window to redo");
        verdict_check(world);
    }
    if (one_in(world, 8) && !world->scenario.per_asset && world->failure == NULL) {
        TlWindow window = draw_window(world);
        scenario_add_replay(world, window, "copy");
        settle(world);
        verdict_check_copy(world, "copy", window);
        verdict_check(world);
    }
}

static gboolean
run_seed(guint32 seed, const char *option, guint64 *rows, guint64 *rewrites)
{
    World *world = world_new(seed);
    world->fenced = g_strcmp0(option, "no-fence") != 0;
    world->traced = g_strcmp0(option, "trace") == 0;
    scenario_draw(world);
    scenario_publish_history(world);
    scenario_add_version(world);
    gboolean changes = one_in(world, 2);
    for (guint left = draw(world, ACTIONS) + 20; left > 0 && world->failure == NULL; left--)
        act(world, changes);
    finish(world);

    gboolean passed = world->failure == NULL;
    const Scenario *scenario = &world->scenario;
    if (!passed)
        printf("seed %u (kind %u, %s, %s horizon, %u jobs): %s\n", seed, scenario->kind,
               tl_mode_names[world->task.mode], scenario->short_horizon ? "short" : "long", world->task.jobs->len,
               world->failure);
    *rows += g_hash_table_size(world->target);
    *rewrites += world->rewrites;
    world_free(world);
    return passed;
}

int
main(int count, char **arguments)
{
    if (count < 3) {
        fprintf(stderr, "usage: simulation FIRST_SEED COUNT [trace | no-fence | short-repairs]\n");
        return 2;
    }
    guint32 first = (guint32)g_ascii_strtoull(arguments[1], NULL, 10),
            seeds = (guint32)g_ascii_strtoull(arguments[2], NULL, 10);
    short_repairs = g_strcmp0(arguments[3], "short-repairs") == 0;
    guint failed = 0;
    guint64 rows = 0, rewrites = 0;
    for (guint32 seed = first; seed < first + seeds; seed++)
        failed += !run_seed(seed, arguments[3], &rows, &rewrites);
    printf("%u seeds, %u wrong; %" G_GUINT64_FORMAT " rows, %" G_GUINT64_FORMAT " rewrites\n", seeds, failed, rows,
           rewrites);
    return failed > 0;
}
