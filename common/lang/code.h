/* code.h: what a program is made of. The builder writes it, and program.c runs it. */
#pragma once

#include "common/lang/kernel.h"
#include "common/lang/program.h"

typedef struct {
    enum {
        TL_FROM_CONSTANT,
        TL_FROM_INPUT,
        TL_FROM_REGISTER
    } from;
    guint number; /* Of the input or the register. */
    TlValue constant;
} TlSource;

typedef struct {
    TlKernel *kernel;
    TlWork work; /* All but its arguments, out, count and arena. */
    const TlSource *sources;
    guint target; /* A register. */
} TlInstruction;

struct TlProgram {
    GArray *instructions; /* TlInstruction. The last gives the result, if that comes from a register. */
    TlSource result;
    TlType type;
    TlRate rate;
    GArray *inputs; /* guint */
    guint registers, most_arguments;
    TlArena *arena;
    GPtrArray *regexes, *date_patterns;
};

TlProgram *tl_program_new(void);
