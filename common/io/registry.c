#include "common/io/registry.h"

#include "common/base/error.h"
#include "common/io/http.h"

enum {
    RETRIES = 2,
    REFERENCES_MAX = 1000,
    NESTING_MAX = 64
};

struct TlRegistry {
    const TlEndpoint *endpoint;
    GMutex lock;
    TlHttp *http;
    GHashTable *ids;     /* "subject\nschema" to id. */
    GHashTable *schemas; /* Name to text. */
};

TlRegistry *
tl_registry_open(const TlConfig *config, const char *name, GError **error)
{
    const TlEndpoint *endpoint = tl_config_endpoint(config, name, error);
    if (endpoint == NULL)
        return NULL;
    if (endpoint->type != TL_ENDPOINT_REGISTRY) {
        tl_fail(error, TL_ERROR_INVALID, "the endpoint \"%s\" is of type %s; name one of type registry", name,
                tl_endpoint_type_names[endpoint->type]);
        return NULL;
    }
    TlRegistry *registry = g_new0(TlRegistry, 1);
    registry->endpoint = endpoint;
    g_mutex_init(&registry->lock);
    registry->http = tl_http_new();
    registry->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    registry->schemas = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return registry;
}

void
tl_registry_free(TlRegistry *registry)
{
    g_mutex_clear(&registry->lock);
    tl_http_free(registry->http);
    g_hash_table_unref(registry->ids);
    g_hash_table_unref(registry->schemas);
    g_free(registry);
}

/* A POST if there is a body. A missing schema is TL_ERROR_DATA; any other 404 means that the URL is wrong. */
static json_t *
call(TlRegistry *registry, const char *path, const char *body, GError **error)
{
    const TlEndpoint *endpoint = registry->endpoint;
    const char *base = tl_endpoint_string(endpoint, "url", "");
    g_autofree char *url = g_strconcat(base, g_str_has_suffix(base, "/") ? "" : "/", path, NULL);
    const TlHttpRequest request = {
        .method = body != NULL ? "POST" : "GET",
        .url = url,
        .headers = (const char *[]){"Content-Type: application/vnd.schemaregistry.v1+json", NULL},
        .body = tl_text(body != NULL ? body : ""),
        .bearer = tl_endpoint_string(endpoint, "token", NULL),
        .user = tl_endpoint_string(endpoint, "user", NULL),
        .password = tl_endpoint_string(endpoint, "password", ""),
        .ca_file = tl_endpoint_string(endpoint, "ca_file", NULL),
        .retries = RETRIES,
    };
    g_autoptr(TlHttpResponse) response = tl_http_send(registry->http, &request, error);
    g_autoptr(json_t) answer = response != NULL ? tl_http_json(response) : NULL;
    if (answer != NULL && response->status == 200)
        return g_steal_pointer(&answer);
    json_int_t code = json_integer_value(json_object_get(answer, "error_code"));
    if (body == NULL && code >= 40401 && code <= 40403)
        tl_fail(error, TL_ERROR_DATA, "it has nothing at /%s", path);
    else if (response != NULL)
        tl_http_refused(&request, response, error);
    g_prefix_error(error, "schema registry \"%s\": ", endpoint->name);
    return NULL;
}

gboolean
tl_registry_test(TlRegistry *registry, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    g_autoptr(json_t) subjects = call(registry, "subjects", NULL, error);
    return subjects != NULL;
}

gboolean
tl_registry_register(TlRegistry *registry, const char *subject, const char *schema, guint32 *id, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    g_autofree char *key = g_strconcat(subject, "\n", schema, NULL);
    void *known;
    if (g_hash_table_lookup_extended(registry->ids, key, NULL, &known)) {
        *id = GPOINTER_TO_UINT(known);
        return TRUE;
    }
    g_autofree char *escaped = g_uri_escape_string(subject, NULL, FALSE);
    g_autofree char *path = g_strdup_printf("subjects/%s/versions", escaped);
    g_autoptr(json_t) request = json_pack("{ss}", "schema", schema);
    g_autofree char *body = json_dumps(request, JSON_COMPACT);
    g_autoptr(json_t) answer = call(registry, path, body, error);
    if (answer == NULL)
        return FALSE;
    if (!json_is_integer(json_object_get(answer, "id")))
        return tl_fail(error, TL_ERROR_FATAL, "schema registry \"%s\" gave no id; check its url",
                       registry->endpoint->name);
    *id = (guint32)json_integer_value(json_object_get(answer, "id"));
    g_hash_table_insert(registry->ids, g_steal_pointer(&key), GUINT_TO_POINTER(*id));
    return TRUE;
}

