/* replay.c: `tagloom replay`. */
#include "cli/client.h"
#include "common/base/error.h"

static char *from, *to, *mode, *into;
static gboolean accept_gap, wait;

static const GOptionEntry options[] = {
    {"from", 0, 0, G_OPTION_ARG_STRING, &from, "The window's start: a time, or relative as -1d", "TIME"},
    {"to", 0, 0, G_OPTION_ARG_STRING, &to, "Its end, which is left out: the same, or now", "TIME"},
    {"mode", 0, 0, G_OPTION_ARG_STRING, &mode, "The output's mode, such as replace, insert or keep_existing", "MODE"},
    {"into", 0, 0, G_OPTION_ARG_STRING, &into, "Write to this table or topic instead", "NAME"},
    {"accept-gap", 0, 0, G_OPTION_ARG_NONE, &accept_gap, "Replay though the topic may have lost part of the window",
     NULL},
    {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Return when the window is written", NULL},
    {0},
};

static TlExit
run_replay(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    if (from == NULL || to == NULL) {
        tl_fail(&error, TL_ERROR_INVALID, "a replay needs both --from and --to, such as --from -1d --to now");
        return tl_command_fail(error);
    }
    /* A request whose answer is lost is sent again, and must not add its rows twice. */
    json_int_t request = (json_int_t)g_random_int_range(1, G_MAXINT32) << 32 | g_random_int();
    g_autoptr(json_t) body = json_pack("{s:s, s:s, s:s*, s:s*, s:b, s:I}", "from", from, "to", to, "mode", mode, "into",
                                       into, "accept_gap", accept_gap, "request", request);
    return tl_client_act(call, "replay", body, wait, wait ? "replayed" : "replay started; 'tagloom status' follows it");
}

static const TlCommand replay_command = {
    .name = "replay",
    .arguments = "NAME",
    .summary = "Reprocess a window from the source topic, beside the live flow",
    .example = "tagloom replay pumps --from 2026-01-01 --to 2026-01-08 --wait",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_replay,
};
TL_COMMAND(replay_command)
