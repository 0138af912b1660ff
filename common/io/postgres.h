/* postgres.h: connections to PostgreSQL, its errors, and what its tables look like. One thread uses each connection.
 *
 * Nothing here leaves state in the session, so it all works through a pooler in transaction mode. */
#pragma once

#include <libpq-fe.h>

#include "common/base/value.h"
#include "common/io/config.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Binary times and dates count from 2000-01-01 UTC. */
#define TL_POSTGRES_EPOCH (946684800 * TL_SECOND)

/* Connects by the endpoint's "url", and the PG* variables for what that leaves out. The error names the address and
 * never a password; it is fatal for a refused login or a missing database, and otherwise transient. */
PGconn *tl_postgres_connect(const TlEndpoint *endpoint, GError **error);

/* TRUE if result, which may be NULL, is no failure. Otherwise the code is TL_ERROR_DATA for a value or row that the
 * server refuses, TL_ERROR_TRANSIENT for an outage, a timeout or a deadlock, and TL_ERROR_FATAL for the rest. */
gboolean tl_postgres_check(const PGconn *connection, const PGresult *result, GError **error);
gboolean tl_postgres_state_is(const PGresult *result, const char *sqlstate);

/* One statement with text arguments, NULL-terminated; or with NULL, any number. Gives the last one's result. */
PGresult *tl_postgres_query(PGconn *connection, const char *sql, const char *const *arguments, GError **error);
gboolean tl_postgres_execute(PGconn *connection, const char *sql, GError **error);

/* Append text, quoted as an identifier or as a string. */
void tl_postgres_append_name(GString *sql, const char *name);
void tl_postgres_append_literal(GString *sql, const char *text);

/* One of our types as SQL, and its OID. */
const char *tl_postgres_type_name(TlType type);
Oid tl_postgres_type_oid(TlType type);

/* The type of ours that best holds a value of a server's type: TL_DOUBLE for numeric, TL_STRING for any unknown. */
TlType tl_postgres_type(Oid oid);

typedef struct {
    const char *name;
    const char *declared; /* Its type, for messages: "numeric(10,2)". */
    const char *cast;     /* A type to cast to that never cuts text short. */
    Oid oid;              /* Of the type, or of a domain's base. */
    TlType type;          /* As tl_postgres_type. */
    gboolean textual;     /* It is text, varchar or the like, and not a type that is only written as text. */
    gboolean nullable, has_default;
    gboolean identity, generated; /* With generated, it takes no value: GENERATED ALWAYS, of either kind. */
    gboolean key;                 /* Part of the primary key or, without one, of the first unique index. */
    gboolean indexed;             /* An index starts with it. */
} TlPostgresColumn;

/* A unique index that ON CONFLICT can use. */
typedef struct {
    const guint *columns;
    guint count;
    gboolean nulls_equal;
} TlPostgresUnique;

typedef struct {
    gboolean exists;
    const char *oid;        /* As text. Within a transaction, a cast from the name may miss a table that is new. */
    const char *sql_name;   /* Quoted, with its schema. Where it would be created, if it does not exist. */
    const char *sql_schema; /* Quoted. */
    gboolean takes_copy;    /* It is no view, and has no row security. */
    gboolean has_triggers;
    const TlPostgresColumn *columns;
    guint column_count;
    const TlPostgresUnique *uniques;
    guint unique_count;
    TlArena *arena;
} TlPostgresTable;

/* name is exact, and unquoted. With may_qualify, "a.b" is the table b in the schema a, if there is such a schema and no
 * table by the whole name. A table that is missing is no error. */
TlPostgresTable *tl_postgres_describe(PGconn *connection, const char *name, gboolean may_qualify, GError **error);
void tl_postgres_table_free(TlPostgresTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlPostgresTable, tl_postgres_table_free)
