/* logs.c: `tagloom logs`. */
#include <stdio.h>

#include "cli/client.h"
#include "cli/table.h"
#include "coordinator/journal.h"

static int limit = 200;
static gboolean follow;

static const GOptionEntry options[] = {
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show this many of the newest lines (default 200)", "N"},
    {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Go on showing new lines", NULL},
    {0},
};

static void
print_lines(const json_t *lines)
{
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line)
        tl_print_line("%s %s %s: %s", tl_member_text(line, "time"), tl_member_text(line, "worker"),
                      tl_member_text(line, "level"), tl_member_text(line, "message"));
}

static TlExit
run_logs(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    for (json_int_t after = 0;; g_usleep(TL_SECOND)) {
        g_autofree char *rest = g_strdup_printf("/logs?limit=%d&after=%lld", limit, after);
        g_autoptr(json_t) answer = tl_client_call_task(client, "GET", call->arguments[0], rest, NULL, &error);
        if (answer == NULL)
            return tl_command_fail(error);
        const json_t *lines = json_object_get(answer, "lines");
        if (!call->json)
            print_lines(lines);
        else if (!follow || json_array_size(lines) > 0)
            tl_command_print_json(answer);
        if (!follow || fflush(stdout) != 0)
            return TL_EXIT_DONE;
        after = tl_member_integer(answer, "next");
        limit = TL_JOURNAL_PAGE_MAX; /* --limit chooses among the old lines only. */
    }
}

static const TlCommand logs_command = {
    .name = "logs",
    .arguments = "NAME",
    .summary = "Show what the workers logged of a task, with each scheduled run",
    .example = "tagloom logs pumps --follow",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_logs,
};
TL_COMMAND(logs_command)
