/* binder.h: gives each token the input that it reads. Tokens that read the same thing share one. */
#pragma once

#include "common/lang/properties.h"
#include "common/plan/compiler.h"

/* A TlBinder's function, whose user is the compiler. */
gboolean tl_bind_token(void *user, const TlToken *token, TlBinding *binding, GError **error);

/* The input that stands for whatever an earlier error has hidden. */
guint tl_bind_unknown(TlCompiler *compiler);

/* A field of a record, by its whole name. */
guint tl_bind_field(TlCompiler *compiler, const char *name);

/* A token whose key is a slot. property is as written, or "value". */
gboolean tl_bind_slot(TlCompiler *compiler, guint slot, const char *property, const TlToken *token, guint *input,
                      GError **error);

/* An input that its fields alone describe, for a property that need not be a time. */
gboolean tl_bind_plain(TlCompiler *compiler, TlInput plain, const TlProperty *property, guint *input, GError **error);

TlKeyKind tl_slot_key_kind(const TlSlot *slot);

static inline gboolean
tl_property_is_time(const TlProperty *property)
{
    return property->id >= TL_PROPERTY_GMTTIME && property->id <= TL_PROPERTY_UTCMSEC;
}

/* What the mapping could read, as {"tokens": [{token, key, kind, type, rate}], "columns": [{name, type}]}. */
json_t *tl_bind_describe_scope(const TlCompiler *compiler);
