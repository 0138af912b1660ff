/* answer_draft.c: the process in which the API's server has a draft worked on. */
#include "cli/command.h"
#include "coordinator/draft_answers.h"
#include "coordinator/draft_process.h"

static TlExit
run_answer_draft(const TlCall *call)
{
    tl_draft_serve(call->config, tl_draft_answer);
    return TL_EXIT_DONE;
}

static const TlCommand answer_draft_command = {
    .name = TL_DRAFT_COMMAND,
    .summary = "Answer one request of the API's server, from standard input",
    .example = "tagloom " TL_DRAFT_COMMAND,
    .internal = TRUE,
    .run = run_answer_draft,
};
TL_COMMAND(answer_draft_command)
