/* difference.h: evaluates a window as it was written and as it is now, and sends the sink what differs. */
#pragma once

#include "worker/shard/side.h"

typedef enum {
    TL_WRITE_CHANGES,   /* Add, replace and remove. */
    TL_WRITE_ALL,       /* Replace every row, changed or not, and remove. */
    TL_WRITE_ADDITIONS, /* Add the rows that are new or changed. A reopened frame's is a reject. */
    TL_WRITE_NOTHING,   /* Each row that differs is a reject. */
} TlWriting;

typedef struct {
    TlWriting writing;
    TlMode mode; /* As in TlWrite, as is the next. */
    const char *target;
    gboolean again; /* With no old side: the rejects have been reported before. */
} TlDifference;

/* Both sides are loaded. With no old side, every row is new. */
gboolean tl_difference_write(TlShard *shard, const TlSide *old, const TlSide *new, TlWindow window, TlDifference how,
                             GError **error);
