/* help.c: the reference tables of the language. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/table.h"
#include "common/base/error.h"
#include "common/lang/reference.h"

static void
print_tokens(const json_t *reference)
{
    puts("A token is [key.property.Modifier=argument]. Names ignore case, and the property defaults to value.\n");
    size_t i;
    json_t *key;
    json_array_foreach (json_object_get(reference, "keys"), i, key) {
        printf("%s, such as [%s]\n", tl_member_text(key, "summary"), tl_member_text(key, "key"));
        tl_print_objects(json_object_get(key, "properties"),
                         (const char *[]){"PROPERTY", "TYPE", "PER", "MEANING", "EXAMPLE", NULL},
                         (const char *[]){"name", "type", "rate", "summary", "example", NULL});
        putchar('\n');
    }
    tl_print_objects(json_object_get(reference, "modifiers"), (const char *[]){"MODIFIER", "MEANING", "EXAMPLE", NULL},
                     (const char *[]){"name", "summary", "example", NULL});
}

static void
print_functions(const json_t *reference)
{
    static const char *const keys[] = {"usage", "summary", NULL};
    tl_print_objects(json_object_get(reference, "operators"), (const char *[]){"OPERATOR", "RESULT", NULL}, keys);
    putchar('\n');
    tl_print_objects(json_object_get(reference, "functions"), (const char *[]){"FUNCTION", "RESULT", NULL}, keys);
}

static void
print_units(const json_t *reference)
{
    TlTable *table = tl_table_new((const char *[]){"QUANTITY", "UNIT", "ALSO WRITTEN", NULL});
    size_t i, j, k;
    json_t *quantity, *unit, *spelling;
    json_array_foreach (json_object_get(reference, "quantities"), i, quantity) {
        json_array_foreach (json_object_get(quantity, "units"), j, unit) {
            g_autoptr(GString) others = g_string_new(NULL);
            json_array_foreach (json_object_get(unit, "spellings"), k, spelling)
                g_string_append_printf(others, "%s%s", k > 0 ? ", " : "", json_string_value(spelling));
            tl_table_add(table, "%s", tl_member_text(quantity, "name"));
            tl_table_add(table, "%s", tl_member_text(unit, "name"));
            tl_table_add(table, "%s", others->str);
        }
    }
    tl_table_print(table);
    puts("\nAny of them may stand over or times a unit of time, as in bbl/min or degC*d.");
}

static const struct {
    const char *name;
    json_t *(*describe)(void);
    void (*print)(const json_t *reference);
} topics[] = {
    {"tokens", tl_reference_tokens, print_tokens},
    {"functions", tl_reference_functions, print_functions},
    {"units", tl_reference_units, print_units},
};

static TlExit
run(const TlCall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        if (!g_str_equal(call->arguments[0], topics[i].name))
            continue;
        g_autoptr(json_t) reference = topics[i].describe();
        (call->json ? tl_command_print_json : topics[i].print)(reference);
        return TL_EXIT_DONE;
    }
    g_autoptr(GError) error = NULL;
    tl_fail(
        &error, TL_ERROR_INVALID,
        "there is no topic \"%s\": choose tokens, functions or units, or for a command use 'tagloom COMMAND --help'",
        call->arguments[0]);
    return tl_command_fail(error);
}

static const TlCommand help = {
    .name = "help",
    .arguments = "tokens|functions|units",
    .summary = "List the tokens, functions or units that a task can use",
    .example = "tagloom help functions",
    .least_arguments = 1,
    .most_arguments = 1,
    .reports = TRUE,
    .run = run,
};
TL_COMMAND(help)
