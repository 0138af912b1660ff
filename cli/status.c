/* status.c: `tagloom status`. */
#include <stdio.h>

#include "cli/client.h"
#include "cli/table.h"
#include "common/base/time_text.h"

static gboolean wait;
static char *timeout_text;

static const GOptionEntry options[] = {
    {"wait", 0, 0, G_OPTION_ARG_NONE, &wait, "Return once all that is now in the source is settled in the target",
     NULL},
    {"timeout", 0, 0, G_OPTION_ARG_STRING, &timeout_text, "Give up the wait after about this long, such as 5m", "TIME"},
    {0},
};

/* A column for each of the objects' members that keys names. */
static void
print_table(const json_t *objects, const char *const *keys)
{
    g_autofree char *joined = g_strjoinv(" ", (char **)keys);
    g_autofree char *upper = g_ascii_strup(joined, -1);
    g_auto(GStrv) headings = g_strsplit(upper, " ", -1);
    tl_print_objects(objects, (const char *const *)headings, keys);
}

static char *
describe_window(const json_t *window)
{
    const char *from = tl_member_text(window, "from"), *to = tl_member_text(window, "to");
    return g_strdup_printf("--from %s --to %s", *from != '\0' ? from : "1970-01-01", *to != '\0' ? to : "now");
}

static void
print_jobs(const char *name, const json_t *jobs)
{
    size_t i;
    json_t *job;
    json_array_foreach (jobs, i, job) {
        if (i == 0 || g_str_equal(tl_member_text(job, "state"), "done"))
            continue;
        const json_t *window = json_object_get(job, "window");
        g_autofree char *what =
            window != NULL ? describe_window(window) : g_strdup_printf("%lld", tl_member_integer(job, "version"));
        tl_print_line("%s: %s %s: %s, %.0f%%", name, tl_member_text(job, "kind"), what, tl_member_text(job, "state"),
                      100 * json_number_value(json_object_get(job, "progress")));
    }
}

static void
print_notes(const json_t *task)
{
    const char *name = tl_member_text(task, "name"), *state = tl_member_text(task, "state");
    if (*tl_member_text(task, "error") != '\0')
        tl_print_line("%s: %s: %s", name, state, tl_member_text(task, "error"));
    if (g_str_equal(state, "waiting"))
        tl_print_line("%s: waiting for a worker in the collection \"%s\"", name, tl_member_text(task, "collection"));
    print_jobs(name, json_object_get(task, "jobs"));
    const json_t *repairing = json_object_get(task, "repairing"), *redo = json_object_get(task, "redo");
    if (json_is_object(repairing))
        tl_print_line("%s: repairing %s to %s", name, tl_member_text(repairing, "from"),
                      tl_member_text(repairing, "to"));
    if (json_is_object(redo)) {
        g_autofree char *window = describe_window(redo);
        gboolean plain = name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")] == '\0';
        g_autofree char *word = plain ? g_strdup(name) : g_shell_quote(name);
        tl_print_line("%s: late readings changed rows that were not rewritten; to redo them: tagloom replay %s %s",
                      name, word, window);
    }
    const json_t *run = json_object_get(task, "last_run");
    if (json_is_object(run))
        tl_print_line("%s: run %lld, started at %s, gave %lld rows and %lld rejects", name,
                      tl_member_integer(run, "number"), tl_member_text(run, "started"), tl_member_integer(run, "rows"),
                      tl_member_integer(run, "rejects"));
    if (*tl_member_text(task, "next_run") != '\0')
        tl_print_line("%s: next run at %s", name, tl_member_text(task, "next_run"));
}

static void
print_tasks(const json_t *tasks)
{
    print_table(tasks,
                (const char *[]){"name", "state", "version", "collection", "lag", "readings", "rows", "rejects", NULL});
    for (size_t i = 0; i < json_array_size(tasks); i++)
        print_notes(json_array_get(tasks, i));
}

