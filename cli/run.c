#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/findings.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/base/time_text.h"
#include "common/run/automap_prepare.h"
#include "common/run/reject_file.h"
#include "common/run/run.h"

#define CLEAR_LINE "\r\033[K"

enum {
    SECONDS_TO_STOP = 5
};

static struct {
    char *input, *output, *format, *from, *to, *mode, *rejects;
} given;

static const GOptionEntry options[] = {
    {"input", 0, 0, G_OPTION_ARG_FILENAME, &given.input, "Read this file, glob or - in place of the task's source",
     "FILE"},
    {"output", 0, 0, G_OPTION_ARG_FILENAME, &given.output, "Write to this file or - in place of the task's endpoint",
     "FILE"},
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &given.format, "The output's format: csv, json, jsonl, avro or parquet",
     "F"},
    {"from", 0, 0, G_OPTION_ARG_FILENAME, &given.from, "Only rows from this time, such as 2026-01-01 or -1d", "T"},
    {"to", 0, 0, G_OPTION_ARG_FILENAME, &given.to, "Only rows before this time", "T"},
    {"mode", 0, 0, G_OPTION_ARG_FILENAME, &given.mode, "The output's mode, such as replace, insert or append", "M"},
    {"rejects", 0, 0, G_OPTION_ARG_FILENAME, &given.rejects, "Where rejects go (default NAME.rejects.jsonl)", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static gint cancel;

/* Lets the run remove its unfinished files. A second signal ends the process at once, as does a wait that never ends.
 */
static void
stop_soon(int number G_GNUC_UNUSED)
{
    g_atomic_int_set(&cancel, TRUE);
    alarm(SECONDS_TO_STOP);
}

static void
catch_signals(void)
{
    struct sigaction action = {.sa_handler = stop_soon, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* The first of names stands for the default, and cannot be asked for. */
static gboolean
parse_choice(const char *option, const char *text, const char *const *names, int *choice, GError **error)
{
    *choice = 0;
    if (text == NULL)
        return TRUE;
    for (*choice = 1; names[*choice] != NULL; ++*choice)
        if (g_ascii_strcasecmp(names[*choice], text) == 0)
            return TRUE;
    g_autofree char *listed = g_strjoinv(", ", (char **)names + 1);
    return tl_fail(error, TL_ERROR_INVALID, "%s is \"%s\"; give one of %s", option, text, listed);
}

static gboolean
parse_overrides(TlOutputOverrides *overrides, GError **error)
{
    int format;
    int mode;
    if (!parse_choice("--format", given.format, tl_format_names, &format, error) ||
        !parse_choice("--mode", given.mode, tl_mode_names, &mode, error))
        return FALSE;
    *overrides = (TlOutputOverrides){given.output, (TlFormat)format, (TlMode)mode};
    return TRUE;
}

static void
narrow_bound(const TlPlan *plan, const char *option, const char *text, TlTime *bound, TlProblems *problems)
{
    g_autoptr(GError) error = NULL;
    if (text != NULL && !tl_time_parse_bound(text, plan->zone, plan->bundle->now, bound, &error))
        tl_problem(problems, option, "%s", error->message);
}

static void
apply_window(TlPlan *plan, TlProblems *problems)
{
    TlWindow *window = &plan->source->window;
    narrow_bound(plan, "--from", given.from, &window->from, problems);
    narrow_bound(plan, "--to", given.to, &window->to, problems);
    if (window->from >= window->to) {
        g_autofree char *from = tl_time_to_string(window->from);
        g_autofree char *to = tl_time_to_string(window->to);
        tl_problem(problems, given.from != NULL ? "--from" : "--to",
                   "the window from %s to %s is empty; its start must come before its end", from, to);
    }
}

/* Compression happens in the engine, so a mode that turns it on or off must be in the task before it is compiled. */
static void
apply_mode(json_t *task, TlMode mode)
{
    json_t *output = json_object_get(task, "output");
    const char *stated = json_string_value(json_object_get(output, "mode"));
    gboolean compressed = g_strcmp0(stated, tl_mode_names[TL_MODE_INSERT_COMPRESSED]) == 0;
    if (mode == TL_MODE_DEFAULT || compressed == (mode == TL_MODE_INSERT_COMPRESSED))
        return;
    if (output == NULL)
        json_object_set_new(task, "output", output = json_object());
    json_object_set_new(output, "mode", json_string(tl_mode_names[mode]));
    static const char *const settings[] = {"deviation", "min_interval", "max_interval"};
    for (size_t i = 0; compressed && i < G_N_ELEMENTS(settings); i++)
        json_object_del(output, settings[i]);
}

/* NULL with no error when the task is invalid, which it has then said. */
static TlPlan *
load_plan(const TlCall *call, const TlOutputOverrides *overrides, TlDestination *destination, GError **error)
{
    const char *path = call->arguments[0];
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), problems);
    if (bundle != NULL)
        apply_mode(bundle->task, overrides->mode);
    if (bundle != NULL &&
        !tl_automap_prepare(bundle, &(TlSourceOptions){.config = call->config, .input = given.input}, error))
        return NULL;
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile(bundle, problems) : NULL;
    if (plan != NULL) {
        apply_window(plan, problems);
        tl_sink_resolve_run(plan, call->config, overrides, destination, problems);
    }
    return tl_command_report(call, path, problems) ? g_steal_pointer(&plan) : NULL;
}

static void
show_progress(void *user, const TlRunProgress *progress)
{
    *(gboolean *)user = TRUE;
    fprintf(stderr, CLEAR_LINE "%s", progress->writing ? "writing" : "reading");
    if (progress->share >= 0)
        fprintf(stderr, " %3.0f%%", 100 * progress->share);
    fprintf(stderr, ": %" G_GUINT64_FORMAT " %s", progress->writing ? progress->rows : progress->readings,
            progress->writing ? "rows" : "readings");
    if (progress->rejects > 0)
        fprintf(stderr, ", %" G_GUINT64_FORMAT " rejects", progress->rejects);
}

static void
print_result(const TlCall *call, const TlPlan *plan, const TlRunResult *result, const char *rejects_path,
             gboolean rows_on_stdout)
{
    g_autoptr(json_t) report = tl_run_result_to_json(result);
    if (result->rejects > 0)
        json_object_set_new(json_object_get(report, "rejects"), "file", json_string(rejects_path));
    if (call->json) {
        FILE *stream = rows_on_stdout ? stderr : stdout;
        json_dumpf(report, stream, JSON_INDENT(2));
        fputc('\n', stream);
        return;
    }
    g_autofree char *headline = tl_findings_headline(report, (json_int_t)result->output->rows);
    tl_print_message("%s: %s", plan->name, headline);
    g_auto(GStrv) findings = tl_findings(report);
    for (GStrv line = findings; *line != NULL; line++)
        tl_print_message("  %s", *line);
}

static TlExit
run_plan(const TlCall *call, const TlPlan *plan, const TlDestination *destination)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlSource) source =
        tl_source_open(plan, &(TlSourceOptions){.config = call->config, .input = given.input}, &error);
    if (source == NULL)
        return tl_command_fail(error);
    g_autofree char *rejects_path = given.rejects != NULL
                                        ? g_strdup(given.rejects)
                                        : g_strdelimit(g_strconcat(plan->name, ".rejects.jsonl", NULL), "/", '_');
    TlRejectFile *rejects = tl_reject_file_new(rejects_path, plan->name, &cancel);
    gboolean rows_on_stdout =
        given.output != NULL ? g_str_equal(given.output, "-") : destination->endpoint->type == TL_ENDPOINT_STDOUT;
    gboolean progress_shown = FALSE;
    TlWindow window = plan->source->window;
    TlSinkOptions sink = {
        .plan = plan, .config = call->config, .destination = *destination, .window = window, .path = given.output};
    TlRunOptions run = {
        .plan = plan,
        .config = call->config,
        .source = source,
        .window = window,
        .sink_options = &sink,
        .user = &progress_shown,
        .progress = isatty(STDERR_FILENO) && !(rows_on_stdout && isatty(STDOUT_FILENO)) ? show_progress : NULL,
        .rejects = tl_reject_file_rejects(rejects),
        .cancel = &cancel,
    };
    g_autoptr(TlRunResult) result = tl_run_result_new();
    catch_signals();
    gboolean done = tl_run(&run, result, &error);
    if (progress_shown)
        fputs(CLEAR_LINE, stderr);

    g_autoptr(GError) rejects_error = NULL;
    if (!tl_reject_file_close(rejects, done && given.rejects != NULL, &rejects_error))
        return tl_command_fail(rejects_error);
    TlExit status = !done ? tl_command_fail(error) : result->rejects > 0 ? TL_EXIT_REJECTS : TL_EXIT_DONE;
    if (done)
        print_result(call, plan, result, rejects_path, rows_on_stdout);
    if (result->rejects > 0 && !(done && call->json))
        tl_print_message("  the rejects are in %s", rejects_path);
    return status;
}

static TlExit
run_task(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    TlOutputOverrides overrides;
    if (!parse_overrides(&overrides, &error))
        return tl_command_fail(error);
    TlDestination destination;
    g_autoptr(TlPlan) plan = load_plan(call, &overrides, &destination, &error);
    if (error != NULL)
        return tl_command_fail(error);
    return plan != NULL ? run_plan(call, plan, &destination) : TL_EXIT_INVALID;
}

static const TlCommand run_command = {
    .name = "run",
    .arguments = "TASK",
    .summary = "Run a task once, in this process, on all that its source holds",
    .example = "tagloom run task.json --input readings.csv --output rows.parquet",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_task,
};
TL_COMMAND(run_command)
