/* builder.h: puts a program together for the two parsers. A function that returns FALSE has set the builder's error. */
#pragma once

#include "common/lang/code.h"
#include "common/lang/functions.h"

/* A part of the source, compiled. One that lives in a register may be used once. */
typedef struct {
    TlSource source;
    TlType type;
    gboolean numeric; /* Of type TL_NULL, yet known to be a number or null. */
    TlText span;
} TlSubterm;

typedef struct {
    const char *text;
    const TlLanguage *language;
    const TlZone *zone;
    TlProgram *program;
    GArray *free_registers; /* guint */
    GError **error;
} TlBuilder;

/* Compiles text with parse, which gives the term of its whole. */
TlProgram *tl_build(const char *text, const TlLanguage *language,
                    gboolean (*parse)(TlBuilder *builder, TlSubterm *whole), GError **error);

/* Sets the error, which quotes span and gives its column, and returns FALSE. */
gboolean tl_build_fail(TlBuilder *builder, TlText span, const char *format, ...) G_GNUC_PRINTF(3, 4);

TlSubterm tl_build_constant(TlBuilder *builder, TlValue value, TlText span);
TlSubterm tl_build_input(TlBuilder *builder, TlBinding binding, TlText span);

/* Adds an instruction, or runs it at once if its arguments are all constants. Checks nothing. */
TlSubterm tl_build_instruction(TlBuilder *builder, TlKernel *kernel, TlWork work, const TlSubterm *arguments,
                               TlText span);

/* typing.c */

/* Converts term to what a letter of TlFunction.parameters asks for. user says who asks. */
gboolean tl_build_argument(TlBuilder *builder, TlSubterm *term, char parameter, const char *user);

/* Checks and converts the arguments, and applies function. result may be one of them. */
gboolean tl_build_call(TlBuilder *builder, const TlFunction *function, TlSubterm *arguments, guint count, TlText span,
                       TlSubterm *result);

/* token.c */

/* The token that starts at the bracket at start. Its data is NULL if it is not closed. */
TlText tl_token_span(const char *start);

/* Binds the token at start and applies its modifiers. The term's span is the token. */
gboolean tl_build_token(TlBuilder *builder, const char *start, TlRollup rollup, TlSubterm *term);
