#include "cli/command.h"
#include "cli/table.h"
#include "common/plan/mapping.h"

static gboolean unmapped_only;

static const GOptionEntry options[] = {
    {"unmapped", 0, 0, G_OPTION_ARG_NONE, &unmapped_only, "Show only what does not map", NULL},
    G_OPTION_ENTRY_NULL,
};

/* The entries' members are the table's headings. */
static void
print_entries(const json_t *entries, const char *const *members)
{
    TlTable *table = tl_table_new(members);
    for (size_t i = 0; i < json_array_size(entries); i++)
        for (const char *const *member = members; *member != NULL; member++)
            tl_table_add_json(table, json_object_get(json_array_get(entries, i), *member));
    tl_table_print(table);
}

static void
print_report(const json_t *report)
{
    const json_t *mapped = json_object_get(report, "mapped");
    const json_t *unmapped = json_object_get(report, "unmapped");
    if (mapped != NULL) {
        tl_print_line("Mapped to %s:", json_string_value(json_object_get(report, "table")));
        print_entries(mapped, (const char *[]){"column", "type", "from", "by", NULL});
        tl_print_line("%s", "");
    }
    tl_print_line("%s", json_array_size(unmapped) > 0 ? "Unmapped:" : "Nothing is unmapped.");
    if (json_array_size(unmapped) > 0)
        print_entries(unmapped, (const char *[]){"column", "side", "reason", NULL});
}

static TlExit
run_automap(const TlCall *call)
{
    const char *path = call->arguments[0];
    TlExit status;
    g_autoptr(TlPlan) plan = tl_command_plan_for(call, path, NULL, &status);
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
