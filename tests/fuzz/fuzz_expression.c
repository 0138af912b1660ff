/* Compiles and runs expressions. */
#include "tests/fuzz/compiling.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    return compile_and_run(tl_compile_expression, data, size);
}
