#include "common/codec/csv_scanner.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A quoted cell that runs on for longer is taken for a stray quote. */
enum {
    QUOTED_MAX = 4 << 20
};

typedef signed char Bytes __attribute__((vector_size(16), aligned(1), may_alias));

/* The first delimiter or line ending, or end. */
static inline const char *
find_break(const char *at, const char *end, char delimiter)
{
#ifdef __SSE2__
    for (; end - at >= (ptrdiff_t)sizeof(Bytes); at += sizeof(Bytes)) {
        Bytes bytes = *(const Bytes *)at;
        int found = _mm_movemask_epi8((__m128i)((bytes == (signed char)delimiter) | (bytes == '\n') | (bytes == '\r')));
        if (found != 0)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && *at != delimiter && *at != '\n' && *at != '\r')
        at++;
    return at;
}

const char *
tl_line_end(const char *start, const char *end)
{
    return find_break(start, end, '\n');
}

const char *
tl_line_after(const char *ending, const char *end)
{
    if (ending == end)
        return end;
    return ending + 1 + (ending[0] == '\r' && ending + 1 < end && ending[1] == '\n');
}

guint64
tl_count_line_endings(TlText text)
{
    const char *at = text.data, *end = at + text.length;
    const ptrdiff_t stride = 4 * sizeof(Bytes);
    guint64 count = 0;
    while (end - at >= stride) {
        Bytes sums = {0};
        for (const char *stop = at + MIN((end - at) / stride, G_MAXINT8 / 4) * stride; at < stop; at += stride) {
            const Bytes *bytes = (const Bytes *)at;
            sums -= (bytes[0] == '\n') + (bytes[1] == '\n') + (bytes[2] == '\n') + (bytes[3] == '\n');
        }
        for (size_t i = 0; i < sizeof(Bytes); i++)
            count += (guint8)sums[i];
    }
    for (; at < end; at++)
        count += *at == '\n';
    for (at = text.data; at < end && (at = memchr(at, '\r', (size_t)(end - at))) != NULL; at++)
        count += at + 1 == end || at[1] != '\n';
    return count;
}

size_t
tl_whole_lines(TlText text)
{
    size_t length = text.length;
    while (length > 0 && text.data[length - 1] != '\n' && text.data[length - 1] != '\r')
        length--;
    return length;
}

/* Fixed-width exports pad with NULs as well as spaces. */
static inline gboolean
is_padding(char byte)
{
    return (guchar)byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\0');
}

static inline TlText
trim(const char *start, const char *stop)
{
    while (start < stop && is_padding(*start))
        start++;
    while (start < stop && is_padding(stop[-1]))
        stop--;
    return (TlText){start, (size_t)(stop - start)};
}

typedef struct {
    const char *close; /* NULL if the cell is not properly closed. */
    const char *stop;  /* The delimiter or line ending after it, or the text's end. */
    gboolean doubled;  /* It holds doubled quotes. */
    gboolean open;     /* More text might yet close it. */
} Quoted;

static Quoted
find_close(const char *quote, const char *end, char delimiter)
{
    Quoted quoted = {0};
    const char *limit = end - quote > QUOTED_MAX ? quote + QUOTED_MAX : end;
    const char *at = quote + 1;
    while (at < limit && (at = memchr(at, '"', (size_t)(limit - at))) != NULL) {
        if (at + 1 < end && at[1] == '"') {
            quoted.doubled = TRUE;
            at += 2;
            continue;
        }
        for (quoted.stop = at + 1; quoted.stop < end && *quoted.stop != delimiter && is_padding(*quoted.stop);)
            quoted.stop++;
        if (quoted.stop == end || *quoted.stop == delimiter || *quoted.stop == '\n' || *quoted.stop == '\r')
            quoted.close = at;
        return quoted;
    }
    quoted.open = limit == end;
    return quoted;
}

static TlText
undouble(TlText text, TlArena *arena)
{
    char *copy = tl_arena_alloc(arena, text.length), *out = copy;
    for (size_t i = 0; i < text.length; i += 1 + (text.data[i] == '"'))
        *out++ = text.data[i];
    return (TlText){copy, (size_t)(out - copy)};
}

/* Takes the padding and quotes off a cell. Returns where it stops, which quotes may put further on. */
G_GNUC_NO_INLINE static const char *
unwrap(TlCsvScanner *scanner, TlText *cell, TlCsvScanned *row)
{
    const char *stop = cell->data + cell->length;
    *cell = trim(cell->data, stop);
    if (cell->length == 0 || cell->data[0] != '"')
        return stop;
    Quoted quoted = find_close(cell->data, scanner->end, scanner->delimiter);
    if (quoted.close == NULL) {
        row->bad_quote = TRUE;
        return tl_line_end(stop, scanner->end);
    }
    const char *start = cell->data + 1;
    *cell = scanner->verbatim ? (TlText){start, (size_t)(quoted.close - start)} : trim(start, quoted.close);
    if (quoted.close > stop)
        scanner->line += tl_count_line_endings(*cell);
    if (quoted.doubled)
        *cell = undouble(*cell, scanner->arena);
    return quoted.stop;
}

void
tl_csv_scan(TlCsvScanner *scanner, TlText *cells, size_t capacity, TlCsvScanned *row)
{
    const char *start = scanner->at, *end = scanner->end, *stop;
    const char delimiter = scanner->delimiter;
    size_t width = 0, content = 0;
    row->line = scanner->line;
    row->bad_quote = FALSE;
    for (const char *at = start;; at = stop + 1) {
        TlText *cell = &cells[MIN(width, capacity)];
        stop = find_break(at, end, delimiter);
        *cell = (TlText){at, (size_t)(stop - at)};
        if (stop > at && G_UNLIKELY((guchar)*at <= '"' || (guchar)stop[-1] <= ' '))
            stop = unwrap(scanner, cell, row);
        width++;
        content |= cell->length;
        if (stop == end || *stop != delimiter)
            break;
    }
    row->width = width;
    row->blank = content == 0;
    row->length = (size_t)(stop - start);
    scanner->at = tl_line_after(stop, end);
    scanner->line++;
}

static gboolean
starts_cell(const char *quote, const char *start, char delimiter)
{
    while (quote > start && quote[-1] != delimiter && is_padding(quote[-1]))
        quote--;
    return quote == start || quote[-1] == delimiter || quote[-1] == '\n' || quote[-1] == '\r';
}

/* Goes from quote to quote, since only between quoted cells does a line ending end a row. */
size_t
tl_csv_whole_rows(TlText text, char delimiter)
{
    const char *end = text.data + text.length, *plain = text.data, *whole = text.data;
    for (;;) {
        const char *quote = plain;
        while ((quote = memchr(quote, '"', (size_t)(end - quote))) != NULL && !starts_cell(quote, text.data, delimiter))
            quote++;
        size_t lines = tl_whole_lines((TlText){plain, (size_t)((quote != NULL ? quote : end) - plain)});
        if (lines > 0)
            whole = plain + lines;
        if (quote == NULL)
            break;
        Quoted quoted = find_close(quote, end, delimiter);
        if (quoted.open)
            break;
        plain = quoted.close != NULL ? quoted.stop : tl_line_end(quote, end);
    }
    return (size_t)(whole - text.data);
}
