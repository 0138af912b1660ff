#include "common/codec/avro_writer.h"

#include <zlib.h>

#include "common/codec/json_writer.h"
#include "common/codec/varint.h"

enum {
    BLOCK_BYTES = 256 << 10
};

/* The same in every file, so that blocks are encoded apart from their file and a run's bytes can be reproduced. */
static const char sync_marker[16] = "\xd3\x1f\x8a\x5c\xe7\x42\xb9\x06\xf1\x7d\x94\x2b\xc8\x63\xae\x90";

static const struct {
    const char *primitive, *logical;
} types[] = {
    [TL_BOOLEAN] = {"boolean", NULL}, [TL_INT32] = {"int", NULL},     [TL_INT64] = {"long", NULL},
    [TL_FLOAT] = {"float", NULL},     [TL_DOUBLE] = {"double", NULL}, [TL_STRING] = {"string", NULL},
    [TL_JSON] = {"string", NULL},     [TL_DATE] = {"int", "date"},    [TL_TIMESTAMP] = {"long", "timestamp-micros"},
};

static GString *
legal_name(const char *name)
{
    GString *legal = g_string_new(name[0] == '\0' || g_ascii_isdigit(name[0]) ? "_" : "");
    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at))
        g_string_append_c(legal, g_ascii_isalnum(*at) ? *at : '_');
    return legal;
}

/* taken starts with the names of all columns, so a changed name never displaces one that was legal. */
static const char *
field_name(const char *name, GHashTable *taken)
{
    g_autoptr(GString) legal = legal_name(name);
    if (strcmp(legal->str, name) == 0)
        return name;
    size_t stem = legal->len;
    for (guint number = 2; g_hash_table_contains(taken, legal->str); number++)
        g_string_append_printf(g_string_truncate(legal, stem), "_%u", number);
    char *unique = g_strdup(legal->str);
    g_hash_table_add(taken, unique);
    return unique;
}

static void
append_type(GString *out, const TlColumn *column, gboolean canonical)
{
    if (column->type == TL_NULL) {
        g_string_append(out, "[\"null\",\"boolean\",\"long\",\"double\",\"string\"]");
        return;
    }
    const char *primitive = types[column->type].primitive, *logical = types[column->type].logical;
    g_string_append(out, column->nullable ? "[\"null\"," : "");
    if (logical != NULL && !canonical)
        g_string_append_printf(out, "{\"type\":\"%s\",\"logicalType\":\"%s\"}", primitive, logical);
    else
        g_string_append_printf(out, "\"%s\"", primitive);
    g_string_append(out, column->nullable ? "]" : "");
}

/* With canonical, in Avro's Parsing Canonical Form. */
static char *
schema_text(const TlSchema *schema, const char *name, gboolean keys_only, gboolean canonical)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < schema->count; i++)
        g_hash_table_add(taken, g_strdup(schema->columns[i].name));
    g_autoptr(GString) record = legal_name(name);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "{\"name\":\"tagloom.%s_%s\",\"type\":\"record\",\"fields\":[", record->str,
                    keys_only ? "key" : "row");
    const char *separator = "";
    for (const TlColumn *column = schema->columns; column < schema->columns + schema->count; column++) {
        if (keys_only && !column->key)
            continue;
        const char *field = field_name(column->name, taken);
        g_string_append_printf(out, "%s{\"name\":\"%s\",\"type\":", separator, field);
        append_type(out, column, canonical);
        if (!canonical && (column->nullable || column->type == TL_NULL))
            g_string_append(out, ",\"default\":null");
        if (!canonical && field != column->name)
            tl_json_append_string(g_string_append(out, ",\"doc\":"), tl_text(column->name));
        g_string_append_c(out, '}');
        separator = ",";
    }
    return g_string_free(g_string_append(out, "]}"), FALSE);
}

char *
tl_avro_schema_text(const TlSchema *schema, const char *name, gboolean keys_only)
{
    return schema_text(schema, name, keys_only, FALSE);
}

guint64
tl_avro_fingerprint(TlText canonical)
{
    const guint64 polynomial = G_GUINT64_CONSTANT(0xc15d213aa4d7a795);
    guint64 fingerprint = polynomial;
    for (size_t i = 0; i < canonical.length; i++) {
        fingerprint ^= (guchar)canonical.data[i];
        for (int bit = 0; bit < 8; bit++)
            fingerprint = (fingerprint >> 1) ^ ((fingerprint & 1) != 0 ? polynomial : 0);
    }
    return fingerprint;
}

void
tl_avro_append_object_prefix(GString *out, const TlSchema *schema, const char *name, gboolean keys_only)
{
    g_autofree char *text = schema_text(schema, name, keys_only, TRUE);
    guint64 fingerprint = GUINT64_TO_LE(tl_avro_fingerprint(tl_text(text)));
    tl_string_append(out, "\xc3\x01", 2);
    tl_string_append(out, &fingerprint, sizeof fingerprint);
}

