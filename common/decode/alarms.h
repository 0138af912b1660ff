/* alarms.h: records of events become the rows of the read "alarms". */
#pragma once

#include "common/decode/decoder.h"

/* Keeps the events of the source's points within its window, names their columns, and gives them to to->records. */
gboolean tl_alarms_give(const TlPlan *plan, const TlDecodeTo *to, const TlRows *events, const TlOrigins *origins,
                        GError **error);
