#include "common/engine/gps.h"

#include <math.h>

#include "common/base/number.h"

enum {
    WORDS_MAX = 12
};

/* A number, or one of the letters N, S, E and W. */
typedef struct {
    char letter; /* 0 for a number. */
    char sign;   /* '+', '-' or 0. */
    double size;
    guint digits; /* Before the point. */
    guint unit;   /* From a mark after it: 1 for degrees, 2 for minutes, 3 for seconds; else 0. */
    gboolean follows_gap;
} Word;

typedef struct {
    Word words[WORDS_MAX];
    guint count;
} Words;

static gboolean
skip(TlText *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->data, prefix, length) != 0)
        return FALSE;
    *text = (TlText){text->data + length, text->length - length};
    return TRUE;
}

static guint
read_unit(TlText *text)
{
    if (skip(text, "°") || skip(text, "º"))
        return 1;
    if (skip(text, "\"") || skip(text, "''") || skip(text, "″") || skip(text, "”"))
        return 3;
    if (skip(text, "'") || skip(text, "′") || skip(text, "’"))
        return 2;
    skip(text, "m");
    return 0;
}

static gboolean
read_word(TlText *text, Word *word)
{
    char first = g_ascii_toupper(text->data[0]);
    if (first == 'N' || first == 'S' || first == 'E' || first == 'W') {
        word->letter = first;
        *text = (TlText){text->data + 1, text->length - 1};
        return TRUE;
    }
    word->sign = skip(text, "+") ? '+' : skip(text, "-") || skip(text, "−") ? '-' : 0;
    while (word->digits < text->length && g_ascii_isdigit(text->data[word->digits]))
        word->digits++;
    size_t length = word->digits;
    while (length < text->length && (g_ascii_isdigit(text->data[length]) || text->data[length] == '.'))
        length++;
    if (length == 0 || !tl_parse_double(text->data, length, &word->size))
        return FALSE;
    *text = (TlText){text->data + length, text->length - length};
    word->unit = read_unit(text);
    return TRUE;
}

static gboolean
read_words(TlText text, Words *words)
{
    gboolean gap = FALSE;
    while (text.length > 0 && !tl_text_equal(text, tl_text("/"))) {
        if (text.data[0] != '\0' && strchr(" \t,;()[]", text.data[0]) != NULL) {
            text = (TlText){text.data + 1, text.length - 1};
            gap = TRUE;
            continue;
        }
        if (words->count == WORDS_MAX || !read_word(&text, &words->words[words->count]))
            return FALSE;
        words->words[words->count++].follows_gap = gap;
        gap = FALSE;
    }
    return words->count >= 2;
}

static double
signed_size(const Word *word)
{
    return word->sign == '-' ? -word->size : word->size;
}

/* NAN if the minutes or the seconds reach 60. */
static double
to_degrees(double degrees, double minutes, double seconds)
{
    return minutes < 60 && seconds < 60 ? degrees + minutes / 60 + seconds / 3600 : NAN;
}

/* Degrees, minutes and seconds run together, as DDMMSS. The degrees take width digits. */
static double
unpack(const Word *word, guint width)
{
    if (word->digits == width + 2)
        return to_degrees(floor(word->size / 100), fmod(word->size, 100), 0);
    if (word->digits == width + 4)
        return to_degrees(floor(word->size / 10000), floor(fmod(word->size, 10000) / 100), fmod(word->size, 100));
    return word->size;
}

/* Reads one angle at *next, with its letter before it or after, and says which letter that was. */
static double
read_angle(const Words *words, guint *next, guint width, char *letter)
{
    const Word *word = &words->words[*next];
    const Word *end = &words->words[words->count];
    gboolean leads = words->words[0].letter != 0;
    gboolean lettered = FALSE;
    for (const Word *each = words->words; each < end; each++)
        lettered = lettered || each->letter != 0;
    if (leads && word < end)
        *letter = word++->letter;
    if (word >= end || word->letter != 0)
        return NAN;

    const Word *first = word++;
    double parts[3] = {first->size, 0, 0};
    guint count = 1;
    for (; count < 3 && word < end && word->letter == 0 && word->sign == 0; word++, count++) {
        gboolean fraction_before = parts[count - 1] != floor(parts[count - 1]);
        if (fraction_before || (word->unit != count + 1 && !(lettered && word->unit == 0)))
            break;
        parts[count] = word->size;
    }
    if (lettered && !leads && word < end)
        *letter = word++->letter;
    *next = (guint)(word - words->words);
    if (lettered != (*letter != 0) || first->unit > 1 || (lettered && first->sign == '-'))
        return NAN;

    gboolean iso = words->words[0].sign != 0 && words->words[1].sign != 0 && !words->words[1].follows_gap;
    if (lettered)
        width = *letter == 'E' || *letter == 'W' ? 3 : 2;
    double size = count == 1 && first->unit == 0 && (iso || lettered) ? unpack(first, width)
                                                                      : to_degrees(parts[0], parts[1], parts[2]);
    return first->sign == '-' || *letter == 'S' || *letter == 'W' ? -size : size;
}

gboolean
tl_location_parse(TlText text, TlLocation *location)
{
    text = tl_text_trim(text);
    skip(&text, "geo:");
    const char *system = text.length > 0 ? memmem(text.data, text.length, "CRS", 3) : NULL;
    if (system != NULL)
        text.length = (size_t)(system - text.data);
    Words words = {0};
    if (!read_words(text, &words))
        return FALSE;
    guint next = 0;
    char letters[2] = {0, 0};
    double first = read_angle(&words, &next, 2, &letters[0]);
    double second = read_angle(&words, &next, 3, &letters[1]);
    gboolean swapped = letters[0] == 'E' || letters[0] == 'W';
    if (letters[0] != 0 && swapped == (letters[1] == 'E' || letters[1] == 'W'))
        return FALSE;
    *location = (TlLocation){swapped ? second : first, swapped ? first : second, NAN};
    if (next < words.count && words.words[next].letter == 0 && words.words[next].unit == 0)
        location->altitude = signed_size(&words.words[next++]);
    return next == words.count && fabs(location->latitude) <= 90 && fabs(location->longitude) <= 180;
}