void
tl_avro_append_registry_prefix(GString *out, guint32 schema_id)
{
    schema_id = GUINT32_TO_BE(schema_id);
    g_string_append_c(out, '\0');
    tl_string_append(out, &schema_id, sizeof schema_id);
}

static void
append_long(GString *out, gint64 number)
{
    tl_varint_append_signed(out, number);
}

static void
append_bytes(GString *out, TlText bytes)
{
    append_long(out, (gint64)bytes.length);
    tl_string_append(out, bytes.data, bytes.length);
}

static void
append_cell(GString *out, const TlValue *cell, TlType type)
{
    G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);
    switch (type) {
    case TL_BOOLEAN:
        g_string_append_c(out, (char)cell->integer);
        break;
    case TL_FLOAT:
        tl_string_append(out, &(float){(float)cell->real}, sizeof(float));
        break;
    case TL_DOUBLE:
        tl_string_append(out, &cell->real, sizeof(double));
        break;
    case TL_STRING:
    case TL_JSON:
        append_bytes(out, tl_value_text(*cell));
        break;
    default:
        append_long(out, type == TL_DATE ? cell->integer / TL_DAY : cell->integer);
    }
}

static void
append_any(GString *out, const TlValue *cell)
{
    enum {
        BOOLEAN = 1,
        LONG,
        DOUBLE,
        STRING
    };
    static const guint8 branches[] = {
        [TL_BOOLEAN] = BOOLEAN, [TL_INT32] = LONG,  [TL_INT64] = LONG,  [TL_FLOAT] = DOUBLE,    [TL_DOUBLE] = DOUBLE,
        [TL_STRING] = STRING,   [TL_JSON] = STRING, [TL_DATE] = STRING, [TL_TIMESTAMP] = STRING};
    append_long(out, branches[cell->type]);
    if (tl_type_is_time(cell->type)) {
        char text[TL_VALUE_TEXT_MAX];
        append_bytes(out, tl_value_show(*cell, text));
    } else {
        append_cell(out, cell, cell->type == TL_FLOAT ? TL_DOUBLE : cell->type);
    }
}

void
tl_avro_append_row(GString *out, const TlRows *rows, size_t row, gboolean keys_only)
{
    for (guint i = 0; i < rows->schema->count; i++) {
        const TlColumn *column = &rows->schema->columns[i];
        const TlValue *cell = &rows->cells[i][row];
        if (keys_only && !column->key)
            continue;
        if (tl_is_null(*cell)) {
            g_assert(column->nullable || column->type == TL_NULL);
            append_long(out, 0);
        } else if (column->type == TL_NULL) {
            append_any(out, cell);
        } else {
            if (column->nullable)
                append_long(out, 1);
            append_cell(out, cell, column->type);
        }
    }
}

void
tl_avro_append_file_header(GString *out, const TlSchema *schema, const char *name)
{
    g_autofree char *text = tl_avro_schema_text(schema, name, FALSE);
    const char *metadata[] = {"avro.codec", "deflate", "avro.schema", text};
    g_string_append(out, "Obj\x01");
    append_long(out, G_N_ELEMENTS(metadata) / 2);
    for (size_t i = 0; i < G_N_ELEMENTS(metadata); i++)
        append_bytes(out, tl_text(metadata[i]));
    append_long(out, 0);
    tl_string_append(out, sync_marker, sizeof sync_marker);
}

static void
append_deflated(GString *out, const GString *plain)
{
    enum {
        RAW_WINDOW = -15,
        MEMORY_LEVEL = 8
    };
    z_stream stream = {.next_in = (Bytef *)plain->str, .avail_in = (uInt)plain->len};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RAW_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("zlib is out of memory");
    stream.avail_out = (uInt)deflateBound(&stream, plain->len);
    g_autofree char *packed = g_malloc(stream.avail_out);
    stream.next_out = (Bytef *)packed;
    deflate(&stream, Z_FINISH);
    append_bytes(out, (TlText){packed, stream.total_out});
    deflateEnd(&stream);
}

void
tl_avro_append_blocks(GString *out, const TlRows *rows)
{
    g_autoptr(GString) block = g_string_new(NULL);
    for (size_t row = 0; row < rows->count;) {
        size_t first = row;
        for (g_string_truncate(block, 0); row < rows->count && block->len < BLOCK_BYTES; row++)
            tl_avro_append_row(block, rows, row, FALSE);
        append_long(out, (gint64)(row - first));
        append_deflated(out, block);
        tl_string_append(out, sync_marker, sizeof sync_marker);
    }
}
