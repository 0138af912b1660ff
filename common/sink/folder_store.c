/* A file is written in a scratch folder under the root, and renamed into place. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/base/time.h"
#include "common/sink/file_store.h"

#define LOCK_PATIENCE (10 * TL_MINUTE)

/* Past this many, one wait for the whole file system is cheaper than one for each. */
enum {
    SEPARATE_SYNCS_MAX = 64
};

typedef struct {
    TlFileStore store;    /* Its location is the root. */
    GHashTable *unsynced; /* Files and folders that have changed since the last sync; NULL unless durable. */
    int lock;             /* On the root, from the first file that is extended; else -1. */
} FolderStore;

static gboolean
sync_path(int (*sync)(int fd), const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems cannot sync a folder, and a reader may have taken one away. */
    gboolean synced =
        (fd >= 0 && (sync(fd) == 0 || errno == EINVAL)) || errno == ENOENT || tl_fail_errno(error, "save", path);
    if (fd >= 0)
        close(fd);
    return synced;
}

static void
parent_changed(const FolderStore *self, const char *path)
{
    if (self->unsynced != NULL)
        g_hash_table_add(self->unsynced, g_path_get_dirname(path));
}

static gboolean
sync_changes(const FolderStore *self, GError **error)
{
    if (self->unsynced == NULL)
        return TRUE;
    guint count;
    g_autofree const char **paths = (const char **)g_hash_table_get_keys_as_array(self->unsynced, &count);
    gboolean synced = count <= SEPARATE_SYNCS_MAX || sync_path(syncfs, self->store.location, error);
    for (guint i = 0; synced && count <= SEPARATE_SYNCS_MAX && i < count; i++)
        synced = sync_path(fsync, paths[i], error);
    g_hash_table_remove_all(self->unsynced);
    return synced;
}

static gboolean
stays_inside(const char *root, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return TRUE;
    g_autofree char *real_root = realpath(root, NULL), *real = realpath(path, NULL);
    if (real_root != NULL && real != NULL && g_str_has_prefix(real, real_root) &&
        (real[strlen(real_root)] == '/' || real[strlen(real_root)] == '\0' || g_str_equal(real_root, "/")))
        return TRUE;
    return tl_fail(error, TL_ERROR_FATAL, "%s is a link that leads out of %s; remove it, or change mapping.name", path,
                   root);
}

/* The key's path, after making its folders if asked to. */
static char *
locate(const FolderStore *self, const char *key, gboolean make_folders, GError **error)
{
    const char *root = self->store.location;
    g_autofree char *path = g_build_filename(root, key, NULL);
    for (char *slash = path + strlen(path) - strlen(key); (slash = strchr(slash, '/')) != NULL; *slash++ = '/') {
        *slash = '\0';
        gboolean made = make_folders && mkdir(path, 0777) == 0;
        if (make_folders && !made && errno != EEXIST) {
            tl_fail_errno(error, "make the folder", path);
            return NULL;
        }
        if (made)
            parent_changed(self, path);
        else if (!stays_inside(root, path, error))
            return NULL;
    }
    return stays_inside(root, path, error) ? g_steal_pointer(&path) : NULL;
}

/* NFS cannot refuse a rename, and SMB cannot link. */
static int
rename_new(const char *from, const char *to)
{
    int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    return result != 0 && errno == EINVAL ? link(from, to) : result;
}

static gboolean
put_file(TlFileStore *store, const char *key, TlSpool *content, gboolean *taken, GError **error)
{
    const FolderStore *self = (FolderStore *)store;
    const char *file = tl_spool_flush(content, error);
    g_autofree char *path = file != NULL ? locate(self, key, TRUE, error) : NULL;
    if (path == NULL)
        return FALSE;
    struct stat old;
    gboolean replaces = stat(path, &old) == 0;
    gboolean staged = taken == NULL && self->unsynced != NULL && g_str_has_prefix(key, TL_STATE_FOLDER "/");
    if (staged)
        g_hash_table_add(self->unsynced, g_strdup(path));
    else if ((self->unsynced != NULL || replaces) && !(sync_changes(self, error) && sync_path(fsync, file, error)))
        return FALSE;
    if (replaces)
        chmod(file, old.st_mode & 0777);
    gboolean placed = (taken != NULL ? rename_new(file, path) : rename(file, path)) == 0;
    if (taken != NULL && (*taken = !placed && errno == EEXIST))
        return TRUE;
    if (!placed)
        return tl_fail_errno(error, "write", path);
    parent_changed(self, path);
    return staged || sync_changes(self, error);
}

