#include "common/plan/compile_mapping.h"

#include "common/plan/key.h"

TlMapped *
tl_mapping_add(TlMappingDraft *draft, const char *name, TlTerm term, const char *path, const char *text)
{
    TlMapped value = {{.name = name, .type = term.type, .nullable = TRUE}, term, path, text};
    g_array_append_val(draft->values, value);
    return tl_mapping_value(draft, draft->values->len - 1);
}

static gboolean
reads_measurement(const TlCompiler *compiler, const TlTerm *term)
{
    guint count;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++) {
        const TlInput *input = tl_compiler_input(compiler, inputs[i]);
        if (input->rate == TL_PER_ROW && tl_type_is_real(input->type))
            return TRUE;
    }
    return FALSE;
}

/* Whether a mixture looks like a number with its unit or a stray space, rather than like a label. */
static gboolean
is_glued_number(const char *text)
{
    return g_regex_match_simple("^\\s*\\[[^][]+\\](\\s*\\[[^][]+\\.uom\\]|[^][]{0,8})\\s*$", text, G_REGEX_CASELESS, 0);
}

static gboolean
can_convert(TlType from, TlType to)
{
    if (from == TL_NULL || tl_type_is_text(from) || tl_type_is_text(to))
        return TRUE;
    return !(from == TL_BOOLEAN && tl_type_is_time(to)) && !(tl_type_is_time(from) && to == TL_BOOLEAN);
}

static void
check_type(TlCompiler *compiler, const TlMapped *value, gboolean declared)
{
    TlType type = value->column.type;
    const TlValue *constants = tl_compiler_constants(compiler, &value->term);
    TlValue literal = constants != NULL && value->term.rate == TL_PER_RUN ? constants[0] : TL_NULL_VALUE;
    gboolean mixture = value->text != NULL && value->term.program != NULL && value->term.type == TL_STRING &&
                       reads_measurement(compiler, &value->term);
    if (mixture && tl_type_is_number(type))
        tl_problem(
            compiler->problems, value->path,
            "\"%s\" mixes a number with text, which makes it text and no %s; keep the token alone here, and give "
            "the rest a column of its own",
            value->text, tl_type_name(type));
    else if (mixture && !declared && is_glued_number(value->text))
        tl_problem_warn(
            compiler->problems, value->path,
            "\"%s\" is text, because it mixes a number with more; keep the token alone to write a number, or "
            "set \"type\": \"string\"",
            value->text);
    else if (!can_convert(value->term.type, type))
        tl_problem(compiler->problems, value->path, "a %s does not convert to a %s", tl_type_name(value->term.type),
                   tl_type_name(type));
    else if (declared && !tl_value_convert(&literal, type, compiler->plan->zone, compiler->plan->arena))
        tl_problem(compiler->problems, value->path, "\"%s\" is no %s; a token goes in brackets, as in [a1]",
                   value->text, tl_type_name(type));
}

static void
compile_column(TlMappingDraft *draft, json_t *json, const char *place)
{
    TlCompiler *compiler = draft->compiler;
    g_autoptr(TlSettings) settings = tl_settings_open(json, place, compiler->problems);
    if (!json_is_object(json))
        return;
    const char *name = tl_settings_require(settings, "name") ? tl_settings_string(settings, "name", NULL) : NULL;
    if (name != NULL && *name == '\0')
        tl_settings_problem(settings, "name", "a column's name cannot be empty");
    const char *text = tl_settings_require(settings, "value") ? tl_settings_string(settings, "value", NULL) : NULL;
    const char *path = tl_compiler_printf(compiler, "%s.value", place);
    TlMapped *value =
        tl_mapping_add(draft, name != NULL ? name : place, tl_compiler_value(compiler, text, path), path, text);

    json_t *type = tl_settings_json(settings, "type");
    g_autofree char *type_path = tl_settings_path(settings, "type");
    gboolean declared = type != NULL && tl_compiler_type(compiler, type, type_path, &value->column.type);
    value->column.index = tl_settings_boolean(settings, "index", FALSE);
    value->column.key = tl_settings_boolean(settings, "key", FALSE);
    value->column.nullable = tl_settings_boolean(settings, "nullable", TRUE) && !value->column.key;
    check_type(compiler, value, declared);
}

