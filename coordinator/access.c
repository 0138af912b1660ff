#include "coordinator/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

/* Comparing digests takes the same time however much of the token, or of its length, was guessed. */
static gboolean
is_token(const char *given, const char *token)
{
    if (token == NULL)
        return FALSE;
    guchar a[SHA256_DIGEST_LENGTH], b[SHA256_DIGEST_LENGTH];
    SHA256((const guchar *)given, strlen(given), a);
    SHA256((const guchar *)token, strlen(token), b);
    return CRYPTO_memcmp(a, b, sizeof a) == 0;
}

TlAccess
tl_access_of(const TlConfig *config, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (config->token == NULL)
        return TL_ACCESS_WRITE;
    if (authorization == NULL || g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return TL_ACCESS_NONE;
    const char *given = authorization + strlen(scheme);
    if (is_token(given, config->read_token))
        return TL_ACCESS_READ;
    return is_token(given, config->token) ? TL_ACCESS_WRITE : TL_ACCESS_NONE;
}
