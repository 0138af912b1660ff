/* What a run counted. */
#include "common/run/run.h"

enum {
    NAMED_UNSEEN_TAGS = 20
};

static int
compare_reasons(const void *a, const void *b, void *user G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

TlRunResult *
tl_run_result_new(void)
{
    TlRunResult *result = g_new0(TlRunResult, 1);
    result->newest = TL_TIME_MIN;
    result->output = tl_evaluate_counts_new();
    result->rejects_by_reason = g_tree_new_full(compare_reasons, NULL, g_free, g_free);
    result->unknown_tags = tl_names_new(FALSE);
    result->unseen_tags = g_ptr_array_new();
    return result;
}

void
tl_run_result_free(TlRunResult *result)
{
    if (result == NULL)
        return;
    tl_evaluate_counts_free(result->output);
    g_tree_unref(result->rejects_by_reason);
    tl_names_free(result->unknown_tags);
    g_ptr_array_unref(result->unseen_tags);
    g_free(result);
}

static json_t *
list_not_good(const GArray *columns)
{
    json_t *list = json_array();
    for (guint i = 0; i < columns->len; i++) {
        const TlColumnCount *column = &g_array_index(columns, TlColumnCount, i);
        if (column->uncertain + column->bad > 0)
            json_array_append_new(list, json_pack("{s:s, s:I, s:I}", "column", column->name, "uncertain",
                                                  (json_int_t)column->uncertain, "bad", (json_int_t)column->bad));
    }
    return list;
}

static json_t *
list_misses(const GArray *lookups)
{
    json_t *list = json_array();
    for (guint i = 0; i < lookups->len; i++) {
        const TlLookupCount *lookup = &g_array_index(lookups, TlLookupCount, i);
        if (lookup->misses > 0)
            json_array_append_new(list, json_pack("{s:s, s:I, s:s?}", "file", lookup->file, "misses",
                                                  (json_int_t)lookup->misses, "example", lookup->example));
    }
    return list;
}

static json_t *
list_texts(const GPtrArray *texts, guint most)
{
    json_t *list = json_array();
    for (guint i = 0; i < MIN(texts->len, most); i++)
        json_array_append_new(list, json_string(texts->pdata[i]));
    return list;
}

static gboolean
add_reason(void *reason, void *count, void *reasons)
{
    json_object_set_new(reasons, reason, json_integer((json_int_t)((guint64 *)count)[0]));
    return FALSE;
}

json_t *
tl_run_result_to_json(const TlRunResult *result)
{
    const struct {
        const char *name;
        guint64 count;
    } counts[] = {
        {"rows", result->output->rows},
        {"readings", result->input.readings},
        {"unused_readings", result->input.unused_readings},
        {"records", result->input.records},
        {"empty_messages", result->input.empty_messages},
        {"conflicts", result->conflicts},
        {"spilled_bytes", result->spilled_bytes},
    };
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(json, counts[i].name, json_integer((json_int_t)counts[i].count));
    json_object_set_new(json, "not_good", list_not_good(result->output->columns));
    json_object_set_new(json, "lookup_misses", list_misses(result->output->lookups));
    json_object_set_new(json, "unmapped", list_texts(result->output->unmapped, G_MAXUINT));
    json_object_set_new(json, "unseen_tags",
                        json_pack("{s:I, s:o}", "count", (json_int_t)result->unseen_tags->len, "names",
                                  list_texts(result->unseen_tags, NAMED_UNSEEN_TAGS)));
    json_t *reasons = json_object();
    g_tree_foreach(result->rejects_by_reason, add_reason, reasons);
    json_object_set_new(json, "rejects",
                        json_pack("{s:I, s:o}", "count", (json_int_t)result->rejects, "reasons", reasons));
    return json;
}
