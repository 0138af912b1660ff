#include "common/decode/avro_framing.h"

#include "common/base/error.h"

enum {
    OBJECT_PREFIX_SIZE = 10,
    GUID_SIZE = 16
};

struct TlAvroFraming {
    TlSchemaFinder finder;
    GPtrArray *given;     /* TlAvroSchema */
    GArray *fingerprints; /* Of those. */
    GHashTable *fetched;  /* Reference to TlAvroSchema. */
};

/* How a message names a registry's schema: a 0 and its id, or a 1 and its GUID. Padded with zeros. */
typedef struct {
    guint8 has_guid;
    guint8 bytes[GUID_SIZE];
} Reference;

static guint
hash_reference(const void *reference)
{
    return (guint)tl_text_hash((TlText){reference, sizeof(Reference)});
}

static gboolean
same_reference(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Reference)) == 0;
}

TlAvroFraming *
tl_avro_framing_new(const TlSourceSpec *source, TlSchemaFinder finder)
{
    TlAvroFraming *framing = g_new(TlAvroFraming, 1);
    *framing = (TlAvroFraming){
        finder, g_ptr_array_new_with_free_func((GDestroyNotify)tl_avro_schema_free),
        g_array_new(FALSE, FALSE, sizeof(guint64)),
        g_hash_table_new_full(hash_reference, same_reference, g_free, (GDestroyNotify)tl_avro_schema_free)};
    for (guint i = 0; i < source->schemas->len; i++) {
        TlAvroSchema *schema = tl_avro_schema_new(tl_text(source->schemas->pdata[i]), NULL);
        g_assert(schema != NULL);
        guint64 fingerprint = GUINT64_TO_LE(tl_avro_schema_fingerprint(schema));
        g_ptr_array_add(framing->given, schema);
        g_array_append_val(framing->fingerprints, fingerprint);
    }
    return framing;
}

void
tl_avro_framing_free(TlAvroFraming *framing)
{
    g_ptr_array_unref(framing->given);
    g_array_unref(framing->fingerprints);
    g_hash_table_unref(framing->fetched);
    g_free(framing);
}

static char *
fetch(const TlSchemaFinder *finder, const Reference *reference, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    guint32 id;
    memcpy(&id, reference->bytes, sizeof id);
    if (reference->has_guid)
        tl_avro_append_uuid(g_string_append(name, "guids/"), reference->bytes);
    else
        g_string_printf(name, "ids/%u", GUINT32_FROM_BE(id));
    return finder->fetch(finder->user, name->str, error);
}

static TlAvroSchema *
find_in_registry(TlAvroFraming *framing, TlText name, GError **error)
{
    if (!(name.length == TL_REGISTRY_PREFIX_SIZE && name.data[0] == 0) &&
        !(name.length == sizeof(Reference) && name.data[0] == 1)) {
        tl_fail(error, TL_ERROR_DATA,
                "the header that names the message's schema holds neither an id nor a GUID: check its producer");
        return NULL;
    }
    Reference reference = {0};
    memcpy(&reference, name.data, name.length);
    TlAvroSchema *schema = g_hash_table_lookup(framing->fetched, &reference);
    if (schema != NULL)
        return schema;
    g_autofree char *text = fetch(&framing->finder, &reference, error);
    if (text != NULL && (schema = tl_avro_schema_new(tl_text(text), error)) != NULL)
        g_hash_table_insert(framing->fetched, g_memdup2(&reference, sizeof reference), schema);
    return schema;
}

static TlAvroSchema *
past(TlText *message, size_t prefix, TlAvroSchema *schema)
{
    *message = (TlText){message->data + prefix, message->length - prefix};
    return schema;
}

TlAvroSchema *
tl_avro_framing_open(TlAvroFraming *framing, TlText header, TlText *message, GError **error)
{
    if (header.length > 0 && framing->finder.fetch != NULL)
        return find_in_registry(framing, header, error);
    if (message->length >= OBJECT_PREFIX_SIZE && memcmp(message->data, "\xc3\x01", 2) == 0) {
        for (guint i = 0; i < framing->given->len; i++)
            if (memcmp(message->data + 2, &g_array_index(framing->fingerprints, guint64, i), sizeof(guint64)) == 0)
                return past(message, OBJECT_PREFIX_SIZE, framing->given->pdata[i]);
        /* A record with no prefix may start with those two bytes too, as one double in 65,536 does. */
        if (framing->given->len == 1 && tl_avro_fits(framing->given->pdata[0], *message))
            return framing->given->pdata[0];
        tl_fail(error, TL_ERROR_DATA,
                "the message names its Avro schema by a fingerprint that is not known: add its writer's schema to "
                "\"schema\"");
        return NULL;
    }
    if (message->length >= TL_REGISTRY_PREFIX_SIZE && message->data[0] == '\0' && framing->finder.fetch != NULL)
        return past(message, TL_REGISTRY_PREFIX_SIZE,
                    find_in_registry(framing, (TlText){message->data, TL_REGISTRY_PREFIX_SIZE}, error));
    if (framing->given->len == 1)
        return framing->given->pdata[0];
    tl_fail(error, TL_ERROR_DATA,
            "the message does not name its Avro schema: give the one that it was written with as \"schema\"");
    return NULL;
}
