/* records_merge.h: one worker's reading of every partition of the source, outside the group.
 *
 * Nothing is stored of which partition gave which key. Whoever takes the task over first recalls that, by reading again
 * what is already written, and only then follows the topic. */
#pragma once

#include "worker/loop.h"

typedef struct TlMerge TlMerge;

/* Takes offsets (gint64), which says for each partition where the written records end. Without recalls, it has nothing
 * to read until it is told to follow. */
TlMerge *tl_merge_new(const TlLoop *loop, GArray *offsets, gboolean recalls, GError **error);
void tl_merge_free(TlMerge *merge);

/* Whether the records that it gives are already written, and whether it has given all of those. */
gboolean tl_merge_recalling(const TlMerge *merge);
gboolean tl_merge_recalled(const TlMerge *merge);
gboolean tl_merge_follow(TlMerge *merge, GError **error);

/* Waits for records in place of the loop's own sleep, so it sets *wait to 0. */
gboolean tl_merge_poll(TlMerge *merge, TlTime *wait, TlKafkaTake take, void *user, GError **error);

/* The offset below which every record of the partition has been given, and how many lie beyond in all of them. */
gint64 tl_merge_offset(TlMerge *merge, guint partition);
gint64 tl_merge_lag(TlMerge *merge);
