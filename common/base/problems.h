/* problems.h: every error in a document at once, each with its JSON path. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;    /* Such as "mapping.columns[2].value", or "assets.json: elements[0]". */
    char *message; /* The offending text, the cause and the fix. */
} TlProblem;

typedef struct {
    GPtrArray *errors;   /* TlProblem */
    GPtrArray *warnings; /* TlProblem */
} TlProblems;

TlProblems *tl_problems_new(void);
void tl_problems_free(TlProblems *problems);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlProblems, tl_problems_free)

void tl_problem(TlProblems *problems, const char *path, const char *format, ...) G_GNUC_PRINTF(3, 4);
void tl_problem_warn(TlProblems *problems, const char *path, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* TRUE with no errors; else sets a TL_ERROR_INVALID that lists them, a line each. */
gboolean tl_problems_pass(const TlProblems *problems, GError **error);
