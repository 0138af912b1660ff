/* Finds a file's separator, header, unit rows and decimal mark from a sample of its first rows. A row is passed over
 * only on evidence that it is no data; in doubt it stays, and is read or rejected like any other. */
#include "common/base/error.h"
#include "common/base/names.h"
#include "common/base/time_text.h"
#include "common/codec/csv_number.h"
#include "common/codec/csv_reader.h"
#include "common/codec/csv_scanner.h"
#include "common/codec/json_reader.h"

enum {
    SAMPLE_ROWS = 200,
    TITLE_ROWS_MAX = 60,
    UNIT_ROWS_MAX = 3,
    CELLS_MAX = TL_COLUMNS_MAX + 24
};

typedef struct {
    const TlText *cells;
    size_t width, filled, figures, expected;
    size_t stored; /* How many of its cells are in cells. */
    guint64 line, next_line;
    const char *next;
    gboolean after_blank;
} Row;

typedef struct {
    char delimiter;
    Row rows[SAMPLE_ROWS];
    size_t count;
    size_t usual_width, usual_count; /* The commonest width above one, and how many rows have it. */
    size_t most_expected;
} Sample;

/* A number, date or time, as opposed to a word. */
static gboolean
is_figure(TlText cell)
{
    size_t start = cell.length > 1 && strchr("+-.", cell.data[0]) != NULL;
    if (cell.length == 0 || !g_ascii_isdigit(cell.data[start]))
        return FALSE;
    TlTime time;
    gboolean zoned;
    for (size_t i = start; i < cell.length; i++)
        if (strchr("0123456789+-.,:/ eE", cell.data[i]) == NULL)
            return tl_time_parse(cell, &time, &zoned) || (cell.data[cell.length - 1] == 'M' && i + 2 == cell.length);
    return TRUE;
}

static TlText
cell_at(const Row *row, size_t column)
{
    return column < row->stored ? row->cells[column] : (TlText){"", 0};
}

static void
describe_row(Row *row, const char *const *expected)
{
    for (size_t i = 0; i < row->stored; i++) {
        row->filled += row->cells[i].length > 0;
        row->figures += is_figure(row->cells[i]);
    }
    for (; expected != NULL && *expected != NULL; expected++) {
        size_t i = 0;
        while (i < row->stored && !tl_text_equal_fold(row->cells[i], tl_text(*expected)))
            i++;
        row->expected += i < row->stored;
    }
}

static void
find_usual_width(Sample *sample, size_t least)
{
    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->rows[i].width, count = 0;
        for (size_t j = 0; j < sample->count; j++)
            count += sample->rows[j].width == width;
        if (width >= least && count > sample->usual_count) {
            sample->usual_width = width;
            sample->usual_count = count;
        }
    }
}

static Sample *
take_sample(TlCsvScanner scanner, char delimiter, const TlCsvOptions *options)
{
    Sample *sample = tl_arena_array(scanner.arena, Sample, 1);
    *sample = (Sample){.delimiter = scanner.delimiter = delimiter, .usual_width = 1};
    TlText cells[CELLS_MAX + 1];
    for (gboolean after_blank = FALSE; scanner.at < scanner.end && sample->count < SAMPLE_ROWS;) {
        TlCsvScanned scanned;
        tl_csv_scan(&scanner, cells, CELLS_MAX, &scanned);
        if (!scanned.blank) {
            size_t stored = MIN(scanned.width, CELLS_MAX);
            Row *row = &sample->rows[sample->count++];
            *row = (Row){.cells = memcpy(tl_arena_array(scanner.arena, TlText, stored), cells, stored * sizeof *cells),
                         .width = scanned.bad_quote ? 0 : scanned.width,
                         .stored = stored,
                         .line = scanned.line,
                         .next_line = scanner.line,
                         .next = scanner.at,
                         .after_blank = after_blank};
            describe_row(row, sample->count <= TITLE_ROWS_MAX ? options->expected : NULL);
            sample->most_expected = MAX(sample->most_expected, row->expected);
        }
        after_blank = scanned.blank;
    }
    find_usual_width(sample, options->columns != NULL ? MAX(2, g_strv_length(options->columns)) : 2);
    return sample;
}

static gboolean
is_one_column(const Sample *sample)
{
    size_t narrow = 0;
    for (size_t i = 0; i < sample->count; i++)
        narrow += sample->rows[i].width == 1;
    return sample->most_expected <= 1 &&
           (sample->usual_count == 0 || (narrow > sample->usual_count && sample->rows[sample->count - 1].width == 1));
}

