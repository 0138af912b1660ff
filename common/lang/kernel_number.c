#include <math.h>

#include "common/lang/kernel.h"
#include "common/lang/units.h"

enum {
    MOST_INTEGER_DIGITS = 18,
    MOST_DOUBLE_DIGITS = 308
};

/* Adding zero turns -0 into 0. */
static inline TlValue
real_result(double real)
{
    return tl_double(real + 0.0);
}

/* Inlined into each kernel, so that the operations are too. */
static inline __attribute__((always_inline)) void
each_pair(const TlWork *work, double (*on_reals)(double, double), TlValue (*on_integers)(gint64, gint64))
{
    TlOperand left = work->arguments[0], right = work->arguments[1];
    TlValue *out = work->out;
    gboolean keeps_integers = on_integers != NULL && work->type != TL_DOUBLE;
    for (size_t i = 0, count = work->count; i < count; i++) {
        TlValue a = tl_operand(left, i), b = tl_operand(right, i);
        if (G_LIKELY(a.type == TL_DOUBLE && b.type == TL_DOUBLE))
            out[i] = real_result(on_reals(a.real, b.real));
        else if (tl_is_null(a) || tl_is_null(b))
            out[i] = TL_NULL_VALUE;
        else if (keeps_integers && tl_type_is_integer(a.type) && tl_type_is_integer(b.type))
            out[i] = on_integers(a.integer, b.integer);
        else
            out[i] = real_result(on_reals(tl_real_of(a), tl_real_of(b)));
    }
}

#define DEFINE_ARITHMETIC(name, operator, checked)                                                                     \
    static inline double name##_reals(double a, double b)                                                              \
    {                                                                                                                  \
        return a operator b;                                                                                           \
    }                                                                                                                  \
    static inline TlValue name##_integers(gint64 a, gint64 b)                                                          \
    {                                                                                                                  \
        gint64 result;                                                                                                 \
        return checked(a, b, &result) ? TL_NULL_VALUE : tl_int64(result);                                              \
    }                                                                                                                  \
    void tl_kernel_##name(const TlWork *work)                                                                          \
    {                                                                                                                  \
        each_pair(work, name##_reals, name##_integers);                                                                \
    }

DEFINE_ARITHMETIC(add, +, __builtin_add_overflow)
DEFINE_ARITHMETIC(subtract, -, __builtin_sub_overflow)
DEFINE_ARITHMETIC(multiply, *, __builtin_mul_overflow)

static inline double
divide_reals(double a, double b)
{
    return a / b;
}

void
tl_kernel_divide(const TlWork *work)
{
    each_pair(work, divide_reals, NULL);
}

static inline TlValue
remainder_integers(gint64 a, gint64 b)
{
    return b == 0 ? TL_NULL_VALUE : tl_int64(b == -1 ? 0 : a % b);
}

void
tl_kernel_remainder(const TlWork *work)
{
    each_pair(work, fmod, remainder_integers);
}

static TlValue
whole_power(gint64 base, gint64 exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return TL_NULL_VALUE;
    gint64 result = 1;
    for (; exponent != 0; exponent /= 2) {
        if (exponent % 2 != 0 && __builtin_mul_overflow(result, base, &result))
            return TL_NULL_VALUE;
        if (exponent / 2 != 0 && __builtin_mul_overflow(base, base, &base))
            return TL_NULL_VALUE;
    }
    return tl_int64(result);
}

static TlValue
any_power(gint64 base, gint64 exponent)
{
    return exponent < 0 ? real_result(pow((double)base, (double)exponent)) : whole_power(base, exponent);
}

void
tl_kernel_power(const TlWork *work)
{
    each_pair(work, pow, work->type == TL_INT64 ? whole_power : any_power);
}

static inline TlValue
with_sign(TlValue value, gboolean flip)
{
    if (tl_is_null(value))
        return TL_NULL_VALUE;
    if (tl_type_is_real(value.type))
        return real_result(flip ? -value.real : value.real);
    return flip ? subtract_integers(0, value.integer) : tl_int64(value.integer);
}

void
tl_kernel_negate(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++)
        work->out[i] = with_sign(tl_operand(work->arguments[0], i), TRUE);
}

void
tl_kernel_abs(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        work->out[i] = with_sign(value, tl_real_of(value) < 0);
    }
}

void
tl_kernel_math(const TlWork *work)
{
    static double (*const functions[])(double) = {
        [TL_MATH_SQRT] = sqrt,   [TL_MATH_EXP] = exp,     [TL_MATH_LN] = log,
        [TL_MATH_LOG10] = log10, [TL_MATH_FLOOR] = floor, [TL_MATH_CEIL] = ceil,
    };
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        if (tl_is_null(value))
            work->out[i] = TL_NULL_VALUE;
        else if (work->type != TL_DOUBLE && tl_type_is_integer(value.type))
            work->out[i] = tl_int64(value.integer);
        else
            work->out[i] = real_result(functions[work->variant](tl_real_of(value)));
    }
}

static TlValue
round_integer(gint64 number, int digits)
{
    if (digits >= 0)
        return tl_int64(number);
    __int128 step = 1;
    for (int i = 0; i < MIN(-digits, MOST_INTEGER_DIGITS + 2); i++)
        step *= 10;
    __int128 rounded = (number + (number < 0 ? -step : step) / 2) / step * step;
    return rounded == (gint64)rounded ? tl_int64((gint64)rounded) : TL_NULL_VALUE;
}

/* The half is judged as it is written: 2.675 rounds up, although its double lies just below. */
static inline double
round_real(double number, int digits, double power)
{
    double size = fabs(number), scaled = digits >= 0 ? size * power : size / power;
    if (scaled >= 0x1p52)
        return number;
    double whole = (double)(gint64)scaled, half = digits >= 0 ? (whole + 0.5) / power : (whole + 0.5) * power;
    whole += size >= half;
    return copysign(digits >= 0 ? whole / power : whole * power, number);
}

void
tl_kernel_roundto(const TlWork *work)
{
    int last_digits = 0;
    double power = 1;
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        TlValue places = work->argument_count > 1 ? tl_operand(work->arguments[1], i) : tl_int64(0);
        if (tl_is_null(value) || tl_is_null(places)) {
            work->out[i] = TL_NULL_VALUE;
            continue;
        }
        int digits = (int)CLAMP(places.integer, -MOST_DOUBLE_DIGITS, MOST_DOUBLE_DIGITS);
        if (digits != last_digits)
            power = pow(10, abs(digits));
        last_digits = digits;
        work->out[i] = tl_type_is_integer(value.type) ? round_integer(value.integer, digits)
                                                      : real_result(round_real(value.real, digits, power));
    }
}

void
tl_kernel_convert(const TlWork *work)
{
    TlConversion conversion = *(const TlConversion *)work->prepared;
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        work->out[i] =
            tl_is_null(value) ? TL_NULL_VALUE : real_result(tl_real_of(value) * conversion.scale + conversion.shift);
    }
}
