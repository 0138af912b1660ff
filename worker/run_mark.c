#include "worker/run_mark.h"

#include "common/base/error.h"
#include "common/base/settings.h"

enum {
    FORMAT = 1
};

static const struct {
    const char *key;
    size_t offset;
} numbers[] = {
    {"number", offsetof(TlRunMark, number)},
    {"jobs_done", offsetof(TlRunMark, jobs_done)},
    {"triggers_done", offsetof(TlRunMark, triggers_done)},
    {"started", offsetof(TlRunMark, started)},
    {"ended", offsetof(TlRunMark, ended)},
    {"rows", offsetof(TlRunMark, rows)},
    {"rejects", offsetof(TlRunMark, rejects)},
    {"clock", offsetof(TlRunMark, clock)},
    {"covered", offsetof(TlRunMark, covered)},
    {"first_from", offsetof(TlRunMark, first_from)},
    {"newest", offsetof(TlRunMark, newest)},
    {"target_from", offsetof(TlRunMark, target_from)},
};

gboolean
tl_run_mark_decode(GBytes *bytes, TlRunMark *mark, GError **error)
{
    *mark = (TlRunMark){.covered = TL_TIME_MIN, .first_from = TL_TIME_MIN, .target_from = TL_TIME_MIN};
    if (bytes == NULL)
        return TRUE;
    g_autoptr(json_t) json = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    gboolean whole = json_integer_value(json_object_get(json, "format")) == FORMAT;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const json_t *number = json_object_get(json, numbers[i].key);
        G_STRUCT_MEMBER(gint64, mark, numbers[i].offset) = json_integer_value(number);
        whole &= json_is_integer(number);
    }
    if (!whole)
        return tl_fail(error, TL_ERROR_FATAL,
                       "the task's saved progress is damaged, or from a newer Tagloom; upgrade this worker, or delete "
                       "the task and apply it again");
    mark->target = g_strdup(json_string_value(json_object_get(json, "target")));
    mark->cursor = g_strdup(json_string_value(json_object_get(json, "cursor")));
    mark->waiting = json_is_true(json_object_get(json, "waiting"));
    return TRUE;
}

GBytes *
tl_run_mark_encode(const TlRunMark *mark)
{
    g_autoptr(json_t) json = json_pack("{s:i, s:s?, s:s?, s:b}", "format", FORMAT, "target", mark->target, "cursor",
                                       mark->cursor, "waiting", mark->waiting);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        json_object_set_new(json, numbers[i].key, json_integer(G_STRUCT_MEMBER(gint64, mark, numbers[i].offset)));
    char *text = json_dumps(json, JSON_COMPACT);
    return g_bytes_new_with_free_func(text, strlen(text), free, text);
}

TlRunMark
tl_run_mark_copy(const TlRunMark *mark)
{
    TlRunMark copy = *mark;
    copy.target = g_strdup(mark->target);
    copy.cursor = g_strdup(mark->cursor);
    return copy;
}

void
tl_run_mark_clear(TlRunMark *mark)
{
    g_clear_pointer(&mark->target, g_free);
    g_clear_pointer(&mark->cursor, g_free);
}
