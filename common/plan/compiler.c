#include "common/plan/compiler.h"

#include "common/base/hint.h"
#include "common/plan/binder.h"

enum {
    FOLD_BATCH = 1024
};

void
tl_compiler_init(TlCompiler *compiler, TlPlan *plan, TlProblems *problems)
{
    *compiler = (TlCompiler){
        .plan = plan,
        .problems = problems,
        .earlier_errors = problems->errors->len,
        .language = {.binder = {tl_bind_token, compiler}},
        .inputs = g_array_new(FALSE, TRUE, sizeof(TlInput)),
        .lineages = g_array_new(FALSE, TRUE, sizeof(TlLineage)),
        .shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .columns = g_array_new(FALSE, TRUE, sizeof(TlKnownColumn)),
        .open = g_ptr_array_new(),
    };
}

void
tl_compiler_clear(TlCompiler *compiler)
{
    g_array_unref(compiler->inputs);
    g_array_unref(compiler->lineages);
    g_hash_table_unref(compiler->shared);
    g_array_unref(compiler->columns);
    g_ptr_array_unref(compiler->open);
    json_decref(compiler->pattern);
}

void *
tl_compiler_alloc(TlCompiler *compiler, size_t size)
{
    return memset(tl_arena_alloc(compiler->plan->arena, size), 0, size);
}

const char *
tl_compiler_printf(TlCompiler *compiler, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tl_arena_copy(compiler->plan->arena, text, strlen(text));
}

void *
tl_compiler_keep_array(TlCompiler *compiler, GArray *array)
{
    size_t size = (size_t)array->len * g_array_get_element_size(array);
    void *kept = tl_compiler_alloc(compiler, size);
    return size > 0 ? memcpy(kept, array->data, size) : kept;
}

guint
tl_compiler_add_input(TlCompiler *compiler, TlInput input)
{
    g_array_append_val(compiler->inputs, input);
    g_array_set_size(compiler->lineages, compiler->inputs->len);
    return compiler->inputs->len - 1;
}

guint
tl_compiler_add_constant(TlCompiler *compiler, TlValue value)
{
    TlValue *kept = tl_compiler_alloc(compiler, sizeof *kept);
    *kept = value;
    return tl_compiler_add_input(compiler, (TlInput){.kind = TL_INPUT_CONSTANT, .type = value.type, .constants = kept});
}

gboolean
tl_compiler_find_shared(const TlCompiler *compiler, const char *key, guint *input)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(compiler->shared, key));
    *input = found - 1;
    return found != 0;
}

guint
tl_compiler_share(TlCompiler *compiler, const char *key, TlInput input)
{
    guint number;
    if (!tl_compiler_find_shared(compiler, key, &number)) {
        number = tl_compiler_add_input(compiler, input);
        g_hash_table_insert(compiler->shared, g_strdup(key), GUINT_TO_POINTER(number + 1));
    }
    return number;
}

const TlValue *
tl_constants_spread(const TlInput *input, guint32 first, size_t count, TlArena *arena)
{
    if (input->rate != TL_PER_RUN)
        return input->constants + first;
    TlValue *values = tl_arena_array(arena, TlValue, count);
    for (size_t i = 0; i < count; i++)
        values[i] = input->constants[0];
    return values;
}

/* Runs a program whose inputs are all constants over the matches, as if they were rows. */
static guint
fold(TlCompiler *compiler, const TlProgram *program)
{
    guint used_count;
    const guint *used = tl_program_inputs(program, &used_count);
    TlRate rate = tl_program_rate(program);
    guint32 total = rate == TL_PER_RUN ? 1 : compiler->plan->matches->count;
    TlValue *constants = tl_arena_array(compiler->plan->arena, TlValue, total);
    g_autofree const TlValue **inputs = g_new0(const TlValue *, compiler->inputs->len + 1);
    g_autoptr(TlArena) scratch = tl_arena_new();
    for (guint32 first = 0; first < total; first += FOLD_BATCH) {
        size_t count = MIN(total - first, FOLD_BATCH);
        for (guint i = 0; i < used_count; i++)
            inputs[used[i]] = tl_constants_spread(tl_compiler_input(compiler, used[i]), first, count, scratch);
        const TlValue *values = tl_program_run(program, inputs, count, scratch);
        for (size_t i = 0; i < count; i++)
            constants[first + i] = tl_value_keep(values[i], compiler->plan->arena);
        tl_arena_reset(scratch);
    }
    TlInput input = {.kind = TL_INPUT_CONSTANT, .type = tl_program_type(program), .rate = rate, .constants = constants};
    return tl_compiler_add_input(compiler, input);
}

TlTerm
tl_compiler_term_of(TlCompiler *compiler, guint input)
{
    TlInput *read = tl_compiler_input(compiler, input);
    read->last_use = compiler->stage;
    return (TlTerm){.input = input, .type = read->type, .rate = read->rate};
}

static TlTerm
stand_in(TlCompiler *compiler)
{
    return tl_compiler_term_of(compiler, tl_bind_unknown(compiler));
}

