#include "common/codec/avro_type.h"

#include "common/base/error.h"
#include "common/codec/json_reader.h"
#include "common/codec/json_writer.h"
#include "common/codec/varint.h"

enum {
    FIXED_MAX = 4096,
    SCALE_MAX = 400,
    VALUES_MAX = 4 << 20,
    VALUES_FREE = 2048,
    VALUES_PER_BYTE = 32
};

static const char *const kind_names[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                         "string", "record",  "enum", "fixed", "array", "map",    NULL};

typedef struct {
    TlArena *arena;
    GHashTable *named;
    guint depth;
    GError **error;
} Parser;

static TlAvroType *parse_type(Parser *parser, json_t *json, const char *space);

static TlAvroType *
refuse(Parser *parser, const char *why, const char *name)
{
    tl_fail(parser->error, TL_ERROR_DATA, "the Avro schema %s%s", why, name);
    return NULL;
}

static const char *
text_of(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *
full_name(Parser *parser, const char *name, const char *space)
{
    g_autofree char *full =
        *space == '\0' || strchr(name, '.') != NULL ? g_strdup(name) : g_strjoin(".", space, name, NULL);
    return tl_arena_copy(parser->arena, full, strlen(full));
}

/* A logical type that does not suit its base type is ignored, as the specification says. */
static void
parse_meaning(TlAvroType *type, json_t *json)
{
    static const struct {
        const char *name;
        TlAvroKind kind;
        TlAvroMeaning meaning;
        int scale;
    } meanings[] = {
        {"timestamp-millis", TL_AVRO_TYPE_LONG, TL_AVRO_TIMESTAMP, 3},
        {"timestamp-micros", TL_AVRO_TYPE_LONG, TL_AVRO_TIMESTAMP, 6},
        {"timestamp-nanos", TL_AVRO_TYPE_LONG, TL_AVRO_TIMESTAMP, 9},
        {"local-timestamp-millis", TL_AVRO_TYPE_LONG, TL_AVRO_LOCAL_TIMESTAMP, 3},
        {"local-timestamp-micros", TL_AVRO_TYPE_LONG, TL_AVRO_LOCAL_TIMESTAMP, 6},
        {"local-timestamp-nanos", TL_AVRO_TYPE_LONG, TL_AVRO_LOCAL_TIMESTAMP, 9},
        {"date", TL_AVRO_TYPE_INT, TL_AVRO_DATE, 0},
        {"time-millis", TL_AVRO_TYPE_INT, TL_AVRO_TIME_OF_DAY, 3},
        {"time-micros", TL_AVRO_TYPE_LONG, TL_AVRO_TIME_OF_DAY, 6},
        {"decimal", TL_AVRO_TYPE_BYTES, TL_AVRO_DECIMAL, 0},
        {"decimal", TL_AVRO_TYPE_FIXED, TL_AVRO_DECIMAL, 0},
        {"uuid", TL_AVRO_TYPE_FIXED, TL_AVRO_UUID, 0},
    };
    json_int_t scale = json_integer_value(json_object_get(json, "scale"));
    for (size_t i = 0; i < G_N_ELEMENTS(meanings) && scale >= 0 && scale <= SCALE_MAX; i++) {
        if (meanings[i].kind == type->kind && g_strcmp0(meanings[i].name, text_of(json, "logicalType")) == 0) {
            type->meaning = meanings[i].meaning;
            type->scale = type->meaning == TL_AVRO_DECIMAL ? (int)scale : meanings[i].scale;
        }
    }
}

static void
make_room(Parser *parser, TlAvroType *type, size_t count)
{
    type->count = count;
    type->names = tl_arena_array(parser->arena, const char *, count);
    type->members = tl_arena_array(parser->arena, TlAvroType *, count);
}

/* The fields of a record, the symbols of an enum or the branches of a union. */
static TlAvroType *
parse_list(Parser *parser, TlAvroType *type, json_t *list, const char *space)
{
    if (!json_is_array(list) || (json_array_size(list) == 0 && type->kind != TL_AVRO_TYPE_RECORD))
        return refuse(parser, "lacks a list of fields, symbols or branches", "");
    make_room(parser, type, json_array_size(list));
    for (size_t i = 0; i < type->count; i++) {
        json_t *entry = json_array_get(list, i);
        if (type->kind != TL_AVRO_TYPE_UNION) {
            const char *name = type->kind == TL_AVRO_TYPE_ENUM ? json_string_value(entry) : text_of(entry, "name");
            if (name == NULL)
                return refuse(parser, "has a field or symbol with no name in ", type->name);
            type->names[i] = tl_arena_copy(parser->arena, name, strlen(name));
        }
        json_t *member = type->kind == TL_AVRO_TYPE_RECORD ? json_object_get(entry, "type") : entry;
        if (type->kind != TL_AVRO_TYPE_ENUM && (type->members[i] = parse_type(parser, member, space)) == NULL)
            return NULL;
    }
    return type;
}

static TlAvroType *
parse_named(Parser *parser, TlAvroType *type, json_t *json, const char *space)
{
    const char *name = text_of(json, "name"), *own_space = text_of(json, "namespace");
    if (name == NULL)
        return refuse(parser, "gives no name to a type ", kind_names[type->kind]);
    type->name = full_name(parser, name, own_space != NULL ? own_space : space);
    if (!g_hash_table_insert(parser->named, (char *)type->name, type))
        return refuse(parser, "twice defines ", type->name);
    type->number = g_hash_table_size(parser->named);
    if (type->kind == TL_AVRO_TYPE_FIXED) {
        json_int_t size = json_integer_value(json_object_get(json, "size"));
        type->count = (size_t)size;
        return size > 0 && size <= FIXED_MAX ? type : refuse(parser, "needs a size from 1 to 4096 for ", type->name);
    }
    const char *dot = strrchr(type->name, '.');
    g_autofree char *inner_space = g_strndup(type->name, dot != NULL ? (size_t)(dot - type->name) : 0);
    return parse_list(parser, type, json_object_get(json, type->kind == TL_AVRO_TYPE_ENUM ? "symbols" : "fields"),
                      inner_space);
}

static TlAvroType *
parse_definition(Parser *parser, json_t *json, const char *space)
{
    TlAvroType *type = tl_arena_array(parser->arena, TlAvroType, 1);
    *type = (TlAvroType){0};
    if (json_is_array(json)) {
        type->kind = TL_AVRO_TYPE_UNION;
        return parse_list(parser, type, json, space);
    }
    const char *name = json_is_string(json) ? json_string_value(json) : text_of(json, "type");
    if (name == NULL)
        return json_is_object(json) ? parse_type(parser, json_object_get(json, "type"), space)
                                    : refuse(parser, "lacks a type", "");
    while (kind_names[type->kind] != NULL && strcmp(kind_names[type->kind], name) != 0)
        type->kind++;
    if (kind_names[type->kind] == NULL || (json_is_string(json) && type->kind > TL_AVRO_TYPE_STRING)) {
        TlAvroType *known = g_hash_table_lookup(parser->named, full_name(parser, name, space));
        known = known != NULL ? known : g_hash_table_lookup(parser->named, name);
        return known != NULL ? known : refuse(parser, "does not define the type ", name);
    }
    parse_meaning(type, json);
    if (type->kind < TL_AVRO_TYPE_ARRAY)
        return type->kind <= TL_AVRO_TYPE_STRING ? type : parse_named(parser, type, json, space);
    make_room(parser, type, 1);
    type->members[0] =
        parse_type(parser, json_object_get(json, type->kind == TL_AVRO_TYPE_MAP ? "values" : "items"), space);
    return type->members[0] != NULL ? type : NULL;
}

static TlAvroType *
parse_type(Parser *parser, json_t *json, const char *space)
{
    if (++parser->depth > 2 * TL_JSON_DEPTH_MAX)
        return refuse(parser, "nests deeper than the limit of 64 levels", "");
    TlAvroType *type = parse_definition(parser, json, space);
    parser->depth--;
    return type;
}

const TlAvroType *
tl_avro_type_parse(json_t *schema, TlArena *arena, GError **error)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    return parse_type(&(Parser){arena, named, 0, error}, schema, "");
}

