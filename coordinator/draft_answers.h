/* draft_answers.h: the engine's reports on a draft. They run in a draft's own process: see draft_process.h. */
#pragma once

#include "coordinator/draft.h"

/* question is what follows /draft/ in the path. The answer is an object, or a string that holds a CSV file. */
json_t *tl_draft_answer(const char *question, const TlDraft *draft, GError **error);
