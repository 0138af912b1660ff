#include "common/io/server_origin.h"

#include <gio/gio.h>

#include "common/base/error.h"

struct TlServerOrigins {
    GHashTable *names; /* In lower case. */
    gboolean loopback;
};

static void
add_name(TlServerOrigins *origins, const char *name)
{
    if (name != NULL)
        g_hash_table_add(origins->names, g_ascii_strdown(name, -1));
}

TlServerOrigins *
tl_server_origins_new(const TlConfig *config, const char *listen_host, gboolean loopback)
{
    TlServerOrigins *origins = g_new0(TlServerOrigins, 1);
    origins->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    origins->loopback = loopback;
    add_name(origins, "localhost");
    add_name(origins, listen_host);
    add_name(origins, loopback ? NULL : g_get_host_name());
    for (char **name = config->hosts; *name != NULL; name++)
        add_name(origins, *name);
    for (char **url = config->urls; *url != NULL; url++) {
        g_autofree char *name = NULL;
        g_uri_split_network(*url, G_URI_FLAGS_NONE, NULL, &name, NULL, NULL);
        add_name(origins, name);
    }
    return origins;
}

void
tl_server_origins_free(TlServerOrigins *origins)
{
    g_hash_table_unref(origins->names);
    g_free(origins);
}

static gboolean
is_own(const TlServerOrigins *origins, const char *host)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(host, 0, NULL);
    if (parsed == NULL)
        return FALSE;
    g_autofree char *name = g_ascii_strdown(g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)), -1);
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(name);
    if (address != NULL && (!origins->loopback || g_inet_address_get_is_loopback(address)))
        return TRUE;
    return g_hash_table_contains(origins->names, name);
}

gboolean
tl_server_origins_allow(const TlServerOrigins *origins, const char *host, const char *origin, GError **error)
{
    if (host == NULL || !is_own(origins, host))
        return tl_fail(error, TL_ERROR_INVALID,
                       "this server does not answer to the name \"%s\"; if it should, add that to its TAGLOOM_HOSTS",
                       host != NULL ? host : "");
    /* The scheme is left out, as a proxy in front may end TLS. */
    const char *authority = origin != NULL ? strstr(origin, "://") : NULL;
    if (origin != NULL && (authority == NULL || g_ascii_strcasecmp(authority + 3, host) != 0))
        return tl_fail(error, TL_ERROR_INVALID, "requests from pages of other origins are refused");
    return TRUE;
}
