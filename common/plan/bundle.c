#include "common/plan/bundle.h"

#include <sys/stat.h>

#include "common/plan/parameters.h"

#define FILE_SIZE_MAX (G_GINT64_CONSTANT(1) << 30)

TlBundle *
tl_bundle_restore(json_t *task, GHashTable *files, TlTime now)
{
    TlBundle *bundle = g_atomic_rc_box_new0(TlBundle);
    bundle->task = json_incref(task);
    bundle->files = files != NULL
                        ? g_hash_table_ref(files)
                        : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    bundle->now = now;
    return bundle;
}

/* The workers' machines may lie in other zones than this one. */
static void
name_local_zone(json_t *task)
{
    if (g_strcmp0(json_string_value(json_object_get(task, "timezone")), "local") != 0)
        return;
    const TlZone *zone = tl_zone_find("local");
    if (zone != NULL)
        json_object_set_new(task, "timezone", json_string(tl_zone_name(zone)));
}

TlBundle *
tl_bundle_new(json_t *task, GHashTable *files, const char *const *settings, TlTime now, TlProblems *problems)
{
    if (!json_is_object(task)) {
        tl_problem(problems, "", "a task is a JSON object, such as {\"name\": ..., \"source\": ...}");
        return NULL;
    }
    guint errors = problems->errors->len;
    g_autoptr(json_t) filled = tl_parameters_fill(task, settings, problems);
    if (problems->errors->len > errors)
        return NULL;
    name_local_zone(filled);
    return tl_bundle_restore(filled, files, now);
}

static GBytes *
read_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > FILE_SIZE_MAX) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "\"%s\" is larger than the limit of 1 GiB", path);
        return NULL;
    }
    char *contents;
    gsize length;
    return g_file_get_contents(path, &contents, &length, error) ? g_bytes_new_take(contents, length) : NULL;
}

static GBytes *
read_from_folder(void *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
    return read_file(path, error);
}

static void
add_named_file(TlBundle *bundle, const json_t *json, TlBundleReadFunc read, void *user)
{
    const char *name = json_string_value(json);
    if (name == NULL || g_hash_table_contains(bundle->files, name))
        return;
    g_autoptr(GError) error = NULL;
    GBytes *bytes = read(user, name, &error);
    if (bytes != NULL) {
        g_hash_table_insert(bundle->files, g_strdup(name), bytes);
        return;
    }
    if (bundle->unread == NULL)
        bundle->unread = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(bundle->unread, g_strdup(name), g_strdup(error->message));
}

void
tl_bundle_read_files(TlBundle *bundle, TlBundleReadFunc read, void *user)
{
    add_named_file(bundle, json_object_get(bundle->task, "assets"), read, user);
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(bundle->task, "steps"), i, step)
        add_named_file(bundle, json_object_get(step, "lookup"), read, user);
}

static void
name_after_file(json_t *task, const char *path)
{
    if (!json_is_object(task) || json_object_get(task, "name") != NULL)
        return;
    g_autofree char *stem = g_filename_display_basename(path);
    char *dot = strrchr(stem, '.');
    if (dot != NULL && dot != stem)
        *dot = '\0';
    json_object_set_new(task, "name", json_string(stem));
}

TlBundle *
tl_bundle_load(const char *path, const char *const *settings, TlTime now, TlProblems *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = read_file(path, &error);
    g_autoptr(json_t) task = bytes != NULL ? tl_json_parse(bytes, path, &error) : NULL;
    if (task == NULL) {
        tl_problem(problems, "", "%s", error->message);
        return NULL;
    }
    name_after_file(task, path);
    TlBundle *bundle = tl_bundle_new(task, NULL, settings, now, problems);
    if (bundle == NULL)
        return NULL;

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    bundle->folder = g_path_get_dirname(absolute);
    tl_bundle_read_files(bundle, read_from_folder, bundle->folder);
    return bundle;
}

GBytes *
tl_bundle_file(const TlBundle *bundle, const char *name, const char *path, TlProblems *problems)
{
    GBytes *bytes = g_hash_table_lookup(bundle->files, name);
    if (bytes != NULL)
        return bytes;
    const char *why = bundle->unread != NULL ? g_hash_table_lookup(bundle->unread, name) : NULL;
    if (why != NULL)
        tl_problem(problems, path, "%s; a path is relative to the task's file", why);
    else
        tl_problem(problems, path, "the file \"%s\" did not come with the task; upload it", name);
    return NULL;
}

TlBundle *
tl_bundle_ref(TlBundle *bundle)
{
    return g_atomic_rc_box_acquire(bundle);
}

static void
clear_bundle(void *data)
{
    TlBundle *bundle = data;
    json_decref(bundle->task);
    g_hash_table_unref(bundle->files);
    g_clear_pointer(&bundle->unread, g_hash_table_unref);
    g_free(bundle->folder);
}

void
tl_bundle_unref(TlBundle *bundle)
{
    if (bundle != NULL)
        g_atomic_rc_box_release_full(bundle, clear_bundle);
}
