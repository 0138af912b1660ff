/* A PostgreSQL table or query, fetched through a cursor in one read-only transaction. */
#include "common/base/error.h"
#include "common/io/postgres.h"
#include "common/source/place.h"

#define QUERY_CANCELED "57014"

enum {
    FIRST_FETCH = 16,
    FETCH_MAX = 16384
};

typedef struct {
    TlPlaceReader place;
    PGconn *connection;
    guint fetch; /* How many rows make a piece, going by the last one. */
    gboolean done;
    TlTime arrival;
} Database;

/* Whatever the server refuses here stops the task: it is no one row's fault. */
static gboolean
explain(const TlSourceSpec *source, GError **error)
{
    if (error != NULL && (*error)->code == TL_ERROR_DATA)
        (*error)->code = TL_ERROR_FATAL;
    if (source->place == TL_FROM_TABLE)
        g_prefix_error(error, "could not read the table \"%s\": ", source->name);
    else
        g_prefix_error(error, "could not run the source's query: ");
    return FALSE;
}

/* Sent with its arguments apart, the text can hold only one statement. arguments may be NULL. */
static PGresult *
run_statement(PGconn *connection, const TlSourceSpec *source, const char *sql, const GPtrArray *arguments,
              GError **error)
{
    g_autoptr(PGresult) result =
        PQexecParams(connection, sql, arguments != NULL ? (int)arguments->len : 0, NULL,
                     arguments != NULL ? (const char *const *)arguments->pdata : NULL, NULL, NULL, 0);
    if (tl_postgres_check(connection, result, error))
        return g_steal_pointer(&result);
    if (source->timeout > 0 && tl_postgres_state_is(result, QUERY_CANCELED))
        g_prefix_error(error, "it was cancelled; if it needs longer, raise the source's \"timeout\": ");
    return NULL;
}

static gboolean
take(TlPlaceReader *place, TlPiece *piece, gboolean *found, GError **error)
{
    Database *database = (Database *)place;
    if (database->done)
        return TRUE;
    const TlSourceSpec *source = place->plan->source;
    if (place->taken > 0 && source->batch_delay > 0)
        g_usleep((gulong)source->batch_delay);
    guint wanted = source->batch_size > 0 ? MIN(database->fetch, source->batch_size) : database->fetch;
    g_autofree char *sql = g_strdup_printf("FETCH %u FROM tagloom_source", wanted);
    PGresult *result = piece->held = run_statement(database->connection, source, sql, NULL, error);
    if (result == NULL)
        return explain(source, error);
    piece->release = (GDestroyNotify)PQclear;
    if (PQnfields(result) > TL_COLUMNS_MAX)
        return tl_fail(error, TL_ERROR_INVALID,
                       "the source has more than the limit of 1,000 columns: name fewer in a \"query\"");
    guint rows = (guint)PQntuples(result);
    piece->line = place->taken + 1;
    place->taken += rows;
    database->done = rows < wanted;
    database->fetch = (guint)CLAMP((guint64)rows * TL_PIECE_BYTES / PQresultMemorySize(result), 1, FETCH_MAX);
    *found = rows > 0;
    return TRUE;
}

/* Fills cells, and gives the row's text for a reject. */
static TlText
read_row(const PGresult *result, int row, TlText *cells, TlArena *arena)
{
    int count = PQnfields(result);
    size_t size = 1;
    for (int i = 0; i < count; i++) {
        cells[i] = (TlText){PQgetisnull(result, row, i) ? NULL : PQgetvalue(result, row, i),
                            (size_t)PQgetlength(result, row, i)};
        size += cells[i].length + 1;
    }
    char *text = tl_arena_alloc(arena, size), *end = text;
    for (int i = 0; i < count; i++) {
        end = cells[i].data != NULL ? mempcpy(end, cells[i].data, cells[i].length) : end;
        *end++ = '\t';
    }
    return (TlText){text, (size_t)(end - text) - (count > 0)};
}

