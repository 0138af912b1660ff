#include "worker/worker.h"
#include "cli/command.h"

static char *collection, *address;

static const GOptionEntry options[] = {
    {"collection", 0, 0, G_OPTION_ARG_FILENAME, &collection, "Run the tasks of this collection (default: default)",
     "NAME"},
    {"listen", 0, 0, G_OPTION_ARG_FILENAME, &address, "Serve /metrics, /healthz and /readyz here (default: no port)",
     "HOST:PORT"},
    {NULL},
};

static TlExit
run(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    TlWorkerOptions worker = {call->config, collection != NULL ? collection : "default", address};
    return tl_worker_run(&worker, &error) ? TL_EXIT_DONE : tl_command_fail(error);
}

static const TlCommand worker_command = {
    .name = "worker",
    .summary = "Take a share of every task of a collection, until SIGTERM hands it over",
    .example = "TAGLOOM_BROKERS=localhost:9092 tagloom worker --listen 127.0.0.1:8472",
    .options = options,
    .run = run,
};
TL_COMMAND(worker_command)
