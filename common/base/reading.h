/* reading.h: a reading whose tag has been numbered. */
#pragma once

#include "common/base/value.h"

/* A place in the source. Of two readings with one tag and time, the greater position wins; at equal ones, the one
 * that came later. On a topic it is the partition, then the offset. */
typedef guint64 TlPosition;

enum {
    TL_OFFSET_BITS = 48
};
#define TL_POSITION(partition, offset) (((TlPosition)(partition) << TL_OFFSET_BITS) | (TlPosition)(offset))
#define TL_POSITION_PARTITION(position) ((guint)((position) >> TL_OFFSET_BITS))
#define TL_POSITION_OFFSET(position) ((gint64)((position) & ((G_GUINT64_CONSTANT(1) << TL_OFFSET_BITS) - 1)))

typedef struct {
    TlTime time;
    TlValue value; /* Null, boolean, int64, double or string, as the source gave it. A slot converts it. */
    TlPosition position;
    guint32 tag;
} TlReading;

/* The nearest type that a reading can hold, for one that it cannot. */
static inline TlType
tl_reading_type(TlType type)
{
    return type == TL_INT32 ? TL_INT64 : type == TL_FLOAT ? TL_DOUBLE : TL_STRING;
}

/* Receives readings a batch at a time. They and their text are borrowed for the call. */
typedef void (*TlReadingsFunc)(void *user, const TlReading *readings, size_t count);
