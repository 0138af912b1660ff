#include "cli/source_trial.h"

TlPlan *
tl_trial_plan(json_t *source, GError **error)
{
    g_autoptr(json_t) task = json_pack("{ssso}", "name", "sample", "source", source);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(TlBundle) bundle = tl_bundle_restore(task, files, g_get_real_time());
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlPlan *plan = tl_plan_compile(bundle, problems);
    tl_problems_pass(problems, error);
    return plan;
}

gboolean
tl_trial_read(const TlPlan *plan, const TlConfig *config, const char *input, const TlDecodeTo *to, const gint *stop,
              GError **error)
{
    g_autoptr(TlSource) source = tl_source_open(plan, &(TlSourceOptions){.config = config, .input = input}, error);
    if (source == NULL)
        return FALSE;
    g_autoptr(TlSourceReader) reader = tl_source_reader_new(source, to);
    for (gint64 number = 0; number >= 0 && !*stop;)
        if (!tl_source_reader_take(reader, &number, error) || (number >= 0 && !tl_source_reader_decode(reader, error)))
            return FALSE;
    return TRUE;
}
