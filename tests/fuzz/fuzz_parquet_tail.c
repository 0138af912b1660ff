/* Appending reads the footer of a file that may be damaged. The input follows the schema, which has to match. */
#include "common/codec/parquet_writer.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    const TlSchema schema = {&(TlColumn){.name = "last", .type = TL_INT64}, .count = 1};
    g_autoptr(GPtrArray) groups = tl_parquet_groups_new();
    g_autoptr(GString) file = g_string_new(TL_PARQUET_MAGIC);
    const size_t start = file->len;
    tl_parquet_append_footer(file, &schema, NULL, groups);
    const char *name = memmem(file->str, file->len, "last", 4);
    g_string_truncate(file, (size_t)(name - file->str) + sizeof "last");
    tl_string_append(file, data, size);
    tl_string_append(file, &(guint32){(guint32)(file->len - start)}, sizeof(guint32));
    g_string_append(file, TL_PARQUET_MAGIC);

    TlParquetTail tail, again;
    tl_parquet_read_tail((TlText){(const char *)data, size}, &schema, &tail);
    if (!tl_parquet_read_tail((TlText){file->str, file->len}, &schema, &tail))
        return 0;
    g_autoptr(GString) copy = g_string_new(TL_PARQUET_MAGIC);
    tl_parquet_append_footer(copy, &schema, &tail, groups);
    g_assert(tl_parquet_read_tail((TlText){copy->str, copy->len}, &schema, &again));
    g_assert(again.rows == tail.rows && tl_text_equal(again.groups, tail.groups));
    return 0;
}
