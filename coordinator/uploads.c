#include "coordinator/uploads.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

enum {
    ID_LENGTH = 64,
    FILES_MAX = 10000
};
#define BYTES_MAX (G_GINT64_CONSTANT(16) << 30)
#define FOLDER_PREFIX "tagloom-server-"

typedef struct {
    char *path;
    TlTime used;
    gint64 size;
} Upload;

static void
clear_upload(void *upload)
{
    g_free(((Upload *)upload)->path);
}

static int
newest_first(const void *a, const void *b)
{
    TlTime left = ((const Upload *)a)->used, right = ((const Upload *)b)->used;
    return (left < right) - (left > right);
}

/* Removes the files last used before oldest, and the oldest of those past the limits. */
static void
make_room(const char *folder, TlTime oldest)
{
    g_autoptr(GArray) uploads = g_array_new(FALSE, FALSE, sizeof(Upload));
    g_array_set_clear_func(uploads, clear_upload);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        char *path = g_build_filename(folder, name, NULL);
        struct stat facts = {0};
        lstat(path, &facts);
        Upload upload = {path, facts.st_mtime * TL_SECOND, facts.st_size};
        g_array_append_val(uploads, upload);
    }
    g_array_sort(uploads, newest_first);
    gint64 total = 0;
    for (guint i = 0; i < uploads->len; i++) {
        const Upload *upload = &g_array_index(uploads, Upload, i);
        total += upload->size;
        if (upload->used < oldest || i >= FILES_MAX || total > BYTES_MAX)
            unlink(upload->path);
    }
}

static void
remove_folder(const char *folder)
{
    make_room(folder, TL_TIME_MAX);
    rmdir(folder);
}

static int
open_folder(const char *folder)
{
    return open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void
remove_abandoned_folders(void)
{
    g_autoptr(GDir) listing = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *folder = g_build_filename(g_get_tmp_dir(), name, NULL);
        int lock = g_pattern_match_simple(FOLDER_PREFIX "??????", name) ? open_folder(folder) : -1;
        if (lock < 0)
            continue;
        struct stat facts;
        if (fstat(lock, &facts) == 0 && facts.st_uid == geteuid() && flock(lock, LOCK_EX | LOCK_NB) == 0)
            remove_folder(folder);
        close(lock);
    }
}

TlUploads *
tl_uploads_open(GError **error)
{
    remove_abandoned_folders();
    for (;;) {
        TlUploads uploads = {.folder = g_dir_make_tmp(FOLDER_PREFIX "XXXXXX", error)};
        if (uploads.folder == NULL) {
            g_prefix_error(error, "uploads need a folder that can be written; set TMPDIR to one: ");
            return NULL;
        }
        uploads.lock = open_folder(uploads.folder);
        flock(uploads.lock, LOCK_EX);
        /* Until it was locked, another server that was starting could take it for abandoned. */
        if (g_file_test(uploads.folder, G_FILE_TEST_IS_DIR))
            return g_memdup2(&uploads, sizeof uploads);
        close(uploads.lock);
        g_free(uploads.folder);
    }
}

void
tl_uploads_close(TlUploads *uploads)
{
    remove_folder(uploads->folder);
    close(uploads->lock);
    g_free(uploads->folder);
    g_free(uploads);
}

int
tl_uploads_begin(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "body-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file < 0)
        tl_fail(error, TL_ERROR_FATAL, "cannot store an upload in %s: %s", folder, g_strerror(errno));
    else
        unlink(path);
    return file;
}

GBytes *
tl_uploads_read(int file, GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);
    return mapped != NULL ? g_mapped_file_get_bytes(mapped) : NULL;
}

char *
tl_uploads_add(const char *folder, GBytes *bytes, GError **error)
{
    make_room(folder, g_get_real_time() - TL_DAY);
    g_autofree char *id = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    g_autofree char *path = g_build_filename(folder, id, NULL);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    GFileSetContentsFlags whole_or_not = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    if (utime(path, NULL) != 0 && !g_file_set_contents_full(path, data, (gssize)size, whole_or_not, 0600, error))
        return NULL;
    return g_steal_pointer(&id);
}

char *
tl_uploads_find(const char *folder, const char *id, GError **error)
{
    gboolean is_id = id != NULL && strspn(id, "0123456789abcdef") == ID_LENGTH && id[ID_LENGTH] == '\0';
    g_autofree char *path = is_id ? g_build_filename(folder, id, NULL) : NULL;
    if (path == NULL || utime(path, NULL) != 0)
        return tl_refuse(error, TL_REFUSAL_GONE, "this server has no file with that id; upload it again");
    return g_steal_pointer(&path);
}