static gboolean
lock_root(FolderStore *self, GError **error)
{
    const char *root = self->store.location;
    if (self->lock >= 0)
        return TRUE;
    if (g_mkdir_with_parents(root, 0777) != 0 || (self->lock = open(root, O_RDONLY | O_CLOEXEC)) < 0)
        return tl_fail_errno(error, "open the folder", root);
    for (TlTime start = g_get_monotonic_time(); flock(self->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
        if (g_get_monotonic_time() - start > LOCK_PATIENCE)
            return tl_fail(error, TL_ERROR_TRANSIENT, "another run has been appending in %s for ten minutes", root);
        g_usleep(20 * TL_MILLISECOND);
    }
    return TRUE;
}

static gboolean
get_file(TlFileStore *store, const char *key, gboolean to_extend, GBytes **bytes, GError **error)
{
    FolderStore *self = (FolderStore *)store;
    *bytes = NULL;
    g_autofree char *path = locate(self, key, FALSE, error);
    if (path == NULL || (to_extend && !lock_root(self, error)))
        return FALSE;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || tl_fail_errno(error, "read", path);
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    if (mapped != NULL)
        *bytes = g_mapped_file_get_bytes(mapped);
    else
        tl_fail_errno(error, "read", path);
    close(fd);
    return mapped != NULL;
}

static gboolean
move_file(TlFileStore *store, const char *from, const char *to, GError **error)
{
    const FolderStore *self = (FolderStore *)store;
    g_autofree char *source = g_build_filename(store->location, from, NULL);
    /* Readers may have taken a published file away with its folder, which must not then come back empty. */
    if (access(source, F_OK) != 0)
        return errno == ENOENT || tl_fail_errno(error, "read", source);
    g_autofree char *path = locate(self, to, TRUE, error);
    if (path == NULL)
        return FALSE;
    parent_changed(self, path);
    if (rename(source, path) == 0)
        return TRUE;
    if (errno != ENOENT)
        return tl_fail_errno(error, "write", path);
    return access(source, F_OK) != 0 || tl_fail(error, TL_ERROR_TRANSIENT, "the folder of %s was just removed", path);
}

static gboolean
list_folder(TlFileStore *store, const char *folder, GPtrArray *names, GError **error)
{
    g_autofree char *path = g_build_filename(store->location, folder, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) entries = g_dir_open(path, 0, &failure);
    if (entries == NULL)
        return failure->code == G_FILE_ERROR_NOENT || tl_fail_errno(error, "list", path);
    for (const char *name; (name = g_dir_read_name(entries)) != NULL;)
        g_ptr_array_add(names, g_strdup(name));
    return TRUE;
}

static gboolean
remove_file(TlFileStore *store, const char *key, GError **error)
{
    g_autofree char *path = g_build_filename(store->location, key, NULL);
    return remove(path) == 0 || errno == ENOENT || tl_fail_errno(error, "remove", path);
}

static void
free_folder_store(TlFileStore *store)
{
    FolderStore *self = (FolderStore *)store;
    if (self->lock >= 0)
        close(self->lock);
    g_clear_pointer(&self->unsynced, g_hash_table_unref);
    g_free(self);
}

TlFileStore *
tl_folder_store_new(const char *root, gboolean durable)
{
    static const TlFileStoreOps ops = {put_file, get_file, move_file, list_folder, remove_file, free_folder_store};
    FolderStore *self = g_new0(FolderStore, 1);
    *self = (FolderStore){{&ops, tl_scratch_new(root), g_strdup(root)}, .lock = -1};
    self->unsynced = durable ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    return &self->store;
}