static gboolean
decode(TlPlaceReader *place, const TlPiece *piece, TlDecoder *decoder, const TlDecodeTo *to G_GNUC_UNUSED,
       GError **error)
{
    const TlSourceSpec *source = place->plan->source;
    const PGresult *result = piece->held;
    TlType types[TL_COLUMNS_MAX];
    TlText cells[TL_COLUMNS_MAX];
    for (int i = 0; i < PQnfields(result); i++) {
        cells[i] = tl_text(PQfname(result, i));
        types[i] = tl_postgres_type(PQftype(result, i));
    }
    g_auto(GStrv) names = tl_distinct_column_names(cells, (guint)PQnfields(result));
    /* The archive keeps a reading's value in one of two columns. */
    int value = PQfnumber(result, "value"), text = PQfnumber(result, "text_value");
    gboolean archive = value >= 0 && text >= 0 && tl_read_takes_readings(source->read) && !source->fields->wide;
    TlType value_type = archive ? types[value] : TL_NULL;

    const char *name = source->place == TL_FROM_TABLE ? source->name : "query";
    tl_decoder_set_stream(decoder, &(TlStream){.name = name, .stem = name});
    TlTableWalk *walk = tl_decoder_walk_table(
        decoder, &(TlTable){(const char *const *)names, (guint)PQnfields(result), NULL, types}, error);
    if (walk == NULL)
        return explain(source, error);
    for (int row = 0; row < PQntuples(result); row++) {
        guint64 number = piece->line + (guint64)row;
        TlOrigin origin = {
            read_row(result, row, cells, piece->arena), {"", 0}, number, ((Database *)place)->arrival, number};
        if (archive) {
            types[value] = cells[text].data == NULL || cells[value].data != NULL ? value_type : TL_STRING;
            cells[value] = cells[text].data != NULL ? cells[text] : cells[value];
        }
        tl_table_walk_row(walk, &origin, cells);
    }
    tl_table_walk_end(walk);
    return tl_decoder_flush(decoder, error);
}

static void
free_database(TlPlaceReader *place)
{
    PQfinish(((Database *)place)->connection);
    g_free(place);
}

/* In the order of its key, so that each run gives the same rows in the same order. */
static gboolean
append_select(GString *sql, PGconn *connection, const char *name, GError **error)
{
    g_autoptr(TlPostgresTable) table = tl_postgres_describe(connection, name, TRUE, error);
    if (table == NULL)
        return FALSE;
    if (!table->exists)
        return tl_fail(error, TL_ERROR_FATAL,
                       "it does not exist: check its name, whose letter case counts, and its schema");
    g_string_append_printf(sql, "SELECT * FROM %s", table->sql_name);
    const char *lead = " ORDER BY ";
    for (guint i = 0; i < table->column_count; i++) {
        if (table->columns[i].key) {
            tl_postgres_append_name(g_string_append(sql, lead), table->columns[i].name);
            lead = ", ";
        }
    }
    return TRUE;
}

static gboolean
begin(PGconn *connection, const TlSourceSpec *source, GError **error)
{
    g_autoptr(GString) sql = g_string_new(
        "BEGIN READ ONLY; SET LOCAL DateStyle = 'ISO'; SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 3; "
        "SET LOCAL synchronize_seqscans = off; SET LOCAL cursor_tuple_fraction = 1");
    if (source->timeout > 0)
        g_string_append_printf(sql, "; SET LOCAL statement_timeout = %d",
                               (int)CLAMP(source->timeout / TL_MILLISECOND, 1, G_MAXINT32));
    return tl_postgres_execute(connection, sql->str, error);
}

static gboolean
declare_cursor(PGconn *connection, const TlSourceSpec *source, GError **error)
{
    g_autoptr(GString) sql = g_string_new("DECLARE tagloom_source NO SCROLL CURSOR FOR ");
    if (source->place == TL_FROM_QUERY)
        g_string_append(sql, source->name);
    else if (!append_select(sql, connection, source->name, error))
        return FALSE;
    g_autoptr(PGresult) result = run_statement(connection, source, sql->str, source->arguments, error);
    return result != NULL;
}

TlPlaceReader *
tl_database_open(const TlPlan *plan, const TlConfig *config, GError **error)
{
    static const TlPlaceOps ops = {take, decode, NULL, free_database};
    const TlEndpoint *endpoint = tl_config_endpoint(config, plan->source->endpoint, error);
    if (endpoint == NULL)
        return NULL;
    if (endpoint->type != TL_ENDPOINT_POSTGRES) {
        tl_fail(error, TL_ERROR_INVALID, "the endpoint \"%s\" is not PostgreSQL, so it has no tables to read",
                endpoint->name);
        return NULL;
    }
    g_autoptr(PGconn) connection = tl_postgres_connect(endpoint, error);
    if (connection == NULL || !begin(connection, plan->source, error) ||
        !declare_cursor(connection, plan->source, error)) {
        explain(plan->source, error);
        return NULL;
    }
    Database database = {{&ops, plan, 0, 0}, g_steal_pointer(&connection), FIRST_FETCH, FALSE, g_get_real_time()};
    return g_memdup2(&database, sizeof database);
}
