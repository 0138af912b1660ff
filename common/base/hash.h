/* hash.h: the word-at-a-time hash behind tl_text_hash and TlNames. */
#pragma once

#include "common/base/text.h"

/* ORed into each word, this makes the two cases of an ASCII letter hash alike. */
#define TL_HASH_FOLD G_GUINT64_CONSTANT(0x2020202020202020)

static inline guint64
tl_hash_mix(guint64 a, guint64 b)
{
    __uint128_t product = (__uint128_t)(a ^ 0xa0761d6478bd642fU) * (b ^ 0xe7037ed1a0b428dbU);
    return (guint64)product ^ (guint64)(product >> 64);
}

static inline guint64
tl_hash_load(const char *data, size_t size)
{
    guint64 word = 0;
    memcpy(&word, data, size);
    return word;
}

/* The last two words overlap, so that no byte outside the text is read. */
static inline guint64
tl_hash(TlText text, guint64 fold)
{
    const char *at = text.data;
    size_t left = text.length;
    guint64 hash = tl_hash_mix(left, 0), first = 0, last = 0;
    if (left >= 8) {
        for (; left > 16; left -= 16, at += 16)
            hash = tl_hash_mix(tl_hash_load(at, 8) | fold, (tl_hash_load(at + 8, 8) | fold) ^ hash);
        first = tl_hash_load(left >= 8 ? at : at + left - 8, 8);
        last = tl_hash_load(at + left - 8, 8);
    } else if (left >= 4) {
        first = tl_hash_load(at, 4);
        last = tl_hash_load(at + left - 4, 4);
    } else if (left > 0) {
        first = tl_hash_load(at, 1) << 8 | tl_hash_load(at + left / 2, 1);
        last = tl_hash_load(at + left - 1, 1);
    }
    return tl_hash_mix(tl_hash_mix(first | fold, (last | fold) ^ hash), hash);
}
