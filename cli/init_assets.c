/* A tag's last part is an attribute, and what comes before is its asset's path. Assets that mostly have the same
 * attributes share a template. */
#include "cli/init_assets.h"

enum {
    SLOTS_MAX = 200,
    TEMPLATES_COMPARED = 50
};

static const char separators[] = "./\\:|";

/* A unit in brackets, as in "Flow (m3/h)", holds no separator, and nor does the number in "PM2.5". */
static GPtrArray *
split_tag(const char *tag)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    const char *start = tag, *units = tag + strcspn(tag, "([");
    for (const char *at = tag;; at++) {
        gboolean in_number = *at == '.' && at > tag && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1]) &&
                             strchr(at + 1, '.') == NULL && parts->len == 0;
        if (*at != '\0' && (at >= units || strchr(separators, *at) == NULL || in_number))
            continue;
        char *part = g_strstrip(g_strdelimit(g_strndup(start, (size_t)(at - start)), "*?^|$", '_'));
        if (*part != '\0')
            g_ptr_array_add(parts, part);
        else
            g_free(part);
        if (*at == '\0')
            return parts;
        start = at + 1;
    }
}

static json_t *
escaped(const char *text, const char *marks)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (; *text != '\0'; text++)
        g_string_append_len(strchr(marks, *text) != NULL ? g_string_append_c(out, *text) : out, text, 1);
    return json_string(out->str);
}

/* With placeholders where they give the same tag, so that like assets have like attributes. */
static json_t *
tag_pattern(const char *tag, const GPtrArray *parts)
{
    for (const char *mark = separators; *mark != '\0' && parts->len >= 2 && strpbrk(tag, "{}") == NULL; mark++) {
        char **last = (char **)parts->pdata + parts->len - 1;
        g_autofree char *three =
            parts->len >= 3 ? g_strdup_printf("%s%c%s%c%s", last[-2], *mark, last[-1], *mark, *last) : NULL;
        g_autofree char *two = g_strdup_printf("%s%c%s", last[-1], *mark, *last);
        if (three != NULL && g_str_has_suffix(tag, three))
            return json_sprintf("%.*s{parent}%c{name}%c%s", (int)(strlen(tag) - strlen(three)), tag, *mark, *mark,
                                *last);
        if (strcmp(tag, two) == 0)
            return json_sprintf("{name}%c%s", *mark, *last);
    }
    return escaped(tag, "{}");
}

/* Names ignore case, so the first spelling of one stands for all. */
static const char *
first_spelling(TlNames *spellings, const char *name)
{
    guint32 number = tl_names_find(spellings, tl_text(name));
    return tl_names_get(spellings, number != TL_NONE ? number : tl_names_add(spellings, tl_text(name))).data;
}

/* The attributes of each asset, by its path. */
static json_t *
group_tags(const TlNames *tags, const TlTagKinds *kinds, const char *home)
{
    json_t *assets = json_object();
    g_autoptr(TlNames) spellings = tl_names_new(TRUE);
    for (guint32 i = 0; i < tl_names_count(tags); i++) {
        const char *tag = tl_names_get(tags, i).data;
        g_autoptr(GPtrArray) parts = split_tag(tag);
        json_t *attribute = json_pack("{so}", "tag", tag_pattern(tag, parts));
        if (kinds[i].words > kinds[i].numbers)
            json_object_set_new(attribute, "datatype", json_string("string"));
        g_autofree char *name = parts->len > 0 ? g_ptr_array_steal_index(parts, parts->len - 1) : g_strdup("Value");
        g_ptr_array_add(parts, NULL);
        g_autofree char *path = parts->len > 1 ? g_strjoinv("/", (char **)parts->pdata) : g_strdup(home);
        if (json_object_get(assets, path) == NULL)
            json_object_set_new(assets, path, json_object());
        json_t *attributes = json_object_get(assets, path);
        while (json_object_get(attributes, first_spelling(spellings, name)) != NULL) {
            g_autofree char *taken = name;
            name = g_strconcat(taken, "_", NULL);
        }
        json_object_set_new(attributes, first_spelling(spellings, name), attribute);
    }
    return assets;
}

