#include "coordinator/asset_tree.h"

#include "common/codec/json_writer.h"

enum {
    NAMES_MAX = 2000
};

static json_t *
describe_attribute(const TlAttribute *attribute)
{
    g_autoptr(GString) value = g_string_new(NULL);
    tl_json_append_value(value, attribute->value);
    return json_pack("{s:s, s:s?, s:o?, s:s, s:s, s:s}", "name", attribute->name, "tag", attribute->tag, "value",
                     json_loads(value->str, JSON_DECODE_ANY, NULL), "uom", attribute->uom, "datatype",
                     tl_type_name(attribute->datatype), "description", attribute->description);
}

static json_t *
describe_element(const TlElement *element, guint children)
{
    json_t *attributes = json_array();
    for (guint i = 0; i < element->attribute_count; i++)
        json_array_append_new(attributes, describe_attribute(&element->attributes[i]));
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:i, s:o}", "path", element->path, "name", element->name, "template",
                     element->template_name, "description", element->description, "categories", element->categories,
                     "children", children, "attributes", attributes);
}

static void
add_name(GHashTable *names, const char *name)
{
    if (*name != '\0' && g_hash_table_size(names) < NAMES_MAX && !g_hash_table_contains(names, name))
        g_hash_table_add(names, g_strdup(name));
}

static json_t *
list_names(GHashTable *names)
{
    json_t *list = json_array();
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    for (GList *name = sorted; name != NULL; name = name->next)
        json_array_append_new(list, json_string(name->data));
    return list;
}

/* The words that a pattern's fields can be completed with. */
static json_t *
describe_vocabulary(const TlElement *elements, size_t count)
{
    g_autoptr(GHashTable) templates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) attributes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        add_name(templates, elements[i].template_name);
        g_auto(GStrv) each = g_strsplit(elements[i].categories, ";", -1);
        for (char **category = each; *category != NULL; category++)
            add_name(categories, *category);
        for (guint a = 0; a < elements[i].attribute_count; a++)
            add_name(attributes, elements[i].attributes[a].name);
    }
    return json_pack("{s:o, s:o, s:o}", "templates", list_names(templates), "categories", list_names(categories),
                     "attributes", list_names(attributes));
}

static gboolean
is_wanted(const TlElement *element, const char *parent, const char *search)
{
    if (search != NULL)
        return strcasestr(element->path, search) != NULL || strcasestr(element->template_name, search) != NULL;
    return g_strcmp0(element->parent != NULL ? element->parent->path : NULL, parent) == 0;
}

json_t *
tl_asset_tree(const TlModel *model, const char *parent, const char *search, size_t offset, size_t limit)
{
    size_t count, total = 0;
    const TlElement *elements = tl_model_elements(model, &count);
    g_autofree guint *children = g_new0(guint, count + 1);
    for (size_t i = 0; i < count; i++)
        if (elements[i].parent != NULL)
            children[elements[i].parent - elements]++;
    json_t *assets = json_array(), *tree = describe_vocabulary(elements, count);
    for (size_t i = 0; i < count; i++)
        if (is_wanted(&elements[i], parent, search) && total++ >= offset && json_array_size(assets) < limit)
            json_array_append_new(assets, describe_element(&elements[i], children[i]));
    json_object_set_new(tree, "total", json_integer((json_int_t)total));
    json_object_set_new(tree, "assets", assets);
    return tree;
}
