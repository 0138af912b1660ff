#include "common/base/number.h"

#include <charconv>
#include <cmath>
#include <cstring>
#include <dragonbox/dragonbox.h>

namespace
{

constexpr guint64 ZEROS = 0x3030303030303030;
constexpr int MOST_INTEGER_DIGITS = 19;

/* The eight digits of number as bytes from 0 to 9, the first in the lowest. */
inline guint64
spread_digits(guint32 number)
{
    guint64 halves = number / 10000 | guint64(number % 10000) << 32;
    guint64 hundreds = (halves * 10486 >> 20) & 0x7f0000007f;
    guint64 pairs = hundreds | (halves - hundreds * 100) << 16;
    guint64 tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

inline void
store_digits(char *out, guint64 digits)
{
    digits = GUINT64_TO_LE(digits | ZEROS);
    std::memcpy(out, &digits, sizeof digits);
}

/* Lays out the shortest digits, which Dragonbox finds, with no exponent. For a size from 1e-4 to 1e16. */
template <typename Real>
char *
write_plain(char *out, Real size)
{
    enum {
        DIGITS = 24,
        SPARE = 32
    };
    auto decimal = jkj::dragonbox::to_decimal(size, jkj::dragonbox::policy::sign::ignore);
    guint64 significand = decimal.significand;
    char digits[DIGITS + SPARE];
    std::memset(digits, '0', sizeof digits);
    digits[7] = char('0' + significand / 10000000000000000);
    store_digits(digits + 8, spread_digits(guint32(significand / 100000000 % 100000000)));
    store_digits(digits + 16, spread_digits(guint32(significand % 100000000)));
    int point = DIGITS + decimal.exponent, first = MIN(7, point - 1);
    while (first < point - 1 && digits[first] == '0')
        first++;
    std::memcpy(out, digits + first, 16);
    out += point - first;
    if (point >= DIGITS)
        return out;
    *out = '.';
    std::memcpy(out + 1, digits + point, size_t(DIGITS - point));
    return out + 1 + DIGITS - point;
}

template <typename Real>
char *
write_real(char *out, Real number)
{
    Real size = std::fabs(number);
    if (size < Real(1e-4) || size >= Real(1e16)) {
        auto format = size == 0 ? std::chars_format::fixed : std::chars_format::scientific;
        return std::to_chars(out, out + TL_NUMBER_TEXT_MAX, number, format).ptr;
    }
    *out = '-';
    return write_plain(out + (number < 0), size);
}

/* Joins neighbouring digits within one word: into pairs, then fours, then all eight. */
bool
read_eight_digits(const char *text, guint64 *number)
{
    guint64 word;
    std::memcpy(&word, text, sizeof word);
    word = GUINT64_FROM_LE(word) ^ ZEROS;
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
