/* The input is a pattern on its first line, and then a model: JSON if it starts with a brace, and else a sheet. */
#include "common/model/report.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    const guint8 *newline = memchr(data, '\n', size);
    if (newline == NULL)
        return 0;
    size_t first = (size_t)(newline - data) + 1;
    g_autoptr(GBytes) bytes = g_bytes_new(data + first, size - first);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlModel) model = tl_model_load(first < size && data[first] == '{' ? "a.json" : "a.csv", bytes, problems);
    g_assert((model == NULL) == (problems->errors->len > 0));
    if (model == NULL)
        return 0;

    g_autoptr(json_t) pattern = json_loadb((const char *)data, first, 0, NULL);
    g_autoptr(TlMatches) matches = tl_pattern_match(pattern, model, tl_zone_utc(), problems);
    g_assert((matches == NULL) == (problems->errors->len > 0));
    if (matches != NULL)
        json_decref(tl_matches_report(matches, 0, 100));
    return 0;
}
