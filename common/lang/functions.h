/* functions.h: the operators and functions of expressions, as the compiler and `help functions` both read them. */
#pragma once

#include "common/lang/kernel.h"
#include "common/lang/token.h"

/* How the type of a result is found. */
typedef enum {
    TL_GIVES_TYPE,       /* The entry's own. */
    TL_GIVES_ARITHMETIC, /* int64 if every number is an integer, else double. */
    TL_GIVES_COMMON,     /* That which its alike arguments share. */
} TlGives;

/* What the compiler makes, once, from the last arguments, which must be literal text. */
typedef enum {
    TL_PREPARES_NOTHING,
    TL_PREPARES_REGEX,
    TL_PREPARES_DATE_PATTERN,
    TL_PREPARES_CONVERSION
} TlPrepares;

typedef struct {
    const char *name;
    /* A letter for each parameter: n number, i whole number, b boolean, t text, d time, a anything, l literal text,
     * s alike with the other s, c comparable with the other c. After the last, ? makes it optional and + repeats it. */
    const char *parameters;
    TlGives gives;
    TlType type;
    TlKernel *kernel; /* NULL for a function that is only a roll-up. */
    int variant;
    TlPrepares prepares;
    TlRollup rollup; /* What it means with one token as its only argument. */
    const char *usage;
    const char *summary;
} TlFunction;

/* Each ends with a NULL name. */
extern const TlFunction tl_functions[], tl_operators[];

/* Ignores case. NULL if there is none. */
const TlFunction *tl_function_find(const TlFunction *table, TlText name);
