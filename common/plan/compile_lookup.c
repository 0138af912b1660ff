/* The lookup step: reads its file, and settles it for each match when its keys are fixed for one. */
#include "common/base/hint.h"
#include "common/plan/compile_steps.h"

typedef struct {
    TlCompiler *compiler;
    TlSettings *settings;
    TlStep *step;
    GPtrArray *keys; /* Names, as written. */
    GStrv results;   /* NULL for the default. */
    json_t *types;
    const TlCsvLayout *layout;
} Draft;

static void
read_keys(Draft *self)
{
    TlCompiler *compiler = self->compiler;
    json_t *keys = tl_settings_json(self->settings, "keys");
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(TlTerm));
    const char *name;
    json_t *value;
    json_object_foreach (keys, name, value) {
        g_autofree char *path = g_strdup_printf("%s.keys.%s", self->step->path, name);
        if (!json_is_string(value))
            tl_problem(compiler->problems, path, "must be a value in a string, such as \"[e1.name]\"");
        TlTerm term = tl_compiler_value(compiler, json_string_value(value), path);
        g_array_append_val(values, term);
        g_ptr_array_add(self->keys, (char *)name);
    }
    g_auto(GStrv) names = json_is_object(keys) ? NULL : tl_settings_strings(self->settings, "keys");
    for (guint i = 0; names != NULL && names[i] != NULL; i++) {
        g_autofree char *path = g_strdup_printf("%s.keys[%u]", self->step->path, i);
        TlTerm term = tl_compiler_reference(compiler, names[i], path);
        g_array_append_val(values, term);
        g_ptr_array_add(self->keys, (char *)tl_compiler_printf(compiler, "%s", names[i]));
    }
    if (values->len == 0)
        tl_settings_problem(
            self->settings, "keys",
            "a lookup needs a key: [\"Column\"], or {\"Column\": \"[e1.name]\"} to say what it must equal");
    self->step->lookup.key_values = tl_compiler_keep_array(compiler, values);
}

static gboolean
add_file_column(Draft *self, GArray *columns, const char *name, const char *key)
{
    int found = tl_csv_column(self->layout, name);
    if (found < 0) {
        g_autofree char *hint = tl_hint_among(name, (const char *const *)self->layout->columns, "columns");
        tl_settings_problem(self->settings, key, "the file has no column \"%s\"%s", name, hint);
        return FALSE;
    }
    guint column = (guint)found;
    g_array_append_val(columns, column);
    return TRUE;
}

static gboolean
holds(const GArray *columns, guint column)
{
    for (guint i = 0; i < columns->len; i++)
        if (g_array_index(columns, guint, i) == column)
            return TRUE;
    return FALSE;
}

static void
read_types(Draft *self, const GArray *results)
{
    if (self->types != NULL && !json_is_object(self->types))
        tl_settings_problem(self->settings, "types", "must be an object such as {\"Tariff\": \"double\"}");
    const char *name;
    json_t *type;
    json_object_foreach (self->types, name, type) {
        g_autofree char *path = g_strdup_printf("%s.types.%s", self->step->path, name);
        guint i = 0;
        while (i < self->step->count && (int)g_array_index(results, guint, i) != tl_csv_column(self->layout, name))
            i++;
        if (i < self->step->count) {
            tl_compiler_type(self->compiler, type, path, &self->step->types[i]);
        } else {
            g_autofree char *hint = tl_hint_among(name, self->step->names, "results");
            tl_problem(self->compiler->problems, path, "\"%s\" is not among the results%s", name, hint);
        }
    }
}

static gboolean
choose_columns(Draft *self, GArray *keys, GArray *results)
{
    TlStep *step = self->step;
    gboolean found = self->keys->len > 0;
    for (guint i = 0; i < self->keys->len; i++)
        found &= add_file_column(self, keys, g_ptr_array_index(self->keys, i), "keys");
    for (guint i = 0; self->results != NULL && self->results[i] != NULL; i++)
        found &= add_file_column(self, results, self->results[i], "results");
    for (guint column = 0; self->results == NULL && column < self->layout->count; column++)
        if (!holds(keys, column))
            g_array_append_val(results, column);

    /* The spare element ends the names, and types the dataType cell. */
    guint count = results->len;
    tl_step_allocate(self->compiler, step, count + 1);
    step->count = count;
    for (guint i = 0; i <= count; i++)
        step->types[i] = TL_STRING;
    for (guint i = 0; found && i < count; i++)
        step->names[i] = tl_compiler_printf(
            self->compiler, "%s",
            self->results != NULL ? self->results[i] : self->layout->columns[g_array_index(results, guint, i)]);
    if (found)
        read_types(self, results);
    return found && (!step->lookup.collects || add_file_column(self, results, "dataType", "collect"));
}

