#include "cli/command.h"
#include "cli/table.h"
#include "common/plan/mapping.h"

static gboolean unmapped_only;

static const GOptionEntry options[] = {
    {"unmapped", 0, 0, G_OPTION_ARG_NONE, &unmapped_only, "Show only what does not map", NULL},
    G_OPTION_ENTRY_NULL,
};

static void
print_report(const json_t *report)
{
    static const char *const of_mapped[] = {"column", "type", "from", "by", NULL};
    static const char *const of_unmapped[] = {"column", "side", "reason", NULL};
    const json_t *mapped = json_object_get(report, "mapped");
    const json_t *unmapped = json_object_get(report, "unmapped");
    if (mapped != NULL) {
        tl_print_line("Mapped to %s:", json_string_value(json_object_get(report, "table")));
        tl_print_objects(mapped, of_mapped, of_mapped);
        tl_print_line("%s", "");
    }
    tl_print_line("%s", json_array_size(unmapped) > 0 ? "Unmapped:" : "Nothing is unmapped.");
    if (json_array_size(unmapped) > 0)
        tl_print_objects(unmapped, of_unmapped, of_unmapped);
}

static TlExit
run_automap(const TlCall *call)
{
    const char *path = call->arguments[0];
    TlExit status;
    g_autoptr(TlPlan) plan = tl_command_plan(call, path, NULL, &status);
    if (plan == NULL)
        return status;
    if (plan->mapping->automap == NULL) {
        tl_print_message("%s has no \"automap\"; add \"automap\": true to its mapping, to map to an existing table",
                         path);
        return TL_EXIT_INVALID;
    }

    g_autoptr(json_t) report = json_copy(plan->mapping->automap);
    if (unmapped_only)
        json_object_del(report, "mapped");
    if (call->json)
        tl_command_print_json(report);
    else
        print_report(report);
    return TL_EXIT_DONE;
}

static const TlCommand automap_command = {
    .name = "automap",
    .arguments = "TASK",
    .summary = "Show what maps to an existing table's columns, and why the rest does not",
    .example = "tagloom automap examples/automap/task.json --unmapped",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_automap,
};
TL_COMMAND(automap_command)
