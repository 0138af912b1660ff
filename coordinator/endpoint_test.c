#include "coordinator/endpoint_test.h"

#include "common/base/error.h"
#include "common/io/kafka.h"
#include "common/io/postgres.h"
#include "common/sink/sink.h"

enum {
    OLDEST_POSTGRES = 150000
};

static char *
test_postgres(const TlEndpoint *endpoint, GError **error)
{
    static const char sql[] = "select current_schema(), has_schema_privilege(current_schema(), 'create'), "
                              "current_setting('transaction_read_only')";
    g_autoptr(PGconn) connection = tl_postgres_connect(endpoint, error);
    g_autoptr(PGresult) result = connection != NULL ? tl_postgres_query(connection, sql, NULL, error) : NULL;
    if (result == NULL)
        return NULL;
    g_autofree char *found =
        g_strdup_printf("PostgreSQL %d at %s:%s, database \"%s\", as \"%s\"", PQserverVersion(connection) / 10000,
                        PQhost(connection), PQport(connection), PQdb(connection), PQuser(connection));
    if (PQserverVersion(connection) < OLDEST_POSTGRES) {
        tl_fail(error, TL_ERROR_FATAL, "%s: Tagloom needs PostgreSQL 15 or later", found);
        return NULL;
    }
    if (g_str_equal(PQgetvalue(result, 0, 2), "on"))
        return g_strconcat(found, "; it is read-only, so it can only be a source", NULL);
    if (!g_str_equal(PQgetvalue(result, 0, 1), "t"))
        return g_strdup_printf("%s; this user cannot create tables: to write here, GRANT CREATE ON SCHEMA %s", found,
                               PQgetisnull(result, 0, 0) ? "public" : PQgetvalue(result, 0, 0));
    return g_steal_pointer(&found);
}

static char *
test_kafka(const TlConfig *config, GError **error)
{
    g_autoptr(TlKafka) kafka = tl_kafka_open(config, error);
    if (kafka == NULL || !tl_kafka_connect(kafka, error))
        return NULL;
    return g_strdup_printf("Kafka at %s, through librdkafka %s", config->brokers, rd_kafka_version_str());
}

char *
tl_endpoint_test(const TlConfig *config, const TlEndpoint *endpoint, GError **error)
{
    if (endpoint->type == TL_ENDPOINT_POSTGRES)
        return test_postgres(endpoint, error);
    if (endpoint->type == TL_ENDPOINT_KAFKA)
        return test_kafka(config, error);
    if (endpoint->type == TL_ENDPOINT_STDOUT || endpoint->settings == NULL)
        return g_strdup("built in, for runs on one machine");
    if (!tl_sink_test_endpoint(config, endpoint, error))
        return NULL;
    return g_strdup(endpoint->type == TL_ENDPOINT_REGISTRY ? "it answers" : "it can be written to");
}
