/* draft_process.h: answers each request under /draft in a process of its own.
 *
 * A draft may pair a million assets with each other, or run a query that never ends. In a process with little time, a
 * cap on its memory and a low priority, that costs the server nothing but one of a few places. */
#pragma once

#include "coordinator/draft.h"

/* The internal command that calls tl_draft_serve. */
#define TL_DRAFT_COMMAND "answer-draft"

typedef struct TlDraftProcesses TlDraftProcesses;

TlDraftProcesses *tl_draft_processes_new(void);
void tl_draft_processes_free(TlDraftProcesses *processes);

/* Ends those that are running, and any that start later. */
void tl_draft_processes_cancel(TlDraftProcesses *processes);

json_t *tl_draft_ask(TlDraftProcesses *processes, const char *question, const TlDraft *draft, GError **error);

typedef json_t *(*TlDraftAnswerer)(const char *question, const TlDraft *draft, GError **error);

/* The child's side: reads the question from standard input, and writes the answer to standard output. */
void tl_draft_serve(const TlConfig *config, TlDraftAnswerer answerer);
