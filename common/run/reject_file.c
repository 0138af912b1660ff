#include "common/run/reject_file.h"

#include "common/codec/json_writer.h"
#include "common/sink/spool.h"

struct TlRejectFile {
    const char *path, *task;
    gint *cancel;
    FILE *stream;
    GString *line;
    GError *error;
};

TlRejectFile *
tl_reject_file_new(const char *path, const char *task, gint *cancel)
{
    TlRejectFile *file = g_new(TlRejectFile, 1);
    *file = (TlRejectFile){.path = path, .task = task, .cancel = cancel, .line = g_string_new(NULL)};
    return file;
}

static gboolean
check(TlRejectFile *file, gboolean worked)
{
    if (!worked && file->error == NULL) {
        tl_fail_errno(&file->error, "write the rejects (--rejects names another place) to", file->path);
        g_atomic_int_set(file->cancel, TRUE);
    }
    return worked;
}

static gboolean
is_open(TlRejectFile *file)
{
    return file->error == NULL &&
           (file->stream != NULL || check(file, (file->stream = fopen(file->path, "we")) != NULL));
}

static void
append_member(GString *line, const char *start, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    tl_json_append_string(g_string_append(line, start), tl_text(valid));
}

static void
add_reject(void *user, const TlReject *reject)
{
    TlRejectFile *file = user;
    if (!is_open(file))
        return;
    GString *line = g_string_truncate(file->line, 0);
    append_member(line, "{\"task\":", file->task);
    append_member(line, ",\"reason\":", reject->reason);
    append_member(line, ",\"message\":", reject->message);
    append_member(line, ",\"place\":", reject->place);
    TlText original = reject->original.length > 0 ? reject->original : tl_text("");
    if (g_utf8_validate_len(original.data, original.length, NULL)) {
        tl_json_append_string(g_string_append(line, ",\"original\":"), original);
    } else {
        g_autofree char *encoded = g_base64_encode((const guchar *)original.data, original.length);
        append_member(line, ",\"original_base64\":", encoded);
    }
    g_string_append(line, "}\n");
    check(file, fwrite(line->str, 1, line->len, file->stream) == line->len);
}

TlRejects
tl_reject_file_rejects(TlRejectFile *file)
{
    return (TlRejects){add_reject, file};
}

gboolean
tl_reject_file_close(TlRejectFile *file, gboolean even_empty, GError **error)
{
    if (even_empty)
        is_open(file);
    if (file->stream != NULL)
        check(file, fclose(file->stream) == 0);
    gboolean whole = file->error == NULL;
    if (!whole)
        g_propagate_error(error, file->error);
    g_string_free(file->line, TRUE);
    g_free(file);
    return whole;
}
