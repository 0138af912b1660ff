/* delete.c: `tagloom delete`. */
#include "cli/client.h"
#include "cli/table.h"

static TlExit
run_delete(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autoptr(json_t) answer = tl_client_call_task(client, "DELETE", call->arguments[0], "", NULL, &error);
    if (answer == NULL)
        return tl_command_fail(error);
    size_t i;
    json_t *warning;
    json_array_foreach (json_object_get(answer, "warnings"), i, warning)
        tl_print_message("tagloom: warning: %s", json_string_value(warning));
    if (call->json)
        tl_command_print_json(answer);
    else
        tl_print_line("%s: deleted; its output stays", call->arguments[0]);
    return TL_EXIT_DONE;
}

static const TlCommand delete_command = {
    .name = "delete",
    .arguments = "NAME",
    .summary = "Remove a task with its own topics and progress, never its output",
    .example = "tagloom delete pumps",
    .least_arguments = 1,
    .most_arguments = 1,
    .reports = TRUE,
    .run = run_delete,
};
TL_COMMAND(delete_command)
