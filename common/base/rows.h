/* rows.h: a batch of rows, held by column. */
#pragma once

#include "common/base/value.h"

typedef struct {
    const char *name;
    TlType type; /* Every cell is of this type or null; under TL_NULL, each cell has its own. */
    gboolean nullable, index, key;
} TlColumn;

typedef struct {
    const TlColumn *columns;
    guint count;
    gboolean document; /* The one column, of JSON, is the whole row. */
} TlSchema;

/* Borrows all that it points to, usually from an arena. */
typedef struct {
    const TlSchema *schema;
    size_t count;
    TlValue **cells; /* cells[column][row] */
    /* Each of these has an element per row, or is NULL where it has no meaning. */
    TlTime *times;
    guint32 *matches; /* For records, the number of the message within the batch. */
    TlValue *targets; /* The table, topic or file of each row, as text; NULL if all go to the plan's fixed one. */
} TlRows;

/* Receives rows a batch at a time, borrowed for the call. FALSE stops the producer, which then returns FALSE. */
typedef gboolean (*TlRowsFunc)(void *user, const TlRows *rows, GError **error);

/* The chosen rows, in that order. Their text is still borrowed from rows. */
TlRows tl_rows_select(const TlRows *rows, const guint32 *chosen, size_t count, TlArena *arena);

/* Copies cells, and their text to texts: once where a row shares it with the one before, as a constant's rows do. */
void tl_cells_keep(TlValue *to, const TlValue *from, size_t count, TlArena *texts);

/* A copy that borrows only the schema. */
TlRows tl_rows_keep(const TlRows *rows, TlArena *arena);

const TlSchema *tl_schema_keep(const TlSchema *schema, TlArena *arena);
