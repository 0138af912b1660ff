/* block.h: the records of a work partition. Each holds thousands of readings, at about eight bytes each. */
#pragma once

#include "common/base/reading.h"
#include "common/protocol/wire.h"

enum {
    TL_PARTITIONS_MAX = 1 << 16
};

typedef enum {
    TL_BLOCK_LIVE,
    TL_BLOCK_BACKFILL, /* Older readings of tags that a new version is the first to need on this shard. */
    TL_BLOCK_REPLAY,   /* Readings that were routed before. */
    TL_BLOCK_KEYFRAME, /* Written by the shard: see keyframe.h. */
} TlBlockKind;

/* How far the routing of one source partition has come. */
typedef struct {
    guint partition;
    gint64 offset;
    TlTime newest;       /* Of the readings that the task uses. */
    TlTime time;         /* Readings before this are late. */
    gboolean caught_up;  /* It has lately been read to its end. */
    gboolean idle;       /* It is caught up, and has brought nothing newer for idle_after. */
    gboolean disordered; /* Some reading has been more than lateness behind an earlier one. */
    guint jobs_begun, jobs_routed;
    TlTime begun_at; /* Its newest reading when the last job began. */
} TlMark;

void tl_mark_put(GString *out, const TlMark *mark);
TlMark tl_mark_get(TlWire *wire);

typedef struct {
    GString *readings;
    guint count;
    TlTime least, greatest;
    TlTime last_time;
    TlPosition last_position;
} TlBlockWriter;

void tl_block_writer_init(TlBlockWriter *writer);
void tl_block_writer_clear(TlBlockWriter *writer);
void tl_block_add(TlBlockWriter *writer, const TlReading *reading);

typedef struct {
    TlBlockKind kind;
    guint jobs;   /* How many of the task's jobs its writer knew. */
    TlText notes; /* The source's partition count and the marks that changed, or a keyframe's index. */
    /* Only when read: */
    guint count;
    TlWindow times;
    TlText readings;
} TlBlock;

/* Appends the record to out, and empties writer for the next. */
void tl_block_finish(TlBlockWriter *writer, const TlBlock *header, GString *out);

/* Reads the header alone. block borrows data. */
gboolean tl_block_open(TlBlock *block, const void *data, size_t size, GError **error);

/* take may change the readings that it is given. */
typedef void (*TlBlockFunc)(void *user, TlReading *readings, size_t count);
gboolean tl_block_read(const TlBlock *block, TlBlockFunc take, void *user, GError **error);
