/* rejects.c: `tagloom rejects`. */
#include "cli/client.h"
#include "cli/table.h"

enum {
    ORIGINAL_SHOWN = 300
};

static char *reason;
static int limit = 100, skip;

static const GOptionEntry options[] = {
    {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "Only those with this reason", "WORD"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show this many of the newest (default 100)", "N"},
    {"skip", 0, 0, G_OPTION_ARG_INT, &skip, "Leave out this many of the newest", "N"},
    {0},
};

static void
print_rejects(const json_t *answer)
{
    size_t i;
    json_t *reject, *count, *rejects = json_object_get(answer, "rejects");
    json_array_foreach (rejects, i, reject) {
        const char *original = tl_member_text(reject, "original");
        tl_print_line("%s: %s: %s", tl_member_text(reject, "place"), tl_member_text(reject, "reason"),
                      tl_member_text(reject, "message"));
        tl_print_line("    %.*s%s", ORIGINAL_SHOWN, original, strlen(original) > ORIGINAL_SHOWN ? "..." : "");
    }
    const char *word;
    g_autoptr(GString) counts = g_string_new(NULL);
    json_object_foreach (json_object_get(answer, "reasons"), word, count)
        g_string_append_printf(counts, "%s%s %lld", counts->len > 0 ? ", " : "", word, json_integer_value(count));
    if (counts->len == 0)
        tl_print_line("No rejects.");
    else
        tl_print_line("%zu shown of %lld. By reason: %s.", json_array_size(rejects), tl_member_integer(answer, "total"),
                      counts->str);
}

static TlExit
run_rejects(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autofree char *escaped = g_uri_escape_string(reason != NULL ? reason : "", NULL, FALSE);
    g_autofree char *rest = g_strdup_printf("/rejects?limit=%d&skip=%d&reason=%s", limit, skip, escaped);
    g_autoptr(json_t) answer = tl_client_call_task(client, "GET", call->arguments[0], rest, NULL, &error);
    if (answer == NULL)
        return tl_command_fail(error);
    if (call->json)
        tl_command_print_json(answer);
    else
        print_rejects(answer);
    return TL_EXIT_DONE;
}

static const TlCommand rejects_command = {
    .name = "rejects",
    .arguments = "NAME",
    .summary = "Show what a task could not read or write, and why",
    .example = "tagloom rejects pumps --reason bad_time",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_rejects,
};
TL_COMMAND(rejects_command)
