/* identity.h: numbers distinct tuples of values from 0. Quality does not count, and null equals null. */
#pragma once

#include "common/base/names.h"
#include "common/base/value.h"

typedef struct {
    TlNames *seen;
    GString *tuple; /* The one being built. */
} TlIdentities;

TlIdentities tl_identities_new(void);
void tl_identities_clear(TlIdentities *identities);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlIdentities, tl_identities_clear)

void tl_identities_add_part(TlIdentities *identities, TlValue part);

/* Each ends the tuple that the parts so far make. */
guint32 tl_identities_number(TlIdentities *identities);
gboolean tl_identities_is_new(TlIdentities *identities);