static TlCsvReader *
open_file(Draft *self, const char *file, TlCsvOptions *options)
{
    g_autofree char *path = tl_settings_path(self->settings, "lookup");
    GBytes *bytes = tl_bundle_file(self->compiler->plan->bundle, file, path, self->compiler->problems);
    if (bytes == NULL)
        return NULL;
    g_autoptr(GError) error = NULL;
    options->expected = self->step->lookup.keys;
    TlCsvReader *reader = tl_csv_reader_open(bytes, options, &error);
    if (reader == NULL)
        tl_problem(self->compiler->problems, path, "%s: %s", file, error->message);
    return reader;
}

static TlDatePattern *
read_time_format(TlSettings *settings)
{
    const char *text = tl_settings_string(settings, "time_format", NULL);
    g_autoptr(GError) error = NULL;
    TlDatePattern *pattern = text != NULL ? tl_date_pattern_new(text, &error) : NULL;
    if (error != NULL)
        tl_settings_problem(settings, "time_format", "%s", error->message);
    return pattern;
}

static TlLookup *
load(Draft *self)
{
    const char *file = tl_settings_string(self->settings, "lookup", NULL);
    g_auto(GStrv) missing = tl_settings_strings(self->settings, "missing");
    g_autoptr(TlDatePattern) time_format = read_time_format(self->settings);
    g_auto(TlCsvOptions) options = {0};
    tl_csv_options_parse(&options, self->settings);
    g_autoptr(TlCsvReader) reader = file != NULL ? open_file(self, file, &options) : NULL;
    if (reader == NULL)
        return NULL;
    self->layout = tl_csv_reader_layout(reader);
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!choose_columns(self, keys, results))
        return NULL;
    TlLookupColumns columns = {.file = file,
                               .path = self->step->path,
                               .zone = self->compiler->plan->zone,
                               .time_format = time_format,
                               .missing = (const char *const *)missing,
                               .keys = (const guint *)(void *)keys->data,
                               .key_count = keys->len,
                               .results = (const guint *)(void *)results->data,
                               .types = self->step->types,
                               .result_count = results->len};
    return tl_lookup_load(reader, &columns, self->compiler->problems);
}

/* NULL unless the keys are fixed for a match. */
static const guint32 *
find_group_of_each_match(TlCompiler *compiler, const TlLookupStep *lookup)
{
    if (!tl_compiler_has_matches(compiler))
        return NULL;
    guint32 count = compiler->plan->matches->count;
    g_autoptr(TlArena) scratch = tl_arena_new();
    const TlValue **keys = tl_arena_array(scratch, const TlValue *, lookup->table->key_count);
    for (guint i = 0; i < lookup->table->key_count; i++) {
        if (tl_compiler_constants(compiler, &lookup->key_values[i]) == NULL)
            return NULL;
        keys[i] = tl_constants_spread(tl_compiler_input(compiler, lookup->key_values[i].input), 0, count, scratch);
    }
    guint32 *groups = tl_arena_array(compiler->plan->arena, guint32, count);
    tl_lookup_find(lookup->table, keys, count, groups);
    return groups;
}

/* NULL unless each match has one row of the file at most. The caller frees it. */
static guint32 *
find_row_of_each_match(const TlCompiler *compiler, const TlLookupStep *lookup)
{
    if (lookup->groups == NULL)
        return NULL;
    const guint32 *starts = lookup->table->starts;
    g_autofree guint32 *rows = g_new(guint32, compiler->plan->matches->count);
    for (guint32 match = 0; match < compiler->plan->matches->count; match++) {
        guint32 group = lookup->groups[match];
        if (group != TL_NONE && starts[group + 1] - starts[group] > 1)
            return NULL;
        rows[match] = group != TL_NONE ? starts[group] : TL_NONE;
    }
    return g_steal_pointer(&rows);
}

