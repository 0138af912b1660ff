#include "common/model/suggest.h"

char *
tl_suggest_among(const TlNames *names, const char *name)
{
    guint32 count = tl_names_count(names);
    g_autofree const char **candidates = g_new0(const char *, count + 1);
    for (guint32 i = 0; i < count; i++)
        candidates[i] = tl_names_get(names, i).data;
    const char *nearest = tl_text_nearest(name, candidates);
    return nearest != NULL ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}
