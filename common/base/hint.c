#include "common/base/hint.h"

enum {
    LISTED_MAX = 20
};

char *
tl_hint_among(const char *name, const char *const *names, const char *kind)
{
    const char *nearest = tl_text_nearest(name, names);
    if (nearest != NULL)
        return g_strdup_printf("; did you mean \"%s\"?", nearest);
    if (kind == NULL)
        return g_strdup("");
    GString *out = g_string_new(NULL);
    guint i = 0;
    for (; names[i] != NULL && i < LISTED_MAX; i++) {
        if (i == 0)
            g_string_printf(out, "; the %s are %s", kind, names[i]);
        else
            g_string_append_printf(out, ", %s", names[i]);
    }
    if (names[i] != NULL)
        g_string_append(out, " and more");
    return g_string_free(out, FALSE);
}

char *
tl_hint(const char *name, const GPtrArray *names, const char *kind)
{
    g_autofree const char **list = g_new0(const char *, names->len + 1);
    for (guint i = 0; i < names->len; i++)
        list[i] = g_ptr_array_index(names, i);
    return tl_hint_among(name, list, kind);
}

char *
tl_hint_nearest(const char *name, const TlNames *names)
{
    g_autofree const char **list = g_new0(const char *, tl_names_count(names) + 1);
    for (guint32 i = 0; i < tl_names_count(names); i++)
        list[i] = tl_names_get(names, i).data;
    return tl_hint_among(name, list, NULL);
}
