#include "common/base/settings.h"

#include "common/base/error.h"
#include "common/base/hint.h"
#include "common/base/number.h"
#include "common/base/time_text.h"

enum {
    LONGEST_QUOTED = 60
};

TlText
tl_json_file_text(GBytes *bytes)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    size_t mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return (TlText){size > 0 ? data + mark : "", size - mark};
}

json_t *
tl_json_parse(GBytes *bytes, const char *name, GError **error)
{
    TlText text = tl_json_file_text(bytes);
    if (text.length >= 2 && (memcmp(text.data, "\xff\xfe", 2) == 0 || memcmp(text.data, "\xfe\xff", 2) == 0)) {
        tl_fail(error, TL_ERROR_INVALID, "%s is saved as UTF-16; save it as UTF-8", name);
        return NULL;
    }

    json_error_t failure;
    json_t *json = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &failure);
    if (json == NULL) {
        g_autofree char *cause = g_utf8_make_valid(failure.text, -1);
        tl_fail(error, TL_ERROR_INVALID, "%s: line %d, column %d: not valid JSON: %s%s", name, failure.line,
                failure.column, cause,
                json_error_code(&failure) == json_error_invalid_utf8 ? "; save the file as UTF-8" : "");
    }
    return json;
}

TlValue
tl_value_from_jansson(const json_t *json)
{
    if (json_is_string(json))
        return tl_string((TlText){json_string_value(json), json_string_length(json)});
    if (json_is_integer(json))
        return tl_int64(json_integer_value(json));
    if (json_is_real(json))
        return tl_double(json_real_value(json));
    return json_is_boolean(json) ? tl_boolean(json_is_true(json)) : TL_NULL_VALUE;
}

json_t *
tl_value_to_jansson(TlValue value)
{
    switch (value.type) {
    case TL_BOOLEAN:
        return json_boolean(value.integer);
    case TL_INT64:
        return json_integer(value.integer);
    case TL_DOUBLE:
        return json_real(value.real);
    case TL_STRING:
        return json_stringn(value.text, value.length);
    default:
        return json_null();
    }
}

