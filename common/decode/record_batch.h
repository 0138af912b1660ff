/* record_batch.h: records with any fields become a batch of rows, with a column for each field that one of them has. */
#pragma once

#include "common/decode/decoding.h"

typedef struct TlRecordBatch TlRecordBatch;

TlRecordBatch *tl_record_batch_new(TlDecoding *decoding);
void tl_record_batch_free(TlRecordBatch *batch);

/* Types that the source's format declares, as TlColumn; "definition" overrides them. Copies the array, and borrows the
 * names. Flush first. */
void tl_record_batch_declare(TlRecordBatch *batch, const GArray *columns);

/* A record is begun, given its fields, and ended. It may be flushed by the next begin, unless that continues its
 * message and the task collects. Until then the batch borrows the item's origin and the fields' text. */
void tl_record_batch_begin(TlRecordBatch *batch, TlItem item, gboolean continues_message);
gboolean tl_record_batch_set(TlRecordBatch *batch, TlText name, TlValue value); /* FALSE once it is a reject. */
void tl_record_batch_end(TlRecordBatch *batch);

/* Lasts until the next flush. */
TlArena *tl_record_batch_arena(TlRecordBatch *batch);

void tl_record_batch_flush(TlRecordBatch *batch);

/* The first column of that name, ignoring ASCII case; or -1. */
int tl_records_column(const TlRows *records, const char *name);
