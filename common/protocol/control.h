/* control.h: the records of the control topic, and the names of all that a cluster keeps in Kafka.
 *
 * The topic is compacted and has one partition. Coordinators write it, a transaction for each change:
 *   task/NAME                           the task's record, as JSON; a tombstone deletes the task
 *   version/INCARNATION/NUMBER/CHUNK    a piece of a version (bundle.h), written before the record that names it */
#pragma once

#include "common/protocol/job.h"

typedef enum {
    TL_TASK_SHARDED, /* Readings on a topic go through the work topic to shards. */
    TL_TASK_DIRECT,  /* Records on a topic, with no pattern: the source's partitions are the shards. */
    TL_TASK_RUN,     /* Bounded, scheduled, or not from a topic: one worker runs it as `tagloom run` would. */
} TlTaskKind;

extern const char *const tl_task_kind_names[]; /* By TlTaskKind, NULL-terminated. */

TlTaskKind tl_task_kind(const TlPlan *plan);

typedef struct {
    TlTime applied; /* The bundle's now. */
    char *digest;   /* tl_bundle_digest */
    guint chunk_count;
} TlVersionRecord;

/* A counted reference, read-only once shared. The members down to history_ends never change within an incarnation. */
typedef struct {
    char *name;
    char *incarnation; /* Letters and digits that tell this life of the task from all others. */
    TlTaskKind kind;
    guint shards;         /* Partitions of the work topic: 1 unless the task is sharded. */
    char *topic;          /* The source; NULL if that is not a topic. */
    GArray *history_ends; /* gint64 by source partition: its end at the first apply. */

    guint64 revision; /* Rises with every change. A task that stopped on an error tries again when it does. */
    char *collection;
    gboolean paused;
    GArray *versions;     /* TlVersionRecord */
    GArray *jobs;         /* TlJob */
    guint triggers;       /* How many runs `tagloom trigger` has asked for. */
    guint64 gap_revision; /* The revision that the last `resume --accept-gap` made, or 0. */
} TlTaskRecord;

/* With empty arrays, and all else zero. */
TlTaskRecord *tl_task_record_new(void);
TlTaskRecord *tl_task_record_ref(TlTaskRecord *record);
void tl_task_record_unref(TlTaskRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlTaskRecord, tl_task_record_unref)

GBytes *tl_task_record_encode(const TlTaskRecord *record);
TlTaskRecord *tl_task_record_decode(TlText bytes, GError **error);

#define TL_TASK_KEY_PREFIX "task/"
char *tl_chunk_key(const TlTaskRecord *record, guint version, guint chunk);

/* The cluster's topics, each with one partition. Whichever role starts first creates them. */
#define TL_CONTROL_TOPIC "control" /* Compacted. */
#define TL_STATUS_TOPIC "status"   /* Compacted: the workers' reports. */
#define TL_LOG_TOPIC "logs"        /* Kept for a week, and keyed by incarnation. */

/* A task's topics, which apply creates and delete removes. */
#define TL_WORK_TOPIC "work"              /* A partition per shard; only shards trim it. */
#define TL_REJECT_TOPIC "rejects"         /* Compacted, with one partition. */
#define TL_CHECKPOINT_TOPIC "checkpoints" /* Compacted, with a partition per shard. */

/* The size of message that the work topic must take. */
enum {
    TL_WORK_MESSAGE_MAX = 64 << 20
};

/* A task's consumer groups, which delete removes. */
#define TL_ROUTE_GROUP "route" /* Shares out the source's partitions. */
#define TL_SHARD_GROUP "shard" /* Shares out the work topic's, and so picks the worker of a TL_TASK_RUN. */

/* "CLUSTER.PART", and "CLUSTER.TASK.INCARNATION.PART" with the task's name made fit for Kafka. Transactional ids are
 * made in the same way, so that one ACL on the prefix covers everything. The caller frees them. */
char *tl_cluster_name(const char *cluster, const char *part);
char *tl_task_name(const char *cluster, const TlTaskRecord *record, const char *part);
