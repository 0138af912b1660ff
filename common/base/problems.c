#include "common/base/problems.h"

#include "common/base/error.h"

static void
problem_free(void *data)
{
    TlProblem *problem = data;
    g_free(problem->path);
    g_free(problem->message);
    g_free(problem);
}

TlProblems *
tl_problems_new(void)
{
    TlProblems *problems = g_new(TlProblems, 1);
    problems->errors = g_ptr_array_new_with_free_func(problem_free);
    problems->warnings = g_ptr_array_new_with_free_func(problem_free);
    return problems;
}

void
tl_problems_free(TlProblems *problems)
{
    if (problems == NULL)
        return;
    g_ptr_array_unref(problems->errors);
    g_ptr_array_unref(problems->warnings);
    g_free(problems);
}

G_GNUC_PRINTF(3, 0)
static void
add(GPtrArray *list, const char *path, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    TlProblem *problem = g_new(TlProblem, 1);
    problem->path = g_utf8_make_valid(path != NULL ? path : "", -1);
    problem->message = g_utf8_make_valid(message, -1);
    g_ptr_array_add(list, problem);
}

void
tl_problem(TlProblems *problems, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(problems->errors, path, format, arguments);
    va_end(arguments);
}

void
tl_problem_warn(TlProblems *problems, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(problems->warnings, path, format, arguments);
    va_end(arguments);
}

gboolean
tl_problems_pass(const TlProblems *problems, GError **error)
{
    if (problems->errors->len == 0)
        return TRUE;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < problems->errors->len; i++) {
        const TlProblem *problem = problems->errors->pdata[i];
        g_string_append_printf(lines, "%s%s%s%s", i > 0 ? "\n" : "", problem->path,
                               problem->path[0] != '\0' ? ": " : "", problem->message);
    }
    return tl_fail(error, TL_ERROR_INVALID, "%s", lines->str);
}
