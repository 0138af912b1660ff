#include "common/base/number.h"

#include <charconv>
#include <cmath>
#include <cstring>

namespace
{

constexpr guint32 MILLION = 1000000;
constexpr int MOST_INTEGER_DIGITS = 19;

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

/* Joins neighbouring digits within one word: into pairs, then fours, then all eight. */
bool
read_eight_digits(const char *text, guint64 *number)
{
    guint64 word;
    std::memcpy(&word, text, sizeof word);
    word = GUINT64_FROM_LE(word) ^ 0x3030303030303030;
    if (((word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) != 0)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *number = (word * 10000 + (word >> 32)) & 0xffffffff;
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

/* from_chars checks each digit for overflow, where counting them is enough. */
gboolean
tl_parse_integer(const char *text, size_t length, gint64 *number)
{
    if (length == 0)
        return FALSE;
    const char *end = text + length;
    bool negative = *text == '-';
    text += length > 1 && (negative || *text == '+');
    while (end - text > MOST_INTEGER_DIGITS)
        if (*text++ != '0')
            return FALSE;
    guint64 size = 0;
    for (guint64 eight; end - text >= 8 && read_eight_digits(text, &eight); text += 8)
        size = size * 100000000 + eight;
    for (; text < end; text++) {
        guint64 digit = guint8(*text) - guint64('0');
        if (digit > 9)
            return FALSE;
        size = size * 10 + digit;
    }
    if (size > guint64(G_MAXINT64) + negative)
        return FALSE;
    *number = gint64(negative ? -size : size);
    return TRUE;
}

gboolean
tl_parse_double(const char *text, size_t length, double *number)
{
    if (length == 0)
        return FALSE;
    const char *end = text + length;
    text += length > 1 && text[0] == '+' && text[1] != '-';
    double parsed;
    auto result = std::from_chars(text, end, parsed);
    if (result.ec != std::errc() || result.ptr != end || !std::isfinite(parsed))
        return FALSE;
    *number = parsed;
    return TRUE;
}
