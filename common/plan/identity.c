#include "common/plan/identity.h"

TlIdentities
tl_identities_new(void)
{
    return (TlIdentities){tl_names_new(FALSE), g_string_new(NULL)};
}

void
tl_identities_clear(TlIdentities *identities)
{
    tl_names_free(identities->seen);
    g_string_free(identities->tuple, TRUE);
}

void
tl_identities_add_part(TlIdentities *identities, TlValue part)
{
    GString *tuple = identities->tuple;
    g_string_append_c(tuple, (char)(tl_is_null(part) ? TL_NULL : part.type));
    if (part.type == TL_STRING || part.type == TL_JSON) {
        tl_string_append(tuple, &part.length, sizeof part.length);
        tl_string_append(tuple, part.text, part.length);
    } else if (!tl_is_null(part)) {
        tl_string_append(tuple, &part.integer, sizeof part.integer);
    }
}

guint32
tl_identities_number(TlIdentities *identities)
{
    guint32 number = tl_names_add(identities->seen, (TlText){identities->tuple->str, identities->tuple->len});
    g_string_truncate(identities->tuple, 0);
    return number;
}

gboolean
tl_identities_is_new(TlIdentities *identities)
{
    guint32 before = tl_names_count(identities->seen);
    return tl_identities_number(identities) == before;
}
