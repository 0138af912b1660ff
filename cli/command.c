#include "cli/command.h"

#include <stdio.h>

#include "cli/table.h"
#include "common/run/automap_prepare.h"

TlExit
tl_command_fail(const GError *error)
{
    g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        tl_print_message("%s%s", line == lines ? "tagloom: " : "", *line);
    return g_error_matches(error, TL_ERROR, TL_ERROR_INVALID) ? TL_EXIT_INVALID : TL_EXIT_FAILED;
}

static void
print_problems(const char *path, const char *level, const GPtrArray *problems)
{
    for (guint i = 0; i < problems->len; i++) {
        const TlProblem *problem = problems->pdata[i];
        gboolean placed = problem->path != NULL && *problem->path != '\0' && !g_str_equal(problem->path, path);
        tl_print_message("%s: %s: %s%s%s", path, level, placed ? problem->path : "", placed ? ": " : "",
                         problem->message);
    }
}

gboolean
tl_command_report(const TlCall *call, const char *path, const TlProblems *problems)
{
    print_problems(path, "error", problems->errors);
    print_problems(path, "warning", problems->warnings);
    if (call->json && problems->errors->len > 0) {
        g_autoptr(json_t) report = tl_answer_with_problems(json_object(), problems);
        tl_command_print_json(report);
    }
    return problems->errors->len == 0;
}

TlPlan *
tl_command_plan(const TlCall *call, const char *path, const char *input, TlExit *status)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), problems);
    g_autoptr(GError) error = NULL;
    TlSourceOptions source = {.config = call->config, .input = input};
    if (bundle != NULL && !tl_automap_prepare(bundle, &source, &error)) {
        *status = tl_command_fail(error);
        return NULL;
    }
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    *status = tl_command_report(call, path, problems) ? TL_EXIT_DONE : TL_EXIT_INVALID;
    return *status == TL_EXIT_DONE ? g_steal_pointer(&plan) : NULL;
}

void
tl_command_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY);
    putchar('\n');
}
