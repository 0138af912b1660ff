/* csv_reader.h: the one CSV reader, for readings, records, lookups and models. One thread uses each reader. */
#pragma once

#include "common/base/settings.h"
#include "common/base/value.h"

enum {
    TL_COLUMNS_MAX = 1000,
    TL_MESSAGE_MAX = 16 << 20
};

/* All zero means "see for yourself". */
typedef struct {
    char delimiter;
    char decimal;         /* '.' or ','. */
    const char *encoding; /* UTF-8 unless given, or named by a byte-order mark. */
    guint header_row;     /* Its line, from 1. */
    GStrv columns;        /* The names, for a file with no header. Owned. */
    gboolean verbatim;    /* Spaces inside quotes are kept. */
    /* Names that the caller will look for, NULL-terminated. They help to tell the header from a title. */
    const char *const *expected;
} TlCsvOptions;

/* Reads "delimiter", "decimal", "encoding", "header_row" and "columns". Borrows from the JSON. */
void tl_csv_options_parse(TlCsvOptions *options, TlSettings *settings);
void tl_csv_options_clear(TlCsvOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlCsvOptions, tl_csv_options_clear)

/* What the head of a file says about the rest. Read-only, so threads share it. */
typedef struct {
    char delimiter;
    char decimal;  /* '.' or ',', or 0 when the head does not say. */
    GStrv columns; /* Trimmed, and distinct. */
    guint count;
    guint padded_count; /* The width of a row that ends in needless separators, as the head's rows do. */
    gboolean headless, verbatim;
    gboolean points_group; /* The 1.234 of a file with decimal commas is known to be a whole number. */
    size_t body;           /* The offset of the first row of data. */
    guint64 body_line;     /* Its line, from 1. */
} TlCsvLayout;

/* head is the start of a file as UTF-8, in whole lines. The error, TL_ERROR_INVALID, does not name the file. */
TlCsvLayout *tl_csv_layout_new(TlText head, const TlCsvOptions *options, GError **error);
void tl_csv_layout_free(TlCsvLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlCsvLayout, tl_csv_layout_free)

/* The second "x" becomes "x_2", and a nameless third column "column3". The caller frees the result. */
GStrv tl_distinct_column_names(const TlText *given, guint count);

/* The encoding to convert from: the given one, or that of head's byte-order mark. NULL for UTF-8. */
const char *tl_text_encoding(TlText head, const char *given);

typedef struct {
    const TlText *cells; /* One for each column, unquoted and trimmed. NULL when problem is set. */
    const char *problem; /* Why the row cannot be read (its width, a quote, its encoding), with the fix; or NULL. */
    guint64 line;
    TlText original;
} TlCsvRow;

typedef struct TlCsvReader TlCsvReader;

/* Reads a whole file, and takes a reference to bytes. options may be NULL. The error, TL_ERROR_INVALID, does not
 * name the file. */
TlCsvReader *tl_csv_reader_open(GBytes *bytes, const TlCsvOptions *options, GError **error);

/* Reads whole rows of UTF-8 from the middle of a file, the first on line. Borrows layout and rows. */
TlCsvReader *tl_csv_reader_new(const TlCsvLayout *layout, TlText rows, guint64 line);

void tl_csv_reader_free(TlCsvReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlCsvReader, tl_csv_reader_free)

const TlCsvLayout *tl_csv_reader_layout(const TlCsvReader *reader);

/* FALSE at the end. Skips blank rows. The cells' text lives as long as the reader; the rest until the next call. */
gboolean tl_csv_reader_next(TlCsvReader *reader, TlCsvRow *row);

/* The column of that name, ignoring ASCII case unless one has it exactly; or -1. */
int tl_csv_column(const TlCsvLayout *layout, const char *name);

/* A cell as an int64 or a double, with the file's decimal mark. FALSE if it is no number. */
gboolean tl_csv_number(const TlCsvLayout *layout, TlText cell, TlValue *number);

/* For a number such as 1,234, which tl_csv_number refuses because it reads in two ways: a text that goes on from the
 * cell to say so. Otherwise NULL. */
const char *tl_csv_number_doubt(const TlCsvLayout *layout, TlText cell);

/* A cell as a value of type. An empty one is null, unless type is TL_STRING. FALSE if it does not convert. */
gboolean tl_csv_convert(const TlCsvLayout *layout, TlText cell, TlType type, const TlZone *zone, TlArena *arena,
                        TlValue *value);
