/* text.h: borrowed runs of UTF-8, and writing into a GString without a call per piece. */
#pragma once

#include <glib.h>
#include <string.h>

/* Not NUL-terminated. Print with "%.*s", TL_TEXT_ARGS(text). */
typedef struct {
    const char *data;
    size_t length;
} TlText;

#define TL_TEXT_ARGS(text) (int)(text).length, (text).data

static inline TlText
tl_text(const char *string)
{
    return (TlText){string, strlen(string)};
}

static inline TlText
tl_bytes_text(GBytes *bytes)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    return (TlText){size > 0 ? data : "", size};
}

static inline gboolean
tl_text_equal(TlText a, TlText b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

gboolean tl_text_equal_fold(TlText a, TlText b); /* Ignores ASCII case. */
TlText tl_text_trim(TlText text);
guint64 tl_text_hash(TlText text);

/* The one of candidates (NULL-terminated) that name most likely misspells, or NULL if none is close. */
const char *tl_text_nearest(const char *name, const char *const *candidates);

/* Makes room for size more bytes and returns where they go. Finish with tl_string_commit. */
static inline char *
tl_string_reserve(GString *out, size_t size)
{
    size_t length = out->len;
    if (G_UNLIKELY(length + size >= out->allocated_len)) {
        g_string_set_size(out, length + size);
        out->len = length;
    }
    return out->str + length;
}

static inline void
tl_string_commit(GString *out, char *end)
{
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static inline void
tl_string_append(GString *out, const void *data, size_t length)
{
    tl_string_commit(out, length > 0 ? mempcpy(tl_string_reserve(out, length), data, length) : out->str + out->len);
}
