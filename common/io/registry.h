/* registry.h: a client of a Schema Registry with Confluent's API. It remembers answers, and any thread may use it.
 *
 * An outage is TL_ERROR_TRANSIENT, and refused credentials or an incompatible schema are TL_ERROR_FATAL. */
#pragma once

#include "common/io/config.h"

typedef struct TlRegistry TlRegistry;

/* name is an endpoint of the configuration, which must outlive the result. Does no I/O. */
TlRegistry *tl_registry_open(const TlConfig *config, const char *name, GError **error);
void tl_registry_free(TlRegistry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlRegistry, tl_registry_free)

/* Registers an Avro schema under subject, usually "<topic>-value", unless it is there already. */
gboolean tl_registry_register(TlRegistry *registry, const char *subject, const char *schema, guint32 *id,
                              GError **error);

/* An Avro schema's text, with the schemas that it refers to written in. It lives as long as registry.
 * name is "ids/ID" or "guids/GUID". TL_ERROR_DATA if the registry has no such schema, or it is not Avro. */
const char *tl_registry_fetch(TlRegistry *registry, const char *name, GError **error);

/* Whether it answers, and accepts the credentials. */
gboolean tl_registry_test(TlRegistry *registry, GError **error);