static json_t *
parse_schema(const json_t *answer, GError **error)
{
    const char *type = json_string_value(json_object_get(answer, "schemaType"));
    const char *text = json_string_value(json_object_get(answer, "schema"));
    json_t *schema = NULL;
    if (text != NULL && (type == NULL || g_str_equal(type, "AVRO")))
        schema = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (schema == NULL)
        tl_fail(error, TL_ERROR_DATA, "the registry's schema is %s, not Avro", type != NULL ? type : "unreadable");
    return schema;
}

/* Adds to named the schemas that answer refers to, directly or not, by their full names. */
static gboolean
fetch_references(TlRegistry *registry, const json_t *answer, json_t *named, GError **error)
{
    size_t i;
    json_t *reference;
    json_array_foreach (json_object_get(answer, "references"), i, reference) {
        const char *name, *subject;
        int version;
        if (json_unpack(reference, "{sssssi}", "name", &name, "subject", &subject, "version", &version) != 0 ||
            json_object_size(named) >= REFERENCES_MAX)
            return tl_fail(error, TL_ERROR_DATA, "the references of the registry's schema cannot be followed");
        if (json_object_get(named, name) != NULL)
            continue;
        g_autofree char *escaped = g_uri_escape_string(subject, NULL, FALSE);
        g_autofree char *path = g_strdup_printf("subjects/%s/versions/%d", escaped, version);
        g_autoptr(json_t) inner = call(registry, path, NULL, error);
        if (inner == NULL || json_object_set_new(named, name, parse_schema(inner, error)) != 0 ||
            !fetch_references(registry, inner, named, error))
            return FALSE;
    }
    return TRUE;
}

/* The schema with each of named moved to where it is first used, as Avro requires. Returns a new reference. */
static json_t *
write_in(json_t *schema, const char *space, json_t *named, guint depth)
{
    if (depth > NESTING_MAX)
        return json_incref(schema);
    if (json_is_string(schema)) {
        const char *name = json_string_value(schema);
        gboolean is_full = strchr(name, '.') != NULL || *space == '\0';
        g_autofree char *full = is_full ? g_strdup(name) : g_strconcat(space, ".", name, NULL);
        g_autoptr(json_t) definition = json_incref(json_object_get(named, full));
        json_object_del(named, full);
        return definition != NULL ? write_in(definition, "", named, depth + 1) : json_incref(schema);
    }
    for (size_t i = 0; i < json_array_size(schema); i++)
        json_array_set_new(schema, i, write_in(json_array_get(schema, i), space, named, depth + 1));

    const char *name = json_string_value(json_object_get(schema, "name"));
    const char *own_space = json_string_value(json_object_get(schema, "namespace"));
    const char *dot = name != NULL ? strrchr(name, '.') : NULL;
    g_autofree char *inner_space =
        dot != NULL ? g_strndup(name, (size_t)(dot - name)) : g_strdup(own_space != NULL ? own_space : space);
    const char *holders[] = {"type", "fields", "items", "values"};
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        json_t *held = json_object_get(schema, holders[i]);
        if (held != NULL)
            json_object_set_new(schema, holders[i], write_in(held, inner_space, named, depth + 1));
    }
    return json_incref(schema);
}

const char *
tl_registry_fetch(TlRegistry *registry, const char *name, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    char *text = g_hash_table_lookup(registry->schemas, name);
    if (text != NULL)
        return text;
    g_autofree char *path = g_strconcat("schemas/", name, NULL);
    g_autoptr(json_t) answer = call(registry, path, NULL, error);
    g_autoptr(json_t) schema = answer != NULL ? parse_schema(answer, error) : NULL;
    g_autoptr(json_t) named = json_object();
    if (schema == NULL || !fetch_references(registry, answer, named, error))
        return NULL;
    g_autoptr(json_t) whole = write_in(schema, "", named, 0);
    text = json_dumps(whole, JSON_COMPACT | JSON_ENCODE_ANY);
    g_hash_table_insert(registry->schemas, g_strdup(name), text);
    return text;
}
