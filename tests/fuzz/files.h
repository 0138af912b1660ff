/* files.h: reads a fuzzer's input as a source's file. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "common/source/source.h"
#include "tests/fuzz/decoding.h"

static inline void
read_as_file(const TlPlan *plan, const guint8 *data, size_t size)
{
    int file = memfd_create("input", 0);
    ssize_t written = write(file, data, size);
    g_assert(written == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", file);
    g_autoptr(TlSource) source = tl_source_open(plan, &(TlSourceOptions){.input = path}, NULL);
    g_autoptr(TlSourceReader) reader = tl_source_reader_new(source, &checker);
    for (gint64 number; tl_source_reader_take(reader, &number, NULL) && number >= 0;)
        if (!tl_source_reader_decode(reader, NULL))
            break;
    close(file);
}
