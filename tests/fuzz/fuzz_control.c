/* A task's record is refused or survives being written again, and no bytes trouble the unpacking of a version. */
#include <zstd.h>

#include "common/protocol/bundle_codec.h"
#include "common/protocol/control.h"

static void
try_record(TlText bytes)
{
    g_autoptr(TlTaskRecord) record = tl_task_record_decode(bytes, NULL);
    if (record == NULL)
        return;
    g_autoptr(GBytes) written = tl_task_record_encode(record);
    g_autoptr(TlTaskRecord) again =
        tl_task_record_decode((TlText){g_bytes_get_data(written, NULL), g_bytes_get_size(written)}, NULL);
    g_autoptr(GBytes) written_again = tl_task_record_encode(again);
    g_assert(g_bytes_equal(written, written_again));
}

/* The input is compressed first, so that it reaches the sections. */
static void
try_version(TlText bytes)
{
    size_t room = ZSTD_compressBound(bytes.length);
    void *packed = g_malloc(room);
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(chunks, g_bytes_new_take(packed, ZSTD_compress(packed, room, bytes.data, bytes.length, 1)));
    g_autoptr(GBytes) placement = NULL;
    g_autoptr(TlBundle) bundle = tl_bundle_unpack(chunks, 0, &placement, NULL);
    g_assert((bundle == NULL) == (placement == NULL));
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    try_record((TlText){(const char *)data, size});
    try_version((TlText){(const char *)data, size});
    return 0;
}
