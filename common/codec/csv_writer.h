/* csv_writer.h: rows as RFC 4180 text. Null is an empty cell, and empty text is "". */
#pragma once

#include "common/base/rows.h"

typedef struct {
    char delimiter;
    const char *newline;
    gboolean header;
    gboolean spreadsheet_safe; /* Text that a spreadsheet would run as a formula gets a leading apostrophe. */
} TlCsvStyle;

#define TL_CSV_STYLE_DEFAULT ((TlCsvStyle){.delimiter = ',', .newline = "\n", .header = TRUE, .spreadsheet_safe = TRUE})

/* Each appends whole lines. The header is nothing if the style has none. */
void tl_csv_write_header(const TlCsvStyle *style, const TlSchema *schema, GString *out);
void tl_csv_write_rows(const TlCsvStyle *style, const TlRows *rows, GString *out);
