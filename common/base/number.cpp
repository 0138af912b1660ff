#include "common/base/number.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <dragonbox/dragonbox.h>

namespace
{

constexpr guint64 ZEROS = 0x3030303030303030;
constexpr int MOST_INTEGER_DIGITS = 19;

using Eights = guint64 __attribute__((vector_size(16)));
using Pairs = guint16 __attribute__((vector_size(16)));
using Digits = guint8 __attribute__((vector_size(16)));

/* The sixteen digits of two numbers of eight, as bytes from 0 to 9. */
inline Digits
spread_digits(guint32 high, guint32 low)
{
    Pairs fours = {guint16(high / 10000), guint16(high % 10000), guint16(low / 10000), guint16(low % 10000)};
    Pairs hundreds = fours / 100,
          pairs = __builtin_shufflevector(hundreds, fours - hundreds * 100, 0, 8, 1, 9, 2, 10, 3, 11);
    Pairs tens = pairs / 10, ones = pairs - tens * 10;
    return Digits(G_BYTE_ORDER == G_LITTLE_ENDIAN ? tens | ones << 8 : tens << 8 | ones);
}

constexpr auto POWERS_OF_TEN = [] {
    std::array<guint64, MOST_INTEGER_DIGITS> powers{1};
    for (size_t i = 1; i < powers.size(); i++)
        powers[i] = 10 * powers[i - 1];
    return powers;
}();

inline int
count_digits(guint64 number)
{
    int least = (64 - __builtin_clzll(number)) * 1233 >> 12; /* That fraction is the logarithm of two. */
    return least + (number >= POWERS_OF_TEN[least]);
}

/* Lays out the shortest digits, which Dragonbox finds, with no exponent. For a size from 1e-4 to 1e16. It makes 18
 * digits, with a zero in the point's place, and cuts off the zeros at their end: so no branch depends on the length. */
template <typename Real>
char *
write_plain(char *out, Real size)
{
    namespace policy = jkj::dragonbox::policy;
    auto decimal = jkj::dragonbox::to_decimal(size, policy::sign::ignore, policy::trailing_zero::ignore);
    if (decimal.exponent >= 0)
        return tl_write_integer(out, gint64(decimal.significand * POWERS_OF_TEN[decimal.exponent]));
    guint64 whole = guint64(gint64(size)), all;
    int point;
    if (whole > 0) {
        point = count_digits(whole);
        all =
            decimal.significand * POWERS_OF_TEN[17 - point + decimal.exponent] + 9 * whole * POWERS_OF_TEN[17 - point];
    } else {
        int count = count_digits(decimal.significand);
        all = decimal.significand * POWERS_OF_TEN[18 - count];
        std::memcpy(out, "0.000000", sizeof(guint64));
        point = count + decimal.exponent - 1;
        out += 1 - point;
    }
    guint32 first = guint32(all / 10000000000000000);
    guint64 leading = all / 100000000;
    Digits digits = spread_digits(guint32(leading - guint64(first) * 100000000), guint32(all - leading * 100000000));
    guint64 middle = GUINT64_FROM_LE(Eights(digits)[0]), last = GUINT64_FROM_LE(Eights(digits)[1]);
    int length = last != 0     ? 18 - __builtin_clzll(last) / 8
                 : middle != 0 ? 10 - __builtin_clzll(middle) / 8
                               : 1 + (first % 10 != 0);
    out[0] = char('0' + first / 10);
    out[1] = char('0' + first % 10);
    digits += '0';
    std::memcpy(out + 2, &digits, sizeof digits);
    out[point] = '.';
    return out + MAX(length, point);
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
