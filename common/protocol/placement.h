/* placement.h: which shard has each match of a version, and which shards need each tag.
 *
 * A task numbers its tags once for all its versions, and a shard that has needed a tag keeps getting it, so that an
 * older version can still repair its rows. */
#pragma once

#include "common/plan/plan.h"

typedef struct {
    guint shard_count;
    guint32 match_count;
    guint16 *match_shards;
    TlNames *tags;  /* Of this version and all before it. */
    guint32 *needs; /* Tag t goes to the shards need_shards[needs[t]] up to need_shards[needs[t + 1]]. */
    guint16 *need_shards;
    guint32 plan_tag_count;
    guint32 *plan_tags;  /* The task's number for each of the plan's tags. */
    TlNames *identities; /* Of the matches of this version and all before it, hashed. */
    guint16 *identity_shards;
} TlPlacement;

/* Spreads the plan's matches evenly. Those that an earlier version had stay where they were, so that two shards never
 * write one key. before is NULL for the first version. */
TlPlacement *tl_placement_new(const TlPlan *plan, const TlPlacement *before);
void tl_placement_free(TlPlacement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlPlacement, tl_placement_free)

GBytes *tl_placement_encode(const TlPlacement *placement);
TlPlacement *tl_placement_decode(GBytes *bytes, GError **error);

/* A version as workers hold it. */
typedef struct {
    TlPlan *plan;
    TlPlacement *placement;
} TlVersion;
