/* The values that are not null are first gathered as 64-bit words: a number's plain bytes, or the row of a text.
 * They are then numbered for a dictionary, which is given up as soon as half of them prove distinct. */
#include "common/codec/parquet_chunk.h"

#include <zstd.h>

#include "common/base/hash.h"
#include "common/codec/thrift.h"
#include "common/codec/varint.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    DICTIONARY_BYTES_MAX = 1 << 20,
    SMALL_DICTIONARY = 16,
    BOUND_BYTES_MAX = 256,
    GROUP = 8
};
enum {
    DATA_PAGE = 0,
    DICTIONARY_PAGE = 2
};

struct TlChunkWriter {
    ZSTD_CCtx *zstd;
    GString *page, *packed;
    guint64 *words, *distinct;
    guint32 *numbers; /* Definition levels, then dictionary numbers. */
    guint32 *slots;   /* A hash table of dictionary numbers plus one, at most half full. */
    guint slot_bits;
};

typedef struct {
    TlType type;
    const TlValue *cells;
    const guint64 *words;
    size_t count;
} Values;

static size_t
dictionary_limit(size_t count)
{
    return MAX(count / 2, SMALL_DICTIONARY);
}

TlChunkWriter *
tl_chunk_writer_new(size_t rows)
{
    TlChunkWriter *writer = g_new0(TlChunkWriter, 1);
    writer->zstd = ZSTD_createCCtx();
    writer->page = g_string_new(NULL);
    writer->packed = g_string_new(NULL);
    writer->words = g_new(guint64, rows + 1);
    writer->distinct = g_new(guint64, dictionary_limit(rows));
    writer->numbers = g_new(guint32, rows + GROUP);
    writer->slot_bits = g_bit_storage(2 * dictionary_limit(rows));
    writer->slots = g_new(guint32, (size_t)1 << writer->slot_bits);
    return writer;
}

void
tl_chunk_writer_free(TlChunkWriter *writer)
{
    ZSTD_freeCCtx(writer->zstd);
    g_string_free(writer->page, TRUE);
    g_string_free(writer->packed, TRUE);
    g_free(writer->words);
    g_free(writer->distinct);
    g_free(writer->numbers);
    g_free(writer->slots);
    g_free(writer);
}

static size_t
width_of(TlType type)
{
    return type == TL_BOOLEAN ? 1 : type == TL_INT32 || type == TL_FLOAT || type == TL_DATE ? 4 : 8;
}

