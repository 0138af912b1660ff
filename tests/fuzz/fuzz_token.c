/* Compiles and runs values, which mix tokens with text. */
#include "tests/unit/sample_inputs.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);
    TlLanguage language = sample_language();
    g_autoptr(GError) error = NULL;
    g_autoptr(TlProgram) program = tl_compile_value(text, &language, &error);
    g_assert((program == NULL) == (error != NULL));
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(GString) shown = g_string_new(error != NULL ? error->message : "");
    if (program != NULL)
        tl_value_append(shown, run_on_samples(program, arena));
    g_assert(g_utf8_validate(shown->str, -1, NULL));
    return 0;
}
