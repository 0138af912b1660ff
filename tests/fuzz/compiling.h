/* compiling.h: any text either compiles and runs, or gives an error, and either way what is shown is UTF-8. */
#pragma once

#include "tests/unit/sample_inputs.h"

static inline int
compile_and_run(TlProgram *(*compile)(const char *, const TlLanguage *, GError **), const guint8 *data, size_t size)
{
    g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);
    TlLanguage language = sample_language();
    g_autoptr(GError) error = NULL;
    g_autoptr(TlProgram) program = compile(text, &language, &error);
    g_assert((program == NULL) == (error != NULL));
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(GString) shown = g_string_new(error != NULL ? error->message : "");
    if (program != NULL)
        tl_value_append(shown, run_on_samples(program, arena));
    g_assert(g_utf8_validate(shown->str, -1, NULL));
    return 0;
}