static guint64
float_word(float number)
{
    guint32 bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static Values
gather(TlChunkWriter *writer, TlType type, const TlValue *cells, size_t count)
{
    guint64 *words = writer->words;
    guint32 *levels = writer->numbers;
    const gboolean text = tl_type_is_text(type);
    size_t found = 0;
    for (size_t row = 0; row < count; row++) {
        guint32 present = cells[row].type == type;
        levels[row] = present;
        words[found] = text ? row : (guint64)cells[row].integer;
        found += present;
    }
    for (size_t i = 0; type == TL_DATE && i < found; i++)
        words[i] = (guint64)((gint64)words[i] / TL_DAY);
    for (size_t i = 0; type == TL_FLOAT && i < found; i++)
        words[i] = float_word((float)(TlValue){.integer = (gint64)words[i]}.real);
    return (Values){type, cells, words, found};
}

/* Takes two numbers at a time, so needs one more to read, and 8 bytes to spare at the end. */
static char *
pack_bits(char *out, const guint32 *numbers, size_t count, guint width)
{
    g_assert(2 * width + 7 < 64);
    guint64 pending = 0;
    guint bits = 0;
    for (size_t i = 0; i < count; i += 2) {
        pending |= (numbers[i] | (guint64)numbers[i + 1] << width) << bits;
        bits += 2 * width;
        memcpy(out, &pending, sizeof pending);
        out += bits / 8;
        pending >>= bits & ~7U;
        bits %= 8;
    }
    return out + (bits > 0);
}

static size_t
run_length(const guint32 *numbers, size_t count)
{
    size_t length = 1;
    while (length < count && numbers[length] == numbers[0])
        length++;
    return length;
}

/* Parquet's mix of runs and of bit-packed groups of eight. Pads numbers to a whole group. */
static void
append_hybrid(GString *out, guint32 *numbers, size_t count, guint width)
{
    memset(numbers + count, 0, GROUP * sizeof *numbers);
    for (size_t at = 0; at < count;) {
        size_t end = at, run = 0;
        while (end < count && (run = run_length(numbers + end, count - end)) < (size_t)2 * GROUP)
            end += GROUP;
        char *cursor = tl_string_reserve(out, (end - at) / GROUP * width + (size_t)4 * TL_VARINT_MAX);
        if (end > at)
            cursor = pack_bits(tl_varint_write(cursor, (end - at) / GROUP << 1 | 1), numbers + at, end - at, width);
        at = end;
        if (at < count) {
            cursor = mempcpy(tl_varint_write(cursor, run << 1), &numbers[at], (width + 7) / 8);
            at += run;
        }
        tl_string_commit(out, cursor);
    }
}

static inline TlText
text_of(const Values *values, guint64 word)
{
    return tl_value_text(values->cells[word]);
}

static inline gboolean
same_value(const Values *values, gboolean text, guint64 a, guint64 b)
{
    if (!text)
        return a == b;
    TlText first = text_of(values, a), second = text_of(values, b);
    return first.length == second.length && (first.data == second.data || tl_text_equal(first, second));
}

/* Fills numbers and distinct. Returns how many are distinct, or 0 if a dictionary would not pay. */
G_ALWAYS_INLINE static inline size_t
number_values(TlChunkWriter *writer, const Values *values, gboolean text)
{
    const guint shift = 64 - writer->slot_bits;
    const size_t mask = ((size_t)1 << writer->slot_bits) - 1, limit = dictionary_limit(values->count);
    guint32 *slots = memset(writer->slots, 0, (mask + 1) * sizeof *slots), *numbers = writer->numbers;
    guint64 *distinct = writer->distinct;
    size_t count = 0, bytes = 0;
    for (size_t i = 0; i < values->count; i++) {
        const guint64 word = values->words[i];
        const guint64 hash = text ? tl_hash(text_of(values, word), 0) : word ^ (word >> 32);
        size_t slot = (hash * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)) >> shift;
        while (slots[slot] != 0 && !same_value(values, text, distinct[slots[slot] - 1], word))
            slot = (slot + 1) & mask;
        if (slots[slot] == 0) {
            bytes += text ? text_of(values, word).length : sizeof word;
            if (count == limit || bytes > DICTIONARY_BYTES_MAX)
                return 0;
            distinct[count++] = word;
            slots[slot] = (guint32)count;
        }
        numbers[i] = slots[slot] - 1;
    }
    return count;
}

static void
append_plain(TlChunkWriter *writer, GString *out, const Values *values)
{
    if (tl_type_is_text(values->type)) {
        for (size_t i = 0; i < values->count; i++) {
            const TlValue *cell = &values->cells[values->words[i]];
            tl_string_append(out, &cell->length, sizeof cell->length);
            tl_string_append(out, cell->text, cell->length);
        }
    } else if (width_of(values->type) == sizeof(guint64)) {
        tl_string_append(out, values->words, values->count * sizeof(guint64));
    } else {
        for (size_t i = 0; i < values->count; i++)
            writer->numbers[i] = (guint32)values->words[i];
        writer->numbers[values->count] = 0;
        if (values->type == TL_BOOLEAN)
            tl_string_commit(out,
                             pack_bits(tl_string_reserve(out, values->count + 8), writer->numbers, values->count, 1));
        else
            tl_string_append(out, writer->numbers, values->count * sizeof(guint32));
    }
}

/* Compresses page behind its header. */
static void
append_page(TlChunkWriter *writer, const GString *page, int kind, size_t count, int encoding, TlParquetChunk *chunk,
            GString *out)
{
    size_t room = ZSTD_compressBound(page->len), start = out->len;
    char *packed = tl_string_reserve(writer->packed, room);
    /* Level -1 finds repeats but skips entropy coding, which packed numbers have little use for. */
    int level = encoding == TL_PARQUET_RLE_DICTIONARY ? -1 : 1;
    size_t size = ZSTD_compressCCtx(writer->zstd, packed, room, page->str, page->len, level);
    if (ZSTD_isError(size))
        g_error("zstd: %s", ZSTD_getErrorName(size));
    TlThrift header = {out, 0};
    tl_thrift_i32(&header, 1, kind);
    tl_thrift_i32(&header, 2, (gint64)page->len);
    tl_thrift_i32(&header, 3, (gint64)size);
    TlThrift details = tl_thrift_struct(&header, kind == DATA_PAGE ? 5 : 7);
    tl_thrift_i32(&details, 1, (gint64)count);
    tl_thrift_i32(&details, 2, encoding);
    if (kind == DATA_PAGE) {
        tl_thrift_i32(&details, 3, TL_PARQUET_RLE);
        tl_thrift_i32(&details, 4, TL_PARQUET_RLE);
    }
    tl_thrift_end(&details);
    tl_thrift_end(&header);
    chunk->plain_size += out->len - start + page->len;
    tl_string_append(out, packed, size);
    chunk->size += out->len - start;
}

