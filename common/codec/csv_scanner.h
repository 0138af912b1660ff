/* csv_scanner.h: splits text into rows and cells, knowing nothing of headers.
 *
 * A line ends in LF, CRLF or CR. A quote opens a cell only at its start, and is plain text elsewhere. A cell whose
 * quote is not properly closed spoils just its own line. */
#pragma once

#include "common/base/arena.h"
#include "common/base/text.h"

typedef struct {
    const char *at, *end;
    guint64 line; /* Of the next row. */
    char delimiter;
    gboolean verbatim; /* Spaces inside quotes are kept. */
    TlArena *arena;    /* For cells with doubled quotes. */
} TlCsvScanner;

typedef struct {
    size_t width; /* May pass the capacity, beyond which cells are not stored. */
    gboolean blank, bad_quote;
    guint64 line;
    size_t length; /* Without its line ending. */
} TlCsvScanned;

/* Reads the row at scanner->at, which must be before the end. cells has room for one more than capacity. */
void tl_csv_scan(TlCsvScanner *scanner, TlText *cells, size_t capacity, TlCsvScanned *row);

/* The length of the rows at the start of text that more text could not change. */
size_t tl_csv_whole_rows(TlText text, char delimiter);

/* The same for lines. A last CR counts as an ending, so the next text may start with its LF. */
size_t tl_whole_lines(TlText text);

/* Where the line at start ends, and where the one after that ending starts. */
const char *tl_line_end(const char *start, const char *end);
const char *tl_line_after(const char *ending, const char *end);

guint64 tl_count_line_endings(TlText text);
