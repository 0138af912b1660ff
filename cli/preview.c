#include "common/run/preview.h"
#include "cli/command.h"
#include "cli/findings.h"
#include "cli/table.h"
#include "common/base/error.h"

enum {
    DEFAULT_ROWS = 10,
    MOST_ROWS = 100000
};

static int row_count = DEFAULT_ROWS;
static char *input;

static const GOptionEntry options[] = {
    {"rows", 0, 0, G_OPTION_ARG_INT, &row_count, "How many rows to show (default 10)", "N"},
    {"input", 0, 0, G_OPTION_ARG_FILENAME, &input, "Read this file, glob or - in place of the task's source", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static void
print_rows(const json_t *report)
{
    const json_t *columns = json_object_get(report, "columns");
    if (json_array_size(columns) == 0)
        return;
    g_autofree const char **headings = g_new0(const char *, json_array_size(columns) + 1);
    size_t i;
    const json_t *item;
    json_array_foreach (columns, i, item)
        headings[i] = json_string_value(json_object_get(item, "name"));
    TlTable *table = tl_table_new(headings);
    json_array_foreach (json_object_get(report, "rows"), i, item)
        for (size_t column = 0; column < json_array_size(item); column++)
            tl_table_add_json(table, json_array_get(item, column));
    tl_table_print(table);
    tl_print_line("%s", "");
}

static void
print_report(const json_t *report)
{
    print_rows(report);
    g_autofree char *headline =
        tl_findings_headline(report, json_integer_value(json_object_get(report, "examined_rows")));
    tl_print_line("Examined %s%s.", headline,
                  json_is_true(json_object_get(report, "sampled")) ? " at the start of the source" : "");
    size_t i;
    const json_t *target;
    const json_t *targets = json_object_get(report, "targets");
    json_array_foreach (targets, i, target)
        tl_print_line("  target %s: %" JSON_INTEGER_FORMAT, json_string_value(json_object_get(target, "name")),
                      json_integer_value(json_object_get(target, "rows")));
    size_t more = (size_t)json_integer_value(json_object_get(report, "target_count")) - json_array_size(targets);
    if (more > 0)
        tl_print_line("  and %zu more targets", more);
    g_auto(GStrv) findings = tl_findings(report);
    for (GStrv line = findings; *line != NULL; line++)
        tl_print_line("  %s", *line);
}

static TlExit
run_preview(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    if (row_count < 0 || row_count > MOST_ROWS) {
        tl_fail(&error, TL_ERROR_INVALID, "--rows is %d; give a number from 0 to %d", row_count, MOST_ROWS);
        return tl_command_fail(error);
    }
    TlExit status;
    g_autoptr(TlPlan) plan = tl_command_plan(call, call->arguments[0], input, &status);
    if (plan == NULL)
        return status;
    TlPreviewOptions preview = {.source = {.config = call->config, .input = input}, .rows = (guint)row_count};
    g_autoptr(json_t) report = tl_preview(plan, &preview, &error);
    if (report == NULL)
        return tl_command_fail(error);
    if (call->json)
        tl_command_print_json(report);
    else
        print_report(report);
    return TL_EXIT_DONE;
}

static const TlCommand preview_command = {
    .name = "preview",
    .arguments = "TASK",
    .summary = "Show a task's first rows and what looks wrong, writing nothing",
    .example = "tagloom preview task.json --rows 20",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_preview,
};
TL_COMMAND(preview_command)
