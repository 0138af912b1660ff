#include "common/sink/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/io/descriptor.h"

#define SCRATCH_PREFIX ".tagloom-tmp-"

enum {
    SPOOL_BUFFER_MAX = 64 << 10,
    SCRATCH_BUFFERS_MAX = 32 << 20,
    CACHED_BYTES = 64 << 20, /* An output up to this size stays in the page cache, for whoever reads it next. */
    RELEASE_STEP = 8 << 20
};

struct TlScratch {
    char *parent, *folder;
    int lock; /* Held for as long as the folder is in use. */
    guint64 files;
    size_t buffered;
    GThreadPool *releaser; /* NULL until it is needed. */
};

struct TlSpool {
    TlScratch *scratch; /* NULL for a stream. */
    int stream;
    char *path; /* NULL until the file exists. */
    GString *buffer;
    size_t size;
    size_t next_release; /* The size at which it is due; 0 for never. */
};

typedef struct {
    off_t size;
    char path[];
} Release;

gboolean
tl_fail_errno(GError **error, const char *action, const char *path)
{
    const int cause = errno;
    gboolean passes = cause == ENOSPC || cause == EDQUOT || cause == EIO || cause == ESTALE || cause == EMFILE ||
                      cause == ENFILE || cause == ENOMEM || cause == ETIMEDOUT;
    return tl_fail(error, passes ? TL_ERROR_TRANSIENT : TL_ERROR_FATAL, "could not %s %s: %s", action, path,
                   g_strerror(cause));
}

/* -1 if another process holds it, or has just removed the folder. A file, since NFS does not share a folder's lock. */
static int
lock_folder(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    int lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    if (lock < 0 || (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &status) == 0 && status.st_nlink > 0))
        return lock;
    int cause = errno == ENOLCK || errno == ENOSYS ? errno : EAGAIN;
    close(lock);
    errno = cause;
    return -1;
}

static void
remove_folder(const char *folder, int lock)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    close(lock);
    rmdir(folder);
}

static void
remove_abandoned(const char *parent)
{
    g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        if (!g_str_has_prefix(name, SCRATCH_PREFIX))
            continue;
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        struct stat status;
        gboolean ours = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
        int lock = ours ? lock_folder(folder) : -1;
        if (lock >= 0)
            remove_folder(folder, lock);
    }
}

static gboolean
make_folder(TlScratch *scratch, GError **error)
{
    if (g_mkdir_with_parents(scratch->parent, 0777) != 0)
        return tl_fail_errno(error, "make the folder", scratch->parent);
    remove_abandoned(scratch->parent);
    /* Another process may take the new folder for abandoned before it is locked. */
    for (;;) {
        g_autofree char *folder = g_build_filename(scratch->parent, SCRATCH_PREFIX "XXXXXX", NULL);
        if (g_mkdtemp(folder) == NULL)
            return tl_fail_errno(error, "write in", scratch->parent);
        scratch->lock = lock_folder(folder);
        if (scratch->lock >= 0) {
            scratch->folder = g_steal_pointer(&folder);
            return TRUE;
        }
        if (errno != EAGAIN && errno != ENOENT)
            return tl_fail_errno(error, "lock a file in", scratch->parent);
    }
}

TlScratch *
tl_scratch_new(const char *parent)
{
    TlScratch *scratch = g_new0(TlScratch, 1);
    scratch->parent = g_strdup(parent);
    return scratch;
}

void
tl_scratch_free(TlScratch *scratch)
{
    if (scratch->releaser != NULL)
        g_thread_pool_free(scratch->releaser, TRUE, TRUE);
    if (scratch->folder != NULL)
        remove_folder(scratch->folder, scratch->lock);
    g_free(scratch->folder);
    g_free(scratch->parent);
    g_free(scratch);
}

TlSpool *
tl_spool_new(TlScratch *scratch)
{
    TlSpool *spool = g_new0(TlSpool, 1);
    spool->scratch = scratch;
    return spool;
}

TlSpool *
tl_spool_new_output(TlScratch *scratch)
{
    TlSpool *spool = tl_spool_new(scratch);
    spool->next_release = CACHED_BYTES;
    return spool;
}

TlSpool *
tl_spool_stream(int fd, const char *name)
{
    TlSpool *spool = g_new0(TlSpool, 1);
    spool->stream = fd;
    spool->path = g_strdup(name);
    return spool;
}

