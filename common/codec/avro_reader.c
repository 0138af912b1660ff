/* avro-c believes every length and index in a datum, so each is measured against its schema before avro-c sees it. */
#include "common/codec/avro_reader.h"

#include <avro.h>

#include "common/base/error.h"
#include "common/base/rows.h"
#include "common/base/time_text.h"
#include "common/codec/avro_type.h"
#include "common/codec/avro_writer.h"
#include "common/codec/csv_reader.h"
#include "common/codec/json_writer.h"

enum {
    DECIMAL_BYTES_MAX = 64,
    UUID_BYTES = 16
};

struct TlAvroSchema {
    TlArena *arena;
    const TlAvroType *type;
    GArray *columns;
    avro_schema_t parsed;
    avro_reader_t reader;
    /* Made for the first sound datum: a type that no datum can fit might have no end. */
    avro_value_iface_t *maker;
    avro_value_t value;
};

/* TL_NULL where JSON shows the type well enough. */
static TlType
hidden_type(const TlAvroType *type)
{
    if (type->kind == TL_AVRO_TYPE_UNION && type->count == 2 && type->members[0]->kind == TL_AVRO_TYPE_NULL)
        type = type->members[1];
    else if (type->kind == TL_AVRO_TYPE_UNION && type->count == 2 && type->members[1]->kind == TL_AVRO_TYPE_NULL)
        type = type->members[0];
    if (type->meaning == TL_AVRO_TIMESTAMP || type->meaning == TL_AVRO_LOCAL_TIMESTAMP)
        return TL_TIMESTAMP;
    return type->meaning == TL_AVRO_DATE ? TL_DATE : TL_NULL;
}

TlAvroSchema *
tl_avro_schema_new(TlText json, GError **error)
{
    json_error_t syntax;
    g_autoptr(json_t) tree = json_loadb(json.data, json.length, JSON_DECODE_ANY, &syntax);
    if (tree == NULL) {
        tl_fail(error, TL_ERROR_DATA, "the Avro schema is not JSON, from its byte %d", syntax.position);
        return NULL;
    }
    g_autoptr(TlAvroSchema) schema = g_new0(TlAvroSchema, 1);
    schema->arena = tl_arena_new();
    schema->columns = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    schema->reader = avro_reader_memory("", 0);
    const TlAvroType *type = schema->type = tl_avro_type_parse(tree, schema->arena, error);
    if (type == NULL)
        return NULL;
    /* avro-c is stricter about names than other writers are, and needs none of them. */
    g_autofree char *numbered = tl_avro_type_canonical(type, TRUE);
    if (avro_schema_from_json_length(numbered, strlen(numbered), &schema->parsed) != 0) {
        schema->parsed = NULL;
        tl_fail(error, TL_ERROR_DATA, "the Avro schema is not a valid one");
        return NULL;
    }
    for (size_t i = 0; type->kind == TL_AVRO_TYPE_RECORD && i < type->count; i++) {
        TlColumn column = {.name = type->names[i], .type = hidden_type(type->members[i])};
        if (column.type != TL_NULL)
            g_array_append_val(schema->columns, column);
    }
    return g_steal_pointer(&schema);
}

void
tl_avro_schema_free(TlAvroSchema *schema)
{
    if (schema == NULL)
        return;
    if (schema->value.self != NULL)
        avro_value_decref(&schema->value);
    if (schema->maker != NULL)
        avro_value_iface_decref(schema->maker);
    if (schema->parsed != NULL)
        avro_schema_decref(schema->parsed);
    avro_reader_free(schema->reader);
    g_array_unref(schema->columns);
    tl_arena_free(schema->arena);
    g_free(schema);
}

guint64
tl_avro_schema_fingerprint(const TlAvroSchema *schema)
{
    g_autofree char *canonical = tl_avro_type_canonical(schema->type, FALSE);
    return tl_avro_fingerprint(tl_text(canonical));
}

const GArray *
tl_avro_schema_columns(const TlAvroSchema *schema)
{
    return schema->columns;
}

