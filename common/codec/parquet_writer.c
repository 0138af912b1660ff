/* The field numbers are those of parquet.thrift. */
#include "common/codec/parquet_writer.h"

#include "common/codec/parquet_chunk.h"
#include "common/codec/thrift.h"
#include "common/codec/varint.h"

enum {
    MAGIC_SIZE = 4,
    TRAILER_SIZE = 8,
    GROUP_TEXT_MAX = 64 << 20,
    CODEC_ZSTD = 6
};
enum {
    FILE_VERSION = 1,
    FILE_SCHEMA,
    FILE_ROWS,
    FILE_GROUPS,
    FILE_CREATOR = 6,
    FILE_ORDERS
};
enum {
    BOOLEAN,
    INT32,
    INT64,
    FLOAT = 4,
    DOUBLE,
    BYTE_ARRAY
};

/* Newer readers go by the logical type, and older ones by the converted type. */
static const struct {
    int physical, converted, logical;
} types[] = {
    [TL_BOOLEAN] = {BOOLEAN, 0, 0}, [TL_INT32] = {INT32, 0, 0},       [TL_INT64] = {INT64, 0, 0},
    [TL_FLOAT] = {FLOAT, 0, 0},     [TL_DOUBLE] = {DOUBLE, 0, 0},     [TL_STRING] = {BYTE_ARRAY, 0, 1},
    [TL_DATE] = {INT32, 6, 6},      [TL_JSON] = {BYTE_ARRAY, 19, 12}, [TL_TIMESTAMP] = {INT64, 10, 8},
};

typedef struct {
    size_t rows;
    guint count;
    TlParquetChunk chunks[];
} Group;

static void
free_group(void *data)
{
    Group *group = data;
    for (guint i = 0; i < group->count; i++) {
        g_bytes_unref(group->chunks[i].least);
        g_bytes_unref(group->chunks[i].greatest);
    }
    g_free(group);
}

GPtrArray *
tl_parquet_groups_new(void)
{
    return g_ptr_array_new_with_free_func(free_group);
}

/* A chunk is one page, and a page's size has to fit 31 bits. */
static size_t
rows_that_fit(const TlRows *rows, size_t first)
{
    size_t end = rows->count;
    for (guint column = 0; column < rows->schema->count; column++) {
        TlType type = rows->schema->columns[column].type;
        if (!tl_type_is_text(type))
            continue;
        const TlValue *cells = rows->cells[column];
        size_t row = first;
        for (size_t bytes = 0; row < end && bytes < GROUP_TEXT_MAX; row++)
            bytes += cells[row].type == type ? cells[row].length : 0;
        end = row;
    }
    return end - first;
}

void
tl_parquet_append_rows(GString *out, const TlRows *rows, GPtrArray *groups)
{
    const TlSchema *schema = rows->schema;
    g_autoptr(TlChunkWriter) writer = tl_chunk_writer_new(rows->count);
    for (size_t first = 0; first < rows->count;) {
        Group *group = g_malloc(sizeof *group + sizeof(TlParquetChunk) * schema->count);
        group->rows = rows_that_fit(rows, first);
        group->count = schema->count;
        for (guint i = 0; i < schema->count; i++)
            group->chunks[i] = tl_chunk_write(writer, &schema->columns[i], rows->cells[i] + first, group->rows, out);
        g_ptr_array_add(groups, group);
        first += group->rows;
    }
}

static void
write_logical_type(TlThrift *element, TlType type)
{
    TlThrift choice = tl_thrift_struct(element, 10);
    TlThrift logical = tl_thrift_struct(&choice, types[type].logical);
    if (type == TL_TIMESTAMP) {
        tl_thrift_boolean(&logical, 1, TRUE); /* Adjusted to UTC. */
        TlThrift unit = tl_thrift_struct(&logical, 2);
        tl_thrift_empty_struct(&unit, 2); /* Microseconds. */
        tl_thrift_end(&unit);
    }
    tl_thrift_end(&logical);
    tl_thrift_end(&choice);
}

static void
write_version_and_schema(TlThrift *file, const TlSchema *schema)
{
    tl_thrift_i32(file, FILE_VERSION, 2);
    tl_thrift_list(file, FILE_SCHEMA, TL_THRIFT_STRUCT, schema->count + 1);
    TlThrift root = {file->out, 0};
    tl_thrift_binary(&root, 4, tl_text("schema"));
    tl_thrift_i32(&root, 5, schema->count);
    tl_thrift_end(&root);
    for (const TlColumn *column = schema->columns; column < schema->columns + schema->count; column++) {
        TlThrift element = {file->out, 0};
        tl_thrift_i32(&element, 1, types[column->type].physical);
        tl_thrift_i32(&element, 3, column->nullable != FALSE);
        tl_thrift_binary(&element, 4, tl_text(column->name));
        if (types[column->type].logical != 0) {
            tl_thrift_i32(&element, 6, types[column->type].converted);
            write_logical_type(&element, column->type);
        }
        tl_thrift_end(&element);
    }
}

static void
write_statistics(TlThrift *details, const TlParquetChunk *chunk)
{
    TlThrift statistics = tl_thrift_struct(details, 12);
    tl_thrift_i64(&statistics, 3, (gint64)chunk->nulls);
    if (chunk->least != NULL) {
        tl_thrift_binary(&statistics, 5, tl_bytes_text(chunk->greatest));
        tl_thrift_binary(&statistics, 6, tl_bytes_text(chunk->least));
    }
    tl_thrift_end(&statistics);
}

