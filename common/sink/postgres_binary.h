/* postgres_binary.h: sends rows in PostgreSQL's binary forms. */
#pragma once

#include "common/sink/postgres_layout.h"

typedef struct {
    const TlPgPiece *piece;
    const TlValue *const *cells; /* [field][row], each null or of its field's type. */
    size_t row;
} TlPgRow;

typedef struct {
    const TlPgLayout *layout;
    const TlPgRow *rows;
    size_t count;
    GString *buffer;
} TlPgLoad;

/* Each is a TlPgSend for a TlPgLoad, and runs the layout's statement of that name. */
PGresult *tl_pg_send_copy(PGconn *connection, const void *load);
PGresult *tl_pg_send_merge(PGconn *connection, const void *load);
