/* generate.c: the man page and the shell completion, which `make install` makes from the commands themselves. */
#include <stdio.h>

#include "cli/command.h"
#include "common/base/error.h"

/* Prints a line of text, with nothing in it that roff would interpret. */
static void
print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (const char *c = text; *c != '\0'; c++) {
        if (*c == '\\')
            fputs("\\e", stdout);
        else if (*c == '\'')
            fputs("\\(aq", stdout);
        else if (*c == '-')
            fputs("\\-", stdout);
        else
            putchar(*c);
    }
    putchar('\n');
}

static void
print_man_section(const TlCommand *command)
{
    g_autofree char *usage = g_strjoin(" ", "tagloom", command->name, command->arguments, NULL);
    puts(".SS");
    print_roff(usage);
    print_roff(command->summary);
    g_autofree GOptionEntry *options = tl_command_options(command);
    for (const GOptionEntry *option = options; option->long_name != NULL; option++) {
        g_autofree char *form = g_strconcat("--", option->long_name, " ", option->arg_description, NULL);
        puts(".TP\n.B");
        print_roff(form);
        print_roff(option->description);
    }
    puts(".PP\n.EX");
    print_roff(command->example);
    puts(".EE");
}

static void
print_man_page(void)
{
    puts(".TH TAGLOOM 1 \"\" \"Tagloom " TL_VERSION "\"\n"
         ".SH NAME\ntagloom \\- " TL_PURPOSE "\n"
         ".SH SYNOPSIS\n.B tagloom\n.I COMMAND\n.RI [ OPTION ...]\n"
         ".SH COMMANDS");
    for (const TlCommand *const *command = tl_commands(); *command != NULL; command++)
        if (!(*command)->internal)
            print_man_section(*command);
    puts(".SH EXIT STATUS\n" TL_EXIT_MEANINGS ".\n"
         ".SH SEE ALSO\nThe manual is in\n.I share/doc/tagloom\nunder the prefix of the installation.\n"
         "Start with\n.IR tutorial.md ;\n.I commands.md\ngives the configuration and the environment.");
}

/* Where nothing is offered, bash completes file names. */
static void
print_completion(void)
{
    g_autoptr(GString) names = g_string_new(NULL);
    puts("_tagloom() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} choices=\n"
         "    case ${COMP_WORDS[1]}:$word in");
    for (const TlCommand *const *command = tl_commands(); *command != NULL; command++) {
        if ((*command)->internal)
            continue;
        g_string_append_printf(names, "%s ", (*command)->name);
        printf("    %s:-*) choices='", (*command)->name);
        g_autofree GOptionEntry *options = tl_command_options(*command);
        for (const GOptionEntry *option = options; option->long_name != NULL; option++)
            printf("--%s ", option->long_name);
        puts("--help' ;;");
    }
    printf("    esac\n"
           "    ((COMP_CWORD > 1)) || choices='%s--help --version'\n"
           "    COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n"
           "}\n"
           "complete -o default -F _tagloom tagloom\n",
           names->str);
}

static TlExit
generate(const TlCall *call)
{
    g_autoptr(GError) error = NULL;
    if (g_str_equal(call->arguments[0], "man"))
        print_man_page();
    else if (g_str_equal(call->arguments[0], "completion"))
        print_completion();
    else
        tl_fail(&error, TL_ERROR_INVALID, "cannot generate \"%s\": choose man or completion", call->arguments[0]);
    return error == NULL ? TL_EXIT_DONE : tl_command_fail(error);
}

static const TlCommand generate_command = {
    .name = "generate",
    .arguments = "man|completion",
    .summary = "Print the man page, or the completion for bash",
    .example = "tagloom generate man",
    .least_arguments = 1,
    .most_arguments = 1,
    .internal = TRUE,
    .run = generate,
};
TL_COMMAND(generate_command)
