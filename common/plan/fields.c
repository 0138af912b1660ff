#include "common/plan/fields.h"

#include "common/base/error.h"

const char *const tl_part_names[] = {"tag", "time", "value", "quality", "where", NULL};

static const char *const special_names[] = {"$name", "$value", "$key", "$time", "$file", NULL};

typedef struct {
    TlFields *fields;
    TlPart part;
    gboolean by_default;
} Binding;

static TlFieldTree *
tree_new(void)
{
    TlFieldTree *tree = g_new0(TlFieldTree, 1);
    tree->names = tl_names_new(TRUE);
    return tree;
}

static void
tree_free(TlFieldTree *tree)
{
    if (tree == NULL)
        return;
    for (guint32 i = 0; i < tl_names_count(tree->names); i++) {
        g_free(tree->branches[i].uses);
        tree_free(tree->branches[i].inside);
    }
    g_free(tree->branches);
    tl_names_free(tree->names);
    g_free(tree);
}

/* Names that differ only in case share a branch, since a message's own spelling must find them all. */
static TlFieldBranch *
tree_branch(TlFieldTree *tree, TlText name)
{
    guint32 number = tl_names_find(tree->names, name);
    if (number == TL_NONE) {
        number = tl_names_add(tree->names, name);
        tree->branches = g_renew(TlFieldBranch, tree->branches, number + 1);
        tree->branches[number] = (TlFieldBranch){0};
    }
    return &tree->branches[number];
}

static void
tree_add(TlFieldTree *tree, const char *name, TlFieldUse use)
{
    for (guint depth = 0; depth < TL_EACH_STEPS_MAX; depth++) {
        TlFieldBranch *whole = tree_branch(tree, tl_text(name));
        whole->uses = g_renew(TlFieldUse, whole->uses, whole->use_count + 1);
        whole->uses[whole->use_count++] = use;
        const char *dot = strchr(name, '.');
        if (dot == NULL)
            return;
        TlFieldBranch *first = tree_branch(tree, (TlText){name, (size_t)(dot - name)});
        tree = first->inside = first->inside != NULL ? first->inside : tree_new();
        name = dot + 1;
    }
}

/* As everywhere, "value" is the property that a token has by default. */
static GStrv
names_of_token(const char *name, gboolean joins)
{
    size_t length = strlen(name), property = strlen(".value");
    GStrv names = g_new0(char *, 3);
    names[0] = g_strndup(name, joins ? length - strlen(".*") : length);
    if (length > property && g_ascii_strcasecmp(name + length - property, ".value") == 0)
        names[1] = g_strndup(name, length - property);
    return names;
}

static gboolean
bind(void *user, const TlToken *token, TlBinding *binding, GError **error)
{
    const Binding *context = user;
    TlFields *fields = context->fields;
    if (token->uom != NULL)
        return tl_fail(error, TL_ERROR_INVALID, "a source's field has no unit: give \"uom\" in the asset model");
    if (fields->input_count == TL_FIELD_INPUTS_MAX)
        return tl_fail(error, TL_ERROR_INVALID, "the fields hold more than the limit of %d tokens",
                       TL_FIELD_INPUTS_MAX);

    TlFieldInput input = {.part = context->part};
    for (guint i = 0; special_names[i] != NULL; i++)
        if (g_ascii_strcasecmp(token->name, special_names[i]) == 0)
            input.kind = TL_FIELD_ITEM_NAME + i;
    const char *nearest = token->name[0] == '$' ? tl_text_nearest(token->name, special_names) : NULL;
    if (input.kind == TL_FIELD_NAMED && nearest != NULL)
        return tl_fail(error, TL_ERROR_INVALID, "there is no [%s]; did you mean [%s]?", token->name, nearest);
    if (input.kind == TL_FIELD_NAMED) {
        input.joins = g_str_has_suffix(token->name, ".*");
        input.optional = context->by_default && context->part == TL_PART_QUALITY;
        input.names = context->by_default ? g_strdupv((GStrv)tl_part_aliases(context->part))
                                          : names_of_token(token->name, input.joins);
        for (guint rank = 0; input.names[rank] != NULL; rank++) {
            tree_add(fields->tree, input.names[rank], (TlFieldUse){(guint8)fields->input_count, (guint8)rank});
            g_ptr_array_add(fields->expected, input.names[rank]);
        }
    }
    *binding = (TlBinding){.input = fields->input_count, .type = TL_NULL, .rate = TL_PER_ROW};
    fields->reads_key |= input.kind == TL_FIELD_KEY;
    fields->inputs[fields->input_count++] = input;
    return TRUE;
}

static const char *
default_text(const TlFields *fields, TlPart part)
{
    static const char *const texts[TL_PARTS] = {"[tag]", "[time]", "[value]", "[quality]"};
    static const char *const wide_texts[TL_PARTS] = {"[$name]", "[time]", "[$value]"};
    return (fields->wide ? wide_texts : texts)[part];
}

