/* reading_batch.h: columns of fields become readings. */
#pragma once

#include "common/decode/decoding.h"

/* Small enough for the columns to stay in the processor's nearest cache. */
enum {
    TL_READING_BATCH = 128
};

typedef struct {
    TlDecoding *decoding;
    TlValue *columns[TL_FIELD_INPUTS_MAX]; /* By input. */
    TlItem items[TL_READING_BATCH];
    size_t count;
    TlArena *arena;     /* Lasts until the next flush. */
    TlNames *text_tags; /* Those whose cells stay text though they look like numbers; NULL without any. */
    gboolean knows_text_tags;
} TlReadingBatch;

TlReadingBatch *tl_reading_batch_new(TlDecoding *decoding);
void tl_reading_batch_free(TlReadingBatch *batch);

/* Gives the readings and rejects. Until then the batch borrows its items' origins and the text of its cells. */
void tl_reading_batch_flush(TlReadingBatch *batch);

/* Starts a reading, whose inputs the caller puts at the returned row of the columns. */
static inline size_t
tl_reading_batch_add(TlReadingBatch *batch, const TlOrigin *origin, TlJson json, guint32 number)
{
    if (batch->count == TL_READING_BATCH)
        tl_reading_batch_flush(batch);
    batch->items[batch->count] = (TlItem){origin, {json.word, json.tape}, number};
    return batch->count++;
}
