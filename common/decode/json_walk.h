/* json_walk.h: follows "each" through a parsed message, and makes a reading or a record of every item that it finds. */
#pragma once

#include "common/decode/reading_batch.h"
#include "common/decode/record_batch.h"

/* An object or array that has been written out as text. */
typedef struct {
    const guint64 *word;
    TlValue value;
} TlJsonMemo;

/* Messages repeat a few short keys, so it pays to remember what each one is. */
enum {
    TL_KNOWN_KEY_BITS = 7
};

typedef struct {
    guint64 words[2]; /* The key's bytes, and then zeros. */
    size_t length;
    const TlFieldTree *tree;
    const TlFieldBranch *branch;
} TlKnownKey;

typedef struct {
    TlDecoding *decoding;
    TlReadingBatch *readings; /* One of these two is NULL. */
    TlRecordBatch *records;
    GString *scratch;
    /* Before the next parse, flush the batch and then clear these two. */
    TlArena *arena;
    TlJsonMemo memos[TL_FIELD_INPUTS_MAX];

    TlKnownKey keys[1 << TL_KNOWN_KEY_BITS]; /* Zero at first. */
} TlJsonWalk;

void tl_json_walk(TlJsonWalk *walk, const TlOrigin *origin, TlJson root);