static void
find_text_bounds(const Values *values, TlParquetChunk *chunk)
{
    TlValue least = values->cells[values->words[0]], greatest = least;
    for (size_t i = 1; i < values->count; i++) {
        TlValue cell = values->cells[values->words[i]];
        if (tl_value_compare(cell, least) < 0)
            least = cell;
        else if (tl_value_compare(cell, greatest) > 0)
            greatest = cell;
    }
    if (MAX(least.length, greatest.length) <= BOUND_BYTES_MAX) {
        chunk->least = g_bytes_new(least.text, least.length);
        chunk->greatest = g_bytes_new(greatest.text, greatest.length);
    }
}

static void
find_number_bounds(const Values *values, TlParquetChunk *chunk)
{
    /* A real's bits order as an integer's once a negative one has all but its sign flipped. That is its own inverse. */
    const guint unused = values->type == TL_FLOAT ? 32 : 0;
    const gint64 flip = values->type == TL_DOUBLE ? G_MAXINT64 : values->type == TL_FLOAT ? G_MAXINT32 : 0;
    gint64 least = G_MAXINT64, greatest = G_MININT64;
    for (size_t i = 0; i < values->count; i++) {
        gint64 rank = (gint64)(values->words[i] << unused) >> unused;
        rank ^= (rank >> 63) & flip;
        least = MIN(least, rank);
        greatest = MAX(greatest, rank);
    }
    /* The format wants bounds of zero to take in both of its signs. */
    least -= flip != 0 && least == 0;
    greatest += flip != 0 && greatest == -1;
    least ^= (least >> 63) & flip;
    greatest ^= (greatest >> 63) & flip;
    chunk->least = g_bytes_new(&least, width_of(values->type));
    chunk->greatest = g_bytes_new(&greatest, width_of(values->type));
}

static void
append_levels(GString *page, guint32 *levels, size_t count)
{
    guint32 length = 0;
    tl_string_append(page, &length, sizeof length);
    append_hybrid(page, levels, count, 1);
    length = (guint32)(page->len - sizeof length);
    memcpy(page->str, &length, sizeof length);
}

TlParquetChunk
tl_chunk_write(TlChunkWriter *writer, const TlColumn *column, const TlValue *cells, size_t count, GString *out)
{
    Values values = gather(writer, column->type, cells, count);
    g_assert(column->type != TL_NULL && (column->nullable || values.count == count));
    TlParquetChunk chunk = {.nulls = count - values.count};
    GString *page = g_string_truncate(writer->page, 0);
    if (column->nullable)
        append_levels(page, writer->numbers, count);

    size_t distinct = tl_type_is_text(values.type) ? number_values(writer, &values, TRUE)
                      : values.type != TL_BOOLEAN  ? number_values(writer, &values, FALSE)
                                                   : 0;
    if (distinct > 0) {
        guint width = g_bit_storage(MAX(distinct - 1, 1));
        g_string_append_c(page, (char)width);
        append_hybrid(page, writer->numbers, values.count, width);
        values.words = writer->distinct;
        values.count = distinct;
        g_autoptr(GString) dictionary = g_string_new(NULL);
        append_plain(writer, dictionary, &values);
        append_page(writer, dictionary, DICTIONARY_PAGE, distinct, TL_PARQUET_PLAIN, &chunk, out);
        chunk.dictionary_size = chunk.size;
    } else {
        append_plain(writer, page, &values);
    }
    append_page(writer, page, DATA_PAGE, count, distinct > 0 ? TL_PARQUET_RLE_DICTIONARY : TL_PARQUET_PLAIN, &chunk,
                out);
    if (values.count > 0)
        (tl_type_is_text(values.type) ? find_text_bounds : find_number_bounds)(&values, &chunk);
    return chunk;
}
