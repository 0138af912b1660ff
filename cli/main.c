/* main.c: finds the command, reads its options and the configuration, and runs it. */
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "cli/command.h"
#include "common/base/error.h"
#include "common/base/log.h"

enum {
    COMMANDS_MAX = 32
};

static const TlCommand *commands[COMMANDS_MAX + 1]; /* By name. */
static guint command_count;

void
tl_command_register(const TlCommand *command)
{
    g_assert(command_count < COMMANDS_MAX);
    guint at = command_count++;
    for (; at > 0 && strcmp(commands[at - 1]->name, command->name) > 0; at--)
        commands[at] = commands[at - 1];
    commands[at] = command;
}

const TlCommand *const *
tl_commands(void)
{
    return commands;
}

static void
print_commands(FILE *out)
{
    fputs("Tagloom " TL_PURPOSE ".\n\nUsage: tagloom COMMAND [OPTION...]\n\nCommands:\n", out);
    for (guint i = 0; i < command_count; i++)
        if (!commands[i]->internal)
            fprintf(out, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tagloom COMMAND --help' gives a command's options and an example.\n"
          "Exit status: " TL_EXIT_MEANINGS ".\n",
          out);
}

static const TlCommand *
find_command(const char *name, GError **error)
{
    const char *names[COMMANDS_MAX + 1] = {NULL};
    for (guint i = 0; i < command_count; i++) {
        if (g_str_equal(name, commands[i]->name))
            return commands[i];
        names[i] = commands[i]->name;
    }
    const char *nearest = tl_text_nearest(name, names);
    if (nearest != NULL)
        tl_fail(error, TL_ERROR_INVALID, "unknown command \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        tl_fail(error, TL_ERROR_INVALID, "unknown command \"%s\"; 'tagloom --help' lists the commands", name);
    return NULL;
}

static struct {
    char *config;
    gboolean json;
    char **settings, **arguments;
} given;

/* Taken as file names, which GLib passes on as they are, whatever the locale. */
static const GOptionEntry json_option = {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Report as JSON", NULL};
static const GOptionEntry set_option = {
    "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.settings, "Override a parameter of the task", "NAME=VALUE"};
static const GOptionEntry config_option = {
    "config", 0, 0, G_OPTION_ARG_FILENAME, &given.config, "The configuration (default: $TAGLOOM_CONFIG)", "FILE"};
static const GOptionEntry arguments[] = {
    {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.arguments, NULL, NULL}, {0}};

GOptionEntry *
tl_command_options(const TlCommand *command)
{
    GArray *options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const GOptionEntry *own = command->options; own != NULL && own->long_name != NULL; own++)
        g_array_append_val(options, *own);
    if (command->reports)
        g_array_append_val(options, json_option);
    if (command->reads_task)
        g_array_append_val(options, set_option);
    g_array_append_val(options, config_option);
    return (void *)g_array_free(options, FALSE);
}

static gboolean
parse_options(const TlCommand *command, char **words, GError **error)
{
    g_autofree char *program = g_strconcat("tagloom ", command->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  ", command->example, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_autofree GOptionEntry *options = tl_command_options(command);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, arguments, NULL);

    g_auto(GStrv) rest = g_strdupv(words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        return tl_fail(error, TL_ERROR_INVALID, "%s; '%s --help' lists the options", cause->message, program);
    if (given.arguments == NULL)
        given.arguments = g_new0(char *, 1);
    int count = (int)g_strv_length(given.arguments);
    if (count < command->least_arguments || (command->most_arguments >= 0 && count > command->most_arguments))
        return tl_fail(error, TL_ERROR_INVALID, "too %s arguments\nUsage: %s [OPTION...] %s\n%s",
                       count < command->least_arguments ? "few" : "many", program,
                       command->arguments != NULL ? command->arguments : "", example);
    return TRUE;
}

static void
log_detail(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED, const char *message,
           void *user G_GNUC_UNUSED)
{
    tl_log(TL_LOG_DEBUG, NULL, "%s", message);
}

static TlExit
run_command(char **words)
{
    g_autoptr(GError) error = NULL;
    const TlCommand *command = find_command(words[0], &error);
    if (command == NULL || !parse_options(command, words, &error))
        return tl_command_fail(error);
    g_autoptr(TlConfig) config = tl_config_load(given.config, &error);
    if (config == NULL)
        return tl_command_fail(error);
    g_log_set_handler(NULL, G_LOG_LEVEL_DEBUG, log_detail, NULL);
    return command->run(&(TlCall){given.arguments, config, given.json, (const char *const *)given.settings});
}

int
main(int argc, char **argv)
{
    /* All text is UTF-8, and numbers and dates read the same in every locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        print_commands(stderr);
        return TL_EXIT_INVALID;
    }
    TlExit status = TL_EXIT_DONE;
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") || (argc == 2 && g_str_equal(argv[1], "help")))
        print_commands(stdout);
    else if (g_str_equal(argv[1], "--version"))
        puts("tagloom " TL_VERSION);
    else
        status = run_command(argv + 1);
    if (fflush(stdout) != 0 && status != TL_EXIT_FAILED) {
        fprintf(stderr, "tagloom: cannot write to standard output: %s\n", g_strerror(errno));
        status = TL_EXIT_FAILED;
    }
    return (int)status;
}
