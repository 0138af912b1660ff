#include "worker/shard/reopened.h"

static int
compare_frames(const void *a, const void *b)
{
    const TlWrittenFrame *first = a, *second = b;
    if (first->version != second->version)
        return first->version < second->version ? -1 : 1;
    if (first->match != second->match)
        return first->match < second->match ? -1 : 1;
    return tl_time_compare(&first->start, &second->start);
}

static TlWrittenFrame
frame_of(const TlShare *share, const TlRows *rows, size_t row)
{
    return (TlWrittenFrame){share->version, rows->matches[row], rows->times[row]};
}

void
tl_reopened_add(TlShard *shard, const TlShare *share, const TlRows *rows)
{
    for (size_t row = 0; row < rows->count; row++) {
        TlWrittenFrame frame = frame_of(share, rows, row);
        g_array_append_val(shard->progress.reopened, frame);
    }
    g_array_sort(shard->progress.reopened, compare_frames);
}

gboolean
tl_reopened_has(const TlShard *shard, const TlShare *share, const TlRows *rows, size_t row)
{
    TlWrittenFrame frame = frame_of(share, rows, row);
    return g_array_binary_search(shard->progress.reopened, &frame, compare_frames, NULL);
}

void
tl_reopened_settle(TlShard *shard, const TlSide *side, TlWindow window)
{
    GArray *frames = shard->progress.reopened;
    if (frames->len == 0)
        return;
    TlSlice slice = tl_side_slice(shard, side);
    TlTime end = MIN(side->known, side->view->covers.to);
    guint kept = 0;
    for (guint i = 0; i < frames->len; i++) {
        TlWrittenFrame frame = g_array_index(frames, TlWrittenFrame, i);
        gboolean loaded = frame.version == side->share->version && frame.start >= window.from &&
                          frame.start < window.to &&
                          g_array_binary_search(side->choice->numbers, &frame.match, tl_number_compare, NULL);
        if (!loaded || tl_frame_start(side->share->sampler, &slice, frame.match, end) <= frame.start)
            g_array_index(frames, TlWrittenFrame, kept++) = frame;
    }
    g_array_set_size(frames, kept);
}