static void
compile_columns(TlMappingDraft *draft, json_t *columns)
{
    TlCompiler *compiler = draft->compiler;
    if (!json_is_array(columns) || json_array_size(columns) > TL_COLUMNS_MAX) {
        tl_problem(compiler->problems, "mapping.columns",
                   "must be an array of at most %d objects such as {\"name\": \"flow\", \"value\": \"[a1]\"}",
                   TL_COLUMNS_MAX);
        return;
    }
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    size_t i;
    json_t *column;
    json_array_foreach (columns, i, column) {
        const char *place = tl_compiler_printf(compiler, "mapping.columns[%zu]", i);
        compile_column(draft, column, place);
        const char *name = json_string_value(json_object_get(column, "name"));
        guint32 before = tl_names_count(names);
        if (name != NULL && tl_names_add(names, tl_text(name)) < before)
            tl_problem(compiler->problems, tl_compiler_printf(compiler, "%s.name", place),
                       "an earlier column is called \"%s\" too; rename one", name);
    }
}

static void
add_token(TlMappingDraft *list, const char *name, const char *key, const char *property)
{
    TlCompiler *compiler = list->compiler;
    if (tl_scope_find(compiler, name) >= 0)
        return;
    const char *token = tl_compiler_printf(compiler, "%s.%s", key, property);
    tl_mapping_add(list, name, tl_compiler_reference(compiler, token, "mapping"), "mapping",
                   tl_compiler_printf(compiler, "[%s]", token));
}

/* For a column that no slot gives, whose name a slot may have taken. */
static void
add_extra(TlMappingDraft *list, const char *name, const char *key, const char *property)
{
    while (json_object_get(list->compiler->pattern, name) != NULL)
        name = tl_compiler_printf(list->compiler, "row_%s", name);
    add_token(list, name, key, property);
}

static void
list_pattern(TlMappingDraft *list)
{
    TlCompiler *compiler = list->compiler;
    const TlMatches *matches = compiler->plan->matches;
    add_extra(list, "time", "scope", "gmttime");
    if (compiler->has_frames) {
        add_extra(list, "endtime", "tf1", "endtime");
        add_extra(list, "duration", "tf1", "duration");
    }
    for (guint number = 0; number < matches->slot_count; number++) {
        const TlSlot *slot = &matches->slots[number];
        if (slot->all)
            continue;
        if (slot->wildcard)
            add_extra(list, tl_compiler_printf(compiler, "%s_name", slot->key), slot->key, "name");
        add_token(list, slot->key, slot->key, slot->kind == TL_SLOT_ELEMENT ? "path" : "value");
    }
}

static void
add_known(TlMappingDraft *draft, const TlKnownColumn *column)
{
    TlTerm term = tl_compiler_term_of(draft->compiler, column->input);
    term.sparse = TRUE;
    tl_mapping_add(draft, column->name, term, "mapping", tl_compiler_printf(draft->compiler, "[%s]", column->name));
}

GArray *
tl_mapping_list_incoming(TlCompiler *compiler)
{
    TlMappingDraft list = {.compiler = compiler, .values = g_array_new(FALSE, FALSE, sizeof(TlMapped))};
    if (tl_compiler_has_matches(compiler))
        list_pattern(&list);
    for (guint i = 0; i < compiler->columns->len; i++)
        add_known(&list, tl_compiler_column(compiler, i));
    return list.values;
}

static void
write_everything(TlMappingDraft *draft)
{
    TlCompiler *compiler = draft->compiler;
    if (compiler->open->len == 0) {
        g_array_unref(draft->values);
        draft->values = tl_mapping_list_incoming(compiler);
        return;
    }
    if (tl_compiler_has_matches(compiler))
        list_pattern(draft);
    draft->mapping->rest = TL_REST_ALL;
}

gboolean
tl_mapping_writes(const TlMappingDraft *draft, const TlKnownColumn *column)
{
    guint original = tl_compiler_original(draft->compiler, column->input);
    for (guint i = 0; i < draft->values->len; i++) {
        const TlMapped *value = tl_mapping_value(draft, i);
        if (g_ascii_strcasecmp(value->column.name, column->name) == 0 ||
            (value->term.program == NULL && tl_compiler_original(draft->compiler, value->term.input) == original))
            return TRUE;
    }
    return FALSE;
}

static void
add_pinned(TlMappingDraft *draft)
{
    TlCompiler *compiler = draft->compiler;
    for (guint i = 0; i < compiler->columns->len; i++)
        if (tl_compiler_column(compiler, i)->pinned && !tl_mapping_writes(draft, tl_compiler_column(compiler, i)))
            add_known(draft, tl_compiler_column(compiler, i));
    if (compiler->pins_unknown)
        draft->mapping->rest = TL_REST_PINNED;
}

