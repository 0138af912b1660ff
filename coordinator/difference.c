#include "coordinator/difference.h"

#include "common/plan/automap.h"

/* Takes before and after, either of which may be NULL. */
static void
add_change(json_t *changes, const char *path, gboolean file, json_t *before, json_t *after)
{
    const char *kind = before == NULL ? "added" : after == NULL ? "removed" : "changed";
    json_array_append_new(changes, json_pack("{s:s, s:s, s:b, s:o*, s:o*}", "path", path, "kind", kind, "file", file,
                                             "before", before, "after", after));
}

/* The order of keys has a meaning, as in a pattern or a document, and json_equal ignores it. */
static gboolean
is_same(const json_t *before, const json_t *after)
{
    char *old = json_dumps(before, JSON_ENCODE_ANY), *new = json_dumps(after, JSON_ENCODE_ANY);
    gboolean same = g_strcmp0(old, new) == 0;
    free(old);
    free(new);
    return same;
}

static void compare(json_t *changes, const char *path, json_t *before, json_t *after);

static void
compare_objects(json_t *changes, const char *path, json_t *before, json_t *after)
{
    g_autoptr(json_t) both = json_copy(after);
    json_object_update_missing(both, before);
    const char *key;
    json_t *value;
    json_object_foreach (both, key, value) {
        g_autofree char *inner = g_strconcat(path, *path != '\0' ? "." : "", key, NULL);
        compare(changes, inner, json_object_get(before, key), json_object_get(after, key));
    }
}

/* The items that both end with are set aside, so that one inserted column does not change all that follow it. */
static void
compare_arrays(json_t *changes, const char *path, json_t *before, json_t *after)
{
    size_t had = json_array_size(before), has = json_array_size(after);
    while (had > 0 && has > 0 && is_same(json_array_get(before, had - 1), json_array_get(after, has - 1))) {
        had--;
        has--;
    }
    for (size_t i = 0; i < MAX(had, has); i++) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", path, i);
        compare(changes, inner, i < had ? json_array_get(before, i) : NULL, i < has ? json_array_get(after, i) : NULL);
    }
}

static void
compare(json_t *changes, const char *path, json_t *before, json_t *after)
{
    size_t known = json_array_size(changes);
    if (json_is_object(before) && json_is_object(after))
        compare_objects(changes, path, before, after);
    else if (json_is_array(before) && json_is_array(after))
        compare_arrays(changes, path, before, after);
    if (json_array_size(changes) == known && !is_same(before, after))
        add_change(changes, path, FALSE, json_incref(before), json_incref(after));
}

static GBytes *
file_of(const TlBundle *bundle, const char *name)
{
    return bundle != NULL ? g_hash_table_lookup(bundle->files, name) : NULL;
}

static json_t *
size_of(GBytes *bytes)
{
    return bytes != NULL ? json_integer((json_int_t)g_bytes_get_size(bytes)) : NULL;
}

json_t *
tl_difference(const TlBundle *before, const TlBundle *after)
{
    json_t *changes = json_array();
    g_autoptr(json_t) nothing = json_object();
    compare(changes, "", before != NULL ? before->task : nothing, after->task);
    g_autoptr(GList) names = g_list_sort(g_list_concat(g_hash_table_get_keys(after->files),
                                                       before != NULL ? g_hash_table_get_keys(before->files) : NULL),
                                         (GCompareFunc)strcmp);
    for (GList *name = names; name != NULL; name = name->next) {
        GBytes *old = file_of(before, name->data), *new = file_of(after, name->data);
        gboolean repeated = name->prev != NULL && g_str_equal(name->prev->data, name->data);
        if (!repeated && !g_str_equal(name->data, TL_AUTOMAP_FILE) &&
            (old == NULL || new == NULL || !g_bytes_equal(old, new)))
            add_change(changes, name->data, TRUE, size_of(old), size_of(new));
    }
    return changes;
}
