#include "common/codec/avro_container.h"

#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include "common/base/error.h"
#include "common/codec/varint.h"

enum {
    MAGIC_SIZE = 4,
    CHUNK = 1 << 16
};

static void
advance(TlText *data, size_t size)
{
    *data = (TlText){data->data + size, data->length - size};
}

static gboolean
read_bytes(TlText *data, TlText *bytes)
{
    gint64 length;
    if (!tl_varint_read_signed(data, &length) || length < 0 || (guint64)length > data->length)
        return FALSE;
    *bytes = (TlText){data->data, (size_t)length};
    advance(data, bytes->length);
    return TRUE;
}

gboolean
tl_avro_is_container(TlText head)
{
    return head.length >= MAGIC_SIZE && memcmp(head.data, "Obj\x01", MAGIC_SIZE) == 0;
}

static gboolean
read_metadata(TlText *data, TlText *schema, TlText *codec)
{
    for (gint64 count, size; tl_varint_read_signed(data, &count);) {
        if (count == 0)
            return TRUE;
        if (count < 0 && !tl_varint_read_signed(data, &size))
            return FALSE;
        for (; count != 0; count += count < 0 ? 1 : -1) {
            TlText key, value;
            if (!read_bytes(data, &key) || !read_bytes(data, &value))
                return FALSE;
            if (tl_text_equal(key, tl_text("avro.schema")))
                *schema = value;
            else if (tl_text_equal(key, tl_text("avro.codec")))
                *codec = value;
        }
    }
    return FALSE;
}

gboolean
tl_avro_read_header(TlText head, TlAvroHeader *header, GError **error)
{
    static const char *const codecs[] = {"null", "deflate", "snappy", "zstandard"};
    if (!tl_avro_is_container(head))
        return tl_fail(error, TL_ERROR_DATA, "it is not an Avro container file: check \"format\"");
    TlText rest = head, codec = tl_text("null");
    *header = (TlAvroHeader){0};
    advance(&rest, MAGIC_SIZE);
    if (!read_metadata(&rest, &header->schema, &codec) || header->schema.data == NULL ||
        rest.length < TL_AVRO_SYNC_SIZE)
        return tl_fail(error, TL_ERROR_DATA, "its Avro header is damaged or cut short");
    memcpy(header->sync, rest.data, TL_AVRO_SYNC_SIZE);
    header->size = head.length - rest.length + TL_AVRO_SYNC_SIZE;
    for (header->codec = 0; header->codec < G_N_ELEMENTS(codecs); header->codec++)
        if (tl_text_equal(codec, tl_text(codecs[header->codec])))
            return TRUE;
    g_autofree char *name = g_utf8_make_valid(codec.data, (gssize)MIN(codec.length, 20));
    return tl_fail(error, TL_ERROR_DATA, "its codec \"%s\" is not read: write it with deflate, snappy or zstandard",
                   name);
}

TlAvroBlockState
tl_avro_next_block(const TlAvroHeader *header, TlText *data, TlAvroBlock *block)
{
    TlText rest = *data;
    gint64 size;
    gboolean may_go_on = data->length < TL_AVRO_SYNC_SIZE;
    if (tl_varint_read_signed(&rest, &block->count) && tl_varint_read_signed(&rest, &size)) {
        gboolean plausible = block->count >= 0 && size >= 0 && size <= TL_AVRO_BLOCK_MAX;
        may_go_on = plausible && (size_t)size + TL_AVRO_SYNC_SIZE > rest.length;
        if (plausible && !may_go_on && memcmp(rest.data + size, header->sync, TL_AVRO_SYNC_SIZE) == 0) {
            block->data = (TlText){rest.data, (size_t)size};
            advance(&rest, (size_t)size + TL_AVRO_SYNC_SIZE);
            *data = rest;
            return TL_AVRO_BLOCK_WHOLE;
        }
    }
    /* A marker before the end that the block claims shows that its size is damaged. */
    const char *sync = memmem(data->data, data->length, header->sync, TL_AVRO_SYNC_SIZE);
    if (sync == NULL && may_go_on)
        return TL_AVRO_BLOCK_PARTIAL;
    advance(data, sync != NULL ? (size_t)(sync - data->data) + TL_AVRO_SYNC_SIZE : data->length);
    return TL_AVRO_BLOCK_DAMAGED;
}

static gboolean
expand_deflate(TlText data, GString *out)
{
    z_stream stream = {.next_in = (Bytef *)data.data, .avail_in = (uInt)data.length};
    int status = inflateInit2(&stream, -MAX_WBITS);
    while (status == Z_OK && out->len <= TL_AVRO_BLOCK_MAX) {
        stream.next_out = (Bytef *)tl_string_reserve(out, CHUNK);
        stream.avail_out = CHUNK;
        status = inflate(&stream, Z_NO_FLUSH);
        tl_string_commit(out, (char *)stream.next_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* A big-endian CRC-32 of the content follows the compressed bytes. */
static gboolean
expand_snappy(TlText data, GString *out)
{
    guint32 check;
    size_t size;
    if (data.length < sizeof check)
        return FALSE;
    data.length -= sizeof check;
    memcpy(&check, data.data + data.length, sizeof check);
    if (snappy_uncompressed_length(data.data, data.length, &size) != SNAPPY_OK || size > TL_AVRO_BLOCK_MAX ||
        snappy_validate_compressed_buffer(data.data, data.length) != SNAPPY_OK)
        return FALSE;
    g_string_set_size(out, size);
    return snappy_uncompress(data.data, data.length, out->str, &size) == SNAPPY_OK &&
           crc32(0, (const Bytef *)out->str, (uInt)size) == GUINT32_FROM_BE(check);
}

static gboolean
expand_zstandard(TlText data, GString *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    ZSTD_inBuffer in = {data.data, data.length, 0};
    size_t left;
    gboolean filled;
    do {
        ZSTD_outBuffer chunk = {tl_string_reserve(out, CHUNK), CHUNK, 0};
        left = ZSTD_decompressStream(context, &chunk, &in);
        tl_string_commit(out, (char *)chunk.dst + chunk.pos);
        filled = chunk.pos == CHUNK && left != 0;
    } while (!ZSTD_isError(left) && (filled || in.pos < in.size) && out->len <= TL_AVRO_BLOCK_MAX);
    ZSTD_freeDCtx(context);
    return left == 0 && in.pos == in.size;
}

static gboolean
expand_null(TlText data, GString *out)
{
    tl_string_append(out, data.data, data.length);
    return TRUE;
}

gboolean
tl_avro_expand_block(const TlAvroHeader *header, const TlAvroBlock *block, GString *out, GError **error)
{
    static gboolean (*const expanders[])(TlText, GString *) = {expand_null, expand_deflate, expand_snappy,
                                                               expand_zstandard};
    g_string_truncate(out, 0);
    if (!expanders[header->codec](block->data, out))
        return tl_fail(error, TL_ERROR_DATA, "the block is damaged, or expands beyond the limit of 256 MiB");
    /* Records of no bytes could otherwise be claimed without end. */
    if ((guint64)block->count > out->len)
        return tl_fail(error, TL_ERROR_DATA, "the block claims more records than it has bytes");
    return TRUE;
}
