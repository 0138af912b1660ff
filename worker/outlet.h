/* outlet.h: sends rejects and other records for callers that cannot fail, and keeps the first error for the commit. */
#pragma once

#include "worker/loop.h"

typedef struct TlOutlet TlOutlet;

/* Borrows a transactional producer. With NULL it makes a plain one, when it first has something to send. */
TlOutlet *tl_outlet_new(TlLoop *loop, TlKafkaProducer *producer);
void tl_outlet_free(TlOutlet *outlet);

void tl_outlet_send(TlOutlet *outlet, const char *topic, guint partition, TlText key, TlText value);

/* Both write to the task's rejects topic. */
TlRejects tl_outlet_rejects(TlOutlet *outlet);
TlRejects tl_outlet_withdrawn(TlOutlet *outlet);

/* Call it before each commit. Fails if any sending has; with a plain producer, also waits until rejects are durable. */
gboolean tl_outlet_flush(TlOutlet *outlet, GError **error);

/* After the commit, moves the rejects' counts to the locked tally. TRUE if there were any. */
gboolean tl_outlet_count(TlOutlet *outlet, TlTally *tally);
