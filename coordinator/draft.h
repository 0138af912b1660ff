/* draft.h: a task as the API is sent it. Its files come from the uploads or the console's folder, and nowhere else. */
#pragma once

#include "common/source/source.h"
#include "coordinator/local.h"

typedef struct {
    json_t *request; /* The API's Draft. */
    const TlConfig *config;
    const char *uploads;
    const char *folder;   /* The console's, or NULL. */
    gboolean may_connect; /* To sources and tables, with the server's credentials. */
} TlDraft;

/* NULL either with error set or with errors added to problems. */
TlBundle *tl_draft_bundle(const TlDraft *draft, TlProblems *problems, GError **error);

/* The path of a file by its name in the task. A file that is neither uploaded nor local is TL_ERROR_INVALID. */
char *tl_draft_find_file(const TlDraft *draft, const char *name, GError **error);
GBytes *tl_draft_read_file(const TlDraft *draft, const char *name, GError **error);

/* How to read the draft's source: only beneath the roots, or from a sample that was uploaded under its name. The result
 * borrows *roots, which the caller frees. */
TlSourceOptions tl_draft_source(const TlDraft *draft, const TlBundle *bundle, GStrv *roots);

/* Does the I/O that an automap needs before the bundle is compiled. FALSE if it added to problems' errors. */
gboolean tl_draft_prepare(const TlDraft *draft, TlBundle *bundle, TlProblems *problems);
