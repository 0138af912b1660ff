/* draft.h: a task as the API is sent it. Its files come from the uploads or the console's folder, and nowhere else. */
#pragma once

#include "common/plan/bundle.h"
#include "coordinator/local.h"

typedef struct {
    json_t *request; /* The API's Draft. */
    const TlConfig *config;
    const char *uploads;
    const char *folder; /* The console's, or NULL. */
} TlDraft;

/* NULL either with error set or with errors added to problems. */
TlBundle *tl_draft_bundle(const TlDraft *draft, TlProblems *problems, GError **error);

/* The path of a file by its name in the task. A file that is neither uploaded nor local is TL_ERROR_INVALID. */
char *tl_draft_find_file(const TlDraft *draft, const char *name, GError **error);
GBytes *tl_draft_read_file(const TlDraft *draft, const char *name, GError **error);

/* Sets the answer's "errors" and "warnings", and returns it. */
json_t *tl_answer_with_problems(json_t *answer, const TlProblems *problems);
