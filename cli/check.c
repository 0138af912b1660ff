#include "common/run/check.h"

#include "cli/command.h"
#include "cli/table.h"
#include "common/run/automap_prepare.h"

static gboolean strict;

static const GOptionEntry options[] = {
    {"strict", 0, 0, G_OPTION_ARG_NONE, &strict, "Exit with 2 for a warning too", NULL},
    G_OPTION_ENTRY_NULL,
};

static const char *
plural(long long count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static char *
join(const json_t *names)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(names, i)));
    return g_string_free(out, FALSE);
}

static void
print_pattern(const json_t *report)
{
    long long matches = tl_member_integer(report, "matches");
    long long tags = tl_member_integer(report, "tags");
    tl_print_line("%lld match%s on %lld tag%s, with a row %s", matches, plural(matches, "es"), tags, plural(tags, "s"),
                  tl_member_text(report, "rows"));
    tl_print_line("%s", "");
    TlTable *table = tl_table_new((const char *[]){"slot", "kind", "of", "sample", "datatype", "missing in", NULL});
    size_t i;
    json_t *slot;
    json_array_foreach (json_object_get(report, "slots"), i, slot) {
        static const char *const members[] = {"key", "kind", "of", "sample", "datatype"};
        for (size_t member = 0; member < G_N_ELEMENTS(members); member++)
            tl_table_add_json(table, json_object_get(slot, members[member]));
        tl_table_add_json(table, tl_member_integer(slot, "empty") > 0 ? json_object_get(slot, "empty") : NULL);
    }
    tl_table_print(table);
}

static void
print_lookup(const json_t *lookup)
{
    g_autofree char *keys = join(json_object_get(lookup, "keys"));
    long long rows = tl_member_integer(lookup, "rows");
    tl_print_line("lookup %s: %lld row%s, by %s", tl_member_text(lookup, "file"), rows, plural(rows, "s"), keys);
    long long unmatched = tl_member_integer(lookup, "unmatched");
    if (unmatched > 0)
        tl_print_line("  no row for %lld match%s", unmatched, plural(unmatched, "es"));
    const json_t *repeated = json_object_get(lookup, "repeated");
    for (size_t i = 0; i < json_array_size(repeated); i++)
        tl_print_line("  the key \"%s\" repeats, and gives %lld rows",
                      tl_member_text(json_array_get(repeated, i), "key"),
                      tl_member_integer(json_array_get(repeated, i), "rows"));
    long long more = tl_member_integer(lookup, "repeated_count") - (long long)json_array_size(repeated);
    if (more > 0)
        tl_print_line("  and so do %lld more", more);
}

static void
print_columns(const json_t *report)
{
    const json_t *columns = json_object_get(report, "columns");
    if (json_array_size(columns) > 0) {
        TlTable *table = tl_table_new((const char *[]){"column", "value", "type", "rules", NULL});
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const json_t *column = json_array_get(columns, i);
            const char *type = json_string_value(json_object_get(column, "type"));
            g_autofree char *rules = g_strconcat(json_is_true(json_object_get(column, "key")) ? ", key" : "",
                                                 json_is_true(json_object_get(column, "nullable")) ? "" : ", not null",
                                                 json_is_true(json_object_get(column, "index")) ? ", index" : "", NULL);
            tl_table_add_json(table, json_object_get(column, "name"));
            tl_table_add_json(table, json_object_get(column, "value"));
            tl_table_add(table, "%s", type != NULL ? type : "any");
            tl_table_add(table, "%s", *rules != '\0' ? rules + 2 : "-");
        }
        tl_table_print(table);
    }
    if (json_is_true(json_object_get(report, "more_columns")))
        tl_print_line("%s", json_array_size(columns) > 0 ? "and the columns that the data brings"
                                                         : "The columns are those that the data and the steps give.");
}

static void
print_report(const json_t *report)
{
    tl_print_line("%s is valid. It reads %s.", tl_member_text(report, "name"), tl_member_text(report, "read"));
    if (json_object_get(report, "matches") != NULL)
        print_pattern(report);
    const json_t *lookups = json_object_get(report, "lookups");
    for (size_t i = 0; i < json_array_size(lookups); i++) {
        tl_print_line("%s", "");
        print_lookup(json_array_get(lookups, i));
    }
    tl_print_line("%s", "");
    print_columns(report);
    tl_print_line("%s", "");
    g_autofree char *key = join(json_object_get(report, "key"));
    const char *advice = json_string_value(json_object_get(report, "key_advice"));
    const char *target = json_string_value(json_object_get(report, "target"));
    tl_print_line("key:    %s%s%s", *key != '\0' ? key : "none", advice != NULL ? "; " : "",
                  advice != NULL ? advice : "");
    tl_print_line("target: %s", target != NULL ? target : "named by each row");
    tl_print_line("output: %s", tl_member_text(json_object_get(report, "output"), "summary"));
}

static TlExit
run_check(const TlCall *call)
{
    const char *path = call->arguments[0];
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_load(path, call->settings, g_get_real_time(), problems);
    g_autoptr(GError) error = NULL;
    if (bundle != NULL && !tl_automap_prepare(bundle, &(TlSourceOptions){.config = call->config}, &error))
        return tl_command_fail(error);
    g_autoptr(json_t) scope = NULL;
    g_autoptr(TlPlan) plan = bundle != NULL ? tl_plan_compile_described(bundle, &scope, problems) : NULL;
    g_autoptr(json_t) report = plan != NULL ? tl_check_report(plan, call->config, problems) : NULL;
    if (!tl_command_report(call, path, problems))
        return TL_EXIT_INVALID;
    if (call->json) {
        json_object_set(report, "scope", scope);
        tl_command_print_json(tl_answer_with_problems(report, problems));
    } else {
        print_report(report);
    }
    return strict && problems->warnings->len > 0 ? TL_EXIT_INVALID : TL_EXIT_DONE;
}

static const TlCommand check_command = {
    .name = "check",
    .arguments = "TASK",
    .summary = "Report every error in a task, or else its matches, columns, key and target",
    .example = "tagloom check examples/pumps/task.json",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_check,
};
TL_COMMAND(check_command)