/* A time outside the years 1 to 9999 stays a number. */
static void
append_integer(GString *out, const TlAvroType *type, gint64 number)
{
    const TlTime first = -62135596800 * TL_SECOND, last = 253402300800 * TL_SECOND;
    TlTime unit = type->meaning == TL_AVRO_DATE ? TL_DAY : type->scale == 3 ? TL_MILLISECOND : 1, time;
    if (type->meaning == TL_AVRO_PLAIN ||
        __builtin_mul_overflow(type->scale == 9 ? tl_floor_divide(number, 1000) : number, unit, &time) ||
        time < first || time >= last) {
        tl_value_append(out, tl_int64(number));
        return;
    }
    char text[TL_TIME_TEXT_MAX];
    const char *start = text, *end = tl_time_write(text, time, 0) - (type->meaning != TL_AVRO_TIMESTAMP);
    if (type->meaning == TL_AVRO_DATE)
        end = memchr(text, 'T', sizeof text);
    else if (type->meaning == TL_AVRO_TIME_OF_DAY)
        start = (const char *)memchr(text, 'T', sizeof text) + 1;
    tl_json_append_string(out, (TlText){start, (size_t)(end - start)});
}

/* With a point or an exponent, so that it is read back as a real. */
static void
append_real(GString *out, TlValue real)
{
    size_t start = out->len;
    tl_json_append_value(out, real);
    if (real.type != TL_NULL && strpbrk(out->str + start, ".e") == NULL)
        g_string_append(out, ".0");
}

/* The bytes are a big-endian two's complement integer, which long division turns into digits. */
static void
append_decimal(GString *out, const guchar *bytes, size_t size, int scale)
{
    gboolean negative = bytes[0] >= 0x80;
    guchar magnitude[DECIMAL_BYTES_MAX];
    for (size_t i = size, carry = negative; i-- > 0; carry >>= 8)
        magnitude[i] = (guchar)(carry += negative ? (guchar)~bytes[i] : bytes[i]);
    char digits[3 * DECIMAL_BYTES_MAX], *end = digits + sizeof digits, *first = end;
    for (guint left = 1; left != 0;) {
        guint remainder = left = 0;
        for (size_t i = 0; i < size; i++) {
            remainder = remainder << 8 | magnitude[i];
            left |= magnitude[i] = (guchar)(remainder / 10);
            remainder %= 10;
        }
        *--first = (char)('0' + remainder);
    }
    g_string_append_printf(out, "%s%.*s", negative ? "-" : "", (int)(end - first), first);
    if (scale > 0 || end - first > 19 || (end - first == 19 && *first == '9'))
        g_string_append_printf(out, "e-%d", scale);
}