static void
write_chunk(GString *out, const TlColumn *column, const TlParquetChunk *chunk, size_t rows, size_t offset)
{
    static const int encodings[] = {TL_PARQUET_PLAIN, TL_PARQUET_RLE, TL_PARQUET_RLE_DICTIONARY};
    const size_t encoding_count = chunk->dictionary_size > 0 ? 3 : 2;
    TlThrift thrift = {out, 0};
    tl_thrift_i64(&thrift, 2, 0);
    TlThrift details = tl_thrift_struct(&thrift, 3);
    tl_thrift_i32(&details, 1, types[column->type].physical);
    tl_thrift_list(&details, 2, TL_THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        tl_varint_append_signed(out, encodings[i]);
    tl_thrift_list(&details, 3, TL_THRIFT_BINARY, 1);
    tl_varint_append(out, strlen(column->name));
    g_string_append(out, column->name);
    tl_thrift_i32(&details, 4, CODEC_ZSTD);
    tl_thrift_i64(&details, 5, (gint64)rows);
    tl_thrift_i64(&details, 6, (gint64)chunk->plain_size);
    tl_thrift_i64(&details, 7, (gint64)chunk->size);
    tl_thrift_i64(&details, 9, (gint64)(offset + chunk->dictionary_size));
    if (chunk->dictionary_size > 0)
        tl_thrift_i64(&details, 11, (gint64)offset);
    write_statistics(&details, chunk);
    tl_thrift_end(&details);
    tl_thrift_end(&thrift);
}

/* Returns the offset of the next group. */
static size_t
write_group(GString *out, const TlSchema *schema, const Group *group, size_t offset)
{
    size_t size = 0, plain_size = 0;
    TlThrift thrift = {out, 0};
    tl_thrift_list(&thrift, 1, TL_THRIFT_STRUCT, group->count);
    for (guint i = 0; i < group->count; i++) {
        write_chunk(out, &schema->columns[i], &group->chunks[i], group->rows, offset + size);
        size += group->chunks[i].size;
        plain_size += group->chunks[i].plain_size;
    }
    tl_thrift_i64(&thrift, 2, (gint64)plain_size);
    tl_thrift_i64(&thrift, 3, (gint64)group->rows);
    tl_thrift_i64(&thrift, 5, (gint64)offset);
    tl_thrift_i64(&thrift, 6, (gint64)size);
    tl_thrift_end(&thrift);
    return offset + size;
}

void
tl_parquet_append_footer(GString *out, const TlSchema *schema, const TlParquetTail *earlier, const GPtrArray *groups)
{
    TlParquetTail tail = earlier != NULL ? *earlier : (TlParquetTail){.data_size = MAGIC_SIZE};
    const size_t start = out->len;
    for (guint i = 0; i < groups->len; i++)
        tail.rows += (gint64)((const Group *)groups->pdata[i])->rows;

    TlThrift file = {out, 0};
    write_version_and_schema(&file, schema);
    tl_thrift_i64(&file, FILE_ROWS, tail.rows);
    tl_thrift_list(&file, FILE_GROUPS, TL_THRIFT_STRUCT, tail.group_count + groups->len);
    tl_string_append(out, tail.groups.data, tail.groups.length);
    for (guint i = 0; i < groups->len; i++)
        tail.data_size = write_group(out, schema, groups->pdata[i], tail.data_size);
    tl_thrift_binary(&file, FILE_CREATOR, tl_text("tagloom version 1.0.0"));
    /* Readers trust the statistics only of a column that declares its order. */
    tl_thrift_list(&file, FILE_ORDERS, TL_THRIFT_STRUCT, schema->count);
    for (guint i = 0; i < schema->count; i++) {
        TlThrift order = {out, 0};
        tl_thrift_empty_struct(&order, 1);
        tl_thrift_end(&order);
    }
    tl_thrift_end(&file);
    tl_string_append(out, &(guint32){(guint32)(out->len - start)}, sizeof(guint32));
    g_string_append(out, TL_PARQUET_MAGIC);
}

static gboolean
read_groups(TlText footer, TlParquetTail *tail)
{
    int field = FILE_SCHEMA;
    TlThriftType type;
    if (!tl_thrift_read_field(&footer, &field, &type) || field != FILE_ROWS || type != TL_THRIFT_I64 ||
        !tl_varint_read_signed(&footer, &tail->rows) || (guint64)tail->rows > G_MAXINT64 / 2 ||
        !tl_thrift_read_field(&footer, &field, &type) || field != FILE_GROUPS || type != TL_THRIFT_LIST ||
        !tl_thrift_read_list(&footer, &type, &tail->group_count))
        return FALSE;
    tail->groups = footer;
    for (guint64 i = 0; i < tail->group_count; i++)
        if (!tl_thrift_skip(&footer, TL_THRIFT_STRUCT))
            return FALSE;
    tail->groups.length -= footer.length;
    return TRUE;
}

gboolean
tl_parquet_read_tail(TlText file, const TlSchema *schema, TlParquetTail *tail)
{
    if (file.length < MAGIC_SIZE + TRAILER_SIZE ||
        memcmp(file.data + file.length - MAGIC_SIZE, TL_PARQUET_MAGIC, MAGIC_SIZE) != 0)
        return FALSE;
    guint32 size;
    memcpy(&size, file.data + file.length - TRAILER_SIZE, sizeof size);
    g_autoptr(GString) expected = g_string_new(NULL);
    write_version_and_schema(&(TlThrift){expected, 0}, schema);
    if (size > file.length - MAGIC_SIZE - TRAILER_SIZE || size < expected->len)
        return FALSE;
    tail->data_size = file.length - TRAILER_SIZE - size;
    const char *footer = file.data + tail->data_size;
    return memcmp(footer, expected->str, expected->len) == 0 &&
           read_groups((TlText){footer + expected->len, size - expected->len}, tail);
}
