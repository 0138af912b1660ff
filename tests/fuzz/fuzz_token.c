/* Compiles and runs values, which mix tokens with text. */
#include "tests/fuzz/compiling.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    return compile_and_run(tl_compile_value, data, size);
}