/* Of equally good separators the rarer one in text wins, since a comma may be a decimal mark. */
static Sample *
choose_sample(TlCsvScanner scanner, char delimiter, const TlCsvOptions *options)
{
    if (delimiter != 0)
        return take_sample(scanner, delimiter, options);
    Sample *best = NULL;
    for (const char *candidate = "\t;|,"; *candidate != '\0'; candidate++) {
        Sample *sample = take_sample(scanner, *candidate, options);
        if (best == NULL || sample->most_expected > best->most_expected ||
            (sample->most_expected == best->most_expected && sample->usual_count > best->usual_count))
            best = sample;
    }
    if (!is_one_column(best))
        return best;
    best = take_sample(scanner, ',', options);
    best->usual_width = 1;
    return best;
}

/* Whether row, further down, is a better header than the best so far. */
static gboolean
displaces(const Sample *sample, const Row *row, const Row *best)
{
    if (row->width != sample->usual_width)
        return FALSE;
    const Row *last = &sample->rows[sample->count - 1];
    if (best->filled == 1 && row->filled > 1 && (row->width > 2 || (best->width == 1 && last->width > 1)) &&
        best->expected == 0 && (row->figures == 0 || row->width > 2))
        return TRUE;
    if (row->figures > 0)
        return FALSE;
    gboolean heads_figures = row < last && row[1].figures > 0;
    if (row->filled > best->filled)
        return heads_figures || row->filled >= 2 * best->filled || best->figures > 0 || row->after_blank;
    return row->filled == best->filled && row->after_blank && heads_figures && best->expected == 0;
}

static size_t
find_header(const Sample *sample)
{
    /* Campbell loggers describe themselves on a first line that may be as wide as the table. */
    size_t best = sample->count > 1 && tl_text_equal(sample->rows[0].cells[0], tl_text("TOA5"));
    while (sample->rows[best].expected < sample->most_expected && best + 1 < sample->count)
        best++;
    for (size_t i = best + 1; i < MIN(sample->count, TITLE_ROWS_MAX); i++) {
        const Row *row = &sample->rows[i];
        if (row->expected == sample->most_expected && displaces(sample, row, &sample->rows[best]))
            best = i;
        else if (row->width == sample->usual_width && row->filled > 2)
            break;
    }
    return best;
}

static gboolean
holds_figures(const Sample *sample, size_t from, size_t column)
{
    size_t filled = 0, figures = 0;
    for (size_t i = from; i < sample->count; i++) {
        filled += cell_at(&sample->rows[i], column).length > 0;
        figures += is_figure(cell_at(&sample->rows[i], column));
    }
    return figures > 0 && 2 * figures >= filled;
}

static gboolean
means_nothing(TlText cell)
{
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "none"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (tl_text_equal_fold(cell, tl_text(words[i])))
            return TRUE;
    return FALSE;
}

/* It has words over columns of figures, and nothing, or a word in brackets, over the others. */
static gboolean
is_unit_row(const Sample *sample, size_t index)
{
    const Row *row = &sample->rows[index];
    if (row->figures > 0 || row->width == 0)
        return FALSE;
    size_t from = index + 1, units = 0;
    while (from < sample->count && from <= index + UNIT_ROWS_MAX && sample->rows[from].figures == 0)
        from++;
    for (size_t i = 0; i < row->stored; i++) {
        if (means_nothing(row->cells[i]))
            continue;
        if (holds_figures(sample, from, i))
            units++;
        else if (row->cells[i].data[0] != '[' && row->cells[i].data[0] != '(' &&
                 !tl_text_equal(row->cells[i], tl_text("-")))
            return FALSE;
    }
    return units > 0;
}

/* Separators at the end of the header or of every row make no column. */
static void
measure_width(TlCsvLayout *layout, const Sample *sample, size_t header)
{
    const Row *names = &sample->rows[header];
    size_t count = names->stored, used = 1;
    for (size_t i = header; i < sample->count; i++) {
        size_t filled = sample->rows[i].stored;
        while (filled > used && sample->rows[i].cells[filled - 1].length == 0)
            filled--;
        used = MAX(used, filled);
    }
    layout->count = (guint)MIN(count, used);
    layout->padded_count = (guint)(used <= count && sample->usual_width == count + 1 ? count + 1 : count);
}

GStrv
tl_distinct_column_names(const TlText *given, guint count)
{
    g_autoptr(TlNames) taken = tl_names_new(FALSE);
    GStrv names = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        TlText cell = given[i];
        g_autofree char *plain =
            cell.length > 0 ? g_strndup(cell.data, cell.length) : g_strdup_printf("column%u", i + 1);
        names[i] = g_strdup(plain);
        for (guint number = 2; tl_names_add(taken, tl_text(names[i])) != i; number++) {
            g_free(names[i]);
            names[i] = g_strdup_printf("%s_%u", plain, number);
        }
    }
    return names;
}