typedef struct {
    GString *out;
    gboolean numbered;
    guint defined; /* Named types are met in the order of their numbers. */
} Writer;

static void write_type(Writer *writer, const TlAvroType *type);

static void
write_name(Writer *writer, const char *name, size_t number)
{
    if (writer->numbered)
        g_string_append_printf(writer->out, "\"n%zu\"", number);
    else
        tl_json_append_string(writer->out, tl_text(name));
}

static void
write_list(Writer *writer, const TlAvroType *type)
{
    g_string_append_c(writer->out, '[');
    for (size_t i = 0; i < type->count; i++) {
        gboolean field = type->kind == TL_AVRO_TYPE_RECORD;
        g_string_append_printf(writer->out, "%s%s", i > 0 ? "," : "", field ? "{\"name\":" : "");
        if (type->kind != TL_AVRO_TYPE_UNION)
            write_name(writer, type->names[i], i);
        g_string_append(writer->out, field ? ",\"type\":" : "");
        if (type->kind != TL_AVRO_TYPE_ENUM)
            write_type(writer, type->members[i]);
        g_string_append(writer->out, field ? "}" : "");
    }
    g_string_append_c(writer->out, ']');
}

static void
write_named(Writer *writer, const TlAvroType *type)
{
    writer->defined = type->number;
    g_string_append(writer->out, "{\"name\":");
    write_name(writer, type->name, type->number);
    g_string_append_printf(writer->out, ",\"type\":\"%s\",", kind_names[type->kind]);
    if (type->kind == TL_AVRO_TYPE_FIXED) {
        g_string_append_printf(writer->out, "\"size\":%zu", type->count);
    } else {
        g_string_append(writer->out, type->kind == TL_AVRO_TYPE_ENUM ? "\"symbols\":" : "\"fields\":");
        write_list(writer, type);
    }
    g_string_append_c(writer->out, '}');
}

