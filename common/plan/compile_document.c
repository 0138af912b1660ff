/* The mapping's "document": its strings become values, and all the JSON between them fixed text. */
#include "common/codec/json_writer.h"
#include "common/plan/compile_mapping.h"

typedef struct {
    TlMappingDraft *draft;
    GString *text;     /* Since the last value. */
    GArray *fragments; /* TlText */
    GString *name;     /* The path to here. */
} Walk;

static void
end_fragment(Walk *self)
{
    TlText fragment = {tl_arena_copy(self->draft->compiler->plan->arena, self->text->str, self->text->len),
                       self->text->len};
    g_array_append_val(self->fragments, fragment);
    g_string_truncate(self->text, 0);
}

static void
add_leaf(Walk *self, const char *text)
{
    TlCompiler *compiler = self->draft->compiler;
    const char *name = tl_compiler_printf(compiler, "%s", self->name->str);
    const char *path = tl_compiler_printf(compiler, "mapping.document.%s", name);
    end_fragment(self);
    tl_mapping_add(self->draft, name, tl_compiler_value(compiler, text, path), path, text);
}

static void
start_member(Walk *self, const char *key, gboolean first)
{
    if (!first)
        g_string_append_c(self->text, ',');
    tl_json_append_string(self->text, tl_text(key));
    g_string_append_c(self->text, ':');
}

static void walk(Walk *self, json_t *json);

/* Leaves the object open. */
static void
walk_members(Walk *self, json_t *object)
{
    size_t length = self->name->len;
    gboolean first = TRUE;
    const char *key;
    json_t *member;
    g_string_append_c(self->text, '{');
    json_object_foreach (object, key, member) {
        start_member(self, key, first);
        g_string_append_printf(g_string_truncate(self->name, length), "%s%s", length > 0 ? "." : "", key);
        walk(self, member);
        first = FALSE;
    }
}

static void
walk_array(Walk *self, json_t *array)
{
    size_t length = self->name->len;
    size_t i;
    json_t *element;
    g_string_append_c(self->text, '[');
    json_array_foreach (array, i, element) {
        if (i > 0)
            g_string_append_c(self->text, ',');
        g_string_append_printf(g_string_truncate(self->name, length), "[%zu]", i);
        walk(self, element);
    }
    g_string_append_c(self->text, ']');
}

static void
walk(Walk *self, json_t *json)
{
    if (json_is_object(json)) {
        walk_members(self, json);
        g_string_append_c(self->text, '}');
    } else if (json_is_array(json)) {
        walk_array(self, json);
    } else if (json_is_string(json)) {
        add_leaf(self, json_string_value(json));
    } else {
        tl_json_append_value(self->text, tl_value_from_jansson(json));
    }
}

static void
add_pinned_members(Walk *self, const json_t *document)
{
    TlCompiler *compiler = self->draft->compiler;
    gboolean first = json_object_size(document) == 0;
    for (guint i = 0; i < compiler->columns->len; i++) {
        const TlKnownColumn *column = tl_compiler_column(compiler, i);
        if (!column->pinned || json_object_get(document, column->name) != NULL ||
            tl_mapping_writes(self->draft, column))
            continue;
        start_member(self, column->name, first);
        end_fragment(self);
        tl_mapping_add(self->draft, column->name, tl_compiler_term_of(compiler, column->input), "mapping", NULL);
        first = FALSE;
    }
    if (compiler->pins_unknown)
        tl_problem(compiler->problems, "mapping.document",
                   "cannot hold pinned columns that only the data names; list them in pin_columns, without \"invert\"");
}

static void
compile_key(TlMappingDraft *draft, json_t *key)
{
    TlCompiler *compiler = draft->compiler;
    if (key != NULL && json_object_size(key) == 0)
        tl_problem(compiler->problems, "mapping.key", "must be an object of values, such as {\"pump\": \"[e1.path]\"}");
    const char *name;
    json_t *json;
    json_object_foreach (key, name, json) {
        const char *path = tl_compiler_printf(compiler, "mapping.key.%s", name);
        const char *text = json_string_value(json);
        if (text == NULL)
            tl_problem(compiler->problems, path, "must be a value in a string, such as \"[e1.path]\"");
        TlMapped *value = tl_mapping_add(draft, name, tl_compiler_value(compiler, text, path), path, text);
        value->column.key = TRUE;
        value->column.nullable = FALSE;
    }
}

void
tl_compile_document(TlMappingDraft *draft, TlSettings *settings)
{
    json_t *document = tl_settings_json(settings, "document");
    if (!json_is_object(document)) {
        tl_settings_problem(settings, "document", "must be a JSON object, whose strings are values");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GArray) fragments = g_array_new(FALSE, FALSE, sizeof(TlText));
    Walk self = {draft, text, fragments, name};
    walk_members(&self, document);
    add_pinned_members(&self, document);
    g_string_append_c(text, '}');
    end_fragment(&self);
    if (draft->values->len > TL_COLUMNS_MAX)
        tl_settings_problem(settings, "document", "has more values than the limit of %d", TL_COLUMNS_MAX);

    draft->mapping->kind = TL_MAP_DOCUMENT;
    draft->mapping->fragments = tl_compiler_keep_array(draft->compiler, fragments);
    draft->mapping->leaf_count = draft->values->len;
    compile_key(draft, tl_settings_json(settings, "key"));
}
