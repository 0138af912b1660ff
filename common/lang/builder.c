#include "common/lang/builder.h"

#include "common/base/error.h"

enum {
    LONGEST_SOURCE = 64 << 10,
    LONGEST_QUOTED = 60,
    MOST_CONSTANT_BYTES = 32 << 20
};

gboolean
tl_build_fail(TlBuilder *builder, TlText span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    glong column = g_utf8_pointer_to_offset(builder->text, span.data) + 1;
    if (span.length == 0)
        return tl_fail(builder->error, TL_ERROR_INVALID, "at column %ld, the end: %s", column, cause);
    gboolean cut = g_utf8_strlen(span.data, (gssize)span.length) > LONGEST_QUOTED;
    if (cut)
        span.length = (size_t)(g_utf8_offset_to_pointer(span.data, LONGEST_QUOTED) - span.data);
    return tl_fail(builder->error, TL_ERROR_INVALID, "\"%.*s%s\" at column %ld: %s", TL_TEXT_ARGS(span),
                   cut ? "..." : "", column, cause);
}

TlProgram *
tl_build(const char *text, const TlLanguage *language, gboolean (*parse)(TlBuilder *builder, TlSubterm *whole),
         GError **error)
{
    if (strlen(text) > LONGEST_SOURCE || !g_utf8_validate(text, -1, NULL)) {
        tl_fail(error, TL_ERROR_INVALID, "a value or an expression must be UTF-8 of at most 64 KiB");
        return NULL;
    }
    g_autoptr(TlProgram) program = tl_program_new();
    g_autoptr(GArray) free_registers = g_array_new(FALSE, FALSE, sizeof(guint));
    TlBuilder builder = {text,    language,       language->zone != NULL ? language->zone : tl_zone_utc(),
                         program, free_registers, error};
    TlSubterm whole;
    if (!parse(&builder, &whole))
        return NULL;
    program->result = whole.source;
    program->type = whole.type;
    return g_steal_pointer(&program);
}

TlSubterm
tl_build_constant(TlBuilder *builder, TlValue value, TlText span)
{
    value = tl_is_null(value) ? TL_NULL_VALUE : tl_value_keep(value, builder->program->arena);
    return (TlSubterm){.source = {.from = TL_FROM_CONSTANT, .constant = value}, .type = value.type, .span = span};
}

TlSubterm
tl_build_input(TlBuilder *builder, TlBinding binding, TlText span)
{
    TlProgram *program = builder->program;
    guint known = 0;
    while (known < program->inputs->len && g_array_index(program->inputs, guint, known) != binding.input)
        known++;
    if (known == program->inputs->len)
        g_array_append_val(program->inputs, binding.input);
    program->rate = MAX(program->rate, binding.rate);
    return (TlSubterm){.source = {.from = TL_FROM_INPUT, .number = binding.input}, .type = binding.type, .span = span};
}

static TlSubterm
fold(TlBuilder *builder, TlKernel *kernel, TlWork work, const TlSubterm *arguments, TlText span)
{
    g_autofree TlOperand *operands = g_new(TlOperand, work.argument_count);
    for (guint i = 0; i < work.argument_count; i++)
        operands[i] = (TlOperand){&arguments[i].source.constant, 0};
    g_autoptr(TlArena) arena = tl_arena_new();
    TlValue value;
    work.arguments = operands;
    work.out = &value;
    work.count = 1;
    work.arena = arena;
    kernel(&work);
    TlSubterm term = tl_build_constant(builder, value, span);
    if (work.type != TL_NULL)
        term.type = work.type;
    return term;
}

static guint
take_register(TlBuilder *builder)
{
    GArray *available = builder->free_registers;
    if (available->len == 0)
        return builder->program->registers++;
    guint number = g_array_index(available, guint, available->len - 1);
    g_array_set_size(available, available->len - 1);
    return number;
}

TlSubterm
tl_build_instruction(TlBuilder *builder, TlKernel *kernel, TlWork work, const TlSubterm *arguments, TlText span)
{
    TlProgram *program = builder->program;
    work.zone = builder->zone;
    gboolean constant = tl_arena_bytes(program->arena) < MOST_CONSTANT_BYTES;
    for (guint i = 0; i < work.argument_count; i++)
        constant = constant && arguments[i].source.from == TL_FROM_CONSTANT;
    if (constant)
        return fold(builder, kernel, work, arguments, span);

    TlSource *sources = tl_arena_array(program->arena, TlSource, work.argument_count);
    for (guint i = 0; i < work.argument_count; i++) {
        sources[i] = arguments[i].source;
        if (sources[i].from == TL_FROM_REGISTER)
            g_array_append_val(builder->free_registers, sources[i].number);
    }
    TlInstruction instruction = {kernel, work, sources, take_register(builder)};
    g_array_append_val(program->instructions, instruction);
    program->most_arguments = MAX(program->most_arguments, work.argument_count);
    return (TlSubterm){
        .source = {.from = TL_FROM_REGISTER, .number = instruction.target}, .type = work.type, .span = span};
}
