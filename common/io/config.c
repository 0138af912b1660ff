#include "common/io/config.h"

#include <sys/stat.h>

#include "common/base/error.h"

const char *const tl_endpoint_type_names[] = {"stdout",     "files",     "kafka",    "postgres", "s3",
                                              "databricks", "snowflake", "registry", NULL};

enum {
    ENDPOINT_KEYS_MAX = 16,
    CLUSTER_NAME_MAX = 100
};

/* The text settings of each type of endpoint, the required ones first. */
static const struct {
    guint required;
    const char *keys[ENDPOINT_KEYS_MAX];
} endpoint_keys[] = {
    [TL_ENDPOINT_FILES] = {1, {"root"}},
    [TL_ENDPOINT_POSTGRES] = {0, {"url"}},
    [TL_ENDPOINT_S3] = {1,
                        {"bucket", "prefix", "region", "url", "access_key", "secret_key", "session_token", "part_size",
                         "ca_file"}},
    [TL_ENDPOINT_DATABRICKS] = {2,
                                {"url", "volume", "warehouse_id", "token", "client_id", "client_secret", "catalog",
                                 "schema", "ca_file"}},
    [TL_ENDPOINT_SNOWFLAKE] = {3,
                               {"url", "stage", "storage", "token", "token_type", "account", "user", "private_key_file",
                                "private_key_password", "role", "warehouse", "database", "schema", "ca_file"}},
    [TL_ENDPOINT_REGISTRY] = {1, {"url", "user", "password", "token", "ca_file"}},
};

static void
fill_string(json_t *string, const char *path, TlProblems *problems)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *rest = json_string_value(string);
    for (const char *open, *close; (open = strstr(rest, "${")) && (close = strchr(open, '}')); rest = close + 1) {
        g_autofree char *name = g_strndup(open + 2, (size_t)(close - open - 2));
        const char *value = g_getenv(name);
        if (value == NULL)
            tl_problem(problems, path, "the environment variable %s is not set", name);
        g_string_append(g_string_append_len(out, rest, open - rest), value != NULL ? value : "");
    }
    json_string_set_nocheck(string, g_string_append(out, rest)->str);
}

static void
fill_environment(json_t *object, const char *path, TlProblems *problems)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        g_autofree char *inner = *path != '\0' ? g_strconcat(path, ".", key, NULL) : g_strdup(key);
        if (!json_is_string(value))
            fill_environment(value, inner, problems);
        else if (!g_str_equal(key, "description"))
            fill_string(value, inner, problems);
    }
}

/* Unlike tl_settings_string, never quotes a wrong value, which may be a secret. */
static const char *
read_text(TlSettings *settings, const char *key)
{
    json_t *value = tl_settings_json(settings, key);
    if (value != NULL && !json_is_string(value))
        tl_settings_problem(settings, key, "must be text, in double quotes");
    return json_string_value(value);
}

/* The environment overrides the file, and empty text counts as none. */
static const char *
read_setting(TlSettings *settings, const char *key, const char *variable, const char *fallback)
{
    const char *in_file = read_text(settings, key), *value = g_getenv(variable);
    if (value != NULL && *value != '\0')
        return value;
    return in_file != NULL && *in_file != '\0' ? in_file : fallback;
}

static void
read_kafka(TlConfig *config, TlSettings *file)
{
    g_autoptr(TlSettings) kafka = tl_settings_child(file, "kafka");
    const char *key;
    json_t *value;
    json_object_foreach (kafka->object, key, value) {
        tl_settings_json(kafka, key);
        if (g_str_equal(key, "description"))
            continue;
        if (json_is_string(value))
            json_object_set(config->kafka, key, value);
        else if (json_is_boolean(value))
            json_object_set_new(config->kafka, key, json_string(json_is_true(value) ? "true" : "false"));
        else if (json_is_integer(value))
            json_object_set_new(config->kafka, key, json_sprintf("%lld", json_integer_value(value)));
        else
            tl_settings_problem(kafka, key, "must be text, a whole number, true or false");
    }
    if (config->brokers == NULL)
        config->brokers = json_string_value(json_object_get(kafka->object, "bootstrap.servers"));
    json_object_del(config->kafka, "bootstrap.servers");
}

