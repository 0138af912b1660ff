/* kernel.h: the loops behind operators and functions. Each computes a run of rows, and leaves quality to its caller.
 *
 * The compiler has converted every argument to what the function's table entry asks for, so a kernel meets only that
 * kind of value, or null. out may be an argument's own column: read a row before writing it. */
#pragma once

#include "common/base/value.h"

typedef struct {
    const TlValue *values;
    size_t mask; /* 0 for a constant, which stands in every row; else all ones. */
} TlOperand;

typedef struct {
    const TlOperand *arguments;
    guint argument_count;
    TlValue *out;
    size_t count;
    TlType type;          /* Of the result, where the compiler knows it. */
    gboolean untyped;     /* Only the data tells the types of the arguments, so text may stand for numbers. */
    int variant;          /* Which of a kernel's like functions this is. */
    const void *prepared; /* A compiled pattern or conversion. */
    const TlZone *zone;
    TlArena *arena;
} TlWork;

typedef void TlKernel(const TlWork *work);

static inline TlValue
tl_operand(TlOperand operand, size_t row)
{
    return operand.values[row & operand.mask];
}

/* Of a number. */
static inline double
tl_real_of(TlValue value)
{
    return tl_type_is_real(value.type) ? value.real : (double)value.integer;
}

/* A longer text is null. */
enum {
    TL_LONGEST_TEXT = 16 << 20
};

/* kernel_cast.c */
TlKernel tl_kernel_as_number, tl_kernel_as_number_if_numeric, tl_kernel_as_boolean, tl_kernel_as_time,
    tl_kernel_as_type;
/* Numeric text and booleans become numbers; anything else that is no number becomes null. */
TlValue tl_as_number(TlValue value);

/* kernel_number.c */
typedef enum {
    TL_MATH_SQRT,
    TL_MATH_EXP,
    TL_MATH_LN,
    TL_MATH_LOG10,
    TL_MATH_FLOOR,
    TL_MATH_CEIL
} TlMath;
TlKernel tl_kernel_add, tl_kernel_subtract, tl_kernel_multiply, tl_kernel_divide, tl_kernel_remainder, tl_kernel_power,
    tl_kernel_negate, tl_kernel_abs, tl_kernel_math, tl_kernel_roundto, tl_kernel_convert;

/* kernel_logic.c. A comparison's variant is the set of outcomes that make it true. */
enum {
    TL_LESS = 1,
    TL_EQUAL = 2,
    TL_GREATER = 4
};
TlKernel tl_kernel_compare, tl_kernel_extreme, tl_kernel_connect, tl_kernel_not, tl_kernel_if, tl_kernel_coalesce,
    tl_kernel_isnull;

/* kernel_text.c */
TlKernel tl_kernel_concat, tl_kernel_case, tl_kernel_trim, tl_kernel_substring, tl_kernel_replace, tl_kernel_length,
    tl_kernel_contains, tl_kernel_matches;

/* kernel_time.c. The variant of date_part is the offset of a field in TlCivil. */
TlKernel tl_kernel_format, tl_kernel_date_part, tl_kernel_time_difference, tl_kernel_time_shift;
