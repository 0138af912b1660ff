#include "common/base/number.h"

#include <charconv>
#include <cmath>

namespace
{

constexpr guint32 MILLION = 1000000;

template <typename Real>
char *
write_real(char *out, Real number)
{
    Real size = std::fabs(number);
    bool plain = (size >= Real(1e-4) && size < Real(1e16)) || size == 0;
    auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    return std::to_chars(out, out + TL_NUMBER_TEXT_MAX, number, format).ptr;
}

char *
write_millionths(char *out, bool negative, guint64 millionths)
{
    *out = '-';
    out = std::to_chars(out + negative, out + TL_NUMBER_TEXT_MAX, guint32(millionths / MILLION)).ptr;
    guint32 fraction = millionths % MILLION;
    *out = '.';
    for (out += fraction != 0; fraction != 0; fraction = fraction * 10 % MILLION)
        *out++ = char('0' + fraction / (MILLION / 10));
    return out;
}

template <typename Number>
bool
parse(const char *text, size_t length, Number *number)
{
    if (length == 0)
        return false;
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-')
        text++;
    Number parsed;
    auto result = std::from_chars(text, end, parsed);
    if (result.ec != std::errc() || result.ptr != end || !std::isfinite(parsed))
        return false;
    *number = parsed;
    return true;
}

} // namespace

char *
tl_write_integer(char *out, gint64 number)
{
    return std::to_chars(out, out + TL_NUMBER_TEXT_MAX, number).ptr;
}

char *
tl_write_double(char *out, double number)
{
    /* No two decimals of 15 digits are one double, so if this one reads back, there is no shorter to search for. */
    double size = std::fabs(number);
    if (size >= 1e-4 && size < 1e9) {
        gint64 millionths = gint64(size * MILLION + 0.25);
        if (double(millionths) / MILLION == size)
            return write_millionths(out, number < 0, millionths);
    }
    return write_real(out, number);
}

char *
tl_write_float(char *out, float number)
{
    return write_real(out, number);
}

gboolean
tl_parse_integer(const char *text, size_t length, gint64 *number)
{
    return parse(text, length, number);
}

gboolean
tl_parse_double(const char *text, size_t length, double *number)
{
    return parse(text, length, number);
}
