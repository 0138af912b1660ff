#include "common/plan/parameters.h"

#include "common/base/hint.h"

typedef struct {
    json_t *values; /* By name, as text. */
    json_t *named;  /* The names that the task declares or uses. */
    TlProblems *problems;
} Parameters;

static char *
suggest_key(const char *name, json_t *object)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        g_ptr_array_add(names, (char *)key);
    return tl_hint(name, names, "parameters");
}

static void
read_defaults(Parameters *self, json_t *defaults)
{
    if (defaults != NULL && !json_is_object(defaults))
        tl_problem(self->problems, "parameters", "must be an object of names and default values");
    const char *name;
    json_t *value;
    json_object_foreach (defaults, name, value) {
        json_object_set_new(self->named, name, json_true());
        TlValue given = tl_value_from_jansson(value);
        if (!tl_is_null(given)) {
            char buffer[TL_VALUE_TEXT_MAX];
            TlText text = tl_value_show(given, buffer);
            json_object_set_new(self->values, name, json_stringn(text.data, text.length));
        } else if (!json_is_null(value)) {
            g_autofree char *path = g_strconcat("parameters.", name, NULL);
            tl_problem(self->problems, path, "a default is text, a number or a boolean; or null, to demand --set");
        }
    }
}

static json_t *
read_settings(const char *const *settings, TlProblems *problems)
{
    json_t *given = json_object();
    for (; settings != NULL && *settings != NULL; settings++) {
        const char *equals = strchr(*settings, '=');
        if (equals == NULL || equals == *settings || !g_utf8_validate(*settings, -1, NULL))
            tl_problem(problems, "--set", "\"%s\" is not of the form name=value", *settings);
        else
            json_object_setn_new(given, *settings, (size_t)(equals - *settings), json_string(equals + 1));
    }
    return given;
}

static void
append_parameter(Parameters *self, GString *out, const char *name, const char *path)
{
    const char *value = json_string_value(json_object_get(self->values, name));
    if (value != NULL) {
        g_string_append(out, value);
    } else {
        g_autofree char *hint = suggest_key(name, self->values);
        tl_problem(self->problems, path, "${%s} has no value: give it one in \"parameters\" or with --set%s", name,
                   hint);
    }
    json_object_set_new(self->named, name, json_true());
}

static json_t *
fill_string(Parameters *self, const char *text, const char *path)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *last_brace = strrchr(text, '}');
    while (*text != '\0') {
        if (strncmp(text, "$${", 3) == 0) {
            g_string_append(out, "${");
            text += 3;
        } else if (strncmp(text, "${", 2) == 0 && last_brace != NULL && last_brace > text) {
            const char *end = strchr(text, '}');
            g_autofree char *name = g_strndup(text + 2, (size_t)(end - text - 2));
            append_parameter(self, out, name, path);
            text = end + 1;
        } else {
            g_string_append_c(out, *text++);
        }
    }
    return json_stringn(out->str, out->len);
}

static json_t *
fill(Parameters *self, json_t *json, GString *path)
{
    if (json_is_string(json))
        return fill_string(self, json_string_value(json), path->str);
    if (!json_is_array(json) && !json_is_object(json))
        return json_incref(json);

    json_t *copy = json_is_array(json) ? json_array() : json_object();
    size_t length = path->len;
    size_t index;
    const char *key;
    json_t *child;
    json_array_foreach (json, index, child) {
        g_string_append_printf(g_string_truncate(path, length), "[%zu]", index);
        json_array_append_new(copy, fill(self, child, path));
    }
    json_object_foreach (json, key, child) {
        if (length == 0 && strcmp(key, "parameters") == 0) {
            json_object_set(copy, key, self->values);
            continue;
        }
        g_string_append_printf(g_string_truncate(path, length), "%s%s", length > 0 ? "." : "", key);
        g_autoptr(json_t) name = fill_string(self, key, path->str);
        json_object_set_new(copy, json_string_value(name), fill(self, child, path));
    }
    return copy;
}

json_t *
tl_parameters_fill(json_t *task, const char *const *settings, TlProblems *problems)
{
    g_autoptr(json_t) values = json_object();
    g_autoptr(json_t) named = json_object();
    Parameters self = {values, named, problems};
    read_defaults(&self, json_object_get(task, "parameters"));
    g_autoptr(json_t) given = read_settings(settings, problems);
    json_object_update(values, given);

    g_autoptr(GString) path = g_string_new(NULL);
    json_t *filled = fill(&self, task, path);

    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        if (json_object_get(named, name) != NULL)
            continue;
        g_autofree char *hint = suggest_key(name, named);
        tl_problem(problems, "--set", "the task has no parameter \"%s\"%s", name, hint);
    }
    return filled;
}
