/* apply.c: `tagloom apply`. */
#include "cli/client.h"
#include "cli/table.h"
#include "common/protocol/bundle_codec.h"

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
anchor_source(const TlBundle *bundle)
{
    json_t *task = tl_bundle_quote_task(bundle), *file = json_object_get(json_object_get(task, "source"), "file");
    if (json_is_string(file) && !g_str_equal(json_string_value(file), "-")) {
        g_autofree char *path = g_canonicalize_filename(json_string_value(file), bundle->folder);
        json_string_set(file, path);
    }
    return task;
}

static json_t *
send_task(TlClient *client, const TlBundle *bundle, GError **error)
{
    g_autoptr(json_t) files = json_object();
    GHashTableIter named;
    void *name, *bytes;
    for (g_hash_table_iter_init(&named, bundle->files); g_hash_table_iter_next(&named, &name, &bytes);) {
        g_autoptr(json_t) file = tl_client_upload(client, bytes, error);
        if (file == NULL)
            return NULL;
        json_object_set(files, name, json_object_get(file, "id"));
    }
    g_autoptr(json_t) draft = json_pack("{s:o, s:O}", "task", anchor_source(bundle), "files", files);
    return tl_client_call(client, "POST", "/tasks", draft, error);
}

static TlExit
run_apply(const TlCall *call)
{
    const char *path = call->arguments[0];
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), problems);
    g_autoptr(GError) error = NULL;
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autoptr(json_t) answer = bundle != NULL && bundle->unread == NULL ? send_task(client, bundle, &error) : NULL;
    if (answer == NULL && tl_client_refusal(client) == NULL) {
        /* No coordinator has checked the task, and its errors should not wait for one. */
        TlExit status;
        g_autoptr(TlPlan) plan = tl_command_plan(call, path, NULL, &status);
        return status != TL_EXIT_INVALID && error != NULL ? tl_command_fail(error) : TL_EXIT_INVALID;
    }
    add_problems(problems, answer != NULL ? answer : tl_client_refusal(client));
    if (!tl_command_report(call, path, problems))
        return TL_EXIT_INVALID;
    if (call->json)
        tl_command_print_json(answer);
    else
        tl_print_line("%s: %s, version %lld", tl_member_text(answer, "name"), tl_member_text(answer, "result"),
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
