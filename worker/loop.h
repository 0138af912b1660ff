/* loop.h: a thread that does one job of one task, on the partitions that a consumer group gives this worker.
 *
 * The loop keeps the membership, follows the task's record, and deals with every failure; a TlLoopKind does the job.
 * The kind's state holds all that is not committed. It exists only while the loop has partitions and is not paused.
 * After a transient error the loop frees it, backs off, and opens another, which starts from what was committed. After
 * any other error the loop leaves its group, says why, and waits for the task's record to change. */
#pragma once

#include "common/io/kafka_group.h"
#include "common/io/kafka_producer.h"
#include "common/sink/sink.h"
#include "worker/running.h"
#include "worker/task.h"

/* How often work is called when nothing has just happened, and how long passes between commits when live and when
 * behind. */
enum {
    TL_LOOP_TICK = 250 * TL_MILLISECOND,
    TL_COMMIT_LIVE = 100 * TL_MILLISECOND,
    TL_COMMIT_BEHIND = 1000 * TL_MILLISECOND,
};

/* What a kind may use, on the loop's thread. */
typedef struct {
    TlRunningTask *running;
    TlHost *host;
    TlTaskRecord *record;
    TlTask task;               /* Grows with the record, between calls. */
    const TlPlan *plan;        /* Of the newest version. */
    TlDestination destination; /* The state is opened anew when it changes. */
    char *topic;               /* The group's. */
    TlKafkaGroup *group;
    TlBell bell; /* Ends the loop's sleep. */
} TlLoop;

typedef struct {
    const char *group;     /* TL_ROUTE_GROUP or TL_SHARD_GROUP. */
    gboolean reads_source; /* Otherwise the group shares out the work topic. */
    void *(*open)(TlLoop *loop, GError **error);
    /* Takes on partitions (guint), with nothing uncommitted, and calls tl_kafka_group_start for each. */
    gboolean (*start)(void *state, const GArray *partitions, GError **error);
    /* Lets a partition go, after a commit. Without it, the state is opened anew at every change of partitions. */
    void (*drop)(void *state, guint partition);
    TlKafkaTake take;
    /* Follows each poll, and commits when that is due. It may lower *wait, the longest sleep before the next call. */
    gboolean (*work)(void *state, TlTime *wait, GError **error);
    /* Commits what is in hand now: partitions are about to change, or the loop to pause or end. */
    gboolean (*commit)(void *state, GError **error);
    void (*free)(void *state);
} TlLoopKind;

extern const TlLoopKind tl_route_loop, tl_shard_loop;

/* number tells it from the task's other loops. */
TlLoop *tl_loop_start(TlRunningTask *running, const TlLoopKind *kind, guint number);

/* These four are for the worker's thread. A loop that has ended rings the host's bell, and may then be freed. */
void tl_loop_wake(TlLoop *loop);
void tl_loop_end(TlLoop *loop, gboolean commit);
gboolean tl_loop_ended(TlLoop *loop);
void tl_loop_free(TlLoop *loop);

/* For long work: whether the loop has been asked to end. */
gboolean tl_loop_ending(TlLoop *loop);

/* For the state's transactional producer. The id lives as long as the loop, and fences the last state's producer. */
TlKafkaProducerOptions tl_loop_producer_options(TlLoop *loop);

/* Call it after each commit, with the monotonic time at which that began. */
void tl_loop_committed(TlLoop *loop, gint64 began);

/* Whether interval has passed since the last commit. If not, lowers *wait to what remains. */
gboolean tl_loop_commit_due(TlLoop *loop, TlTime interval, TlTime *wait);
