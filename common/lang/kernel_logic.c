#include <math.h>

#include "common/lang/kernel.h"

/* Digits too many for a number to hold exactly are an identifier, and compare as text. */
static gboolean
is_exact(TlValue number)
{
    return !tl_is_null(number) && (tl_type_is_integer(number.type) || fabs(number.real) < 0x1p63);
}

/* Brings two values whose types only the data told to one kind. FALSE if either is null, or they have none. */
static gboolean
make_alike(const TlWork *work, TlValue *a, TlValue *b)
{
    if (tl_is_null(*a) || tl_is_null(*b))
        return FALSE;
    if (tl_type_is_text(a->type) && tl_type_is_text(b->type)) {
        TlValue first = work->untyped ? tl_as_number(*a) : TL_NULL_VALUE;
        TlValue second = is_exact(first) ? tl_as_number(*b) : TL_NULL_VALUE;
        if (is_exact(second)) {
            *a = first;
            *b = second;
        }
    } else if (tl_type_is_time(a->type) || tl_type_is_time(b->type)) {
        if (!tl_value_convert(a, TL_TIMESTAMP, work->zone, NULL) ||
            !tl_value_convert(b, TL_TIMESTAMP, work->zone, NULL))
            return FALSE;
    } else if (a->type != b->type) {
        *a = tl_as_number(*a);
        *b = tl_as_number(*b);
    }
    return !tl_is_null(*a) && !tl_is_null(*b);
}

/* One of TL_LESS, TL_EQUAL and TL_GREATER, or 0 when the two cannot be compared. */
static inline int
outcome_of(const TlWork *work, TlValue *a, TlValue *b)
{
    if (G_LIKELY(a->type == TL_DOUBLE && b->type == TL_DOUBLE))
        return TL_LESS << ((a->real >= b->real) + (a->real > b->real));
    return make_alike(work, a, b) ? TL_LESS << (tl_value_compare(*a, *b) + 1) : 0;
}

void
tl_kernel_compare(const TlWork *work)
{
    TlOperand left = work->arguments[0], right = work->arguments[1];
    for (size_t i = 0; i < work->count; i++) {
        TlValue a = tl_operand(left, i), b = tl_operand(right, i);
        int outcome = outcome_of(work, &a, &b);
        work->out[i] = outcome != 0 ? tl_boolean(outcome & work->variant) : TL_NULL_VALUE;
    }
}

void
tl_kernel_extreme(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue best = tl_operand(work->arguments[0], i);
        for (guint argument = 1; argument < work->argument_count; argument++) {
            TlValue other = tl_operand(work->arguments[argument], i);
            int outcome = outcome_of(work, &other, &best);
            best = outcome == 0 ? TL_NULL_VALUE : outcome == work->variant ? other : best;
        }
        work->out[i] = tl_value_convert(&best, work->type, work->zone, work->arena) ? best : TL_NULL_VALUE;
    }
}

/* The variant is the value that decides alone: false for "and", true for "or". */
void
tl_kernel_connect(const TlWork *work)
{
    TlOperand left = work->arguments[0], right = work->arguments[1];
    gint64 decisive = work->variant;
    for (size_t i = 0; i < work->count; i++) {
        TlValue a = tl_operand(left, i), b = tl_operand(right, i);
        gboolean has_a = a.type == TL_BOOLEAN, has_b = b.type == TL_BOOLEAN;
        if ((has_a && a.integer == decisive) || (has_b && b.integer == decisive))
            work->out[i] = tl_boolean(decisive != 0);
        else
            work->out[i] = has_a && has_b ? tl_boolean(decisive == 0) : TL_NULL_VALUE;
    }
}

void
tl_kernel_not(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        work->out[i] = tl_is_null(value) ? TL_NULL_VALUE : tl_boolean(value.integer == 0);
    }
}

void
tl_kernel_if(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue condition = tl_operand(work->arguments[0], i);
        work->out[i] = tl_operand(work->arguments[condition.type == TL_BOOLEAN && condition.integer != 0 ? 1 : 2], i);
    }
}

void
tl_kernel_coalesce(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        for (guint argument = 1; argument < work->argument_count && tl_is_null(value); argument++)
            value = tl_operand(work->arguments[argument], i);
        work->out[i] = value;
    }
}

void
tl_kernel_isnull(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++)
        work->out[i] = tl_boolean(tl_is_null(tl_operand(work->arguments[0], i)));
}
