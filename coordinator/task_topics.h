/* task_topics.h: what one life of a task has of its own in Kafka. */
#pragma once

#include "coordinator/cluster.h"

gboolean tl_task_topics_create(TlCluster *cluster, const TlTaskRecord *record, GError **error);
gboolean tl_task_topics_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error);

/* Waits a while for the workers to leave them. */
gboolean tl_task_groups_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error);
gboolean tl_task_reports_delete(TlCluster *cluster, const TlTaskRecord *record, GError **error);
