/* trigger.c: `tagloom trigger`. */
#include "cli/client.h"

static gboolean wait;

static const GOptionEntry options[] = {
    {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Return when the run has ended", NULL},
    {0},
};

static TlExit
run_trigger(const TlCall *call)
{
    return tl_client_act(call, "trigger", NULL, wait, wait ? "run done" : "run requested");
}

static const TlCommand trigger_command = {
    .name = "trigger",
    .arguments = "NAME",
    .summary = "Run a scheduled or bounded task now",
    .example = "tagloom trigger daily_energy --wait",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_trigger,
};
TL_COMMAND(trigger_command)
