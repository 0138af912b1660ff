/* command.h: what the commands share. Each is a file of its own, which ends with TL_COMMAND. */
#pragma once

#include "common/io/config.h"
#include "common/plan/plan.h"
#include "coordinator/answer.h"

#define TL_PURPOSE "turns sensor readings into rows about assets"
#define TL_EXIT_MEANINGS "0 done; 1 failed; 2 bad usage or an invalid task; 3 done, with rejects"

typedef enum {
    TL_EXIT_DONE,
    TL_EXIT_FAILED,
    TL_EXIT_INVALID,
    TL_EXIT_REJECTS
} TlExit;

/* A command as it was called. */
typedef struct {
    char **arguments; /* NULL-terminated. */
    const TlConfig *config;
    gboolean json;
    const char *const *settings; /* Each --set, or NULL. */
} TlCall;

typedef struct {
    const char *name;
    const char *arguments; /* Such as "TASK" or "[NAME]". */
    const char *summary;   /* One line. */
    const char *example;
    int least_arguments, most_arguments; /* -1 for any number. */
    const GOptionEntry *options;         /* Its own, or NULL. */
    gboolean reports;                    /* It takes --json. */
    gboolean reads_task;                 /* It takes --set. */
    gboolean internal;                   /* The program runs it for itself, so it is not listed. */
    TlExit (*run)(const TlCall *call);
} TlCommand;

/* Adds a command to the program. */
void tl_command_register(const TlCommand *command);
#define TL_COMMAND(command)                                                                                            \
    __attribute__((constructor)) static void register_##command(void)                                                  \
    {                                                                                                                  \
        tl_command_register(&(command));                                                                               \
    }

/* Every command, by name, and then NULL. */
const TlCommand *const *tl_commands(void);

/* Its own options and the shared ones that it takes, and then an empty entry. The caller frees the array. */
GOptionEntry *tl_command_options(const TlCommand *command);

/* Prints error to standard error, and gives the status that its code calls for. */
TlExit tl_command_fail(const GError *error);

/* Prints the errors and warnings of the task at path. TRUE when there is no error. */
gboolean tl_command_report(const TlCall *call, const char *path, const TlProblems *problems);

/* Loads and compiles a task, printing what is wrong with it. input may stand in for its source, or be NULL. An automap
 * reads its table first, so with no plan, *status tells a task that is invalid from a database that is down. */
TlPlan *tl_command_plan(const TlCall *call, const char *path, const char *input, TlExit *status);

void tl_command_print_json(const json_t *json);