static void
write_type(Writer *writer, const TlAvroType *type)
{
    if (type->kind <= TL_AVRO_TYPE_STRING) {
        g_string_append_printf(writer->out, "\"%s\"", kind_names[type->kind]);
    } else if (type->kind == TL_AVRO_TYPE_UNION) {
        write_list(writer, type);
    } else if (type->name == NULL) {
        g_string_append(writer->out, type->kind == TL_AVRO_TYPE_MAP ? "{\"type\":\"map\",\"values\":"
                                                                    : "{\"type\":\"array\",\"items\":");
        write_type(writer, type->members[0]);
        g_string_append_c(writer->out, '}');
    } else if (type->number <= writer->defined) {
        write_name(writer, type->name, type->number);
    } else {
        write_named(writer, type);
    }
}

char *
tl_avro_type_canonical(const TlAvroType *type, gboolean numbered)
{
    Writer writer = {g_string_new(NULL), numbered, 0};
    write_type(&writer, type);
    return g_string_free(writer.out, FALSE);
}

typedef struct {
    const char *start;
    TlText rest;
    size_t values;
} Measure;

static gboolean measure(Measure *datum, const TlAvroType *type, guint depth);

static gboolean
skip(Measure *datum, gint64 size)
{
    if (size < 0 || (guint64)size > datum->rest.length)
        return FALSE;
    datum->rest = (TlText){datum->rest.data + size, datum->rest.length - (size_t)size};
    return TRUE;
}

static gboolean
take_number(Measure *datum, gint64 least, gint64 most, gint64 *number)
{
    return tl_varint_read_signed(&datum->rest, number) && *number >= least && *number <= most;
}

static gboolean
measure_items(Measure *datum, const TlAvroType *type, guint depth)
{
    for (gint64 count, size; take_number(datum, -VALUES_MAX, VALUES_MAX, &count);) {
        if (count == 0)
            return TRUE;
        if (count < 0 && !take_number(datum, 0, G_MAXINT64, &size))
            return FALSE;
        for (count = ABS(count); count > 0; count--)
            if ((type->kind == TL_AVRO_TYPE_MAP && !(take_number(datum, 0, G_MAXINT32, &size) && skip(datum, size))) ||
                !measure(datum, type->members[0], depth))
                return FALSE;
    }
    return FALSE;
}

/* Some values take no bytes, so their number is held in proportion to the bytes that have been read. */
static gboolean
measure(Measure *datum, const TlAvroType *type, guint depth)
{
    size_t allowed = VALUES_FREE + VALUES_PER_BYTE * (size_t)(datum->rest.data - datum->start);
    if (++datum->values > MIN(allowed, VALUES_MAX) || ++depth > 2 * TL_JSON_DEPTH_MAX)
        return FALSE;
    gint64 number;
    switch (type->kind) {
    case TL_AVRO_TYPE_NULL:
        return TRUE;
    case TL_AVRO_TYPE_BOOLEAN:
        return datum->rest.length > 0 && (guchar)datum->rest.data[0] <= 1 && skip(datum, 1);
    case TL_AVRO_TYPE_INT:
        return take_number(datum, G_MININT32, G_MAXINT32, &number);
    case TL_AVRO_TYPE_LONG:
        return tl_varint_read_signed(&datum->rest, &number);
    case TL_AVRO_TYPE_FLOAT:
        return skip(datum, sizeof(float));
    case TL_AVRO_TYPE_DOUBLE:
        return skip(datum, sizeof(double));
    case TL_AVRO_TYPE_BYTES:
    case TL_AVRO_TYPE_STRING:
        return take_number(datum, 0, G_MAXINT32, &number) && skip(datum, number);
    case TL_AVRO_TYPE_FIXED:
        return skip(datum, (gint64)type->count);
    case TL_AVRO_TYPE_ENUM:
        return take_number(datum, 0, (gint64)type->count - 1, &number);
    case TL_AVRO_TYPE_UNION:
        return take_number(datum, 0, (gint64)type->count - 1, &number) && measure(datum, type->members[number], depth);
    case TL_AVRO_TYPE_RECORD:
        for (size_t i = 0; i < type->count; i++)
            if (!measure(datum, type->members[i], depth))
                return FALSE;
        return TRUE;
    default:
        return measure_items(datum, type, depth);
    }
}

gssize
tl_avro_type_measure(const TlAvroType *type, TlText data)
{
    Measure datum = {data.data, data, 0};
    return measure(&datum, type, 0) ? datum.rest.data - data.data : -1;
}
