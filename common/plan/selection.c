#include "common/plan/selection.h"

#include "common/base/names.h"
#include "common/lang/wildcard.h"

struct TlSelection {
    gboolean everything, folders;
    TlNames *literals; /* In lower case. */
    GPtrArray *names, *wildcards;
};

static void
add_entry(TlSelection *selection, const char *entry, TlSettings *settings, const char *key)
{
    g_autofree char *name = g_strdup(entry);
    size_t length = strlen(name);
    if (selection->folders && name[0] != '^' && length > 0 && strchr("/\\.", name[length - 1]) != NULL)
        name[--length] = '\0';
    selection->everything |= length == 0;

    g_autoptr(GError) error = NULL;
    g_autoptr(TlWildcard) wildcard = tl_wildcard_new(name, &error);
    if (wildcard == NULL) {
        tl_settings_problem(settings, key, "%s", error->message);
    } else if (tl_wildcard_is_literal(wildcard)) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        tl_names_add(selection->literals, tl_text(lower));
        g_ptr_array_add(selection->names, g_steal_pointer(&name));
    } else {
        g_ptr_array_add(selection->wildcards, g_steal_pointer(&wildcard));
    }
}

TlSelection *
tl_selection_parse(TlSettings *settings, const char *key, gboolean folders)
{
    g_auto(GStrv) entries = tl_settings_strings(settings, key);
    TlSelection *selection = g_new(TlSelection, 1);
    *selection = (TlSelection){entries == NULL, folders, tl_names_new(TRUE), g_ptr_array_new_with_free_func(g_free),
                               g_ptr_array_new_with_free_func((GDestroyNotify)tl_wildcard_free)};
    for (char **entry = entries; entry != NULL && *entry != NULL; entry++)
        add_entry(selection, *entry, settings, key);
    g_ptr_array_add(selection->names, NULL);
    return selection;
}

void
tl_selection_free(TlSelection *selection)
{
    if (selection == NULL)
        return;
    tl_names_free(selection->literals);
    g_ptr_array_unref(selection->names);
    g_ptr_array_unref(selection->wildcards);
    g_free(selection);
}

static gboolean
names_it(const TlSelection *selection, TlText name)
{
    for (guint i = 0; i < selection->wildcards->len; i++)
        if (tl_wildcard_matches(selection->wildcards->pdata[i], name))
            return TRUE;
    return tl_names_find(selection->literals, name) != TL_NONE;
}

gboolean
tl_selection_takes(const TlSelection *selection, TlText name)
{
    if (selection == NULL || selection->everything || names_it(selection, name))
        return TRUE;
    for (size_t i = 1; selection->folders && i < name.length; i++)
        if ((name.data[i] == '.' || name.data[i] == '/' || name.data[i] == '\\') &&
            names_it(selection, (TlText){name.data, i}))
            return TRUE;
    return FALSE;
}

const char *const *
tl_selection_names(const TlSelection *selection)
{
    return (const char *const *)selection->names->pdata;
}
