/* config.h: the environment and the configuration file. Read-only once loaded. */
#pragma once

#include "common/base/settings.h"

#define TL_VERSION "0.1.0"
#define TL_DEFAULT_ADDRESS "127.0.0.1:8470"

typedef enum {
    TL_ENDPOINT_STDOUT,
    TL_ENDPOINT_FILES,
    TL_ENDPOINT_KAFKA,
    TL_ENDPOINT_POSTGRES,
    TL_ENDPOINT_S3,
    TL_ENDPOINT_DATABRICKS,
    TL_ENDPOINT_SNOWFLAKE,
    TL_ENDPOINT_REGISTRY,
} TlEndpointType;

extern const char *const tl_endpoint_type_names[]; /* By TlEndpointType, NULL-terminated. */

typedef struct {
    const char *name;
    TlEndpointType type;
    json_t *settings; /* Checked, with the environment filled in. They may hold secrets: never show them. */
} TlEndpoint;

typedef struct {
    const char *brokers; /* NULL unless given. */
    GStrv urls;          /* Of the coordinators: at least one, each with its scheme and no final slash. */
    const char *ca_file; /* For their certificates; NULL unless given. */
    const char *cluster;
    const char *token, *read_token; /* NULL unless given. */
    GStrv hosts;                    /* More names by which this process's server is reached. */
    GStrv roots;                    /* Those of the files endpoints: all that a task in the cluster may touch. */
    char *path;                     /* Of the file, or NULL. */
    json_t *file;                   /* Owns the settings. */
    json_t *kafka;                  /* librdkafka's properties, as strings. */
    GPtrArray *endpoints;           /* TlEndpoint, the built-in ones too. */
    size_t memory;                  /* The budget for readings, in bytes: TAGLOOM_MEMORY, or 0 for the default. */
    size_t backlog; /* The work that a stalled sink may leave before routing waits, in bytes; 0 for the default. */
} TlConfig;

/* path is --config, or NULL for TAGLOOM_CONFIG if that is set. */
TlConfig *tl_config_load(const char *path, GError **error);
void tl_config_free(TlConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlConfig, tl_config_free)

/* The error suggests the nearest name. */
const TlEndpoint *tl_config_endpoint(const TlConfig *config, const char *name, GError **error);

/* A text setting, or fallback. */
const char *tl_endpoint_string(const TlEndpoint *endpoint, const char *key, const char *fallback);

/* Whether path, with its links followed, is within one of roots. One that does not exist is not, nor one that is
 * hidden there, as keys and passwords often are. */
gboolean tl_path_is_beneath(const char *path, const char *const *roots);

/* Whether path leads to the configuration's own file, whose secrets no task may read, even beneath a root. */
gboolean tl_config_is_at(const TlConfig *config, const char *path);
