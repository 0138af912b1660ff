#include "common/codec/csv_reader.h"

#include "common/base/error.h"
#include "common/codec/csv_scanner.h"
#include "common/codec/json_reader.h"

struct TlCsvReader {
    const TlCsvLayout *layout;
    TlCsvScanner scanner;
    TlText *cells;
    gboolean all_utf8;
    char *problem;
    GBytes *own_bytes;
    TlCsvLayout *own_layout;
};

static char
parse_mark(TlSettings *settings, const char *key, const char *allowed, const char *advice)
{
    const char *text = tl_settings_string(settings, key, NULL);
    if (text == NULL)
        return 0;
    if (g_ascii_strcasecmp(text, "tab") == 0)
        text = "\t";
    if (strlen(text) == 1 && strchr(allowed, text[0]) != NULL)
        return text[0];
    tl_settings_problem(settings, key, "\"%s\" will not do: give %s", text, advice);
    return 0;
}

void
tl_csv_options_parse(TlCsvOptions *options, TlSettings *settings)
{
    options->delimiter = parse_mark(settings, "delimiter", ",;\t| :^~!#$%&*+/=@\\\x01\x1f",
                                    "one mark, such as \",\", \";\", \"|\" or \"\\t\"");
    options->decimal = parse_mark(settings, "decimal", ".,", "\".\" or \",\"");
    options->header_row = (guint)tl_settings_integer(settings, "header_row", 0, 1, 10000);
    options->columns = tl_settings_strings(settings, "columns");
    options->encoding = tl_settings_string(settings, "encoding", NULL);
    if (options->encoding != NULL) {
        g_autofree char *nothing = g_convert("", 0, "UTF-8", options->encoding, NULL, NULL, NULL);
        if (nothing == NULL)
            tl_settings_problem(settings, "encoding", "\"%s\" is not known: try \"windows-1252\" or \"UTF-16\"",
                                options->encoding);
    }
}

void
tl_csv_options_clear(TlCsvOptions *options)
{
    g_clear_pointer(&options->columns, g_strfreev);
}

const char *
tl_text_encoding(TlText head, const char *given)
{
    if (head.length >= 2 && (memcmp(head.data, "\xff\xfe", 2) == 0 || memcmp(head.data, "\xfe\xff", 2) == 0))
        return given != NULL ? given : "UTF-16";
    return given != NULL && g_ascii_strcasecmp(given, "UTF-8") != 0 ? given : NULL;
}

TlCsvReader *
tl_csv_reader_new(const TlCsvLayout *layout, TlText rows, guint64 line)
{
    TlCsvReader *reader = g_new0(TlCsvReader, 1);
    reader->layout = layout;
    reader->scanner =
        (TlCsvScanner){rows.data, rows.data + rows.length, line, layout->delimiter, layout->verbatim, tl_arena_new()};
    reader->cells = g_new(TlText, layout->padded_count + 1);
    reader->all_utf8 = tl_utf8_valid(rows);
    return reader;
}

static GBytes *
to_utf8(GBytes *bytes, const char *given, GError **error)
{
    TlText text = tl_bytes_text(bytes);
    const char *encoding = tl_text_encoding(text, given);
    if (encoding == NULL && tl_utf8_valid(text))
        return g_bytes_ref(bytes);
    encoding = encoding != NULL ? encoding : "UTF-8";
    gsize good = 0, size = 0;
    char *converted = g_convert(text.data, (gssize)text.length, "UTF-8", encoding, &good, &size, NULL);
    if (converted != NULL && good == text.length)
        return g_bytes_new_take(converted, size);
    g_free(converted);
    tl_fail(error, TL_ERROR_INVALID,
            "line %" G_GUINT64_FORMAT " is not %s: save the file as UTF-8, or set \"encoding\", such as to "
            "\"windows-1252\"",
            tl_count_line_endings((TlText){text.data, good}) + 1, encoding);
    return NULL;
}

TlCsvReader *
tl_csv_reader_open(GBytes *bytes, const TlCsvOptions *options, GError **error)
{
    options = options != NULL ? options : &(const TlCsvOptions){0};
    g_autoptr(GBytes) utf8 = to_utf8(bytes, options->encoding, error);
    if (utf8 == NULL)
        return NULL;
    TlText text = tl_bytes_text(utf8);
    TlCsvLayout *layout = tl_csv_layout_new(text, options, error);
    if (layout == NULL)
        return NULL;
    TlCsvReader *reader =
        tl_csv_reader_new(layout, (TlText){text.data + layout->body, text.length - layout->body}, layout->body_line);
    reader->own_bytes = g_steal_pointer(&utf8);
    reader->own_layout = layout;
    return reader;
}

void
tl_csv_reader_free(TlCsvReader *reader)
{
    if (reader == NULL)
        return;
    tl_arena_free(reader->scanner.arena);
    g_free(reader->cells);
    g_free(reader->problem);
    g_bytes_unref(reader->own_bytes);
    tl_csv_layout_free(reader->own_layout);
    g_free(reader);
}

const TlCsvLayout *
tl_csv_reader_layout(const TlCsvReader *reader)
{
    return reader->layout;
}

static const char *
check_width(TlCsvReader *reader, size_t width)
{
    const TlCsvLayout *layout = reader->layout;
    if (width > layout->count && layout->headless)
        return NULL;
    if (width > layout->count && width <= layout->padded_count) {
        size_t filled = width;
        while (filled > layout->count && reader->cells[filled - 1].length == 0)
            filled--;
        if (filled == layout->count)
            return NULL;
    }
    g_free(reader->problem);
    reader->problem =
        g_strdup_printf("the row has %zu cell%s where there are %u columns%s", width, width == 1 ? "" : "s",
                        layout->count, width > layout->count ? ": put a cell that holds the separator in quotes" : "");
    return reader->problem;
}

gboolean
tl_csv_reader_next(TlCsvReader *reader, TlCsvRow *row)
{
    TlCsvScanned scanned;
    const char *start;
    do {
        if ((start = reader->scanner.at) == reader->scanner.end)
            return FALSE;
        tl_csv_scan(&reader->scanner, reader->cells, reader->layout->padded_count, &scanned);
    } while (scanned.blank);

    const char *problem = NULL;
    if (G_UNLIKELY(scanned.bad_quote))
        problem = "a quoted cell is not closed where it ends: close it, and double each quote inside";
    else if (G_UNLIKELY(!reader->all_utf8) && !tl_utf8_check(start, scanned.length))
        problem = "the row is not UTF-8: save the file as UTF-8, or set \"encoding\", such as to \"windows-1252\"";
    else if (G_UNLIKELY(scanned.width != reader->layout->count))
        problem = check_width(reader, scanned.width);
    *row = (TlCsvRow){problem == NULL ? reader->cells : NULL, problem, scanned.line, {start, scanned.length}};
    return TRUE;
}

int
tl_csv_column(const TlCsvLayout *layout, const char *name)
{
    int found = -1;
    for (guint i = 0; i < layout->count; i++) {
        if (strcmp(layout->columns[i], name) == 0)
            return (int)i;
        if (found < 0 && g_ascii_strcasecmp(layout->columns[i], name) == 0)
            found = (int)i;
    }
    return found;
}
