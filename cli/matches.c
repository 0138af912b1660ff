#include <unistd.h>

#include "cli/command.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/model/report.h"

enum {
    SHOWN_MATCHES = 50,
    SHOWN_MEMBERS = 3
};

static int offset, limit = -1;

static const GOptionEntry options[] = {
    {"offset", 0, 0, G_OPTION_ARG_INT, &offset, "Skip this many matches", "N"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show at most this many (default: 50 on a terminal, else all)", "N"},
    {0},
};

static void
append_member(GString *cell, const TlSlot *slot, const json_t *member)
{
    const json_t *value = json_object_get(member, "value");
    if (slot->kind == TL_SLOT_ELEMENT) {
        g_string_append(cell, tl_member_text(member, "path"));
        return;
    }
    if (slot->wildcard && json_is_string(json_object_get(member, "attribute")))
        g_string_append_printf(cell, "%s: ", tl_member_text(member, "attribute"));
    g_autofree char *shown = value != NULL ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    if (shown != NULL)
        g_string_append_printf(cell, "= %s", shown);
    else
        g_string_append(cell,
                        json_is_string(json_object_get(member, "tag")) ? tl_member_text(member, "tag") : "(missing)");
}

static void
add_slot(TlTable *table, const TlSlot *slot, const json_t *held)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    if (!slot->all)
        append_member(cell, slot, held);
    for (size_t i = 0; i < MIN(json_array_size(held), SHOWN_MEMBERS); i++)
        append_member(g_string_append(cell, i > 0 ? ", " : ""), slot, json_array_get(held, i));
    if (json_array_size(held) > SHOWN_MEMBERS)
        g_string_append_printf(cell, " and %zu more", json_array_size(held) - SHOWN_MEMBERS);
    tl_table_add(table, "%s", cell->str);
}

static void
print_report(const TlMatches *matches, const json_t *report)
{
    g_autofree const char **headings = g_new0(const char *, matches->slot_count + 1);
    for (guint slot = 0; slot < matches->slot_count; slot++)
        headings[slot] = matches->slots[slot].key;
    TlTable *table = tl_table_new(headings);
    const json_t *page = json_object_get(report, "matches");
    for (size_t i = 0; i < json_array_size(page); i++) {
        const json_t *slots = json_object_get(json_array_get(page, i), "slots");
        for (guint slot = 0; slot < matches->slot_count; slot++)
            add_slot(table, &matches->slots[slot], json_object_get(slots, headings[slot]));
    }
    tl_table_print(table);

    guint32 tags = tl_names_count(matches->tags);
    tl_print_line("%u match%s, %u tag%s", matches->count, matches->count == 1 ? "" : "es", tags, tags == 1 ? "" : "s");
    if (json_array_size(page) < matches->count)
        tl_print_line("%zu shown; --offset and --limit choose others", json_array_size(page));
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        json_int_t empty =
            json_integer_value(json_object_get(json_array_get(json_object_get(report, "slots"), slot), "empty"));
        if (empty > 0)
            tl_print_line("%s is missing in %" JSON_INTEGER_FORMAT " of them", headings[slot], empty);
    }
}

static TlExit
run_matches(const TlCall *call)
{
    TlExit status;
    g_autoptr(TlPlan) plan = tl_command_plan(call, call->arguments[0], NULL, &status);
    if (plan == NULL)
        return status;
    g_autoptr(GError) error = NULL;
    if (plan->matches == NULL)
        tl_fail(&error, TL_ERROR_INVALID, "%s has no \"pattern\", so it has no matches", call->arguments[0]);
    else if (offset < 0 || limit < -1)
        tl_fail(&error, TL_ERROR_INVALID, "--offset and --limit cannot be negative");
    if (error != NULL)
        return tl_command_fail(error);

    size_t most = limit >= 0 ? (size_t)limit : !call->json && isatty(STDOUT_FILENO) ? SHOWN_MATCHES : TL_MAX_MATCHES;
    g_autoptr(json_t) report = tl_matches_report(plan->matches, (size_t)offset, most);
    if (call->json)
        tl_command_print_json(report);
    else
        print_report(plan->matches, report);
    return TL_EXIT_DONE;
}

static const TlCommand matches_command = {
    .name = "matches",
    .arguments = "TASK",
    .summary = "List a task's matches, with their tags and what is missing",
    .example = "tagloom matches examples/pumps/task.json",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = options,
    .reports = TRUE,
    .reads_task = TRUE,
    .run = run_matches,
};
TL_COMMAND(matches_command)
