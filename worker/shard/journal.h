/* journal.h: a shard's work partition, with an index from reading times to offsets and the tags that it carries. */
#pragma once

#include "common/protocol/progress.h"
#include "worker/shard.h"

/* A shard numbers its own tags, so that its memory does not grow with the other shards'. */
typedef struct {
    guint32 number; /* The task's. */
    TlTime newest;
    TlTime look_ahead; /* The furthest of any version. */
} TlShardTag;

typedef struct {
    TlLog log;
    guint shard;
    size_t memory;
    TlIndex index;
    GArray *tags;   /* TlShardTag */
    GArray *locals; /* By the task's tag number: one more than the shard's, or 0. */

    TlTime whole_from; /* From this time on it has every reading of its tags, so a replay brings nothing new. */

    GQueue recent; /* TlRecord: every one from recent_from on, so that a recent repair reads nothing again. */
    gint64 recent_from;
    size_t recent_bytes;
    guint64 unsummed_bytes; /* Taken or read for the live rows since the last keyframe. */
    size_t keyframe_bytes;
} TlJournal;

typedef struct {
    gint64 offset;
    size_t size;
    char data[];
} TlRecord;

void tl_journal_init(TlJournal *journal, const TlShardOptions *options);
void tl_journal_clear(TlJournal *journal);

/* The shard's number for one of the task's tags, which it has from now on. */
guint32 tl_journal_add_tag(TlJournal *journal, guint32 number, TlTime look_ahead);

static inline TlShardTag *
tl_journal_tag(const TlJournal *journal, guint32 local)
{
    return &g_array_index(journal->tags, TlShardTag, local);
}

/* Renumbers readings to the shard's tags, dropping any of others. Returns how many are left. */
size_t tl_journal_localise(const TlJournal *journal, TlReading *readings, size_t count);

/* Rebuilds the index up to the checkpoint. The tags must have been added. */
gboolean tl_journal_recover(TlJournal *journal, const TlProgress *progress, GError **error);

/* Indexes the next record, whose header is block, and takes it. Gives take its readings, localised. */
gboolean tl_journal_take(TlJournal *journal, TlProgress *progress, TlRecord *record, const TlBlock *block,
                         TlBlockFunc take, void *user, GError **error);

gboolean tl_journal_read(const TlJournal *journal, gint64 from, gint64 to, TlRecordFunc take, void *user,
                         GError **error);

/* The hull of the times of all its readings. */
TlWindow tl_journal_times(const TlJournal *journal);

/* About how far in time the next bytes of records reach, starting at from. TL_TIME_MAX if to the end. */
TlTime tl_journal_reach(const TlJournal *journal, TlTime from, guint64 bytes);

/* How far a view that starts at from should reach: a short way where the records are in time order, and as far as the
 * budget allows where each load must read many that it has no use for. */
TlTime tl_journal_span(const TlJournal *journal, TlTime from, size_t budget);

/* How many bytes of records are to lie between keyframes. */
guint64 tl_journal_stride(const TlJournal *journal);

/* The latest keyframe at or before time that sums up no more than the records below offset, or TL_NO_KEYFRAME. */
TlKeyframe tl_journal_keyframe(const TlJournal *journal, const TlProgress *progress, TlTime time, gint64 offset);

/* Appends a keyframe of the records taken so far. held has each tag's newest reading before time. */
void tl_journal_sum_up(TlJournal *journal, const TlProgress *progress, TlTime time, TlBlockWriter *held);

/* The lowest offset that loading from base, and recovery, still need. */
gint64 tl_journal_floor(const TlJournal *journal, const TlProgress *progress, TlKeyframe base);

/* Forgets what lies below a committed floor and base, and trims the log. */
void tl_journal_trim(TlJournal *journal, gint64 floor, TlKeyframe base);
