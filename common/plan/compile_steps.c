#include "common/plan/compile_steps.h"

#include "common/base/hint.h"

const char *const tl_step_names[] = {"add_column",  "transform_column", "filter",      "rename_column",
                                     "change_type", "remove_columns",   "pin_columns", "split_column",
                                     "parse_json",  "parse_gps",        "transpose",   "lookup",
                                     NULL};

gboolean
tl_step_picks(const TlStep *step, const char *name)
{
    for (guint i = 0; i < step->count; i++)
        if (g_ascii_strcasecmp(step->names[i], name) == 0)
            return !step->invert;
    return step->invert;
}

void
tl_step_allocate(TlCompiler *compiler, TlStep *step, guint count)
{
    step->count = count;
    step->names = tl_compiler_alloc(compiler, count * sizeof *step->names);
    step->types = tl_compiler_alloc(compiler, count * sizeof *step->types);
    step->sources = tl_compiler_alloc(compiler, count * sizeof *step->sources);
}

/* Never NULL. A name written as a token, in brackets, means the same. */
static const char *
bare_name(TlCompiler *compiler, const char *name)
{
    size_t length = strlen(name);
    gboolean bracketed = length > 2 && name[0] == '[' && strchr(name, ']') == name + length - 1;
    const char *bare = bracketed ? tl_compiler_printf(compiler, "%.*s", (int)length - 2, name + 1)
                                 : tl_compiler_printf(compiler, "%s", name);
    int known = tl_scope_find(compiler, bare);
    return known >= 0 ? tl_compiler_column(compiler, (guint)known)->name : bare;
}

static const char *
read_name(TlSettings *settings, const char *key)
{
    const char *name = tl_settings_require(settings, key) ? tl_settings_string(settings, key, NULL) : NULL;
    if (name != NULL && *name == '\0')
        tl_settings_problem(settings, key, "a column's name cannot be empty");
    return name != NULL && *name != '\0' ? name : NULL;
}

static const char *
read_reference(TlCompiler *compiler, TlSettings *settings, const char *key, TlTerm *term)
{
    const char *name = read_name(settings, key);
    const char *bare = name != NULL ? bare_name(compiler, name) : NULL;
    g_autofree char *path = tl_settings_path(settings, key);
    *term = tl_compiler_reference(compiler, bare, path);
    return bare != NULL ? bare : "";
}

void
tl_step_read_column(TlCompiler *compiler, TlSettings *settings, const char *key, TlStep *step)
{
    step->column = read_reference(compiler, settings, key, &step->term);
}

static TlTerm
read_expression(TlCompiler *compiler, TlSettings *settings)
{
    const char *key = "expression";
    const char *text = tl_settings_require(settings, key) ? tl_settings_string(settings, key, NULL) : NULL;
    g_autofree char *path = tl_settings_path(settings, key);
    return tl_compiler_expression(compiler, text, path);
}

/* Records that a column holds a term's values. */
static void
derive(TlCompiler *compiler, guint input, const TlTerm *term, gboolean calculated)
{
    TlTerm *kept = tl_compiler_alloc(compiler, sizeof *kept);
    *kept = *term;
    tl_compiler_input(compiler, input)->rate = term->rate;
    tl_compiler_input(compiler, input)->constants = tl_compiler_constants(compiler, term);
    tl_compiler_lineage(compiler, input)->term = kept;
    tl_compiler_lineage(compiler, input)->calculated = calculated;
}

static gboolean
is_calculated(const TlCompiler *compiler, const TlTerm *reference)
{
    return tl_compiler_lineage(compiler, reference->input)->calculated;
}

/* Takes a column out of the scope, unless it is pinned, and gives the position for those that replace it. */
static guint
vacate(TlCompiler *compiler, const char *name)
{
    int known = tl_scope_find(compiler, name);
    if (known < 0)
        return compiler->columns->len;
    if (tl_compiler_column(compiler, (guint)known)->pinned)
        return (guint)known + 1;
    g_array_remove_index(compiler->columns, (guint)known);
    return (guint)known;
}