static void
report_expected(TlSettings *settings, const char *key, const json_t *found, const char *expected)
{
    g_autofree char *text = json_dumps(found, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    gboolean cut = g_utf8_strlen(text, -1) > LONGEST_QUOTED;
    if (cut)
        *g_utf8_offset_to_pointer(text, LONGEST_QUOTED) = '\0';
    tl_settings_problem(settings, key, "expected %s, but found %s%s", expected, text, cut ? "..." : "");
}

TlSettings *
tl_settings_open(json_t *json, const char *path, TlProblems *problems)
{
    TlSettings *settings = g_new(TlSettings, 1);
    *settings = (TlSettings){json_is_object(json) ? json : NULL, g_strdup(path != NULL ? path : ""), problems,
                             g_ptr_array_new()};
    if (json != NULL && settings->object == NULL)
        report_expected(settings, NULL, json, "an object in { }");
    return settings;
}

TlSettings *
tl_settings_child(TlSettings *settings, const char *key)
{
    g_autofree char *path = tl_settings_path(settings, key);
    return tl_settings_open(tl_settings_json(settings, key), path, settings->problems);
}

static void
report_unknown(TlSettings *settings, const char *key, const char *const *known)
{
    const char *nearest = tl_text_nearest(key, known);
    if (nearest != NULL) {
        tl_settings_problem(settings, key, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest);
        return;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    tl_settings_problem(settings, key, "unknown key \"%s\"; the keys here are: %s", key, list);
}

void
tl_settings_close(TlSettings *settings)
{
    if (settings == NULL)
        return;
    tl_settings_json(settings, "description");
    g_ptr_array_add(settings->asked, NULL);
    const char *const *known = (const char *const *)settings->asked->pdata;
    const char *key;
    json_t *value;
    json_object_foreach (settings->object, key, value)
        if (!g_strv_contains(known, key))
            report_unknown(settings, key, known);
    g_ptr_array_unref(settings->asked);
    g_free(settings->path);
    g_free(settings);
}

void
tl_settings_problem(TlSettings *settings, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = tl_settings_path(settings, key);
    tl_problem(settings->problems, path, "%s", message);
}

char *
tl_settings_path(const TlSettings *settings, const char *key)
{
    if (key == NULL)
        return g_strdup(settings->path);
    gboolean at_root = settings->path[0] == '\0' || g_str_has_suffix(settings->path, ": ");
    return g_strconcat(settings->path, at_root ? "" : ".", key, NULL);
}

json_t *
tl_settings_json(TlSettings *settings, const char *key)
{
    if (!g_ptr_array_find_with_equal_func(settings->asked, key, g_str_equal, NULL))
        g_ptr_array_add(settings->asked, (char *)key);
    return json_object_get(settings->object, key);
}

gboolean
tl_settings_require(TlSettings *settings, const char *key)
{
    if (tl_settings_json(settings, key) != NULL)
        return TRUE;
    tl_settings_problem(settings, key, "\"%s\" is required", key);
    return FALSE;
}

const char *
tl_settings_string(TlSettings *settings, const char *key, const char *fallback)
{
    json_t *json = tl_settings_json(settings, key);
    if (json_is_string(json))
        return json_string_value(json);
    if (json != NULL)
        report_expected(settings, key, json, "text in quotes");
    return fallback;
}

/* Here and below, text is taken too: a ${parameter} can stand only in a string. */
gboolean
tl_json_says(const json_t *json, gboolean truth)
{
    return json_is_boolean(json) ? json_is_true(json) == truth
                                 : g_strcmp0(json_string_value(json), truth ? "true" : "false") == 0;
}

gboolean
tl_settings_boolean(TlSettings *settings, const char *key, gboolean fallback)
{
    json_t *json = tl_settings_json(settings, key);
    if (tl_json_says(json, TRUE))
        return TRUE;
    if (tl_json_says(json, FALSE))
        return FALSE;
    if (json != NULL)
        report_expected(settings, key, json, "true or false");
    return fallback;
}

gint64
tl_settings_integer(TlSettings *settings, const char *key, gint64 fallback, gint64 least, gint64 most)
{
    json_t *json = tl_settings_json(settings, key);
    if (json == NULL)
        return fallback;
    gint64 number = json_integer_value(json);
    gboolean whole =
        json_is_integer(json) || tl_parse_integer(json_string_value(json), json_string_length(json), &number);
    if (whole && number >= least && number <= most)
        return number;
    g_autofree char *expected =
        g_strdup_printf("a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, least, most);
    report_expected(settings, key, json, expected);
    return fallback;
}

double
tl_settings_number(TlSettings *settings, const char *key, double fallback)
{
    json_t *json = tl_settings_json(settings, key);
    double number = json_number_value(json);
    if (json_is_number(json) || tl_parse_double(json_string_value(json), json_string_length(json), &number))
        return number;
    if (json != NULL)
        report_expected(settings, key, json, "a number");
    return fallback;
}

TlTime
tl_settings_duration(TlSettings *settings, const char *key, TlTime fallback)
{
    json_t *json = tl_settings_json(settings, key);
    if (json == NULL)
        return fallback;
    if (json_is_integer(json) && json_integer_value(json) == 0)
        return 0;
    if (!json_is_string(json)) {
        report_expected(settings, key, json, "a duration such as \"250ms\", \"10s\", \"5m\", \"1h\" or \"1d\"");
        return fallback;
    }
    TlTime duration;
    g_autoptr(GError) error = NULL;
    if (tl_duration_parse(json_string_value(json), &duration, &error))
        return duration;
    tl_settings_problem(settings, key, "%s", error->message);
    return fallback;
}

int
tl_settings_choice(TlSettings *settings, const char *key, const char *const *choices, int fallback)
{
    const char *text = tl_settings_string(settings, key, NULL);
    if (text == NULL)
        return fallback;
    for (int i = 0; choices[i] != NULL; i++)
        if (g_ascii_strcasecmp(text, choices[i]) == 0)
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    g_autofree char *hint = tl_hint_among(text, choices, NULL);
    tl_settings_problem(settings, key, "\"%s\" is not one of %s%s", text, list, hint);
    return fallback;
}

GStrv
tl_settings_strings(TlSettings *settings, const char *key)
{
    json_t *json = tl_settings_json(settings, key);
    if (json == NULL)
        return NULL;
    size_t count = json_is_array(json) ? json_array_size(json) : 1;
    g_auto(GStrv) strings = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        strings[i] = g_strdup(json_string_value(json_is_array(json) ? json_array_get(json, i) : json));
        if (strings[i] == NULL) {
            report_expected(settings, key, json, "text in quotes, or a list of such texts");
            return NULL;
        }
    }
    return g_steal_pointer(&strings);
}
