/* term.h: a value or an expression as the plan holds it. What is fixed for a match was computed while compiling,
 * and is an input like any other. */
#pragma once

#include "common/lang/program.h"

typedef struct {
    const TlProgram *program; /* NULL when the term is input, unchanged. */
    guint input;
    TlType type;
    TlRate rate;
    gboolean sparse; /* It names a column, and gives TL_ABSENT rather than null where a record lacks it. */
} TlTerm;

static inline const guint *
tl_term_inputs(const TlTerm *term, guint *count)
{
    if (term->program != NULL)
        return tl_program_inputs(term->program, count);
    *count = 1;
    return &term->input;
}

static inline const TlValue *
tl_term_run(const TlTerm *term, const TlValue *const *inputs, size_t count, TlArena *arena)
{
    return term->program != NULL ? tl_program_run(term->program, inputs, count, arena) : inputs[term->input];
}
