/* cluster.h: a coordinator's hold on the cluster, all of whose state is in Kafka. Any thread may call it.
 *
 * Coordinators need no leader. To make a change, one takes the control topic's transactional id, which fences any
 * other that is making one; reads the topic to its end; and commits. One that was fenced starts again. */
#pragma once

#include "common/io/control_follower.h"
#include "coordinator/answer.h"
#include "coordinator/board.h"

typedef struct {
    const TlConfig *config;
    TlKafka *kafka;
    TlControl *control;
    TlBoard *board;
    GMutex changing;
} TlCluster;

/* Does not wait for Kafka. */
TlCluster *tl_cluster_new(const TlConfig *config, GError **error);
void tl_cluster_free(TlCluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlCluster, tl_cluster_free)

/* Waits until the tasks and reports are as Kafka has them now. */
gboolean tl_cluster_sync(TlCluster *cluster, GError **error);

/* Syncs, and gives a reference to the task. The refusal suggests the nearest name. */
TlTaskRecord *tl_cluster_task(TlCluster *cluster, const char *name, GError **error);

/* The source's offsets, as tl_kafka_offsets gives them; none if it is not a topic or does not exist yet. */
GArray *tl_cluster_source_offsets(TlCluster *cluster, const TlTaskRecord *record, gint64 at, GError **error);

typedef struct {
    /* A copy of the task to change, with its revision raised. NULL for a task that is new, until the editor sets it. */
    TlTaskRecord *record;
    GPtrArray *chunks; /* The editor's to set, with a reference: those of a version that it appended. */
    gboolean unchanged, deleted;
} TlEdit;

typedef gboolean (*TlEditor)(TlCluster *cluster, TlEdit *edit, void *user, GError **error);

/* Calls editor, maybe more than once, and commits what it did. Gives a reference to the task as it now is, or as it
 * last was. Unless creates, the task must exist. */
TlTaskRecord *tl_cluster_change(TlCluster *cluster, const char *name, gboolean creates, TlEditor editor, void *user,
                                GError **error);