static void
drop_buffer(TlSpool *spool)
{
    if (spool->buffer == NULL)
        return;
    spool->scratch->buffered -= spool->buffer->len;
    g_string_free(g_steal_pointer(&spool->buffer), TRUE);
}

void
tl_spool_free(TlSpool *spool)
{
    drop_buffer(spool);
    if (spool->scratch == NULL)
        close(spool->stream);
    else if (spool->path != NULL)
        unlink(spool->path);
    g_free(spool->path);
    g_free(spool);
}

/* Starts writing out what is dirty, and drops what has been written. It waits for no result, so any failure is still
 * there for fsync to report. */
static void
release_pages(void *data, void *user G_GNUC_UNUSED)
{
    g_autofree Release *release = data;
    int fd = open(release->path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        posix_fadvise(fd, 0, release->size, POSIX_FADV_DONTNEED);
        close(fd);
    }
}

/* On a thread of its own, so that a slow disk holds up no writer. */
static void
release_written(TlSpool *spool)
{
    TlScratch *scratch = spool->scratch;
    for (; spool->next_release > 0 && spool->next_release <= spool->size; spool->next_release += RELEASE_STEP) {
        if (scratch->releaser == NULL)
            scratch->releaser = g_thread_pool_new_full(release_pages, NULL, g_free, 1, FALSE, NULL);
        Release *release = g_malloc(sizeof *release + strlen(spool->path) + 1);
        release->size = (off_t)spool->next_release;
        g_stpcpy(release->path, spool->path);
        g_thread_pool_push(scratch->releaser, release, NULL);
    }
}

/* Writes the buffer and then data. */
static gboolean
write_through(TlSpool *spool, const void *data, size_t size, GError **error)
{
    TlScratch *scratch = spool->scratch;
    if (scratch->folder == NULL && !make_folder(scratch, error))
        return FALSE;
    int flags = O_WRONLY | O_APPEND | O_CLOEXEC | (spool->path == NULL ? O_CREAT | O_EXCL : 0);
    if (spool->path == NULL)
        spool->path = g_strdup_printf("%s/%" G_GUINT64_FORMAT, scratch->folder, scratch->files++);
    int fd = open(spool->path, flags, 0666);
    gboolean written = fd >= 0 && (spool->buffer == NULL || tl_write_all(fd, spool->buffer->str, spool->buffer->len)) &&
                       tl_write_all(fd, data, size);
    if (fd >= 0 && close(fd) != 0)
        written = FALSE;
    if (!written)
        return tl_fail_errno(error, "write in", scratch->parent);
    drop_buffer(spool);
    release_written(spool);
    return TRUE;
}

gboolean
tl_spool_write(TlSpool *spool, const void *data, size_t size, GError **error)
{
    spool->size += size;
    if (spool->scratch == NULL)
        return tl_write_all(spool->stream, data, size) || tl_fail_errno(error, "write to", spool->path);
    size_t buffered = spool->buffer != NULL ? spool->buffer->len : 0;
    if (buffered + size >= SPOOL_BUFFER_MAX || spool->scratch->buffered >= SCRATCH_BUFFERS_MAX)
        return write_through(spool, data, size, error);
    if (spool->buffer == NULL)
        spool->buffer = g_string_new(NULL);
    tl_string_append(spool->buffer, data, size);
    spool->scratch->buffered += size;
    return TRUE;
}

size_t
tl_spool_size(const TlSpool *spool)
{
    return spool->size;
}

const char *
tl_spool_flush(TlSpool *spool, GError **error)
{
    gboolean flushed = spool->path != NULL && spool->buffer == NULL;
    return flushed || write_through(spool, NULL, 0, error) ? spool->path : NULL;
}

FILE *
tl_spool_open(TlSpool *spool, const char *mode, GError **error)
{
    const char *path = tl_spool_flush(spool, error);
    FILE *file = path != NULL ? fopen(path, mode) : NULL;
    if (path != NULL && file == NULL)
        tl_fail_errno(error, "open", path);
    return file;
}

GBytes *
tl_spool_map(TlSpool *spool, GError **error)
{
    const char *path = tl_spool_flush(spool, error);
    g_autoptr(GMappedFile) mapped = path != NULL ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (path != NULL && mapped == NULL)
        tl_fail_errno(error, "read", path);
    return mapped != NULL ? g_mapped_file_get_bytes(mapped) : NULL;
}
