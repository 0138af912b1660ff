/* program.h: values and expressions, compiled once and run a column at a time. Any thread may run a program. */
#pragma once

#include "common/lang/token.h"
#include "common/lang/units.h"

typedef struct TlProgram TlProgram;

typedef struct {
    TlBinder binder;
    const TlZone *zone;
    const TlUnits *units; /* For convert(); NULL for the built-in ones. */
} TlLanguage;

/* Literal text with tokens. NULL on failure, with the offending text, its column and the cause. */
TlProgram *tl_compile_value(const char *text, const TlLanguage *language, GError **error);
TlProgram *tl_compile_expression(const char *text, const TlLanguage *language, GError **error);
/* An expression whose result is boolean or null. A number is true unless it is 0. */
TlProgram *tl_compile_condition(const char *text, const TlLanguage *language, GError **error);
void tl_program_free(TlProgram *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlProgram, tl_program_free)

/* Unless this is TL_NULL, every result has this type or is null. */
TlType tl_program_type(const TlProgram *program);
TlRate tl_program_rate(const TlProgram *program);

/* The distinct inputs that it reads. */
const guint *tl_program_inputs(const TlProgram *program, guint *count);

/* The input that it gives back unchanged, when it is one token alone; else -1. */
int tl_program_sole_input(const TlProgram *program);

/* Gives count values, each with the worst quality of its tokens; inputs[i] is input i's column. The result is in
 * arena, or is one of inputs, and may borrow text from inputs or from the program. */
const TlValue *tl_program_run(const TlProgram *program, const TlValue *const *inputs, size_t count, TlArena *arena);
