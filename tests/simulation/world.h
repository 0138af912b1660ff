/* world.h: one seed's cluster. The routers and shards are the real ones; Kafka, the target and the clocks are made up.
 */
#pragma once

#include "worker/route.h"
#include "worker/shard.h"

enum {
    PARTITIONS_MAX = 4,
    SHARDS_MAX = 3,
    ROUTERS = 3,
    OWNERS = 3
};

typedef struct {
    gint64 offset;
    TlTime arrival;
    GBytes *bytes;
} Entry;

/* Offsets have gaps, as transaction markers leave them. */
typedef struct {
    GArray *entries;
    gint64 start, end;
} Log;

typedef struct {
    Log log;
    guint generation; /* Raised at each rebalance; only its holder can commit. */
    gint64 committed;
    char *state;
} Partition;

typedef struct {
    Log log;
    guint epoch;
    GBytes *checkpoint;
} Shard;

/* How the task and its input are drawn. */
typedef struct {
    guint kind, shards;
    gboolean punctual;      /* After the history, no reading comes later than lateness allows. */
    gboolean short_horizon; /* So that the work topic is trimmed, and readings can be too late. */
    gboolean per_asset;
    TlTime lateness;
    size_t memory;
} Scenario;

typedef struct World World;

/* A worker's hold on some source partitions. It lives on after it has lost them, as a frozen process would. */
typedef struct {
    World *world;
    TlRouter *router;
    guint generations[PARTITIONS_MAX]; /* 0 where it holds none. */
    guint next[PARTITIONS_MAX];        /* In the log's entries. */
    GPtrArray *sent[SHARDS_MAX];       /* GBytes of the open transaction. */
    TlTime skew;
} Router;

/* The same for a shard. */
typedef struct {
    TlSink sink;
    World *world;
    TlShard *shard;
    guint number, epoch;
    GPtrArray *staged;
    TlTime skew;
} Owner;

struct World {
    GRand *random;
    gboolean fenced, traced;
    char *failure;
    TlTime now;
    Scenario scenario;
    TlTask task;

    guint partition_count;
    Partition partitions[PARTITIONS_MAX];
    Shard shards[SHARDS_MAX];
    GHashTable *target; /* A row's target and key, to the row. */
    guint64 rewrites;
    Router routers[ROUTERS];
    Owner owners[SHARDS_MAX][OWNERS];
};

static inline guint
draw(World *world, guint below)
{
    return (guint)g_rand_int_range(world->random, 0, (gint32)below);
}

static inline gboolean
one_in(World *world, guint odds)
{
    return draw(world, odds) == 0;
}

/* world.c */
World *world_new(guint32 seed);
void world_free(World *world);
void world_fail(World *world, const char *format, ...) G_GNUC_PRINTF(2, 3);
void log_append(World *world, Log *log, GBytes *bytes);

/* scenario.c: the task and its readings. */
void scenario_draw(World *world);
void scenario_add_version(World *world);
void scenario_add_replay(World *world, TlWindow window, const char *into);
void scenario_publish_history(World *world);
void scenario_publish(World *world);
extern const TlTime scenario_start;

/* routers.c */
void router_start(Router *router, guint partition_mask);
void router_reassign(Router *router, guint partition_mask); /* In good order: it commits, and goes on. */
void router_stop(Router *router);
gboolean router_holds(const Router *router, guint partition);
void router_read(Router *router, guint most);
void router_commit(Router *router);

/* owners.c */
void owner_start(Owner *owner);
void owner_stop(Owner *owner);
void owner_feed(Owner *owner, guint most);
gboolean owner_step(Owner *owner); /* Whether it has more to do. */
void owner_commit(Owner *owner, gboolean hears_back);

/* target.c */
extern const TlSinkOps target_ops;
char *target_key(const TlPlan *plan, const TlRows *rows, size_t row, const char *target);
char *target_row(const TlRows *rows, size_t row);
void target_change_free(void *change);
void target_apply(World *world, GPtrArray *staged);

/* trace.c: silent unless the world is traced. */
void trace_record(World *world, guint shard, const Entry *entry);
void trace_checkpoint(const World *world, guint shard);
void trace_change(const World *world, TlChange change, const char *row);

/* verdict.c: compares the target with bounded runs. */
TlWindow verdict_redo(const World *world);
void verdict_check(World *world);
void verdict_check_copy(World *world, const char *into, TlWindow window);

/* The target is what is judged, so rejects go nowhere. */
void world_drop_reject(void *user, const TlReject *reject);
#define DROPPED_REJECTS ((TlRejects){world_drop_reject, NULL})