static void
declare_results(TlCompiler *compiler, TlStep *step)
{
    g_autofree guint32 *rows = find_row_of_each_match(compiler, &step->lookup);
    step->lookup.fans_out = rows == NULL && step->lookup.table->largest > 1;
    for (guint i = 0; i < step->count; i++) {
        guint input = tl_scope_set(compiler, step->names[i], step->types[i]);
        *tl_compiler_lineage(compiler, input) = (TlLineage){.lookup = step->lookup.table, .result = i};
        if (rows == NULL)
            continue;
        TlValue *constants = tl_arena_array(compiler->plan->arena, TlValue, compiler->plan->matches->count);
        tl_lookup_gather(step->lookup.table, i, rows, compiler->plan->matches->count, constants);
        tl_compiler_input(compiler, input)->constants = constants;
        tl_compiler_input(compiler, input)->rate = TL_PER_MATCH;
    }
}

static void
read_collect(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    if (tl_settings_json(settings, "collect") == NULL)
        return;

    tl_step_read_column(compiler, settings, "collect", step);
    step->lookup.collects = TRUE;
}

static gboolean
gives_arrays(const TlStep *step)
{
    const TlLookup *table = step->lookup.table;
    for (size_t row = 0; row < table->starts[tl_names_count(table->keys)]; row++) {
        const TlDataType *type = tl_data_type_find(table->cells[row * table->result_count + step->count]);
        if (type != NULL && type->array)
            return TRUE;
    }
    return FALSE;
}

/* Any row can be typed, but only records have a message within which to merge. */
static void
prepare_collect(TlCompiler *compiler, TlSettings *settings, const TlStep *step)
{
    /* The column is read once the rows have been chosen, when inputs that end at this stage are gone. */
    tl_compiler_input(compiler, step->term.input)->last_use = compiler->stage + 1;
    if (compiler->pattern == NULL && !compiler->regrouped) {
        compiler->plan->collects = TRUE;
        tl_scope_forget_values(compiler);
    } else if (gives_arrays(step)) {
        tl_settings_problem(settings, "collect",
                            "%s has an array dataType, which merges the rows of one message, and after a pattern or a "
                            "transpose a row comes from many; use number, string or boolean, or list the values in an "
                            "array of the mapping's \"document\"",
                            step->lookup.table->file);
    }
}

void
tl_compile_lookup(TlCompiler *compiler, TlSettings *settings, TlStep *step)
{
    static const char *const misses[] = {"keep", "drop", "reject", NULL};
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_auto(GStrv) results = tl_settings_strings(settings, "results");
    Draft draft = {compiler, settings, step, keys, results, tl_settings_json(settings, "types"), NULL};
    read_keys(&draft);
    const char **names = tl_compiler_alloc(compiler, (keys->len + 1) * sizeof *names);
    for (guint i = 0; i < keys->len; i++)
        names[i] = g_ptr_array_index(keys, i);
    step->lookup.keys = names;
    step->lookup.on_miss = tl_settings_choice(settings, "on_miss", misses, TL_MISS_KEEP);
    read_collect(compiler, settings, step);

    TlLookup *table = load(&draft);
    if (table == NULL) {
        for (guint i = 0; results != NULL && results[i] != NULL; i++)
            tl_scope_set(compiler, tl_compiler_printf(compiler, "%s", results[i]), TL_NULL);
        if (results == NULL)
            g_ptr_array_add(compiler->open, "");
        return;
    }
    g_ptr_array_add(compiler->plan->lookups, table);
    step->lookup.table = table;
    step->lookup.groups = find_group_of_each_match(compiler, &step->lookup);
    if (step->lookup.collects)
        prepare_collect(compiler, settings, step);
    declare_results(compiler, step);
    if (step->lookup.collects) {
        guint input = tl_scope_set(compiler, step->column, TL_NULL);
        tl_compiler_lineage(compiler, input)->calculated = tl_compiler_lineage(compiler, step->term.input)->calculated;
    }
}
