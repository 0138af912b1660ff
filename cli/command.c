#include "cli/command.h"

#include <stdio.h>

#include "common/base/error.h"

TlExit
tl_command_fail(const GError *error)
{
    fprintf(stderr, "tagloom: %s\n", error->message);
    return g_error_matches(error, TL_ERROR, TL_ERROR_INVALID) ? TL_EXIT_INVALID : TL_EXIT_FAILED;
}

static json_t *
report_list(const char *path, const char *level, const GPtrArray *problems)
{
    json_t *list = json_array();
    for (guint i = 0; i < problems->len; i++) {
        const TlProblem *problem = problems->pdata[i];
        gboolean placed = problem->path != NULL && *problem->path != '\0' && !g_str_equal(problem->path, path);
        fprintf(stderr, "%s: %s: %s%s%s\n", path, level, placed ? problem->path : "", placed ? ": " : "",
                problem->message);
        json_array_append_new(list, json_pack("{s:s?, s:s}", "path", problem->path, "message", problem->message));
    }
    return list;
}

gboolean
tl_command_report(const TlCall *call, const char *path, const TlProblems *problems)
{
    json_t *errors = report_list(path, "error", problems->errors);
    json_t *warnings = report_list(path, "warning", problems->warnings);
    g_autoptr(json_t) report = json_pack("{s:o, s:o}", "errors", errors, "warnings", warnings);
    if (call->json && problems->errors->len > 0)
        tl_command_print_json(report);
    return problems->errors->len == 0;
}

TlPlan *
tl_command_plan(const TlCall *call, const char *path)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), problems);
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    return tl_command_report(call, path, problems) ? g_steal_pointer(&plan) : NULL;
}

void
tl_command_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY);
    putchar('\n');
}