static TlTerm
term_of_program(TlCompiler *compiler, TlProgram *program)
{
    g_ptr_array_add(compiler->plan->programs, program);
    if (tl_program_sole_input(program) >= 0)
        return tl_compiler_term_of(compiler, (guint)tl_program_sole_input(program));

    guint count;
    const guint *used = tl_program_inputs(program, &count);
    gboolean constant = TRUE;
    gboolean calculated = FALSE;
    for (guint i = 0; i < count; i++) {
        constant = constant && tl_compiler_input(compiler, used[i])->constants != NULL;
        calculated = calculated || tl_compiler_lineage(compiler, used[i])->calculated;
    }
    if (constant) {
        guint folded = fold(compiler, program);
        tl_compiler_lineage(compiler, folded)->calculated = calculated;
        return tl_compiler_term_of(compiler, folded);
    }
    for (guint i = 0; i < count; i++)
        tl_compiler_input(compiler, used[i])->last_use = compiler->stage;
    return (TlTerm){.program = program, .type = tl_program_type(program), .rate = tl_program_rate(program)};
}

static TlTerm
compile_with(TlCompiler *compiler, TlProgram *(*compile)(const char *, const TlLanguage *, GError **), const char *text,
             const char *path)
{
    if (text == NULL)
        return stand_in(compiler);
    g_autoptr(GError) error = NULL;
    TlProgram *program = compile(text, &compiler->language, &error);
    if (program != NULL)
        return term_of_program(compiler, program);
    tl_problem(compiler->problems, path, "%s", error->message);
    return stand_in(compiler);
}

TlTerm
tl_compiler_value(TlCompiler *compiler, const char *text, const char *path)
{
    return compile_with(compiler, tl_compile_value, text, path);
}

TlTerm
tl_compiler_expression(TlCompiler *compiler, const char *text, const char *path)
{
    return compile_with(compiler, tl_compile_expression, text, path);
}

TlTerm
tl_compiler_condition(TlCompiler *compiler, const char *text, const char *path)
{
    return compile_with(compiler, tl_compile_condition, text, path);
}

TlTerm
tl_compiler_reference(TlCompiler *compiler, const char *name, const char *path)
{
    if (name == NULL)
        return stand_in(compiler);
    g_autoptr(GError) error = NULL;
    TlBinding binding;
    if (!tl_bind_token(compiler, &(TlToken){.text = name, .name = name}, &binding, &error)) {
        tl_problem(compiler->problems, path, "%s", error->message);
        return stand_in(compiler);
    }
    TlTerm term = tl_compiler_term_of(compiler, binding.input);
    term.sparse = TRUE;
    return term;
}

const TlValue *
tl_compiler_constants(const TlCompiler *compiler, const TlTerm *term)
{
    return term->program == NULL ? tl_compiler_input(compiler, term->input)->constants : NULL;
}

guint
tl_compiler_original(const TlCompiler *compiler, guint input)
{
    const TlTerm *term;
    while ((term = tl_compiler_lineage(compiler, input)->term) != NULL && term->program == NULL)
        input = term->input;
    return input;
}

gboolean
tl_compiler_type(TlCompiler *compiler, const json_t *json, const char *path, TlType *type)
{
    const char *name = json_string_value(json);
    if (name != NULL && tl_type_from_name(name, type))
        return TRUE;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (TlType each = TL_BOOLEAN; each <= TL_JSON; each++)
        g_ptr_array_add(names, (char *)tl_type_name(each));
    g_autofree char *written = json_dumps(json, JSON_ENCODE_ANY);
    g_autofree char *hint = tl_hint(name != NULL ? name : "", names, "types");
    tl_problem(compiler->problems, path, "%s is not a type%s", written, hint);
    return FALSE;
}

int
tl_scope_find(const TlCompiler *compiler, const char *name)
{
    int found = -1;
    for (guint i = 0; i < compiler->columns->len; i++) {
        const char *known = tl_compiler_column(compiler, i)->name;
        if (strcmp(known, name) == 0)
            return (int)i;
        if (found < 0 && g_ascii_strcasecmp(known, name) == 0)
            found = (int)i;
    }
    return found;
}

gboolean
tl_scope_is_open_to(const TlCompiler *compiler, const char *name)
{
    for (guint i = 0; i < compiler->open->len; i++) {
        const char *prefix = g_ptr_array_index(compiler->open, i);
        if (g_ascii_strncasecmp(prefix, name, strlen(prefix)) == 0)
            return TRUE;
    }
    return FALSE;
}

guint
tl_scope_insert(TlCompiler *compiler, guint position, const char *name, TlType type)
{
    TlInput input = {.kind = TL_INPUT_COLUMN, .type = type, .rate = TL_PER_ROW, .name = name};
    TlKnownColumn column = {.name = name, .input = tl_compiler_add_input(compiler, input)};
    int found = tl_scope_find(compiler, name);
    if (found >= 0 && strcmp(tl_compiler_column(compiler, (guint)found)->name, name) == 0)
        tl_compiler_column(compiler, (guint)found)->input = column.input;
    else
        g_array_insert_val(compiler->columns, position, column);
    return column.input;
}

guint
tl_scope_set(TlCompiler *compiler, const char *name, TlType type)
{
    return tl_scope_insert(compiler, compiler->columns->len, name, type);
}

void
tl_scope_forget_values(TlCompiler *compiler)
{
    for (guint i = 0; i < compiler->columns->len; i++) {
        TlKnownColumn column = *tl_compiler_column(compiler, i);
        guint input = tl_scope_set(compiler, column.name, tl_compiler_input(compiler, column.input)->type);
        tl_compiler_lineage(compiler, input)->calculated = tl_compiler_lineage(compiler, column.input)->calculated;
    }
}