static void
find_decimal_mark(TlCsvLayout *layout, const Sample *sample, size_t from)
{
    size_t points = 0, commas = 0;
    for (const Row *row = sample->rows + from; row < sample->rows + sample->count; row++) {
        for (size_t i = 0; i < row->stored; i++) {
            TlNumberMarks marks;
            if (!tl_number_marks(row->cells[i], &marks))
                continue;
            points += marks.decimal == '.';
            commas += marks.decimal == ',';
            layout->points_group |= marks.decimal == ',' && marks.groups;
        }
    }
    layout->decimal = (points > 0) == (commas > 0) ? 0 : points > 0 ? '.' : ',';
}

/* Passes the header and unit rows, and returns the first row of data. */
static size_t
read_header(TlCsvLayout *layout, const Sample *sample, size_t header)
{
    measure_width(layout, sample, header);
    TlText names[CELLS_MAX];
    for (guint i = 0; i < layout->count; i++)
        names[i] = tl_text_trim(sample->rows[header].cells[i]);
    layout->columns = tl_distinct_column_names(names, layout->count);
    size_t first = header + 1;
    while (first < sample->count && first <= header + UNIT_ROWS_MAX && is_unit_row(sample, first))
        first++;
    return first;
}

/* Passes a byte-order mark, the lines above a given header, and Excel's "sep=;". Returns the separator, if known. */
static char
skip_preamble(TlCsvScanner *scanner, const TlCsvOptions *options)
{
    char delimiter = options->delimiter;
    if (scanner->end - scanner->at >= 3 && memcmp(scanner->at, "\xef\xbb\xbf", 3) == 0)
        scanner->at += 3;
    gboolean names_separator = tl_line_end(scanner->at, scanner->end) - scanner->at == 5 &&
                               g_ascii_strncasecmp(scanner->at, "sep=", 4) == 0 && scanner->at[4] != '"';
    if (names_separator && delimiter == 0)
        delimiter = scanner->at[4];
    for (; scanner->line < MAX(options->header_row, 1U + names_separator); scanner->line++)
        scanner->at = tl_line_after(tl_line_end(scanner->at, scanner->end), scanner->end);
    return delimiter;
}

static gboolean
check_header(const Row *row, GError **error)
{
    for (size_t i = 0; i < row->stored; i++)
        if (!tl_utf8_valid(row->cells[i]) || memchr(row->cells[i].data, '\0', row->cells[i].length) != NULL)
            return tl_fail(error, TL_ERROR_INVALID,
                           "the header on line %" G_GUINT64_FORMAT " is not UTF-8 text: save the file as CSV in UTF-8, "
                           "or set \"encoding\", such as to \"windows-1252\"",
                           row->line);
    if (row->width == 0)
        return tl_fail(error, TL_ERROR_INVALID,
                       "the header on line %" G_GUINT64_FORMAT " has a quoted name that is not closed where it ends",
                       row->line);
    return TRUE;
}

TlCsvLayout *
tl_csv_layout_new(TlText head, const TlCsvOptions *options, GError **error)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    TlCsvScanner scanner = {head.data, head.data + head.length, 1, .arena = arena};
    char delimiter = skip_preamble(&scanner, options);
    const Sample *sample = choose_sample(scanner, delimiter, options);

    g_autoptr(TlCsvLayout) layout = g_new0(TlCsvLayout, 1);
    *layout = (TlCsvLayout){.delimiter = sample->delimiter, .verbatim = options->verbatim};
    size_t first = 0;
    if (options->columns == NULL || options->header_row > 0) {
        if (sample->count == 0) {
            tl_fail(error, TL_ERROR_INVALID, "the file is empty: it needs a header row that names its columns");
            return NULL;
        }
        size_t header = options->header_row > 0 ? 0 : find_header(sample);
        if (!check_header(&sample->rows[header], error))
            return NULL;
        first = read_header(layout, sample, header);
    }
    layout->body = (size_t)((first > 0 ? sample->rows[first - 1].next : scanner.at) - head.data);
    layout->body_line = first > 0 ? sample->rows[first - 1].next_line : scanner.line;
    if (options->columns != NULL) {
        g_strfreev(layout->columns);
        layout->columns = g_strdupv(options->columns);
        layout->count = layout->padded_count = g_strv_length(options->columns);
        layout->headless = TRUE;
    }
    if (layout->count > TL_COLUMNS_MAX) {
        tl_fail(error, TL_ERROR_INVALID, "the file has more than the limit of 1,000 columns: split it");
        return NULL;
    }
    find_decimal_mark(layout, sample, first);
    if (options->decimal != 0) {
        layout->decimal = options->decimal;
        layout->points_group = TRUE;
    }
    return g_steal_pointer(&layout);
}

void
tl_csv_layout_free(TlCsvLayout *layout)
{
    if (layout == NULL)
        return;
    g_strfreev(layout->columns);
    g_free(layout);
}
