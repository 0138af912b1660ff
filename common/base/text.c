#include "common/base/text.h"

#include "common/base/hash.h"

enum {
    LONGEST_COMPARED = 128
};

static inline char
lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

gboolean
tl_text_equal_fold(TlText a, TlText b)
{
    if (a.length != b.length)
        return FALSE;
    for (size_t i = 0; i < a.length; i++)
        if (a.data[i] != b.data[i] && lower(a.data[i]) != lower(b.data[i]))
            return FALSE;
    return TRUE;
}

TlText
tl_text_trim(TlText text)
{
    while (text.length > 0 && g_ascii_isspace(text.data[text.length - 1]))
        text.length--;
    while (text.length > 0 && g_ascii_isspace(text.data[0])) {
        text.data++;
        text.length--;
    }
    return text;
}

guint64
tl_text_hash(TlText text)
{
    return tl_hash(text, 0);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t
edit_distance(TlText a, TlText b)
{
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            char x = lower(a.data[i - 1]), y = lower(b.data[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (x != y));
            if (i > 1 && j > 1 && x == lower(b.data[j - 2]) && y == lower(a.data[i - 2]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

const char *
tl_text_nearest(const char *name, const char *const *candidates)
{
    TlText wanted = tl_text(name);
    if (wanted.length == 0 || wanted.length > LONGEST_COMPARED)
        return NULL;
    const char *nearest = NULL, *longer = NULL;
    size_t least = (wanted.length + 1) / 3 + 1;
    for (; *candidates != NULL; candidates++) {
        TlText candidate = tl_text(*candidates);
        size_t shared = MIN(wanted.length, candidate.length);
        if (longer == NULL && shared >= 3 && g_ascii_strncasecmp(name, candidate.data, shared) == 0)
            longer = candidate.data;
        if (candidate.length > LONGEST_COMPARED || MAX(wanted.length, candidate.length) - shared >= least)
            continue;
        size_t distance = edit_distance(wanted, candidate);
        if (distance < least) {
            least = distance;
            nearest = candidate.data;
        }
    }
    return nearest != NULL ? nearest : longer;
}
