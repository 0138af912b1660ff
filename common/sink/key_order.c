#include "common/sink/key_order.h"

#include "common/base/error.h"

TlKeyOrder
tl_key_order(const TlPlan *plan, const TlDestination *destination, guint partitions)
{
    TlEndpointType type = destination->endpoint->type;
    gboolean adds_beside = plan->writes_back && type == TL_ENDPOINT_POSTGRES && destination->mode == TL_MODE_INSERT;
    if (!plan->keyed || partitions <= 1 || plan->cluster.partitioned_by_key || adds_beside ||
        (type != TL_ENDPOINT_POSTGRES && type != TL_ENDPOINT_KAFKA))
        return TL_KEY_ORDER_SETTLED;
    if (!plan->key_marked)
        return TL_KEY_ORDER_BY_MESSAGE_KEY;
    return type == TL_ENDPOINT_KAFKA || destination->mode == TL_MODE_REPLACE ? TL_KEY_ORDER_MERGED
                                                                             : TL_KEY_ORDER_UNKNOWN;
}

gboolean
tl_key_order_refuse(const TlPlan *plan, TlKeyOrder order, GError **error)
{
    return tl_fail(
        error, TL_ERROR_INVALID,
        "the topic \"%s\" has several partitions%s, so which of two rows with one key is kept would depend on "
        "timing. If no key comes on more than one partition, say so with \"partitioned_by_key\": true in the "
        "task; otherwise apply it anew with %sa \"schedule\"",
        plan->source->name, order == TL_KEY_ORDER_BY_MESSAGE_KEY ? " and a message with no Kafka key" : "",
        order == TL_KEY_ORDER_BY_MESSAGE_KEY ? "" : "the mode \"replace\", or ");
}
