/* Finds where a file's pieces end. This is the serial part of reading, so it looks at as little as it can. */
#include "common/codec/csv_scanner.h"
#include "common/source/input_file.h"

/* A piece grows to this to hold one message and its line ending. */
enum {
    PIECE_MAX = TL_MESSAGE_MAX + TL_PIECE_BYTES
};

typedef struct {
    guint64 depth;
    gboolean in_string, escaped;
} JsonScan;

/* Where the value that scan is within ends, or NULL if not before end. What is no object or array ends at a comma, a
 * bracket or the end of its line. */
static const char *
scan_json(JsonScan *scan, const char *at, const char *end)
{
    for (; at < end; at++) {
        if (scan->in_string) {
            scan->in_string = (*at != '"' || scan->escaped) && *at != '\n';
            scan->escaped = *at == '\\' && !scan->escaped;
        } else if (*at == '"') {
            scan->in_string = TRUE;
        } else if (*at == '{' || *at == '[') {
            scan->depth++;
        } else if (*at == '}' || *at == ']') {
            if (scan->depth <= 1)
                return at + scan->depth;
            scan->depth--;
        } else if (scan->depth == 0 && (*at == ',' || *at == '\n' || *at == '\r')) {
            return at;
        }
    }
    return NULL;
}

/* The elements of a large array are read as if each were alone in it. */
static TlText
as_message(TlText element, TlArena *arena)
{
    if (element.data[0] == '{')
        return element;
    char *wrapped = tl_arena_alloc(arena, element.length + 2);
    wrapped[0] = '[';
    *(char *)mempcpy(wrapped + 1, element.data, element.length) = ']';
    return (TlText){wrapped, element.length + 2};
}

/* Finds the whole documents at the start of the piece, and returns their length. */
static size_t
cut_documents(const TlInputFile *file, TlFileCut *cut, TlPiece *piece, gboolean is_last)
{
    const char *start = piece->bytes->str, *end = start + piece->bytes->len, *at = start, *counted = start;
    gboolean may_split =
        file->plan->collects ? piece->bytes->len > TL_MESSAGE_MAX : piece->bytes->len >= TL_PIECE_BYTES;
    guint64 line = cut->line;
    while (at < end) {
        if (g_ascii_isspace(*at) || *at == ',' || (*at == ']' && cut->in_array)) {
            cut->in_array = cut->in_array && *at != ']';
            at++;
            continue;
        }
        const char *stop = scan_json(&(JsonScan){0}, at, end);
        if (stop == NULL && *at == '[' && at == start && !cut->in_array && may_split) {
            cut->in_array = TRUE;
            at++;
            continue;
        }
        if (stop == NULL && !is_last)
            break;
        stop = stop == NULL ? end : MAX(stop, at + 1);
        line += tl_count_line_endings((TlText){counted, (size_t)(at - counted)});
        TlText text = {counted = at, (size_t)(stop - at)};
        TlOrigin origin = {cut->in_array ? as_message(text, piece->arena) : text,
                           {"", 0},
                           cut->offset + (guint64)(at - start),
                           file->arrival,
                           line};
        g_array_append_val(piece->origins, origin);
        at = stop;
    }
    return (size_t)(at - start);
}

static size_t
cut_blocks(const TlInputFile *file, TlFileCut *cut, TlText text, gboolean is_last)
{
    TlText rest = text;
    TlAvroBlock block;
    for (TlAvroBlockState state;
         rest.length > 0 && (state = tl_avro_next_block(&file->avro, &rest, &block)) != TL_AVRO_BLOCK_PARTIAL;)
        cut->line += state == TL_AVRO_BLOCK_WHOLE ? (guint64)MIN(block.count, TL_AVRO_BLOCK_MAX) : 1;
    return is_last ? text.length : text.length - rest.length;
}

/* How much of the piece's bytes is whole rows, lines, documents or blocks. Moves cut past them. */
static size_t
cut_whole(const TlInputFile *file, TlFileCut *cut, TlPiece *piece, gboolean at_end)
{
    gboolean is_last = at_end && !file->follows;
    if (file->format != TL_INPUT_AVRO && !at_end && piece->bytes->str[piece->bytes->len - 1] == '\r')
        g_string_truncate(piece->bytes, piece->bytes->len - 1);
    TlText text = {piece->bytes->str, piece->bytes->len};
    if (file->format == TL_INPUT_AVRO)
        text.length = cut_blocks(file, cut, text, is_last);
    else if (file->format == TL_INPUT_JSON)
        text.length = cut_documents(file, cut, piece, is_last);
    else if (!is_last)
        text.length =
            file->format == TL_INPUT_CSV ? tl_csv_whole_rows(text, file->layout->delimiter) : tl_whole_lines(text);
    if (file->format != TL_INPUT_AVRO)
        cut->line += tl_count_line_endings(text);
    cut->offset += text.length;
    return text.length;
}

/* Makes the piece a reject of the message that starts it, and passes the rest of that. */
static gboolean
skip_oversize(const TlInputFile *file, TlFileCut *cut, TlPiece *piece, GError **error)
{
    g_string_truncate(piece->bytes, TL_OVERSIZE_KEPT);
    piece->reason = "too_large";
    piece->why = "the message is larger than the limit of 16 MiB: split it, or save it as JSON Lines or as one array";
    g_autoptr(GString) more = g_string_new(NULL);
    JsonScan scan = {0};
    for (const char *stop = NULL; stop == NULL && cut->offset < file->size;) {
        if (!tl_input_file_read(file, cut->offset, TL_PIECE_BYTES, more, error))
            return FALSE;
        const char *end = more->str + more->len;
        stop = file->format == TL_INPUT_JSON ? scan_json(&scan, more->str, end) : tl_line_end(more->str, end);
        stop = stop == end && file->format != TL_INPUT_JSON ? NULL : stop;
        TlText passed = {more->str, (size_t)((stop != NULL ? stop : end) - more->str)};
        cut->offset += passed.length;
        cut->line += tl_count_line_endings(passed);
    }
    return TRUE;
}

gboolean
tl_input_file_cut(const TlInputFile *file, TlFileCut *cut, TlPiece *piece, gboolean *found, GError **error)
{
    piece->offset = cut->offset;
    piece->line = cut->line;
    if (cut->offset >= file->size) {
        if ((*found = cut->in_array && !file->follows)) {
            piece->reason = "bad_json";
            piece->why = "the file ends before its array does, so it has been cut short";
            cut->in_array = FALSE;
        }
        return TRUE;
    }
    size_t most = file->format == TL_INPUT_AVRO ? TL_AVRO_BLOCK_MAX + TL_PIECE_BYTES : PIECE_MAX;
    size_t size = file->format == TL_INPUT_CSV && file->plan->collects ? most : TL_PIECE_BYTES;
    for (;; size = MIN(4 * size, most)) {
        if (!tl_input_file_read(file, cut->offset, size, piece->bytes, error))
            return FALSE;
        gboolean at_end = cut->offset + size >= file->size;
        size_t length = cut_whole(file, cut, piece, at_end);
        if (length > 0 || at_end) {
            g_string_truncate(piece->bytes, length);
            *found = length > 0;
            return TRUE;
        }
        if ((*found = size == most))
            return skip_oversize(file, cut, piece, error);
    }
}