void
tl_avro_append_uuid(GString *out, const guchar *bytes)
{
    for (size_t i = 0; i < UUID_BYTES; i++)
        g_string_append_printf(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
}

static void
append_bytes(GString *out, const TlAvroType *type, const guchar *bytes, size_t size)
{
    if (type->meaning == TL_AVRO_DECIMAL && size > 0 && size <= DECIMAL_BYTES_MAX) {
        append_decimal(out, bytes, size, type->scale);
    } else if (type->meaning == TL_AVRO_UUID && size == UUID_BYTES) {
        tl_avro_append_uuid(g_string_append_c(out, '"'), bytes);
        g_string_append_c(out, '"');
    } else {
        g_autofree char *encoded = g_base64_encode(bytes, size);
        tl_json_append_string(out, tl_text(encoded));
    }
}

static void append_value(GString *out, const TlAvroType *type, const avro_value_t *value, size_t limit);

static void
append_members(GString *out, const TlAvroType *type, const avro_value_t *value, size_t limit)
{
    size_t count = 0;
    avro_value_get_size(value, &count);
    g_string_append_c(out, type->kind == TL_AVRO_TYPE_ARRAY ? '[' : '{');
    for (size_t i = 0; i < count && out->len <= limit; i++) {
        avro_value_t member;
        const char *key = NULL;
        if (avro_value_get_by_index(value, i, &member, type->kind == TL_AVRO_TYPE_MAP ? &key : NULL) != 0)
            g_error("avro-c lost a member of a value that it had read");
        if (i > 0)
            g_string_append_c(out, ',');
        if (type->kind != TL_AVRO_TYPE_ARRAY) {
            tl_json_append_string(out, tl_text(key != NULL ? key : type->names[i]));
            g_string_append_c(out, ':');
        }
        append_value(out, type->members[type->kind == TL_AVRO_TYPE_RECORD ? i : 0], &member, limit);
    }
    g_string_append_c(out, type->kind == TL_AVRO_TYPE_ARRAY ? ']' : '}');
}

static void
append_value(GString *out, const TlAvroType *type, const avro_value_t *value, size_t limit)
{
    union {
        int choice;
        int32_t small;
        int64_t large;
        float single;
        double real;
        const void *bytes;
        const char *text;
    } got = {.large = 0};
    size_t size = 0;
    avro_value_t branch;
    switch (type->kind) {
    case TL_AVRO_TYPE_NULL:
        g_string_append(out, "null");
        break;
    case TL_AVRO_TYPE_BOOLEAN:
        avro_value_get_boolean(value, &got.choice);
        tl_value_append(out, tl_boolean(got.choice));
        break;
    case TL_AVRO_TYPE_INT:
        avro_value_get_int(value, &got.small);
        append_integer(out, type, got.small);
        break;
    case TL_AVRO_TYPE_LONG:
        avro_value_get_long(value, &got.large);
        append_integer(out, type, got.large);
        break;
    case TL_AVRO_TYPE_FLOAT:
        avro_value_get_float(value, &got.single);
        append_real(out,
                    __builtin_isfinite(got.single) ? (TlValue){.real = got.single, .type = TL_FLOAT} : TL_NULL_VALUE);
        break;
    case TL_AVRO_TYPE_DOUBLE:
        avro_value_get_double(value, &got.real);
        append_real(out, tl_double(got.real));
        break;
    case TL_AVRO_TYPE_BYTES:
        avro_value_get_bytes(value, &got.bytes, &size);
        append_bytes(out, type, got.bytes, size);
        break;
    case TL_AVRO_TYPE_FIXED:
        avro_value_get_fixed(value, &got.bytes, &size);
        append_bytes(out, type, got.bytes, size);
        break;
    case TL_AVRO_TYPE_STRING:
        avro_value_get_string(value, &got.text, &size);
        tl_json_append_string(out, (TlText){got.text, size - 1});
        break;
    case TL_AVRO_TYPE_ENUM:
        avro_value_get_enum(value, &got.choice);
        tl_json_append_string(out, tl_text(type->names[got.choice]));
        break;
    case TL_AVRO_TYPE_UNION:
        avro_value_get_discriminant(value, &got.choice);
        if (avro_value_get_current_branch(value, &branch) != 0)
            g_error("avro-c lost the branch of a union that it had read");
        append_value(out, type->members[got.choice], &branch, limit);
        break;
    default:
        append_members(out, type, value, limit);
    }
}

static gboolean
decode(TlAvroSchema *schema, TlText datum)
{
    if (schema->maker == NULL && (schema->maker = avro_generic_class_from_schema(schema->parsed)) != NULL)
        avro_generic_value_new(schema->maker, &schema->value);
    avro_reader_memory_set_source(schema->reader, datum.data, (int64_t)datum.length);
    return schema->value.self != NULL && avro_value_read(schema->reader, &schema->value) == 0;
}

gboolean
tl_avro_read(TlAvroSchema *schema, TlText *data, GString *out, GError **error)
{
    gssize size = tl_avro_type_measure(schema->type, *data);
    if (size < 0 || !decode(schema, (TlText){data->data, (size_t)size}))
        return tl_fail(error, TL_ERROR_DATA,
                       "the bytes are not a record of their Avro schema: they are cut short, damaged, "
                       "or were written with another schema");
    size_t start = out->len;
    append_value(out, schema->type, &schema->value, start + TL_MESSAGE_MAX);
    if (out->len > start + TL_MESSAGE_MAX) {
        g_string_truncate(out, start);
        return tl_fail(error, TL_ERROR_DATA, "the record is larger than the limit of 16 MiB");
    }
    *data = (TlText){data->data + size, data->length - (size_t)size};
    return TRUE;
}

gboolean
tl_avro_fits(const TlAvroSchema *schema, TlText data)
{
    return tl_avro_type_measure(schema->type, data) == (gssize)data.length;
}