static void
compile_add_column(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    step->column = read_name(settings, "add_column");
    step->term = read_expression(compiler, settings);
    if (step->column == NULL)
        return;
    int known = tl_scope_find(compiler, step->column);
    if (known >= 0)
        tl_settings_problem(settings, "add_column",
                            "there is a column \"%s\" already; choose another name, or use transform_column",
                            tl_compiler_column(compiler, (guint)known)->name);
    else if (!compiler->regrouped && json_object_get(compiler->pattern, step->column) != NULL)
        tl_settings_problem(settings, "add_column", "\"%s\" is the key of a slot; choose another name", step->column);
    derive(compiler, tl_scope_set(compiler, step->column, step->term.type), &step->term, TRUE);
}

static void
compile_transform_column(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    tl_step_read_column(compiler, settings, "transform_column", step);
    step->term = read_expression(compiler, settings);
    derive(compiler, tl_scope_set(compiler, step->column, step->term.type), &step->term, TRUE);
}

static void
compile_filter(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    g_autofree char *path = tl_settings_path(settings, "filter");
    step->term = tl_compiler_condition(compiler, tl_settings_string(settings, "filter", NULL), path);
}

static void
compile_rename_column(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    tl_step_read_column(compiler, settings, "rename_column", step);
    tl_step_allocate(compiler, step, 1);
    const char *to = step->names[0] = read_name(settings, "to");
    if (to == NULL)
        return;
    int old = tl_scope_find(compiler, step->column);
    int taken = tl_scope_find(compiler, to);
    if (taken >= 0 && taken != old)
        tl_settings_problem(settings, "to", "there is a column \"%s\" already; remove it first", to);
    else if (old >= 0)
        tl_compiler_column(compiler, (guint)old)->name = to;
    derive(compiler, tl_scope_set(compiler, to, step->term.type), &step->term, is_calculated(compiler, &step->term));
}

static void
compile_change_type(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    json_t *types = tl_settings_json(settings, "change_type");
    if (!json_is_object(types))
        tl_settings_problem(settings, "change_type", "must be an object such as {\"Flow\": \"double\"}");
    tl_step_allocate(compiler, step, (guint)json_object_size(types));
    guint i = 0;
    const char *name;
    json_t *type;
    json_object_foreach (types, name, type) {
        g_autofree char *path = g_strdup_printf("%s.change_type.%s", step->path, name);
        step->names[i] = bare_name(compiler, name);
        step->sources[i] = tl_compiler_reference(compiler, step->names[i], path);
        tl_compiler_type(compiler, type, path, &step->types[i]);
        guint input = tl_scope_set(compiler, step->names[i], step->types[i]);
        tl_compiler_lineage(compiler, input)->calculated = is_calculated(compiler, &step->sources[i]);
        i++;
    }
}

static void
read_column_list(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    const char *key = tl_step_names[step->kind];
    g_auto(GStrv) names = tl_settings_strings(settings, key);
    step->invert = tl_settings_boolean(settings, "invert", FALSE);
    tl_step_allocate(compiler, step, names != NULL ? g_strv_length(names) : 0);
    for (guint i = 0; names != NULL && i < step->count; i++) {
        g_autofree char *path = g_strdup_printf("%s.%s[%u]", step->path, key, i);
        step->names[i] = bare_name(compiler, names[i]);
        step->sources[i] = tl_compiler_reference(compiler, step->names[i], path);
    }
}

/* Makes known columns of those that a step lists, be they slots or fields of a record. */
static void
declare_listed(TlCompiler *compiler, const TlStep *step)
{
    for (guint i = 0; i < step->count; i++)
        if (tl_scope_find(compiler, step->names[i]) < 0)
            derive(compiler, tl_scope_set(compiler, step->names[i], step->sources[i].type), &step->sources[i], FALSE);
}

static void
compile_remove_columns(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    read_column_list(compiler, settings, step);
    if (step->invert) {
        declare_listed(compiler, step);
        if (!compiler->pins_unknown)
            g_ptr_array_set_size(compiler->open, 0);
    }
    for (guint i = compiler->columns->len; i-- > 0;)
        if (!tl_compiler_column(compiler, i)->pinned && tl_step_picks(step, tl_compiler_column(compiler, i)->name))
            g_array_remove_index(compiler->columns, i);
}

static void
compile_pin_columns(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    read_column_list(compiler, settings, step);
    if (step->invert)
        compiler->pins_unknown = compiler->pins_unknown || compiler->open->len > 0;
    else
        declare_listed(compiler, step);
    for (guint i = 0; i < compiler->columns->len; i++)
        if (tl_step_picks(step, tl_compiler_column(compiler, i)->name))
            tl_compiler_column(compiler, i)->pinned = TRUE;
}

