/* Reads a model written as JSON. As one tree it would take ten times the file's size, so the file is parsed onto a
 * tape, and each element is a tree only while it is read. */
#include "common/codec/json_reader.h"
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
    if (json_is_object(json) || json_is_array(json))
        tl_settings_problem(settings, "value", "a static value is a number, text, true, false or null");
    return json != NULL ? tl_value_keep(tl_value_from_jansson(json), draft->arena) : TL_ABSENT_VALUE;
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

static gboolean
holds_nul(TlText text)
{
    return memchr(text.data, '\0', text.length) != NULL;
}

static json_t *make_tree(TlJson json, const guint64 *left_empty);

static json_t *
make_container(TlJson json, const guint64 *left_empty)
{
    TlJsonItems items = tl_json_items(json);
    g_autoptr(json_t) tree = items.named ? json_object() : json_array();
    for (size_t count = 1; json.word != left_empty && tl_json_next(&items); count++) {
        json_t *item = make_tree(items.value, left_empty);
        if (items.named)
            json_object_setn_new_nocheck(tree, items.name.data, items.name.length, item);
        else
            json_array_append_new(tree, item);
        if (item == NULL || (items.named && (json_object_size(tree) != count || holds_nul(items.name))))
            return NULL;
    }
    return g_steal_pointer(&tree);
}

/* NULL for what tl_json_parse refuses too: a repeated key, a NUL, or an integer beyond int64. */
static json_t *
make_tree(TlJson json, const guint64 *left_empty)
{
    if (tl_json_is_container(json))
        return make_container(json, left_empty);
    TlValue value = tl_json_value(json, NULL);
    if (tl_json_kind(json) == TL_JSON_UNSIGNED || (value.type == TL_STRING && holds_nul(tl_value_text(value))))
        return NULL;
    return tl_value_to_jansson(value);
}

static gboolean
read_elements(TlModelDraft *draft, TlJson elements)
{
    g_autoptr(GString) place = g_string_new(draft->file);
    size_t start = g_string_append(place, ": elements[")->len;
    TlJsonItems items = tl_json_items(elements);
    for (gint64 i = 0; !tl_draft_hopeless(draft) && tl_json_next(&items); i++) {
        g_autoptr(json_t) element = make_tree(items.value, NULL);
        if (element == NULL)
            return FALSE;
        tl_value_append(g_string_truncate(place, start), tl_int64(i));
        read_element(draft, element, g_string_append_c(place, ']')->str);
    }
    return TRUE;
}

/* FALSE where make_tree fails. */
static gboolean
read_model(TlModelDraft *draft, TlJson json)
{
    TlJson elements = tl_json_member(json, tl_text("elements"));
    g_autoptr(json_t) root = make_tree(json, elements.word);
    if (root == NULL)
        return FALSE;
    g_autoptr(TlSettings) settings = tl_settings_open(root, draft->file, draft->problems);
    tl_settings_json(settings, "$schema");
    g_autofree char *units_path = g_strconcat(draft->file, ": units", NULL);
    draft->units = tl_units_new(tl_settings_json(settings, "units"), units_path, draft->problems);
    read_templates(draft, tl_settings_json(settings, "templates"));
    draft->labels = draft->templates->len == 0;

    if (json_is_array(tl_settings_json(settings, "elements")))
        return read_elements(draft, elements);
    if (json_is_object(root))
        tl_settings_problem(settings, NULL, "a model needs \"elements\", such as [{\"path\": \"North/P101\"}]");
    return TRUE;
}

void
tl_draft_read_json(TlModelDraft *draft, GBytes *bytes)
{
    TlText text = tl_json_file_text(bytes);
    char *padded = memcpy(g_malloc0(text.length + TL_JSON_PADDING), text.data, text.length);
    TlJsonParser *parser = tl_json_parser_new(TL_JSON_DEPTH_MAX);
    TlJsonTape tape;
    const char *problem = tl_json_parser_run(parser, padded, text.length, &tape);
    g_free(padded);
    gboolean read = problem == NULL && read_model(draft, (TlJson){tape.words + 1, &tape});
    tl_json_parser_free(parser);
    if (read)
        return;

    /* A tape knows no lines and columns, so the slower parser finds the place. */
    g_autoptr(GError) error = NULL;
    json_decref(tl_json_parse(bytes, draft->file, &error));
    if (error != NULL)
        tl_problem(draft->problems, "assets", "%s", error->message);
    else
        tl_problem(draft->problems, "assets", "%s is no model: %s", draft->file, problem);
}
