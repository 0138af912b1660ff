#include "common/protocol/bundle_codec.h"

#include <openssl/evp.h>
#include <zstd.h>

#include "common/base/error.h"

enum {
    FORMAT = 1,
    CHUNK_SIZE = 512 * 1024
};

typedef void (*WriteFunc)(void *user, const void *data, size_t size);

static void
write_section(WriteFunc write, void *user, const void *data, size_t size)
{
    guint64 prefix = GUINT64_TO_LE(size);
    write(user, &prefix, sizeof prefix);
    write(user, data, size);
}

static void
write_bytes(WriteFunc write, void *user, GBytes *bytes)
{
    size_t size = 0;
    const void *data = bytes != NULL ? g_bytes_get_data(bytes, &size) : NULL;
    write_section(write, user, data, size);
}

/* The order of the task's keys is kept, as that of a pattern's slots has a meaning. */
static void
write_version(const TlBundle *bundle, GBytes *placement, WriteFunc write, void *user)
{
    write(user, &(guint8){FORMAT}, 1);
    char *task = json_dumps(bundle->task, JSON_COMPACT);
    write_section(write, user, task, strlen(task));
    free(task);
    write_bytes(write, user, placement);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(bundle->files), (GCompareFunc)strcmp);
    for (GList *name = names; name != NULL; name = name->next) {
        write_section(write, user, name->data, strlen(name->data));
        write_bytes(write, user, g_hash_table_lookup(bundle->files, name->data));
    }
}

static void
add_to_digest(void *digest, const void *data, size_t size)
{
    EVP_DigestUpdate(digest, data, size);
}

char *
tl_bundle_digest(const TlBundle *bundle)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();
    EVP_DigestInit(digest, EVP_sha256());
    write_version(bundle, NULL, add_to_digest, digest);
    guchar sum[EVP_MAX_MD_SIZE];
    guint size;
    EVP_DigestFinal(digest, sum, &size);
    EVP_MD_CTX_free(digest);
    return g_base64_encode(sum, size);
}

json_t *
tl_bundle_quote_task(const TlBundle *bundle)
{
    char *plain = json_dumps(bundle->task, JSON_COMPACT);
    g_autoptr(GString) text = g_string_new(plain);
    free(plain);
    g_string_replace(text, "${", "$${", 0);
    json_t *task = json_loads(text->str, 0, NULL);
    json_t *parameters = json_object_get(bundle->task, "parameters");
    if (parameters != NULL)
        json_object_set_new(task, "parameters", json_deep_copy(parameters));
    return task;
}

typedef struct {
    ZSTD_CCtx *zstd;
    ZSTD_outBuffer chunk;
    GPtrArray *chunks;
} Packer;

static void
compress(Packer *packer, ZSTD_inBuffer input, ZSTD_EndDirective directive)
{
    for (gboolean more = TRUE; more;) {
        size_t pending = ZSTD_compressStream2(packer->zstd, &packer->chunk, &input, directive);
        g_assert(!ZSTD_isError(pending));
        more = directive == ZSTD_e_end ? pending > 0 : input.pos < input.size;
        if (packer->chunk.pos == CHUNK_SIZE || (directive == ZSTD_e_end && !more)) {
            g_ptr_array_add(packer->chunks, g_bytes_new(packer->chunk.dst, packer->chunk.pos));
            packer->chunk.pos = 0;
        }
    }
}

static void
add_to_chunks(void *packer, const void *data, size_t size)
{
    compress(packer, (ZSTD_inBuffer){data, size, 0}, ZSTD_e_continue);
}

static void
add_to_size(void *total, const void *data G_GNUC_UNUSED, size_t size)
{
    *(size_t *)total += size;
}

GPtrArray *
tl_bundle_pack(const TlBundle *bundle, GBytes *placement)
{
    size_t size = 0;
    write_version(bundle, placement, add_to_size, &size);
    g_autofree void *buffer = g_malloc(CHUNK_SIZE);
    Packer packer = {
        ZSTD_createCCtx(), {buffer, CHUNK_SIZE, 0}, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(packer.zstd, size);
    write_version(bundle, placement, add_to_chunks, &packer);
    compress(&packer, (ZSTD_inBuffer){0}, ZSTD_e_end);
    ZSTD_freeCCtx(packer.zstd);
    return packer.chunks;
}

/* The buffer grows with what really comes out, so a damaged size cannot claim memory. */
static GBytes *
decompress(const GPtrArray *chunks)
{
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    ZSTD_outBuffer output = {0};
    size_t wanted = 1;
    for (guint i = 0; i < chunks->len && !ZSTD_isError(wanted); i++) {
        ZSTD_inBuffer input = {0};
        input.src = g_bytes_get_data(chunks->pdata[i], &input.size);
        while (input.pos < input.size && !ZSTD_isError(wanted)) {
            if (output.pos == output.size) {
                output.size = MAX(2 * output.size, 1 << 16);
                output.dst = g_realloc(output.dst, output.size);
            }
            wanted = ZSTD_decompressStream(zstd, &output, &input);
        }
    }
    ZSTD_freeDCtx(zstd);
    size_t size = wanted == 0 ? output.pos : 0;
    return g_bytes_new_take(g_realloc(output.dst, size), size);
}

static GBytes *
read_section(GBytes *all, size_t *at)
{
    guint64 size;
    const void *prefix = g_bytes_get_region(all, sizeof size, *at, 1);
    if (prefix == NULL)
        return NULL;
    memcpy(&size, prefix, sizeof size);
    size = GUINT64_FROM_LE(size);
    size_t start = *at + sizeof size;
    if (size > g_bytes_get_size(all) - start)
        return NULL;
    *at = start + size;
    return g_bytes_new_from_bytes(all, start, size);
}

static gboolean
read_files(GBytes *all, size_t at, GHashTable *files)
{
    while (at < g_bytes_get_size(all)) {
        g_autoptr(GBytes) name = read_section(all, &at);
        if (name == NULL || g_bytes_get_size(name) == 0)
            return FALSE;
        GBytes *bytes = read_section(all, &at);
        if (bytes == NULL)
            return FALSE;
        g_hash_table_insert(files, g_strndup(g_bytes_get_data(name, NULL), g_bytes_get_size(name)), bytes);
    }
    return TRUE;
}

TlBundle *
tl_bundle_unpack(const GPtrArray *chunks, TlTime now, GBytes **placement, GError **error)
{
    g_autoptr(GBytes) all = decompress(chunks);
    const guint8 *format = g_bytes_get_region(all, 1, 0, 1);
    if (format != NULL && *format > FORMAT) {
        tl_fail(error, TL_ERROR_FATAL, "the version has format %u, from a newer Tagloom; upgrade this process",
                *format);
        return NULL;
    }
    size_t at = 1;
    g_autoptr(GBytes) text = read_section(all, &at);
    g_autoptr(GBytes) placed = read_section(all, &at);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(json_t) task = NULL;
    if (text != NULL && placed != NULL && read_files(all, at, files))
        task = json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL);
    if (!json_is_object(task)) {
        tl_fail(error, TL_ERROR_FATAL, "the version's chunks are damaged; delete the task and apply it again");
        return NULL;
    }
    *placement = g_steal_pointer(&placed);
    return tl_bundle_restore(task, files, now);
}
