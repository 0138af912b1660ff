/* Any bytes as a block, a keyframe, a checkpoint or a placement. What decodes must encode to something that decodes. */
#include <stdint.h>

#include "common/protocol/placement.h"
#include "common/protocol/progress.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
write_again(void *writer, TlReading *readings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tl_block_add(writer, &readings[i]);
}

static void
try_block(const uint8_t *data, size_t size)
{
    TlBlock block;
    if (!tl_block_open(&block, data, size, NULL))
        return;
    TlIndex index;
    TlKeyframe keyframe;
    tl_index_init(&index);
    tl_keyframe_decode(block.notes, 0, &keyframe, &index, NULL);
    tl_index_clear(&index);

    TlBlockWriter writer;
    tl_block_writer_init(&writer);
    g_autoptr(GString) again = g_string_new(NULL);
    if (tl_block_read(&block, write_again, &writer, NULL)) {
        guint count = block.count;
        tl_block_finish(&writer, &block, again);
        g_assert(tl_block_open(&block, again->str, again->len, NULL) && block.count == count);
        g_assert(tl_block_read(&block, write_again, &writer, NULL));
    }
    tl_block_writer_clear(&writer);
}

static gboolean
try_checkpoint(GBytes *bytes, gboolean again)
{
    TlProgress progress;
    tl_progress_init(&progress);
    gboolean sound = tl_progress_decode(&progress, bytes, NULL);
    if (sound && again) {
        g_autoptr(GBytes) encoded = tl_progress_encode(&progress);
        g_assert(try_checkpoint(encoded, FALSE));
    }
    tl_progress_clear(&progress);
    return sound;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    try_block(data, size);
    try_checkpoint(bytes, TRUE);
    g_autoptr(TlPlacement) placement = tl_placement_decode(bytes, NULL);
    if (placement != NULL) {
        g_autoptr(GBytes) encoded = tl_placement_encode(placement);
        g_autoptr(TlPlacement) again = tl_placement_decode(encoded, NULL);
        g_assert(again != NULL);
    }
    return 0;
}
