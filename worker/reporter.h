/* reporter.h: sends a worker's reports and log lines from a thread of its own, so that no task waits for them.
 * Through an outage it keeps only the newest report of each key. Any thread may call it. */
#pragma once

#include "common/io/config.h"
#include "common/protocol/report.h"

typedef struct TlReporter TlReporter;

/* Does no I/O. Both arguments must outlive it. */
TlReporter *tl_reporter_new(const TlConfig *config, const char *worker_id, GError **error);
void tl_reporter_free(TlReporter *reporter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlReporter, tl_reporter_free)

/* Sends what is left, unless Kafka is known to be down. Nothing is sent after it. */
void tl_reporter_flush(TlReporter *reporter);

/* Fills in the worker and the time. */
void tl_reporter_send(TlReporter *reporter, TlReport *report);

/* Sends a tombstone for the report's key. */
void tl_reporter_retract(TlReporter *reporter, TlReport *report);

void tl_reporter_log(TlReporter *reporter, const char *incarnation, const char *level, const char *message);

/* Whether the last sending reached Kafka. */
gboolean tl_reporter_connected(TlReporter *reporter, GError **error);