static void
print_task(json_t *task)
{
    g_autoptr(json_t) alone = json_pack("[O]", task);
    print_tasks(alone);
    const json_t *shards = json_object_get(task, "shards");
    if (json_array_size(shards) > 0) {
        putchar('\n');
        print_table(shards, (const char *[]){"shard", "worker", "lag", "rows", "settled", NULL});
    }
}

static void
print_cluster(const json_t *status)
{
    const json_t *tasks = json_object_get(status, "tasks"), *workers = json_object_get(status, "workers");
    if (json_array_size(tasks) > 0)
        print_tasks(tasks);
    else
        puts("No tasks. Add one with 'tagloom apply TASK'.");
    putchar('\n');
    if (json_array_size(workers) == 0) {
        puts("No workers. Start one with 'tagloom worker'.");
        return;
    }
    TlTable *table = tl_table_new((const char *[]){"WORKER", "COLLECTION", "SHARDS", "MEMORY", "STARTED", NULL});
    size_t i;
    json_t *worker, *shards;
    json_array_foreach (workers, i, worker) {
        const char *task;
        size_t count = 0;
        json_object_foreach (json_object_get(worker, "shards"), task, shards)
            count += json_array_size(shards);
        tl_table_add(table, "%s", tl_member_text(worker, "id"));
        tl_table_add(table, "%s", tl_member_text(worker, "collection"));
        tl_table_add(table, "%zu", count);
        tl_table_add(table, "%lld MiB", tl_member_integer(worker, "memory") >> 20);
        tl_table_add(table, "%s", tl_member_text(worker, "started"));
    }
    tl_table_print(table);
}

static json_t *
wait_for_all(TlClient *client, TlTime timeout, GError **error)
{
    gint64 start = g_get_monotonic_time();
    g_autoptr(json_t) status = tl_client_call(client, "GET", "/status", NULL, error);
    size_t i;
    json_t *task;
    json_array_foreach (json_object_get(status, "tasks"), i, task) {
        if (g_str_equal(tl_member_text(task, "state"), "paused"))
            continue;
        TlTime left = MAX(timeout - (g_get_monotonic_time() - start) / TL_SECOND * TL_SECOND, 0);
        g_autoptr(json_t) settled = tl_client_wait(client, tl_member_text(task, "name"), left, error);
        if (settled == NULL)
            return NULL;
    }
    return status != NULL ? tl_client_call(client, "GET", "/status", NULL, error) : NULL;
}

static json_t *
fetch(TlClient *client, const char *name, TlTime timeout, GError **error)
{
    if (name == NULL)
        return wait ? wait_for_all(client, timeout, error) : tl_client_call(client, "GET", "/status", NULL, error);
    return wait ? tl_client_wait(client, name, timeout, error)
                : tl_client_call_task(client, "GET", name, "", NULL, error);
}

static TlExit
run_status(const TlCall *call)
{
    const char *name = call->arguments[0];
    g_autoptr(GError) error = NULL;
    TlTime timeout = TL_TIME_MAX;
    if (timeout_text != NULL && !wait)
        tl_fail(&error, TL_ERROR_INVALID, "it limits a wait, so it needs --wait");
    else if (timeout_text != NULL)
        tl_duration_parse(timeout_text, &timeout, &error);
    if (error != NULL) {
        g_prefix_error(&error, "--timeout: ");
        tl_command_fail(error);
        return TL_EXIT_INVALID;
    }
    g_autoptr(TlClient) client = tl_client_new(call->config);
    g_autoptr(json_t) answer = fetch(client, name, timeout, &error);
    if (answer == NULL)
        return tl_command_fail(error);
    if (call->json)
        tl_command_print_json(answer);
    else if (name != NULL)
        print_task(answer);
    else
        print_cluster(answer);
    return TL_EXIT_DONE;
}

static const TlCommand status_command = {
    .name = "status",
    .arguments = "[NAME]",
    .summary = "Show tasks, shards, workers, lag, counts and errors",
    .example = "tagloom status pumps --wait",
    .least_arguments = 0,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .run = run_status,
};
TL_COMMAND(status_command)
