#include "common/base/number.h"
#include "common/lang/kernel.h"

TlValue
tl_as_number(TlValue value)
{
    if (tl_type_is_number(value.type))
        return value;
    if (value.type == TL_BOOLEAN)
        return tl_int64(value.integer);
    if (value.type != TL_STRING)
        return TL_NULL_VALUE;
    TlText text = tl_text_trim(tl_value_text(value));
    gint64 integer;
    if (tl_parse_integer(text.data, text.length, &integer))
        return tl_int64(integer);
    return tl_value_convert(&value, TL_DOUBLE, NULL, NULL) ? value : TL_NULL_VALUE;
}

void
tl_kernel_as_number(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue number = tl_as_number(tl_operand(work->arguments[0], i));
        work->out[i] = work->type == TL_DOUBLE && !tl_is_null(number) ? tl_double(tl_real_of(number)) : number;
    }
}

/* Blank text is null too, so that coalesce fills an empty cell; other text stays as it is. */
void
tl_kernel_as_number_if_numeric(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        if (value.type == TL_STRING) {
            TlValue number = tl_as_number(value);
            if (!tl_is_null(number) || tl_text_trim(tl_value_text(value)).length == 0)
                value = number;
        }
        work->out[i] = value;
    }
}

void
tl_kernel_as_boolean(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue number = tl_as_number(tl_operand(work->arguments[0], i));
        work->out[i] = tl_is_null(number) ? number : tl_boolean(tl_real_of(number) != 0);
    }
}

void
tl_kernel_as_time(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        if (value.type != TL_TIMESTAMP) {
            if (tl_value_convert(&value, TL_TIMESTAMP, work->zone, work->arena) && !tl_is_null(value))
                value.offset_minutes = (gint16)(tl_zone_offset(work->zone, value.integer) / 60);
            else
                value = TL_NULL_VALUE;
        }
        work->out[i] = value;
    }
}

void
tl_kernel_as_type(const TlWork *work)
{
    for (size_t i = 0; i < work->count; i++) {
        TlValue value = tl_operand(work->arguments[0], i);
        work->out[i] = tl_value_convert(&value, work->type, work->zone, work->arena) ? value : TL_NULL_VALUE;
    }
}
