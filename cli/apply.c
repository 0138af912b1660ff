/* apply.c: `tagloom apply`. */
#include "cli/client.h"
#include "cli/table.h"

static void
add_problems(TlProblems *problems, const json_t *answer)
{
    size_t i;
    json_t *problem;
    json_array_foreach (json_object_get(answer, "errors"), i, problem)
        tl_problem(problems, tl_member_text(problem, "path"), "%s", tl_member_text(problem, "message"));
    json_array_foreach (json_object_get(answer, "warnings"), i, problem)
        tl_problem_warn(problems, tl_member_text(problem, "path"), "%s", tl_member_text(problem, "message"));
}

/* A source's files are relative to the task's file, which the cluster does not have. */
static json_t *
anchor_source(const TlPlan *plan)
{
    json_t *task = json_deep_copy(plan->bundle->task);
    if (plan->source->place == TL_FROM_FILE && !g_str_equal(plan->source->name, "-")) {
        g_autofree char *folder = g_canonicalize_filename(plan->bundle->folder, NULL);
        g_autofree char *path = g_canonicalize_filename(plan->source->name, folder);
        json_object_set_new(json_object_get(task, "source"), "file", json_string(path));
    }
    return task;
}

static json_t *
send_task(TlClient *client, const TlPlan *plan, GError **error)
{
    g_autoptr(json_t) files = json_object();
    GHashTableIter named;
    void *name, *bytes;
    for (g_hash_table_iter_init(&named, plan->bundle->files); g_hash_table_iter_next(&named, &name, &bytes);) {
        g_autoptr(json_t) file = tl_client_upload(client, bytes, error);
        if (file == NULL)
            return NULL;
        json_object_set(files, name, json_object_get(file, "id"));
    }
    g_autoptr(json_t) draft = json_pack("{s:o, s:O}", "task", anchor_source(plan), "files", files);
    return tl_client_call(client, "POST", "/tasks", draft, error);
}

static TlExit
run_apply(const TlCall *call)
{
    const char *path = call->arguments[0];
    g_autoptr(TlProblems) found_here = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), found_here);
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile(bundle, found_here) : NULL;
    if (plan == NULL) {
        tl_command_report(call, path, found_here);
        return TL_EXIT_INVALID;
    }

    /* The coordinator repeats the warnings, and adds what only its configuration and the running version show. */
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autoptr(json_t) answer = send_task(client, plan, &error);
    g_autoptr(TlProblems) problems = tl_problems_new();
    add_problems(problems, answer != NULL ? answer : tl_client_refusal(client));
    if (!tl_command_report(call, path, problems))
        return TL_EXIT_INVALID;
    if (answer == NULL)
        return tl_command_fail(error);
    if (call->json)
        tl_command_print_json(answer);
    else
        tl_print_line("%s: %s, version %lld", plan->name, tl_member_text(answer, "result"),
                      tl_member_integer(answer, "version"));
    return TL_EXIT_DONE;
}

static const TlCommand apply_command = {
    .name = "apply",
    .arguments = "TASK",
    .summary = "Check a task and run it in the cluster; a change makes a new version",
    .example = "tagloom apply pumps.json --set site=North",
    .least_arguments = 1,
    .most_arguments = 1,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_apply,
};
TL_COMMAND(apply_command)
