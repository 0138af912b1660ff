/* control_follower.h: the cluster's tasks, kept current from the control topic by a thread of its own.
 * It outlasts outages, and any thread may call it. */
#pragma once

#include "common/io/kafka.h"
#include "common/protocol/control.h"
#include "common/protocol/placement.h"

typedef struct TlControl TlControl;

/* Does not wait for Kafka. Creates the cluster's topics (control, status and logs) when they are missing.
 * changed, which may be NULL, is called on the follower's thread once the topic has first been read to its end, and
 * after each change. config must outlive the result. Fails only on a wrong configuration. */
TlControl *tl_control_follow(const TlConfig *config, void (*changed)(void *user), void *user, GError **error);
void tl_control_free(TlControl *control);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlControl, tl_control_free)

/* Whether the topic has been read to its end once. Until then there are no tasks. */
gboolean tl_control_ready(TlControl *control);

/* Waits until all that was committed before the call is known. kafka is from tl_kafka_open. */
gboolean tl_control_sync(TlControl *control, TlKafka *kafka, GError **error);

/* References to the records, by name. A record stays the same object until its task changes. */
GPtrArray *tl_control_tasks(TlControl *control);
TlTaskRecord *tl_control_task(TlControl *control, const char *name); /* NULL if there is none. */

/* Unpacks a version, with no I/O. placement may be NULL; *placement is NULL unless the task is sharded. */
TlBundle *tl_control_bundle(TlControl *control, const TlTaskRecord *record, guint number, TlPlacement **placement,
                            GError **error);

/* The same, compiled. */
TlVersion *tl_control_version(TlControl *control, const TlTaskRecord *record, guint number, GError **error);
void tl_control_version_free(TlVersion *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlVersion, tl_control_version_free)
