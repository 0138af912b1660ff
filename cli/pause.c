/* pause.c: `tagloom pause`. */
#include "cli/client.h"

static TlExit
run_pause(const TlCall *call)
{
    return tl_client_act(call, "pause", NULL, FALSE, "paused");
}

static const TlCommand pause_command = {
    .name = "pause",
    .arguments = "NAME",
    .summary = "Stop a task's flow, keeping its place",
    .example = "tagloom pause pumps",
    .least_arguments = 1,
    .most_arguments = 1,
    .reports = TRUE,
    .run = run_pause,
};
TL_COMMAND(pause_command)
