/* coordinator.c: `tagloom coordinator` and `tagloom console`, which are one server with and without a cluster. */
#include "cli/command.h"
#include "coordinator/api.h"

static char *address, *certificate, *key;

static const GOptionEntry options[] = {
    {"listen", 0, 0, G_OPTION_ARG_STRING, &address, "Where to listen; beyond loopback, TAGLOOM_TOKEN is needed",
     "HOST:PORT"},
    {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &certificate, "Serve HTTPS with this PEM certificate", "FILE"},
    {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &key, "The certificate's private key", "FILE"},
    {0},
};

static TlExit
serve(const TlCall *call, const char *usual_address, const char *folder)
{
    g_autoptr(GError) error = NULL;
    TlApiOptions api = {call->config, address != NULL ? address : usual_address, certificate, key, folder};
    return tl_api_serve(&api, &error) ? TL_EXIT_DONE : tl_command_fail(error);
}

static TlExit
run_coordinator(const TlCall *call)
{
    return serve(call, TL_DEFAULT_ADDRESS, NULL);
}

static TlExit
run_console(const TlCall *call)
{
    return serve(call, "127.0.0.1:8471", call->arguments[0] != NULL ? call->arguments[0] : ".");
}

static const TlCommand coordinator_command = {
    .name = "coordinator",
    .summary = "Serve the cluster's API, console and metrics",
    .example = "TAGLOOM_BROKERS=localhost:9092 tagloom coordinator --listen " TL_DEFAULT_ADDRESS,
    .options = options,
    .run = run_coordinator,
};
TL_COMMAND(coordinator_command)

static const TlCommand console_command = {
    .name = "console",
    .arguments = "[FOLDER]",
    .summary = "Edit a folder's tasks in the browser, with no cluster",
    .example = "tagloom console examples --listen 127.0.0.1:8471",
    .most_arguments = 1,
    .options = options,
    .run = run_console,
};
TL_COMMAND(console_command)
