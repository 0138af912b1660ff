#include "coordinator/local.h"

#include <sys/stat.h>

enum {
    DEPTH_MAX = 4,
    ENTRIES_MAX = 5000,
    TASK_SIZE_MAX = 1 << 20
};

static gboolean
is_visible_within(const TlLocal *local, const char *absolute)
{
    g_autofree char *prefix = g_build_filename(local->folder, "/", NULL);
    g_autofree char *path = g_build_filename(absolute, "/", NULL);
    return g_str_has_prefix(path, prefix) && strstr(path + strlen(prefix) - 1, "/.") == NULL;
}

/* Judges the name and then, where it exists, what its links lead to. */
static gboolean
is_open_to_us(const TlLocal *local, const char *absolute)
{
    char real[PATH_MAX];
    if (!is_visible_within(local, absolute))
        return FALSE;
    if (realpath(absolute, real) == NULL) {
        g_autofree char *parent = g_path_get_dirname(absolute);
        return !g_file_test(absolute, G_FILE_TEST_IS_SYMLINK) && is_open_to_us(local, parent);
    }
    return tl_path_is_beneath(real, (const char *[]){local->folder, NULL}) && !tl_config_is_at(local->config, real);
}

static char *
locate(const TlLocal *local, const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path != NULL ? path : "", local->folder);
    if (!is_open_to_us(local, absolute))
        return tl_refuse(error, TL_REFUSAL_FORBIDDEN,
                         "\"%s\" is outside the console's folder, hidden, or the configuration; start the console in a "
                         "folder that holds the task and its files",
                         path);
    return g_steal_pointer(&absolute);
}

char *
tl_local_find(const TlLocal *local, const char *path, GError **error)
{
    g_autofree char *absolute = locate(local, path, error);
    if (absolute != NULL && !g_file_test(absolute, G_FILE_TEST_IS_REGULAR))
        return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "there is no file \"%s\" in the console's folder", path);
    return g_steal_pointer(&absolute);
}

gboolean
tl_local_write(const TlLocal *local, const char *path, GBytes *bytes, GError **error)
{
    g_autofree char *absolute = locate(local, path, error);
    if (absolute == NULL)
        return FALSE;
    g_autofree char *lower = g_ascii_strdown(absolute, -1);
    if (!g_str_has_suffix(lower, ".json") && !g_str_has_suffix(lower, ".csv"))
        return tl_fail(error, TL_ERROR_INVALID, "the console saves only files that end in .json or .csv");
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_mkdir_with_parents(parent, 0777);
    return g_file_set_contents(absolute, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), error);
}

/* NULL unless the file holds a task. */
static json_t *
describe_task(const char *absolute, const char *path, const struct stat *facts)
{
    char *text;
    size_t size;
    if (!g_str_has_suffix(path, ".json") || facts->st_size > TASK_SIZE_MAX ||
        !g_file_get_contents(absolute, &text, &size, NULL))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    g_autoptr(json_t) task = tl_json_parse(bytes, path, NULL);
    if (!json_is_object(json_object_get(task, "source")) && !json_is_object(json_object_get(task, "pattern")))
        return NULL;
    const char *name = json_string_value(json_object_get(task, "name"));
    return json_pack("{s:s, s:s}", "path", path, "name", name != NULL ? name : path);
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void
list_folder(const TlLocal *local, const char *within, int depth, guint *entries, json_t *tasks, json_t *files)
{
    g_autofree char *folder = g_build_filename(local->folder, within, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL && ++*entries < ENTRIES_MAX;)
        if (g_utf8_validate(name, -1, NULL))
            g_ptr_array_add(paths, g_build_filename(within, name, NULL));
    g_ptr_array_sort(paths, compare_names);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *absolute = locate(local, path, NULL);
        struct stat facts;
        if (absolute == NULL || stat(absolute, &facts) != 0)
            continue;
        if (S_ISDIR(facts.st_mode) && depth < DEPTH_MAX)
            list_folder(local, path, depth + 1, entries, tasks, files);
        else if (S_ISREG(facts.st_mode) && json_array_append_new(tasks, describe_task(absolute, path, &facts)) != 0)
            json_array_append_new(files, json_string(path));
    }
}

json_t *
tl_local_list(const TlLocal *local)
{
    json_t *tasks = json_array(), *files = json_array();
    list_folder(local, "", 0, &(guint){0}, tasks, files);
    return json_pack("{s:o, s:o, s:o}", "folder", tl_json_text(local->folder), "tasks", tasks, "files", files);
}