static void
replace_in_scope(TlCompiler *compiler, const TlStep *step)
{
    gboolean calculated = is_calculated(compiler, &step->term);
    guint position = vacate(compiler, step->column);
    for (guint i = 0; i < step->count; i++) {
        guint before = compiler->columns->len;
        guint input = tl_scope_insert(compiler, position, step->names[i], step->types[i]);
        tl_compiler_lineage(compiler, input)->calculated = calculated;
        position += compiler->columns->len - before;
    }
}

static const char *
read_delimiter(TlSettings *settings, const char *fallback)
{
    static const char *const words[] = {"comma", "semicolon", "colon", "space", "tab", "equals", NULL};
    static const char *const marks[] = {",", ";", ":", " ", "\t", "="};
    const char *delimiter = tl_settings_string(settings, "delimiter", fallback);
    if (*delimiter == '\0') {
        tl_settings_problem(settings, "delimiter", "cannot be empty");
        return fallback;
    }
    for (guint i = 0; words[i] != NULL; i++)
        if (strcmp(words[i], delimiter) == 0)
            return marks[i];
    return delimiter;
}

static void
need_order(TlCompiler *compiler, const TlStep *step)
{
    if (compiler->plan->sequential == NULL)
        compiler->plan->sequential = step->path;
}

static void
compile_split_column(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    static const char *const ways[] = {"delimiter", "character_to_digits", "digits_to_characters", "characters", NULL};
    static const char *const keeps[] = {"repeat", "leftmost", "rightmost", NULL};
    tl_step_read_column(compiler, settings, "split_column", step);
    TlSplitStep *split = &step->split;
    split->by = tl_settings_choice(settings, "by", ways, TL_SPLIT_DELIMITER);
    split->keep = tl_settings_choice(settings, "keep", keeps, TL_KEEP_REPEAT);
    split->delimiter = read_delimiter(settings, ",");
    split->characters = (guint)tl_settings_integer(settings, "characters", 1, 1, TL_MESSAGE_MAX);
    split->sample = (guint)tl_settings_integer(settings, "sample", 1000, 1, TL_LOOKUP_ROWS_MAX);
    split->pieces = (guint)tl_settings_integer(settings, "pieces", 0, 1, TL_COLUMNS_MAX);
    if (split->keep != TL_KEEP_REPEAT)
        split->pieces = 1;

    tl_step_allocate(compiler, step, split->pieces);
    for (guint i = 0; i < step->count; i++) {
        step->names[i] = tl_compiler_printf(compiler, "%s.%u", step->column, i + 1);
        step->types[i] = TL_STRING;
    }
    replace_in_scope(compiler, step);
    if (split->pieces == 0) {
        g_ptr_array_add(compiler->open, (char *)tl_compiler_printf(compiler, "%s.", step->column));
        need_order(compiler, step);
    }
}

static void
compile_parse_json(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    tl_step_read_column(compiler, settings, "parse_json", step);
    step->json.delimiter = read_delimiter(settings, ".");
    step->json.prefix = tl_settings_boolean(settings, "prefix", FALSE);
    step->json.map_to_existing = tl_settings_boolean(settings, "map_to_existing", FALSE);
    vacate(compiler, step->column);
    if (step->json.map_to_existing)
        tl_scope_forget_values(compiler);
    g_ptr_array_add(compiler->open, (char *)tl_compiler_printf(compiler, "%s%s", step->column, step->json.delimiter));
    if (!step->json.prefix)
        g_ptr_array_add(compiler->open, "");
}

static void
compile_parse_gps(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    static const char *const names[] = {"Latitude", "Longitude", "Altitude"};
    tl_step_read_column(compiler, settings, "parse_gps", step);
    const char *delimiter = read_delimiter(settings, ".");
    gboolean prefix = tl_settings_boolean(settings, "prefix", FALSE);
    guint count = tl_settings_boolean(settings, "altitude", FALSE) ? 3 : 2;
    tl_step_allocate(compiler, step, count);
    for (guint i = 0; i < count; i++) {
        step->names[i] = prefix ? tl_compiler_printf(compiler, "%s%s%s", step->column, delimiter, names[i]) : names[i];
        step->types[i] = TL_DOUBLE;
        if (tl_scope_find(compiler, step->names[i]) >= 0 && g_ascii_strcasecmp(step->names[i], step->column) != 0)
            tl_settings_problem(settings, "parse_gps", "there is a column \"%s\" already; set \"prefix\": true",
                                step->names[i]);
    }
    replace_in_scope(compiler, step);
}

