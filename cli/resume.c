/* resume.c: `tagloom resume`. */
#include "cli/client.h"

static gboolean accept_gap;

static const GOptionEntry options[] = {
    {"accept-gap", 0, 0, G_OPTION_ARG_NONE, &accept_gap, "Go on without the messages that the source has lost", NULL},
    {0},
};

static TlExit
run_resume(const TlCall *call)
{
    g_autoptr(json_t) body = json_pack("{s:b}", "accept_gap", accept_gap);
    return tl_client_act(call, "resume", body, FALSE, "resumed");
}

static const TlCommand resume_command = {
    .name = "resume",
    .arguments = "NAME",
    .summary = "Go on with a paused task, or try a stopped one again",
    .example = "tagloom resume pumps",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_resume,
};
TL_COMMAND(resume_command)
