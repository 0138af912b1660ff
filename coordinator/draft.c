#include "coordinator/draft.h"

#include "common/run/automap_prepare.h"
#include "coordinator/uploads.h"

/* Where the task's own file lies, which paths in it are relative to. */
static char *
task_folder(const TlDraft *draft)
{
    const char *path = json_string_value(json_object_get(draft->request, "path"));
    g_autofree char *within = g_path_get_dirname(path != NULL ? path : "");
    return g_canonicalize_filename(within, draft->folder);
}

char *
tl_draft_find_file(const TlDraft *draft, const char *name, GError **error)
{
    const json_t *id = json_object_get(json_object_get(draft->request, "files"), name);
    if (id != NULL)
        return tl_uploads_find(draft->uploads, json_string_value(id), error);
    if (draft->folder == NULL) {
        tl_fail(error, TL_ERROR_INVALID, "the file \"%s\" did not come with the task; upload it", name);
        return NULL;
    }
    g_autofree char *folder = task_folder(draft);
    g_autofree char *path = g_canonicalize_filename(name, folder);
    g_autoptr(GError) cause = NULL;
    char *found = tl_local_find(&(TlLocal){draft->folder, draft->config}, path, &cause);
    if (found == NULL)
        tl_fail(error, TL_ERROR_INVALID, "%s", cause->message);
    return found;
}

GBytes *
tl_draft_read_file(const TlDraft *draft, const char *name, GError **error)
{
    g_autofree char *path = tl_draft_find_file(draft, name, error);
    g_autoptr(GMappedFile) file = path != NULL ? g_mapped_file_new(path, FALSE, error) : NULL;
    return file != NULL ? g_mapped_file_get_bytes(file) : NULL;
}

static GBytes *
read_for_bundle(void *user, const char *name, GError **error)
{
    return tl_draft_read_file(user, name, error);
}

/* A missing file is one of the task's errors, but an upload that is gone is the client's to send again. */
static gboolean
check_uploads(const TlDraft *draft, GError **error)
{
    const char *name;
    json_t *id;
    json_object_foreach (json_object_get(draft->request, "files"), name, id) {
        g_autofree char *path = tl_uploads_find(draft->uploads, json_string_value(id), error);
        if (path == NULL) {
            g_prefix_error(error, "%s: ", name);
            return FALSE;
        }
    }
    return TRUE;
}

TlBundle *
tl_draft_bundle(const TlDraft *draft, TlProblems *problems, GError **error)
{
    json_t *task = json_object_get(draft->request, "task"), *setting;
    if (!json_is_object(task)) {
        tl_fail(error, TL_ERROR_INVALID, "the body needs a \"task\", which is an object");
        return NULL;
    }
    if (!check_uploads(draft, error))
        return NULL;
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    size_t i;
    json_array_foreach (json_object_get(draft->request, "settings"), i, setting)
        g_ptr_array_add(settings, json_is_string(setting) ? (char *)json_string_value(setting) : "");
    g_ptr_array_add(settings, NULL);
    TlBundle *bundle = tl_bundle_new(task, NULL, (const char *const *)settings->pdata, g_get_real_time(), problems);
    if (bundle == NULL)
        return NULL;
    bundle->folder = draft->folder != NULL ? task_folder(draft) : NULL;
    tl_bundle_read_files(bundle, read_for_bundle, (void *)draft);
    return bundle;
}

TlSourceOptions
tl_draft_source(const TlDraft *draft, const TlBundle *bundle, GStrv *roots)
{
    const char *name = json_string_value(json_object_get(json_object_get(bundle->task, "source"), "file"));
    gboolean uploaded = json_object_get(json_object_get(draft->request, "files"), name) != NULL;
    g_autofree char *sample = uploaded ? tl_draft_find_file(draft, name, NULL) : NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (sample != NULL || draft->folder != NULL)
        g_strv_builder_add(builder, sample != NULL ? sample : draft->folder);
    g_strv_builder_addv(builder, (const char **)draft->config->roots);
    *roots = g_strv_builder_end(builder);
    return (TlSourceOptions){
        .config = draft->config, .input = sample != NULL ? **roots : NULL, .roots = (const char *const *)*roots};
}

gboolean
tl_draft_prepare(const TlDraft *draft, TlBundle *bundle, TlProblems *problems)
{
    g_auto(GStrv) roots = NULL;
    TlSourceOptions source = tl_draft_source(draft, bundle, &roots);
    g_autoptr(GError) error = NULL;
    if (!draft->may_connect || tl_automap_prepare(bundle, &source, &error))
        return TRUE;
    tl_problem(problems, "mapping.automap", "%s", error->message);
    return FALSE;
}
