/* key_order.h: whether workers that share out a topic's partitions write keyed records as one run would.
 *
 * Of two rows with one key, a run lets the partition decide and then the offset. Workers read partitions side by side,
 * so they agree with it while each key stays in one partition. Where that is not known, one worker must read them all.
 */
#pragma once

#include "common/sink/sink.h"

typedef enum {
    TL_KEY_ORDER_SETTLED,
    /* The key holds a tag or a source of events, which stays in its partition if the messages have Kafka keys. */
    TL_KEY_ORDER_BY_MESSAGE_KEY,
    TL_KEY_ORDER_MERGED, /* One worker reads every partition, and remembers which gave each key. */
    /* The first row of a key stays, and could not be told from someone else's when a lower partition brings its own. */
    TL_KEY_ORDER_UNKNOWN,
} TlKeyOrder;

/* For a task without a pattern, on a topic of so many partitions. */
TlKeyOrder tl_key_order(const TlPlan *plan, const TlDestination *destination, guint partitions);

/* Sets a TL_ERROR_INVALID that says what to do about an order that is not settled. Returns FALSE. */
gboolean tl_key_order_refuse(const TlPlan *plan, TlKeyOrder order, GError **error);