static void
add_endpoint(TlConfig *config, const char *name, TlEndpointType type, json_t *settings)
{
    TlEndpoint endpoint = {name, type, settings};
    g_ptr_array_add(config->endpoints, g_memdup2(&endpoint, sizeof endpoint));
}

static void
read_endpoint(TlConfig *config, TlSettings *all, const char *name)
{
    g_autoptr(TlSettings) settings = tl_settings_child(all, name);
    tl_settings_require(settings, "type");
    int type = tl_settings_choice(settings, "type", tl_endpoint_type_names, -1);
    if (type < 0) {
        settings->object = NULL; /* Without a type, no other key can be judged. */
        return;
    }
    for (guint i = 0; endpoint_keys[type].keys[i] != NULL; i++) {
        if (i < endpoint_keys[type].required)
            tl_settings_require(settings, endpoint_keys[type].keys[i]);
        read_text(settings, endpoint_keys[type].keys[i]);
    }
    add_endpoint(config, name, (TlEndpointType)type, settings->object);
}

static void
read_endpoints(TlConfig *config, TlSettings *file)
{
    g_autoptr(TlSettings) all = tl_settings_child(file, "endpoints");
    for (TlEndpointType type = TL_ENDPOINT_STDOUT; type <= TL_ENDPOINT_POSTGRES; type++)
        if (json_object_get(all->object, tl_endpoint_type_names[type]) == NULL)
            add_endpoint(config, tl_endpoint_type_names[type], type, NULL);
    const char *name;
    json_t *value;
    json_object_foreach (all->object, name, value)
        if (!g_str_equal(name, "description") || !json_is_string(value))
            read_endpoint(config, all, name);
}

static GStrv
list_roots(const TlConfig *config)
{
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    for (guint i = 0; i < config->endpoints->len; i++) {
        const char *root = tl_endpoint_string(config->endpoints->pdata[i], "root", NULL);
        if (root != NULL)
            g_strv_builder_add(roots, root);
    }
    return g_strv_builder_end(roots);
}

static GStrv
split_urls(const char *list)
{
    GStrv urls = g_strsplit(list, ",", -1);
    for (char **url = urls; *url != NULL; url++) {
        g_autofree char *given = g_strstrip(*url);
        int length = (int)strlen(given) - g_str_has_suffix(given, "/");
        *url = g_strdup_printf("%s%.*s", strstr(given, "://") != NULL ? "" : "http://", length, given);
    }
    return urls;
}

