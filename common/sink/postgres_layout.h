/* postgres_layout.h: how a shape's columns go into a table's, and the statements that write them. No I/O. */
#pragma once

#include "common/io/postgres.h"
#include "common/sink/postgres_batch.h"

typedef struct {
    guint source; /* In the shape. */
    const TlPostgresColumn *column;
    TlType type;      /* What its cells are converted to. */
    gboolean as_text; /* They are then sent as text, and otherwise in that type's binary form. */
    gboolean key, nullable;
} TlPgField;

typedef struct {
    const TlPostgresTable *table; /* Borrowed. */
    TlPgField *fields;            /* Key columns first, and times first among those. */
    guint count, key_count;
    gboolean unique; /* The table has a unique index on the key. */
    char *copy;      /* NULL where COPY would not give the right rows, or would not fail on a key that is taken. */
    /* Takes an array for each field. Gives the numbers, from 1, of the rows whose key is taken, for TL_PG_INSERT. */
    char *merge;
    gint64 merge_until; /* On the monotonic clock: COPY has met a key that was taken, and would again. */
} TlPgLayout;

/* The shape's columns in the order of fields. The caller frees it. */
guint *tl_pg_shape_order(const TlPgShape *shape);

/* The name that a new column gets. The caller frees it. */
char *tl_pg_column_name(const TlPgShape *shape, guint column);

/* By the shape's column, the table's, or NULL. With fold, names that differ in case match. The caller frees it. */
const TlPostgresColumn **tl_pg_pair_columns(const TlPgShape *shape, const TlPostgresTable *table, gboolean fold);

/* A fatal error, with the fix, if the table cannot take these columns. Those that it lacks are left out. */
TlPgLayout *tl_pg_layout_new(const TlPgShape *shape, const TlPostgresTable *table, gboolean fold, GError **error);
void tl_pg_layout_free(void *layout);