/* The first template that has at least half of what it and the asset have between them; or a new one. */
static const char *
choose_template(json_t *templates, json_t *attributes)
{
    const char *name, *key;
    json_t *template, *attribute;
    guint compared = 0;
    json_object_foreach (templates, name, template) {
        json_t *known = json_object_get(template, "attributes");
        size_t shared = 0;
        json_object_foreach (attributes, key, attribute)
            shared += json_object_get(known, key) != NULL;
        if (2 * shared >= json_object_size(known) + json_object_size(attributes) - shared)
            return name;
        if (++compared == TEMPLATES_COMPARED)
            break;
    }
    g_autofree char *fresh = g_strdup_printf("Type%zu", json_object_size(templates) + 1);
    json_object_set_new(templates, fresh, json_pack("{so}", "attributes", json_deep_copy(attributes)));
    return json_object_iter_key(json_object_iter_at(templates, fresh));
}

/* The template gains what the asset has beyond it, and the asset states only the tags that differ. */
static json_t *
make_element(const char *path, json_t *attributes, const char *template_name, json_t *known)
{
    json_t *element = json_pack("{ssss}", "path", path, "template", template_name), *attribute;
    g_autoptr(json_t) own = json_object();
    const char *name;
    json_object_update_missing(known, attributes);
    json_object_foreach (attributes, name, attribute) {
        json_t *usual = json_object_get(known, name), *tag = json_object_get(attribute, "tag");
        json_object_update_missing(usual, attribute);
        if (!json_equal(json_object_get(usual, "tag"), tag))
            json_object_set_new(own, name, json_pack("{sO}", "tag", tag));
    }
    if (json_object_size(own) > 0)
        json_object_set(element, "attributes", own);
    return element;
}

/* An asset must not read, through its template, a tag that is another's. */
static void
remove_borrowed(json_t *element, json_t *attributes, json_t *known)
{
    const char *name;
    json_t *usual;
    json_object_foreach (known, name, usual) {
        if (json_object_get(attributes, name) != NULL)
            continue;
        if (json_object_get(element, "attributes") == NULL)
            json_object_set_new(element, "attributes", json_object());
        json_object_set_new(json_object_get(element, "attributes"), name, json_null());
    }
}

static void
add_pattern(json_t *task, const char *template_name, json_t *attributes)
{
    json_t *pattern = json_pack("{s{ss}}", "asset", "template", template_name), *attribute;
    json_t *columns = json_pack("[{ssss}{ssss}]", "name", "time", "value", "[scope.gmttime]", "name", "asset", "value",
                                "[asset.path]");
    const char *name;
    json_object_foreach (attributes, name, attribute) {
        if (json_object_size(pattern) > SLOTS_MAX)
            break;
        g_autofree char *key = g_strdup_printf("a%zu", json_object_size(pattern));
        gboolean clashes =
            g_ascii_strcasecmp(name, "time") == 0 || g_ascii_strcasecmp(name, "asset") == 0 || strlen(name) > 60;
        json_object_set_new(pattern, key, json_pack("{ssss}", "of", "asset", "attribute", name));
        json_array_append_new(columns,
                              json_pack("{ssso}", "name", clashes ? key : name, "value", json_sprintf("[%s]", key)));
    }
    json_object_set_new(task, "pattern", pattern);
    json_object_set_new(task, "mapping", json_pack("{so}", "columns", columns));
}

static json_t *
attributes_of(json_t *templates, const char *name)
{
    return json_object_get(json_object_get(templates, name), "attributes");
}

json_t *
tl_init_propose(const TlNames *tags, const TlTagKinds *kinds, const char *home, json_t *task)
{
    g_autoptr(json_t) assets = group_tags(tags, kinds, home);
    g_autoptr(json_t) sizes = json_object();
    json_t *templates = json_object(), *elements = json_array(), *attributes, *element;
    const char *path, *largest = NULL;
    json_object_foreach (assets, path, attributes) {
        const char *name = choose_template(templates, attributes);
        json_array_append_new(elements, make_element(path, attributes, name, attributes_of(templates, name)));
        json_int_t size = json_integer_value(json_object_get(sizes, name)) + (json_int_t)json_object_size(attributes);
        if (largest == NULL || size > json_integer_value(json_object_get(sizes, largest)))
            largest = name;
        json_object_set_new(sizes, name, json_integer(size));
    }
    size_t i;
    json_array_foreach (elements, i, element)
        remove_borrowed(element, json_object_get(assets, json_string_value(json_object_get(element, "path"))),
                        attributes_of(templates, json_string_value(json_object_get(element, "template"))));
    add_pattern(task, largest, attributes_of(templates, largest));
    return json_pack("{soso}", "templates", templates, "elements", elements);
}