static size_t
read_size(TlSettings *file, const char *key, const char *variable)
{
    const char *text = read_setting(file, key, variable, NULL);
    if (text == NULL)
        return 0;
    char *unit;
    double size = g_ascii_strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *letters = "KMGT", *letter = *unit != '\0' ? strchr(letters, g_ascii_toupper(*unit)) : NULL;
    if (letter != NULL) {
        size *= (double)(G_GUINT64_CONSTANT(1) << 10 * (letter - letters + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if (size >= 1 && size < 1e15 && (*unit == '\0' || g_ascii_strcasecmp(unit, "B") == 0))
        return (size_t)size;
    tl_settings_problem(file, key, "\"%s\" is not a size; write it, or %s, as 512M or 2G", text, variable);
    return 0;
}

static void
read_settings(TlConfig *config, TlProblems *problems)
{
    g_autoptr(TlSettings) file = tl_settings_open(config->file, "", problems);
    tl_settings_json(file, "$schema");
    config->brokers = read_setting(file, "brokers", "TAGLOOM_BROKERS", NULL);
    config->urls = split_urls(read_setting(file, "url", "TAGLOOM_URL", TL_DEFAULT_ADDRESS));
    config->ca_file = read_setting(file, "ca_file", "TAGLOOM_CA_FILE", NULL);
    config->token = read_setting(file, "token", "TAGLOOM_TOKEN", NULL);
    config->read_token = read_setting(file, "read_token", "TAGLOOM_READ_TOKEN", NULL);
    config->cluster = read_setting(file, "cluster", "TAGLOOM_CLUSTER", "tagloom");
    size_t length = strspn(config->cluster, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (config->cluster[length] != '\0' || length > CLUSTER_NAME_MAX)
        tl_problem(problems, "cluster (TAGLOOM_CLUSTER)",
                   "\"%s\" cannot start a topic's name; use up to %d letters, digits, dots, dashes and underscores",
                   config->cluster, CLUSTER_NAME_MAX);
    config->hosts = g_strsplit_set(read_setting(file, "hosts", "TAGLOOM_HOSTS", ""), ", ", -1);
    config->memory = read_size(file, "memory", "TAGLOOM_MEMORY");
    config->backlog = read_size(file, "backlog", "TAGLOOM_BACKLOG");
    read_kafka(config, file);
    read_endpoints(config, file);
    config->roots = list_roots(config);
}

static json_t *
read_file(const char *path, GError **error)
{
    char *text;
    size_t size;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &text, &size, &cause)) {
        tl_fail(error, TL_ERROR_INVALID, "cannot read the configuration: %s", cause->message);
        return NULL;
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    json_t *json = tl_json_parse(bytes, path, &cause);
    if (json == NULL) {
        /* The parser quotes the text where it stopped, which may be a secret. */
        const char *quote = strstr(cause->message, " near '");
        int length = (int)(quote != NULL ? (size_t)(quote - cause->message) : strlen(cause->message));
        tl_fail(error, TL_ERROR_INVALID, "%.*s", length, cause->message);
    }
    return json;
}

TlConfig *
tl_config_load(const char *path, GError **error)
{
    g_autoptr(TlConfig) config = g_new0(TlConfig, 1);
    config->kafka = json_object();
    config->endpoints = g_ptr_array_new_with_free_func(g_free);
    if (path == NULL)
        path = g_getenv("TAGLOOM_CONFIG");
    if (path != NULL && *path != '\0' && (config->file = read_file(path, error)) == NULL)
        return NULL;
    config->path = config->file != NULL ? g_strdup(path) : NULL;
    g_autoptr(TlProblems) problems = tl_problems_new();
    fill_environment(config->file, "", problems);
    read_settings(config, problems);
    if (tl_problems_pass(problems, error))
        return g_steal_pointer(&config);
    g_prefix_error(error, "the configuration%s%s is invalid:\n", config->file ? " in " : "", config->file ? path : "");
    return NULL;
}

void
tl_config_free(TlConfig *config)
{
    g_ptr_array_unref(config->endpoints);
    g_strfreev(config->urls);
    g_strfreev(config->hosts);
    g_strfreev(config->roots);
    g_free(config->path);
    json_decref(config->kafka);
    json_decref(config->file);
    g_free(config);
}

const TlEndpoint *
tl_config_endpoint(const TlConfig *config, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, config->endpoints->len + 1);
    for (guint i = 0; i < config->endpoints->len; i++) {
        const TlEndpoint *endpoint = config->endpoints->pdata[i];
        if (g_str_equal(endpoint->name, name))
            return endpoint;
        names[i] = endpoint->name;
    }
    const char *nearest = tl_text_nearest(name, names);
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    if (nearest != NULL)
        tl_fail(error, TL_ERROR_INVALID, "there is no endpoint \"%s\"; did you mean \"%s\"?", name, nearest);
    else
        tl_fail(error, TL_ERROR_INVALID,
                "there is no endpoint \"%s\"; add it under \"endpoints\" in the file that --config or TAGLOOM_CONFIG "
                "names, or use one of %s",
                name, all);
    return NULL;
}

const char *
tl_endpoint_string(const TlEndpoint *endpoint, const char *key, const char *fallback)
{
    const char *value = json_string_value(json_object_get(endpoint->settings, key));
    return value != NULL ? value : fallback;
}

gboolean
tl_path_is_beneath(const char *path, const char *const *roots)
{
    char real[PATH_MAX], root[PATH_MAX];
    if (realpath(path, real) == NULL)
        return FALSE;
    for (; *roots != NULL; roots++) {
        if (realpath(*roots, root) == NULL || !g_str_has_prefix(real, root))
            continue;
        const char *below = g_str_equal(root, "/") ? real : real + strlen(root);
        if ((*below == '/' || *below == '\0') && strstr(below, "/.") == NULL)
            return TRUE;
    }
    return FALSE;
}

gboolean
tl_config_is_at(const TlConfig *config, const char *path)
{
    struct stat own, other;
    return config->path != NULL && stat(config->path, &own) == 0 && stat(path, &other) == 0 &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}
