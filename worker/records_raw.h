/* records_raw.h: the "raw" read as a stream: each reading of a chosen point is a record, as it comes. */
#pragma once

#include "common/decode/decoder.h"

typedef struct TlRawRecords TlRawRecords;

/* Changes to, so that a decoder's readings reach the records function that it had. */
TlRawRecords *tl_raw_records_new(const TlPlan *plan, TlDecodeTo *to);
void tl_raw_records_free(TlRawRecords *raw);

/* FALSE once that function has failed, which a decoder of readings cannot pass on. */
gboolean tl_raw_records_check(const TlRawRecords *raw, GError **error);