static void
compile_transpose(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    tl_step_read_column(compiler, settings, "transpose", step);
    step->transpose.values = read_reference(compiler, settings, "values", &step->transpose.cells);
    step->transpose.descending = tl_settings_boolean(settings, "descending", FALSE);
    if (tl_settings_json(settings, "sort") != NULL) {
        TlTerm sort;
        step->transpose.sort = read_reference(compiler, settings, "sort", &sort);
        if (tl_compiler_input(compiler, sort.input)->kind < TL_INPUT_COLUMN)
            tl_settings_problem(settings, "sort", "must name a column; make one with add_column");
    }
    for (guint i = compiler->columns->len; i-- > 0;) {
        const char *name = tl_compiler_column(compiler, i)->name;
        if (g_ascii_strcasecmp(name, step->column) == 0 || g_ascii_strcasecmp(name, step->transpose.values) == 0)
            g_array_remove_index(compiler->columns, i);
    }
    if (compiler->pattern != NULL && compiler->columns->len == 0)
        tl_problem_warn(compiler->problems, step->path,
                        "there is no other column to group by, so all rows become one; add the time with add_column");
    tl_scope_forget_values(compiler);
    g_ptr_array_add(compiler->open, "");
    compiler->regrouped = TRUE;
    need_order(compiler, step);
}

/* -1 after reporting it. */
static int
find_kind(TlCompiler *compiler, json_t *json, const char *path)
{
    int kind = -1;
    for (int each = 0; tl_step_names[each] != NULL; each++) {
        if (json_object_get(json, tl_step_names[each]) == NULL)
            continue;
        if (kind >= 0) {
            tl_problem(compiler->problems, path, "has both \"%s\" and \"%s\"; make two steps of it",
                       tl_step_names[kind], tl_step_names[each]);
            return -1;
        }
        kind = each;
    }
    if (kind < 0) {
        const char *first = json_object_iter_key(json_object_iter(json));
        g_autofree char *hint = tl_hint_among(first != NULL ? first : "", tl_step_names, "steps");
        if (first != NULL)
            tl_problem(compiler->problems, path, "\"%s\" is not a step%s", first, hint);
        else
            tl_problem(compiler->problems, path, "a step is an object such as {\"filter\": \"[a1] > 0\"}");
    }
    return kind;
}

void
tl_compile_steps(TlCompiler *compiler, json_t *json)
{
    static void (*const compile[])(TlCompiler *, TlSettings *, TlStep *) = {
        compile_add_column,  compile_transform_column, compile_filter,      compile_rename_column,
        compile_change_type, compile_remove_columns,   compile_pin_columns, compile_split_column,
        compile_parse_json,  compile_parse_gps,        compile_transpose,   tl_compile_lookup,
    };
    enum {
        STEPS_MAX = 1000
    };
    guint count = (guint)json_array_size(json);
    if ((json != NULL && !json_is_array(json)) || count > STEPS_MAX) {
        tl_problem(compiler->problems, "steps", "must be an array of at most %d steps", STEPS_MAX);
        g_ptr_array_add(compiler->open, "");
        count = 0;
    }
    TlStep *steps = tl_compiler_alloc(compiler, count * sizeof *steps);
    for (guint i = 0; i < count; i++) {
        compiler->stage = i + 1;
        steps[i].path = tl_compiler_printf(compiler, "steps[%u]", i);
        int kind = find_kind(compiler, json_array_get(json, i), steps[i].path);
        if (kind < 0) {
            /* It may have been meant to make columns, whose every use would be one more error. */
            g_ptr_array_add(compiler->open, "");
            continue;
        }
        steps[i].kind = kind;
        g_autoptr(TlSettings) settings = tl_settings_open(json_array_get(json, i), steps[i].path, compiler->problems);
        compile[kind](compiler, settings, &steps[i]);
    }
    compiler->stage = count + 1;
    compiler->plan->steps = steps;
    compiler->plan->step_count = count;
}
