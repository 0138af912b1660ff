/* The files of a path or glob, in name order.
 *
 * The cursor holds, for each file, where its reading ended and a mark of the bytes that came before. A file is taken up
 * again from there, under its old name or a new one, only if those bytes are still the same; otherwise it is a new
 * file. */
#include <glob.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/source/input_file.h"

enum {
    CURSOR_VERSION = 1,
    MARKED_BYTES = 4096
};

typedef struct {
    TlPlaceReader place;
    GPtrArray *paths;
    size_t folder_length; /* Of the part of each path that its name leaves out. */
    gboolean follows;
    guint next;
    TlInputFile *file;
    TlFileCut cut;
    struct stat status;
    guint64 passed;       /* The size of the files before this one. */
    json_t *entries;      /* The cursor's, by name. */
    GHashTable *by_inode; /* The newest of earlier for each inode. */
    json_t *earlier;      /* The entries that it began with. */
} Files;

static const char *
name_of(const Files *files, guint number)
{
    const char *path = files->paths->pdata[number];
    return strcmp(path, "-") == 0 ? "stdin" : path + files->folder_length;
}

static char *
mark_of(const TlInputFile *file, guint64 offset)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    size_t size = MIN(offset, MARKED_BYTES);
    for (int end = 0; end < 2; end++)
        if (tl_input_file_read(file, end ? offset - size : 0, size, bytes, NULL))
            g_checksum_update(sum, (const guchar *)bytes->str, (gssize)bytes->len);
    return g_strdup(g_checksum_get_string(sum));
}

static json_int_t
number_in(const json_t *entry, const char *key)
{
    return json_integer_value(json_object_get(entry, key));
}

