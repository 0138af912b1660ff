/* Reads a model written as JSON. */
#include "common/model/draft.h"

static const char *
read_text(TlModelDraft *draft, TlSettings *settings, const char *key)
{
    return tl_draft_keep(draft, tl_settings_string(settings, key, NULL));
}

static const char *
read_categories(TlModelDraft *draft, TlSettings *settings)
{
    g_auto(GStrv) categories = tl_settings_strings(settings, "categories");
    g_autofree char *joined = categories != NULL ? g_strjoinv(";", categories) : NULL;
    return tl_draft_keep(draft, joined);
}

static TlValue
read_value(TlModelDraft *draft, TlSettings *settings)
{
    json_t *json = tl_settings_json(settings, "value");
    if (json == NULL)
        return json_object_get(settings->object, "value") != NULL ? TL_NULL_VALUE : TL_ABSENT_VALUE;
    if (json_is_integer(json))
        return tl_int64(json_integer_value(json));
    if (json_is_real(json))
        return tl_double(json_real_value(json));
    if (json_is_boolean(json))
        return tl_boolean(json_is_true(json));
    if (json_is_string(json))
        return tl_string(tl_text(tl_draft_keep(draft, json_string_value(json))));
    if (!json_is_null(json))
        tl_settings_problem(settings, "value", "a static value is a number, text, true, false or null");
    return TL_NULL_VALUE;
}

static void
read_attribute(TlModelDraft *draft, TlDraftAttribute *attribute, json_t *json)
{
    if (json_is_null(json)) {
        attribute->removed = TRUE;
        return;
    }
    if (!json_is_object(json)) {
        tl_problem(
            draft->problems, attribute->place,
            "an attribute is an object, such as {\"tag\": \"P1.Flow\"} or {\"value\": 55}, or null to remove it");
        return;
    }
    g_autoptr(TlSettings) settings = tl_settings_open(json, attribute->place, draft->problems);
    attribute->tag = read_text(draft, settings, "tag");
    attribute->value = read_value(draft, settings);
    attribute->uom = read_text(draft, settings, "uom");
    attribute->description = read_text(draft, settings, "description");
    attribute->categories = read_categories(draft, settings);
    attribute->datatype = tl_settings_datatype(settings, TL_NULL);
    if (tl_settings_json(settings, "stepped") != NULL)
        attribute->stepped = tl_boolean(tl_settings_boolean(settings, "stepped", TRUE));
    if (attribute->tag != NULL && !tl_is_null(attribute->value))
        tl_settings_problem(settings, NULL, "an attribute has a \"tag\" or a static \"value\", not both");
}

static void
read_item(TlModelDraft *draft, TlDraftItem *item, TlSettings *settings, const char *base_key)
{
    item->base = read_text(draft, settings, base_key);
    item->description = read_text(draft, settings, "description");
    item->categories = read_categories(draft, settings);

    json_t *attributes = tl_settings_json(settings, "attributes");
    if (attributes != NULL && !json_is_object(attributes))
        tl_settings_problem(settings, "attributes", "must be an object, with a key for each attribute's name");
    const char *name;
    json_t *json;
    json_object_foreach (attributes, name, json) {
        if (json_is_string(json) && g_str_equal(name, "description"))
            continue;
        g_autofree char *place = g_strconcat(item->place, ".attributes.", name, NULL);
        read_attribute(draft, tl_draft_attribute(draft, item, name, place), json);
        if (tl_draft_hopeless(draft))
            return;
    }
}

static void
read_templates(TlModelDraft *draft, json_t *templates)
{
    g_autofree char *path = g_strconcat(draft->file, ": templates", NULL);
    if (templates != NULL && !json_is_object(templates))
        tl_problem(draft->problems, path, "must be an object, with a key for each template's name");
    const char *name;
    json_t *json;
    json_object_foreach (templates, name, json) {
        if (json_is_string(json) && g_str_equal(name, "description"))
            continue;
        g_autofree char *place = g_strconcat(path, ".", name, NULL);
        g_autoptr(TlSettings) settings = tl_settings_open(json, place, draft->problems);
        read_item(draft, tl_draft_template(draft, name, place), settings, "extends");
    }
}

static void
read_element(TlModelDraft *draft, json_t *json, const char *place)
{
    g_autoptr(TlSettings) settings = tl_settings_open(json, place, draft->problems);
    const char *path = tl_settings_require(settings, "path") ? tl_settings_string(settings, "path", NULL) : NULL;
    TlDraftItem *item = path != NULL ? tl_draft_element(draft, tl_text(path), place) : NULL;
    TlDraftItem unused = {0};
    if (item != NULL && item->place != NULL)
        tl_settings_problem(settings, "path", "\"%s\" is also the path of %s; list each element once", path,
                            item->place);
    if (item == NULL || item->place != NULL)
        item = &unused;
    item->place = tl_draft_place(draft, place);
    item->id = read_text(draft, settings, "id");
    read_item(draft, item, settings, "template");
}

void
tl_draft_read_json(TlModelDraft *draft, GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) root = tl_json_parse(bytes, draft->file, &error);
    if (root == NULL) {
        tl_problem(draft->problems, "assets", "%s", error->message);
        return;
    }
    g_autoptr(TlSettings) settings = tl_settings_open(root, draft->file, draft->problems);
    tl_settings_json(settings, "$schema");
    g_autofree char *units_path = g_strconcat(draft->file, ": units", NULL);
    draft->units = tl_units_new(tl_settings_json(settings, "units"), units_path, draft->problems);
    read_templates(draft, tl_settings_json(settings, "templates"));
    draft->labels = draft->templates->len == 0;

    json_t *elements = tl_settings_json(settings, "elements");
    if (json_is_object(root) && !json_is_array(elements))
        tl_settings_problem(settings, NULL, "a model needs \"elements\", such as [{\"path\": \"North/P101\"}]");
    for (size_t i = 0; i < json_array_size(elements) && !tl_draft_hopeless(draft); i++) {
        g_autofree char *place = g_strdup_printf("%s: elements[%zu]", draft->file, i);
        read_element(draft, json_array_get(elements, i), place);
    }
}
