#include "worker/records_merge.h"

#include "common/io/kafka_reader.h"

/* Nothing wakes the reader for the loop's other duties. */
enum {
    LONGEST_POLL = 50 * TL_MILLISECOND
};

struct TlMerge {
    const char *topic;
    TlKafkaReader *reader;
    GArray *offsets;
    gboolean following;
};

static gboolean
recall(TlMerge *merge, GError **error)
{
    g_autoptr(GArray) starts =
        tl_kafka_offsets(tl_kafka_reader_client(merge->reader), merge->topic, TL_KAFKA_START, error);
    /* The first partition outranks none. */
    for (guint i = 1; starts != NULL && i < MIN(starts->len, merge->offsets->len); i++) {
        gint64 from = g_array_index(starts, gint64, i), to = g_array_index(merge->offsets, gint64, i);
        if (from < to && !tl_kafka_reader_add(merge->reader, i, from, to, error))
            return FALSE;
    }
    return starts != NULL;
}

TlMerge *
tl_merge_new(const TlLoop *loop, GArray *offsets, gboolean recalls, GError **error)
{
    TlMerge *merge = g_new(TlMerge, 1);
    *merge = (TlMerge){loop->topic, tl_kafka_reader_new(loop->host->config, loop->topic, TRUE, error), offsets, FALSE};
    if (merge->reader != NULL && (!recalls || recall(merge, error)))
        return merge;
    tl_merge_free(merge);
    return NULL;
}

void
tl_merge_free(TlMerge *merge)
{
    tl_kafka_reader_free(merge->reader);
    g_array_unref(merge->offsets);
    g_free(merge);
}

gboolean
tl_merge_recalling(const TlMerge *merge)
{
    return !merge->following;
}

gboolean
tl_merge_recalled(const TlMerge *merge)
{
    return !merge->following && tl_kafka_reader_done(merge->reader);
}

gboolean
tl_merge_follow(TlMerge *merge, GError **error)
{
    merge->following = TRUE;
    for (guint i = 0; i < merge->offsets->len; i++)
        if (!tl_kafka_reader_add(merge->reader, i, g_array_index(merge->offsets, gint64, i), TL_KAFKA_NO_END, error))
            return FALSE;
    return TRUE;
}

gboolean
tl_merge_poll(TlMerge *merge, TlTime *wait, TlKafkaTake take, void *user, GError **error)
{
    int timeout_ms = (int)(MIN(*wait, LONGEST_POLL) / TL_MILLISECOND) + 1;
    *wait = 0;
    return tl_kafka_reader_poll(merge->reader, timeout_ms, take, user, error);
}

gint64
tl_merge_offset(TlMerge *merge, guint partition)
{
    return merge->following ? tl_kafka_reader_cursor(merge->reader, partition)->next
                            : g_array_index(merge->offsets, gint64, partition);
}

gint64
tl_merge_lag(TlMerge *merge)
{
    rd_kafka_t *handle = tl_kafka_handle(tl_kafka_reader_client(merge->reader));
    gint64 lag = 0;
    for (guint i = 0; i < merge->offsets->len; i++) {
        int64_t start, end;
        if (rd_kafka_get_watermark_offsets(handle, merge->topic, (int)i, &start, &end) == 0)
            lag += MAX(end - tl_merge_offset(merge, i), 0);
    }
    return lag;
}
