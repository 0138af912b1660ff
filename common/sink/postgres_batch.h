/* postgres_batch.h: a write, copied and split by table. It becomes bytes only once the table's types are known. */
#pragma once

#include "common/sink/sink.h"

typedef enum {
    TL_PG_APPEND, /* Rows with no key. */
    TL_PG_INSERT, /* A row whose key is taken is a reject. */
    TL_PG_KEEP,   /* A row whose key is taken is left out. */
    TL_PG_REPLACE,
    TL_PG_REMOVE,       /* By key. */
    TL_PG_REMOVE_EXACT, /* Only where every column is the same. */
} TlPgAction;

/* The columns of a batch, and what to do with its rows. */
typedef struct {
    const TlPlan *plan;
    TlPgAction action;
    gboolean repairs; /* Its keys are probably taken. */
    /* A loose column's cells each have a type of their own. Its type here is the one that they share, TL_DOUBLE for
     * numbers, TL_STRING for a mixture, or TL_NULL if all are null. Only a usable key is marked. */
    TlSchema schema;
    const gboolean *loose;
    const char *signature; /* Equal for shapes that the same statements can write. */
} TlPgShape;

typedef struct {
    const TlPgShape *shape;
    const char *table; /* Unquoted. */
    gboolean named_by_data;
    TlRows rows;
} TlPgPiece;

typedef struct {
    TlPgPiece *pieces;
    guint count;
    TlArena *arena; /* Holds all of it. */
} TlPgBatch;

TlPgBatch *tl_pg_batch_new(const TlWrite *write, TlMode mode);
void tl_pg_batch_free(void *batch);

/* A piece with no rows for the plan's table, in arena. FALSE if only rows can tell the table or its columns. */
gboolean tl_pg_piece_of_plan(const TlPlan *plan, TlMode mode, TlArena *arena, TlPgPiece *piece);

/* A reject for a row, with its text in arena. */
TlReject tl_pg_piece_reject(const TlPgPiece *piece, size_t row, const char *reason, const char *message,
                            TlArena *arena);
