/* json_walk.h: follows "each" through a parsed message, and makes a reading or a record of every item that it finds. */
#pragma once

#include "common/decode/reading_batch.h"
#include "common/decode/record_batch.h"

/* An object or array that has been written out as text. */
typedef struct {
    const guint64 *word;
    TlValue value;
} TlJsonMemo;

typedef struct {
    TlDecoding *decoding;
    TlReadingBatch *readings; /* One of these two is NULL. */
    TlRecordBatch *records;
    /* Before the next parse, flush the batch and then clear these two. */
    TlArena *arena;
    TlJsonMemo *memos; /* By input. */
} TlJsonWalk;

void tl_json_walk(const TlJsonWalk *walk, const TlOrigin *origin, TlJson root);
