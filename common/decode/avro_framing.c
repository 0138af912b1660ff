#include "common/decode/avro_framing.h"

#include "common/base/error.h"

enum {
    OBJECT_PREFIX_SIZE = 10
};

struct TlAvroFraming {
    TlSchemaFinder finder;
    GPtrArray *given;     /* TlAvroSchema */
    GArray *fingerprints; /* Of those. */
    GHashTable *by_id;
};

TlAvroFraming *
tl_avro_framing_new(const TlSourceSpec *source, TlSchemaFinder finder)
{
    TlAvroFraming *framing = g_new(TlAvroFraming, 1);
    *framing = (TlAvroFraming){finder, g_ptr_array_new_with_free_func((GDestroyNotify)tl_avro_schema_free),
                               g_array_new(FALSE, FALSE, sizeof(guint64)),
                               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)tl_avro_schema_free)};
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
    g_hash_table_unref(framing->by_id);
    g_free(framing);
}

static TlAvroSchema *
find_by_id(TlAvroFraming *framing, const char *prefix, GError **error)
{
    guint32 id;
    memcpy(&id, prefix + 1, sizeof id);
    id = GUINT32_FROM_BE(id);
    TlAvroSchema *schema = g_hash_table_lookup(framing->by_id, GUINT_TO_POINTER(id));
    if (schema != NULL)
        return schema;
    g_autofree char *text = framing->finder.fetch(framing->finder.user, id, error);
    if (text != NULL && (schema = tl_avro_schema_new(tl_text(text), error)) != NULL)
        g_hash_table_insert(framing->by_id, GUINT_TO_POINTER(id), schema);
    return schema;
}

static TlAvroSchema *
past(TlText *message, size_t prefix, TlAvroSchema *schema)
{
    *message = (TlText){message->data + prefix, message->length - prefix};
    return schema;
}

TlAvroSchema *
tl_avro_framing_open(TlAvroFraming *framing, TlText *message, GError **error)
{
    if (message->length >= OBJECT_PREFIX_SIZE && memcmp(message->data, "\xc3\x01", 2) == 0) {
        for (guint i = 0; i < framing->given->len; i++)
            if (memcmp(message->data + 2, &g_array_index(framing->fingerprints, guint64, i), sizeof(guint64)) == 0)
                return past(message, OBJECT_PREFIX_SIZE, framing->given->pdata[i]);
        tl_fail(error, TL_ERROR_DATA,
                "the message names its Avro schema by a fingerprint that is not known: add its writer's schema to "
                "\"schema\"");
        return NULL;
    }
    if (message->length >= TL_REGISTRY_PREFIX_SIZE && message->data[0] == '\0' && framing->finder.fetch != NULL)
        return past(message, TL_REGISTRY_PREFIX_SIZE, find_by_id(framing, message->data, error));
    if (framing->given->len == 1)
        return framing->given->pdata[0];
    tl_fail(error, TL_ERROR_DATA,
            "the message does not name its Avro schema: give the one that it was written with as \"schema\"");
    return NULL;
}
