#include "common/io/postgres.h"

#include "common/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

static void
ignore_notice(void *user G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

/* libpq quotes a bad URL in its message, and takes the rest of a password that has an @ or a / for the address. */
static gboolean
url_is_sound(const char *url)
{
    g_autoptr(PQconninfoOption) options = PQconninfoParse(url, NULL);
    static const char *const shown[] = {"host", "port", "dbname", NULL};
    for (const PQconninfoOption *option = options; option != NULL && option->keyword != NULL; option++)
        if (option->val != NULL && g_strv_contains(shown, option->keyword) && strchr(option->val, '@') != NULL)
            return FALSE;
    return options != NULL;
}

static char *
first_line(const char *message)
{
    return g_utf8_make_valid(message, (gssize)strcspn(message, "\n"));
}

/* A failed connection has no SQLSTATE. */
static gboolean
login_was_refused(const PGconn *connection)
{
    static const char *const signs[] = {"authentication failed", "does not exist",  "pg_hba.conf",
                                        "permission denied",     "not permitted",   "no such database",
                                        "no such user",          "invalid integer", "invalid sslmode"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(PQerrorMessage(connection), signs[i]) != NULL)
            return TRUE;
    return PQconnectionNeedsPassword(connection);
}

PGconn *
tl_postgres_connect(const TlEndpoint *endpoint, GError **error)
{
    const char *url = tl_endpoint_string(endpoint, "url", NULL);
    if (url != NULL && !url_is_sound(url)) {
        tl_fail(
            error, TL_ERROR_FATAL,
            "the url of the endpoint \"%s\" is not valid; write postgresql://user:password@host:5432/database, with "
            "%%40 for @, %%2F for / and %%25 for %% in the password",
            endpoint->name);
        return NULL;
    }
    /* What stands before dbname is a default that the URL may override. */
    const char *const keys[] = {"connect_timeout",           "keepalives_idle",  "keepalives_interval",
                                "keepalives_count",          "tcp_user_timeout", "dbname",
                                "fallback_application_name", "client_encoding",  NULL};
    const char *const values[] = {
        g_getenv("PGCONNECT_TIMEOUT") != NULL ? NULL : "5", "10", "5", "4", "30000", url, "tagloom", "UTF8", NULL};
    g_autoptr(PGconn) connection = PQconnectdbParams(keys, values, TRUE);
    if (PQstatus(connection) != CONNECTION_OK) {
        g_autofree char *cause = first_line(PQerrorMessage(connection));
        tl_fail(error, login_was_refused(connection) ? TL_ERROR_FATAL : TL_ERROR_TRANSIENT,
                "cannot connect to PostgreSQL at %s:%s (%s); check the server, and %s", PQhost(connection),
                PQport(connection), cause,
                url != NULL ? "the endpoint's url" : "PGHOST, PGPORT, PGUSER and PGDATABASE");
        return NULL;
    }
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return g_steal_pointer(&connection);
}

static TlErrorCode
classify(const char *state)
{
    static const char *const data[] = {"21", "22", "23", "27", "44", "54000", "P0"};
    static const char *const transient[] = {"08", "25006", "25P03", "40", "53", "55006", "55P03", "57", "58"};
    for (size_t i = 0; i < G_N_ELEMENTS(data); i++)
        if (g_str_has_prefix(state, data[i]))
            return TL_ERROR_DATA;
    for (size_t i = 0; i < G_N_ELEMENTS(transient); i++)
        if (g_str_has_prefix(state, transient[i]))
            return TL_ERROR_TRANSIENT;
    return TL_ERROR_FATAL;
}

gboolean
tl_postgres_state_is(const PGresult *result, const char *sqlstate)
{
    return g_strcmp0(PQresultErrorField(result, PG_DIAG_SQLSTATE), sqlstate) == 0;
}

gboolean
tl_postgres_check(const PGconn *connection, const PGresult *result, GError **error)
{
    ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE)
        return TRUE;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    g_autofree char *cause = first_line(primary != NULL ? primary : PQerrorMessage(connection));
    TlErrorCode code = state == NULL || PQstatus(connection) != CONNECTION_OK ? TL_ERROR_TRANSIENT : classify(state);
    if (code == TL_ERROR_DATA)
        return tl_fail(error, code, "%s", cause);
    if (tl_postgres_state_is(result, "42501"))
        return tl_fail(error, code, "PostgreSQL at %s:%s: the role \"%s\" lacks a permission (%s); grant it that",
                       PQhost(connection), PQport(connection), PQuser(connection), cause);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    return tl_fail(error, code, "PostgreSQL at %s:%s: %s%s%s", PQhost(connection), PQport(connection), cause,
                   hint != NULL ? ". " : "", hint != NULL ? hint : "");
}

PGresult *
tl_postgres_query(PGconn *connection, const char *sql, const char *const *arguments, GError **error)
{
    g_autoptr(PGresult) result =
        arguments == NULL
            ? PQexec(connection, sql)
            : PQexecParams(connection, sql, (int)g_strv_length((char **)arguments), NULL, arguments, NULL, NULL, 0);
    return tl_postgres_check(connection, result, error) ? g_steal_pointer(&result) : NULL;
}

gboolean
tl_postgres_execute(PGconn *connection, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = tl_postgres_query(connection, sql, NULL, error);
    return result != NULL;
}

static void
append_quoted(GString *sql, const char *text, char quote, const char *doubled)
{
    g_string_append_c(sql, quote);
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr(doubled, *at) != NULL)
            g_string_append_c(sql, *at);
        g_string_append_c(sql, *at);
    }
    g_string_append_c(sql, quote);
}

void
tl_postgres_append_name(GString *sql, const char *name)
{
    append_quoted(sql, name, '"', "\"");
}

/* An escape string reads the same whatever standard_conforming_strings is. */
void
tl_postgres_append_literal(GString *sql, const char *text)
{
    append_quoted(g_string_append(sql, " E"), text, '\'', "'\\");
}

/* The first entry for each of our types is the one that we write. */
static const struct {
    TlType type;
    Oid oid;
    const char *name;
} types[] = {
    {TL_STRING, 25, "text"},      {TL_BOOLEAN, 16, "boolean"},
    {TL_INT64, 20, "bigint"},     {TL_INT32, 23, "integer"},
    {TL_FLOAT, 700, "real"},      {TL_DOUBLE, 701, "double precision"},
    {TL_DATE, 1082, "date"},      {TL_TIMESTAMP, 1184, "timestamptz"},
    {TL_JSON, 3802, "jsonb"},     {TL_INT32, 21, "smallint"},
    {TL_JSON, 114, "json"},       {TL_TIMESTAMP, 1114, "timestamp"},
    {TL_DOUBLE, 1700, "numeric"},
};

static size_t
find_type(TlType type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].type == type)
            return i;
    return 0;
}

const char *
tl_postgres_type_name(TlType type)
{
    return types[find_type(type)].name;
}

Oid
tl_postgres_type_oid(TlType type)
{
    return types[find_type(type)].oid;
}

TlType
tl_postgres_type(Oid oid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (types[i].oid == oid)
            return types[i].type;
    return TL_STRING;
}
