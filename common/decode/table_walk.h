/* table_walk.h: makes readings or records of the rows of a CSV file or a database table. */
#pragma once

#include "common/decode/reading_batch.h"
#include "common/decode/record_batch.h"

typedef struct {
    const char *const *names;
    guint count;
    const TlCsvLayout *layout; /* Of a CSV file, whose rows are one message. Otherwise types says what cells hold. */
    const TlType *types;
} TlTable;

typedef struct TlTableWalk TlTableWalk;

/* Borrows all that table points to. One of readings and records is NULL. The error, TL_ERROR_INVALID, names a column
 * that the source's fields need and the table lacks. */
TlTableWalk *tl_table_walk_new(TlDecoding *decoding, TlReadingBatch *readings, TlRecordBatch *records,
                               const TlTable *table, GError **error);

/* Flushes, until when the walk borrows the text of every origin and cell. */
void tl_table_walk_end(TlTableWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlTableWalk, tl_table_walk_end)

/* A cell whose data is NULL is null. */
void tl_table_walk_row(TlTableWalk *walk, const TlOrigin *origin, const TlText *cells);

/* Every row of reader. Each origin is like base, with the row's own text; in a file, with its own line and offset too,
 * counted from base's original. */
void tl_table_walk_csv(TlTableWalk *walk, TlCsvReader *reader, const TlOrigin *base);