static json_int_t
change_time(const struct stat *status)
{
    return status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

/* Moves the cut on to the entry's place, if the file still has the bytes that came before it. */
static void
resume(Files *files, const json_t *entry)
{
    guint64 offset = (guint64)number_in(entry, "offset");
    g_autofree char *mark = entry != NULL && offset <= files->file->size ? mark_of(files->file, offset) : NULL;
    if (mark == NULL || g_strcmp0(mark, json_string_value(json_object_get(entry, "mark"))) != 0)
        return;
    if (offset > files->cut.offset)
        files->cut = (TlFileCut){offset, (guint64)number_in(entry, "line"), number_in(entry, "in_array") != 0};
    /* The last round may have ended between a CR and its LF, which are one line ending. */
    g_autoptr(GString) around = g_string_new(NULL);
    if (offset > 0 && offset == files->cut.offset && files->file->format != TL_INPUT_AVRO &&
        tl_input_file_read(files->file, offset - 1, 2, around, NULL))
        files->cut.offset += strcmp(around->str, "\r\n") == 0;
}

/* size is what tells that a file need not be opened again, so it is noted only once all that is there has been taken.
 */
static void
note_progress(Files *files, gboolean finished)
{
    const TlFileCut *cut = &files->cut;
    guint64 offset = MIN(cut->offset, files->file->size);
    g_autofree char *mark = mark_of(files->file, offset);
    json_object_set_new(files->entries, files->file->name,
                        json_pack("{sIsIsisssIsIsI}", "offset", (json_int_t)offset, "line", (json_int_t)cut->line,
                                  "in_array", cut->in_array, "mark", mark, "inode", (json_int_t)files->status.st_ino,
                                  "size", (json_int_t)(finished ? files->status.st_size : -1), "changed",
                                  change_time(&files->status)));
}

/* Leaves files->file NULL when there is nothing new in the next one. */
static gboolean
open_next(Files *files, GError **error)
{
    const char *path = files->paths->pdata[files->next], *name = name_of(files, files->next++);
    g_autofree char *key = g_utf8_make_valid(name, -1);
    const json_t *entry = json_object_get(files->earlier, key);
    files->status = (struct stat){0};
    if (stat(path, &files->status) != 0 && files->follows)
        return TRUE;
    if (entry != NULL && number_in(entry, "size") == files->status.st_size &&
        number_in(entry, "changed") == change_time(&files->status) &&
        number_in(entry, "inode") == (json_int_t)files->status.st_ino)
        return TRUE;
    if ((files->file = tl_input_file_open(files->place.plan, path, name, files->follows, error)) == NULL)
        return FALSE;
    files->cut = files->file->start;
    /* Both may fit, as when it has taken the name of a file that held only the same header. */
    resume(files, entry);
    resume(files, g_hash_table_lookup(files->by_inode, GSIZE_TO_POINTER(files->status.st_ino)));
    return TRUE;
}

static gboolean
take_from_file(Files *files, TlPiece *piece, gboolean *found, GError **error)
{
    if (!tl_input_file_cut(files->file, &files->cut, piece, found, error))
        return FALSE;
    if (*found) {
        piece->held = g_atomic_rc_box_acquire(files->file);
        piece->release = (GDestroyNotify)tl_input_file_unref;
        files->place.taken = files->passed + (guint64)((double)files->status.st_size * (double)files->cut.offset /
                                                       (double)files->file->size);
    } else {
        note_progress(files, TRUE);
        files->passed += (guint64)files->status.st_size;
        g_clear_pointer(&files->file, tl_input_file_unref);
    }
    return TRUE;
}

static gboolean
take(TlPlaceReader *place, TlPiece *piece, gboolean *found, GError **error)
{
    Files *files = (Files *)place;
    while (!*found && (files->file != NULL || files->next < files->paths->len)) {
        if (files->file == NULL ? !open_next(files, error) : !take_from_file(files, piece, found, error)) {
            g_autofree char *name = g_utf8_make_valid(name_of(files, files->next - 1), -1);
            g_prefix_error(error, "could not read %s: ", name);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean
decode(TlPlaceReader *place G_GNUC_UNUSED, const TlPiece *piece, TlDecoder *decoder, const TlDecodeTo *to G_GNUC_UNUSED,
       GError **error)
{
    return tl_input_file_decode(piece->held, piece, decoder, error);
}

static char *
cursor(TlPlaceReader *place)
{
    Files *files = (Files *)place;
    if (files->file != NULL)
        note_progress(files, FALSE);
    g_autoptr(json_t) whole = json_pack("{sisO}", "version", CURSOR_VERSION, "files", files->entries);
    char *text = json_dumps(whole, JSON_COMPACT | JSON_SORT_KEYS), *copy = g_strdup(text);
    free(text);
    return copy;
}

static void
free_files(TlPlaceReader *place)
{
    Files *files = (Files *)place;
    g_clear_pointer(&files->file, tl_input_file_unref);
    g_ptr_array_unref(files->paths);
    g_hash_table_unref(files->by_inode);
    json_decref(files->entries);
    json_decref(files->earlier);
    g_free(files);
}

/* An inode's entries are from a file's former names, or from deleted files that had it before. */
static gboolean
is_newer(const json_t *entry, const json_t *other)
{
    json_int_t changed = number_in(entry, "changed"), other_changed = number_in(other, "changed");
    return changed != other_changed ? changed > other_changed : number_in(entry, "offset") > number_in(other, "offset");
}

/* A file that is missing for now keeps its entry, since a share may only be offline. */
static gboolean
load_cursor(Files *files, const char *text, GError **error)
{
    g_autoptr(json_t) whole = json_loads(text, 0, NULL);
    if (number_in(whole, "version") != CURSOR_VERSION)
        return tl_fail(error, TL_ERROR_FATAL,
                       "the saved place in the source's files is damaged, or from a newer version");
    files->earlier = json_incref(json_object_get(whole, "files"));
    json_object_update(files->entries, files->earlier);
    const char *name;
    json_t *entry;
    json_object_foreach (files->earlier, name, entry) {
        void *inode = GSIZE_TO_POINTER((gsize)number_in(entry, "inode"));
        if (is_newer(entry, g_hash_table_lookup(files->by_inode, inode)))
            g_hash_table_insert(files->by_inode, inode, entry);
    }
    return TRUE;
}

/* What a relative path starts from; NULL for the working folder. */
static gboolean
find_folder(const TlPlan *plan, const TlSourceOptions *options, const char **folder, GError **error)
{
    *folder = options->input != NULL ? NULL : plan->bundle->folder;
    if (options->input != NULL || plan->source->endpoint == NULL) {
        *folder = *folder == NULL && options->roots != NULL ? options->roots[0] : *folder;
        return TRUE;
    }
    const TlEndpoint *endpoint = tl_config_endpoint(options->config, plan->source->endpoint, error);
    if (endpoint == NULL)
        return FALSE;
    *folder = tl_endpoint_string(endpoint, "root", *folder);
    return endpoint->type == TL_ENDPOINT_FILES ||
           tl_fail(error, TL_ERROR_INVALID,
                   "the endpoint \"%s\" is not of the type \"files\", so no file can be read from it", endpoint->name);
}

static int
compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A name that exists is never taken for a glob, and nor is the folder. */
static void
find_paths(Files *files, const char *folder, const char *name)
{
    g_autofree char *prefix =
        folder != NULL && !g_path_is_absolute(name) ? g_strconcat(folder, "/", NULL) : g_strdup("");
    g_autofree char *path = g_strconcat(prefix, name, NULL);
    files->folder_length = strlen(prefix);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files->paths, g_steal_pointer(&path));
        return;
    }
    gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = is_folder ? path : prefix; *at != '\0'; at++)
        g_string_append_c(g_string_append(pattern, strchr("*?[\\", *at) != NULL ? "\\" : ""), *at);
    g_string_append(pattern, !is_folder ? name : g_str_has_suffix(path, "/") ? "*" : "/*");
    glob_t found = {0};
    glob(pattern->str, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (g_file_test(found.gl_pathv[i], G_FILE_TEST_IS_REGULAR) && strlen(found.gl_pathv[i]) > files->folder_length)
            g_ptr_array_add(files->paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    g_ptr_array_sort(files->paths, compare_paths);
}

/* A root may hold the configuration, with its secrets. */
static gboolean
may_read(const TlSourceOptions *options, const char *path)
{
    return tl_path_is_beneath(path, options->roots) && !tl_config_is_at(options->config, path);
}

/* Whether the nearest folder that exists on the way to a file that is yet to come is beneath a root. */
static gboolean
may_await(const TlSourceOptions *options, const char *folder, const char *name)
{
    g_autofree char *base = g_canonicalize_filename(folder != NULL ? folder : ".", NULL);
    g_autofree char *path = g_canonicalize_filename(name, base);
    while (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autofree char *child = path;
        path = g_path_get_dirname(child);
    }
    return options->follows && tl_path_is_beneath(path, options->roots);
}

/* The error is the same whether or not a file outside the roots exists. */
static gboolean
list_files(Files *files, const TlSourceOptions *options, GError **error)
{
    const TlPlan *plan = files->place.plan;
    const char *name = options->input != NULL ? options->input : plan->source->name, *folder;
    if (!find_folder(plan, options, &folder, error))
        return FALSE;
    if (strcmp(name, "-") == 0 && options->roots == NULL) {
        g_ptr_array_add(files->paths, g_strdup(name));
        return TRUE;
    }
    find_paths(files, folder, name);
    gboolean allowed = options->roots == NULL || files->paths->len > 0 || may_await(options, folder, name);
    for (guint i = 0; i < files->paths->len && allowed; i++) {
        struct stat status = {0};
        stat(files->paths->pdata[i], &status);
        files->place.total += (guint64)status.st_size;
        allowed = options->roots == NULL || (S_ISREG(status.st_mode) && may_read(options, files->paths->pdata[i]));
    }
    if (!allowed)
        return tl_fail(
            error, TL_ERROR_FATAL,
            "\"%s\" is missing, or is not wholly beneath the \"root\" of a files endpoint in the configuration", name);
    if (files->paths->len == 0 && !files->follows)
        return tl_fail(error, TL_ERROR_INVALID, "there is no file \"%s\"%s%s: check the path", name,
                       files->folder_length > 0 ? " in " : "", files->folder_length > 0 ? folder : "");
    return TRUE;
}

TlPlaceReader *
tl_files_open(const TlPlan *plan, const TlSourceOptions *options, GError **error)
{
    static const TlPlaceOps ops = {take, decode, cursor, free_files};
    Files *files = g_new(Files, 1);
    *files = (Files){{&ops, plan, 0, 0},
                     g_ptr_array_new_with_free_func(g_free),
                     .follows = options->follows,
                     .entries = json_object(),
                     .by_inode = g_hash_table_new(NULL, NULL)};
    if ((options->cursor == NULL || load_cursor(files, options->cursor, error)) && list_files(files, options, error))
        return &files->place;
    free_files(&files->place);
    return NULL;
}