static void
compile_shape(TlMappingDraft *draft, TlSettings *settings)
{
    json_t *columns = tl_settings_json(settings, "columns");
    json_t *document = tl_settings_json(settings, "document");
    json_t *write_back = tl_settings_json(settings, "write_back");
    json_t *automap = tl_settings_json(settings, "automap");
    if (tl_json_says(automap, FALSE))
        automap = NULL;
    if ((columns != NULL || automap != NULL) + (document != NULL) + (write_back != NULL) > 1)
        tl_settings_problem(settings, NULL,
                            "give only one of \"columns\" (or \"automap\"), \"document\" and \"write_back\"");
    if (tl_settings_json(settings, "key") != NULL && document == NULL)
        tl_settings_problem(settings, "key", "is for a \"document\"; mark columns with \"key\": true");

    if (document != NULL) {
        tl_compile_document(draft, settings);
    } else if (write_back != NULL) {
        tl_compile_write_back(draft, write_back);
    } else if (columns == NULL && automap == NULL) {
        write_everything(draft);
    } else {
        if (columns != NULL)
            compile_columns(draft, columns);
        if (automap != NULL)
            tl_compile_automap(draft, automap);
        else
            add_pinned(draft);
        if (automap == NULL && json_is_array(columns) && json_array_size(columns) == 0 && draft->values->len == 0)
            tl_settings_problem(settings, "columns",
                                "is empty; add a column, or leave \"columns\" out to write them all");
    }
}

static const TlSchema *
make_schema(const TlMappingDraft *draft)
{
    static const TlColumn written[] = {
        [TL_WRITTEN_TAG] = {.name = "tag", .type = TL_STRING, .key = TRUE},
        [TL_WRITTEN_TIME] = {.name = "time", .type = TL_TIMESTAMP, .key = TRUE},
        [TL_WRITTEN_VALUE] = {.name = "value", .type = TL_NULL, .nullable = TRUE},
        [TL_WRITTEN_QUALITY] = {.name = "quality", .type = TL_STRING},
    };
    static const TlSchema readings = {written, G_N_ELEMENTS(written), FALSE};
    if (draft->mapping->kind == TL_MAP_WRITE_BACK)
        return &readings;
    if (draft->mapping->rest != TL_REST_NONE)
        return NULL;

    gboolean document = draft->mapping->kind == TL_MAP_DOCUMENT;
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(TlColumn));
    if (document)
        g_array_append_vals(columns, &(TlColumn){.name = "document", .type = TL_JSON}, 1);
    for (guint i = 0; i < draft->values->len; i++)
        if (!document || tl_mapping_value(draft, i)->column.key)
            g_array_append_val(columns, tl_mapping_value(draft, i)->column);
    TlSchema *schema = tl_compiler_alloc(draft->compiler, sizeof *schema);
    *schema = (TlSchema){tl_compiler_keep_array(draft->compiler, columns), columns->len, document};
    return schema;
}

static void
find_time_column(const TlMappingDraft *draft)
{
    TlPlan *plan = draft->compiler->plan;
    plan->time_column = plan->writes_back && plan->matches != NULL ? TL_WRITTEN_TIME : -1;
    for (guint i = 0; draft->mapping->kind == TL_MAP_COLUMNS && i < draft->values->len; i++) {
        const TlMapped *value = tl_mapping_value(draft, i);
        const TlInput *input =
            tl_compiler_input(draft->compiler, tl_compiler_original(draft->compiler, value->term.input));
        if (value->term.program != NULL || input->kind != TL_INPUT_ROW_TIME)
            continue;
        gboolean as_milliseconds = input->type == TL_TIMESTAMP && value->column.type == TL_INT64;
        if (value->column.type == input->type || as_milliseconds) {
            plan->time_column = (int)i;
            plan->time_form = as_milliseconds ? TL_AS_UTCMSEC : input->form;
            return;
        }
    }
}

void
tl_compile_mapping(TlCompiler *compiler, json_t *json)
{
    TlMapping *mapping = tl_compiler_alloc(compiler, sizeof *mapping);
    compiler->plan->mapping = mapping;
    TlMappingDraft draft = {
        .compiler = compiler, .mapping = mapping, .values = g_array_new(FALSE, FALSE, sizeof(TlMapped))};
    g_autoptr(TlSettings) settings = tl_settings_open(json, "mapping", compiler->problems);
    tl_compile_target(&draft, settings);
    compile_shape(&draft, settings);
    if (compiler->problems->errors->len == compiler->earlier_errors)
        tl_choose_key(&draft);
    find_time_column(&draft);
    compiler->plan->schema = make_schema(&draft);
    mapping->values = tl_compiler_keep_array(compiler, draft.values);
    mapping->count = draft.values->len;
    g_array_unref(draft.values);
}