static void
compile_part(TlFields *fields, TlSettings *settings, TlPart part)
{
    const char *key = tl_part_names[part];
    json_t *given = tl_settings_json(settings, key);
    const char *text = given != NULL ? json_string_value(given) : default_text(fields, part);
    fields->calculates[part] = part == TL_PART_WHERE || json_is_object(given);
    if (json_is_object(given)) {
        g_autoptr(TlSettings) inner = tl_settings_child(settings, key);
        text = tl_settings_require(inner, "expression") ? tl_settings_string(inner, "expression", NULL) : NULL;
    } else if (given != NULL && text == NULL) {
        tl_settings_problem(settings, key, "must be a value such as \"[%s]\", or {\"expression\": ...}", key);
    }
    if (text == NULL)
        return;

    Binding binding = {fields, part, given == NULL};
    TlLanguage language = {{bind, &binding}, fields->zone, NULL};
    g_autoptr(GError) error = NULL;
    fields->programs[part] = part == TL_PART_WHERE      ? tl_compile_condition(text, &language, &error)
                             : fields->calculates[part] ? tl_compile_expression(text, &language, &error)
                                                        : tl_compile_value(text, &language, &error);
    if (error != NULL)
        tl_settings_problem(settings, key, "%s", error->message);
    else if (part == TL_PART_VALUE && !fields->calculates[part] && strchr(text, '[') == NULL)
        tl_settings_problem(settings, key, "\"%s\" would be every reading's value; did you mean \"[%s]\"?", text, text);
}

static gboolean
add_steps(TlFields *fields, const char *path)
{
    gboolean optional = g_str_has_suffix(path, "?");
    g_autofree char *plain = g_strndup(path, strlen(path) - optional);
    g_auto(GStrv) names = g_strsplit(plain, ".", -1);
    if (fields->step_count + g_strv_length(names) + 2 > TL_EACH_STEPS_MAX)
        return FALSE;
    guint first = fields->step_count;
    for (char **name = names; *name != NULL; name++)
        if (**name != '\0')
            fields->steps[fields->step_count++] = (TlEachStep){g_strdup(*name), FALSE, optional};
    fields->step_count += fields->step_count == first;
    fields->steps[fields->step_count - 1].iterates = TRUE;
    return TRUE;
}

static void
parse_missing(TlFields *fields, TlSettings *source)
{
    g_auto(GStrv) texts = tl_settings_strings(source, "missing");
    if (texts == NULL)
        return;
    fields->missing = tl_names_new(FALSE);
    fields->missing_numbers = g_array_new(FALSE, FALSE, sizeof(TlValue));
    for (char **text = texts; *text != NULL; text++) {
        TlValue number;
        tl_names_add(fields->missing, tl_text(*text));
        if (tl_csv_number(&(TlCsvLayout){0}, tl_text(*text), &number))
            g_array_append_val(fields->missing_numbers, number);
    }
}

static void
parse_spellings(TlFields *fields, TlSettings *settings)
{
    static const char *const units[] = {"s",           "ms", "us", "ns", "seconds", "milliseconds", "microseconds",
                                        "nanoseconds", NULL};
    int unit = tl_settings_choice(settings, "time_unit", units, -1);
    if (unit >= 0)
        fields->time_digits = unit % 4 * 3;
    fields->quality_codes = tl_settings_choice(settings, "quality_codes",
                                               (const char *const[]){"opc_da", "opc_ua", NULL}, fields->quality_codes);
    const char *format = tl_settings_string(settings, "time_format", NULL);
    if (format == NULL)
        return;
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&fields->time_format, tl_date_pattern_free);
    if ((fields->time_format = tl_date_pattern_new(format, &error)) == NULL)
        tl_settings_problem(settings, "time_format", "%s", error->message);
}

static void
parse_shape(TlFields *fields, TlSettings *settings, gboolean for_records)
{
    g_auto(GStrv) each = tl_settings_strings(settings, "each");
    for (char **path = each; path != NULL && *path != NULL; path++)
        if (!add_steps(fields, *path))
            tl_settings_problem(settings, "each", "it goes deeper than the limit of %d steps", TL_EACH_STEPS_MAX - 2);
    parse_spellings(fields, settings);
    if (for_records)
        return;
    if ((fields->wide = tl_settings_boolean(settings, "wide", FALSE)))
        fields->steps[fields->step_count++].iterates = TRUE;
    for (TlPart part = 0; part < TL_PARTS; part++)
        compile_part(fields, settings, part);
}

TlFields *
tl_fields_parse(TlSettings *source, gboolean for_records, const TlZone *zone)
{
    TlFields *fields = g_new(TlFields, 1);
    *fields = (TlFields){.tree = tree_new(),
                         .expected = g_ptr_array_new(),
                         .zone = zone != NULL ? zone : tl_zone_utc(),
                         .time_digits = -1,
                         .quality_codes = TL_CODES_UNKNOWN};
    int preset = for_records ? -1 : tl_settings_choice(source, "preset", tl_preset_names, -1);
    json_t *given = tl_settings_json(source, "fields");
    g_autoptr(json_t) merged = preset >= 0 ? tl_preset_fields((guint)preset) : json_object();
    json_object_update(merged, given);

    g_autofree char *path = tl_settings_path(source, "fields");
    g_autoptr(TlSettings) settings =
        tl_settings_open(given == NULL || json_is_object(given) ? merged : given, path, source->problems);
    parse_shape(fields, settings, for_records);
    parse_spellings(fields, source);
    parse_missing(fields, source);
    g_ptr_array_add(fields->expected, NULL);
    return fields;
}

void
tl_fields_free(TlFields *fields)
{
    if (fields == NULL)
        return;
    for (TlPart part = 0; part < TL_PARTS; part++)
        g_clear_pointer(&fields->programs[part], tl_program_free);
    for (guint i = 0; i < fields->input_count; i++)
        g_strfreev(fields->inputs[i].names);
    for (guint i = 0; i < fields->step_count; i++)
        g_free(fields->steps[i].name);
    tree_free(fields->tree);
    g_ptr_array_unref(fields->expected);
    g_clear_pointer(&fields->time_format, tl_date_pattern_free);
    g_clear_pointer(&fields->missing, tl_names_free);
    g_clear_pointer(&fields->missing_numbers, g_array_unref);
    g_free(fields);
}
