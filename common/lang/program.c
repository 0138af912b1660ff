/* Rows go through all the instructions a strip at a time, so that the registers stay in the nearest cache however large
 * the batch is. Quality takes one pass at the end, since it depends only on the inputs. */
#include "common/base/time_text.h"
#include "common/lang/code.h"

enum {
    STRIP_ROWS = 256
};

TlProgram *
tl_program_new(void)
{
    TlProgram *program = g_new0(TlProgram, 1);
    program->instructions = g_array_new(FALSE, FALSE, sizeof(TlInstruction));
    program->inputs = g_array_new(FALSE, FALSE, sizeof(guint));
    program->arena = tl_arena_new();
    program->regexes = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    program->date_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)tl_date_pattern_free);
    return program;
}

void
tl_program_free(TlProgram *program)
{
    if (program == NULL)
        return;
    g_array_unref(program->instructions);
    g_array_unref(program->inputs);
    tl_arena_free(program->arena);
    g_ptr_array_unref(program->regexes);
    g_ptr_array_unref(program->date_patterns);
    g_free(program);
}

TlType
tl_program_type(const TlProgram *program)
{
    return program->type;
}

TlRate
tl_program_rate(const TlProgram *program)
{
    return program->rate;
}

const guint *
tl_program_inputs(const TlProgram *program, guint *count)
{
    *count = program->inputs->len;
    return (const guint *)program->inputs->data;
}

int
tl_program_sole_input(const TlProgram *program)
{
    return program->result.from == TL_FROM_INPUT ? (int)program->result.number : -1;
}

typedef struct {
    const TlValue *const *inputs;
    size_t first, count;
    TlValue *registers;
    size_t register_rows;
    TlOperand *operands;
    TlArena *arena;
} Strip;

static inline TlOperand
operand_of(const TlSource *source, const Strip *strip)
{
    if (source->from == TL_FROM_CONSTANT)
        return (TlOperand){&source->constant, 0};
    return (TlOperand){source->from == TL_FROM_INPUT ? strip->inputs[source->number] + strip->first
                                                     : strip->registers + source->number * strip->register_rows,
                       G_MAXSIZE};
}

static void
run_instructions(const TlProgram *program, const Strip *strip, TlValue *out)
{
    for (guint i = 0, count = program->instructions->len; i < count; i++) {
        const TlInstruction *instruction = &g_array_index(program->instructions, TlInstruction, i);
        TlWork work = instruction->work;
        for (guint argument = 0; argument < work.argument_count; argument++)
            strip->operands[argument] = operand_of(&instruction->sources[argument], strip);
        work.arguments = strip->operands;
        work.out = i + 1 == count ? out : strip->registers + instruction->target * strip->register_rows;
        work.count = strip->count;
        work.arena = strip->arena;
        instruction->kernel(&work);
    }
}

static void
set_quality(const TlProgram *program, const Strip *strip, TlValue *out)
{
    size_t count = strip->count;
    for (size_t row = 0; row < count; row++) {
        if (G_UNLIKELY(tl_is_null(out[row])))
            out[row] = TL_NULL_VALUE;
        else
            out[row].quality = TL_GOOD;
    }
    for (guint i = 0; i < program->inputs->len; i++) {
        const TlValue *input = strip->inputs[g_array_index(program->inputs, guint, i)] + strip->first;
        for (size_t row = 0; row < count; row++)
            if (G_UNLIKELY(input[row].quality > out[row].quality))
                out[row].quality = input[row].quality;
    }
}

const TlValue *
tl_program_run(const TlProgram *program, const TlValue *const *inputs, size_t count, TlArena *arena)
{
    if (program->result.from == TL_FROM_INPUT)
        return inputs[program->result.number];
    TlValue *out = tl_arena_array(arena, TlValue, count);
    if (program->result.from == TL_FROM_CONSTANT) {
        for (size_t row = 0; row < count; row++)
            out[row] = program->result.constant;
        return out;
    }
    Strip strip = {.inputs = inputs, .register_rows = MIN(count, STRIP_ROWS), .arena = arena};
    strip.registers = tl_arena_array(arena, TlValue, strip.register_rows * program->registers);
    strip.operands = tl_arena_array(arena, TlOperand, program->most_arguments);
    for (; strip.first < count; strip.first += STRIP_ROWS) {
        strip.count = MIN(count - strip.first, STRIP_ROWS);
        run_instructions(program, &strip, out + strip.first);
        set_quality(program, &strip, out + strip.first);
    }
    return out;
}
