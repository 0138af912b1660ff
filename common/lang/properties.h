/* properties.h: what a token can read off each kind of key. Binders, `help tokens` and the API all use this table. */
#pragma once

#include "common/lang/token.h"

typedef enum {
    TL_KEY_ELEMENT,
    TL_KEY_ATTRIBUTE,
    TL_KEY_CHANNEL,
    TL_KEY_COLUMN,
    TL_KEY_FRAME,
    TL_KEY_SCOPE,
    TL_KEY_RUN,
    TL_KEY_KINDS,
} TlKeyKind;

typedef enum {
    TL_PROPERTY_VALUE,
    TL_PROPERTY_QUALITY,
    TL_PROPERTY_NAME,
    TL_PROPERTY_PATH,
    TL_PROPERTY_DESCRIPTION,
    TL_PROPERTY_TEMPLATE,
    TL_PROPERTY_CATEGORIES,
    TL_PROPERTY_ID,
    TL_PROPERTY_UOM,
    TL_PROPERTY_DATATYPE,
    TL_PROPERTY_TAG,
    TL_PROPERTY_GMTTIME,
    TL_PROPERTY_LCLTIME,
    TL_PROPERTY_UTCSEC,
    TL_PROPERTY_UTCMSEC,
    TL_PROPERTY_STARTTIME,
    TL_PROPERTY_ENDTIME,
    TL_PROPERTY_DURATION,
    TL_PROPERTY_PAGE,
    TL_PROPERTY_FIRSTUTC,
    TL_PROPERTY_LASTUTC,
    TL_PROPERTY_INDEX,
    TL_PROPERTY_TASK,
} TlPropertyId;

typedef struct {
    const char *name;
    TlPropertyId id;
    TlType type; /* TL_NULL where it is the slot's or the column's own. */
    TlRate rate;
    const char *summary, *example;
} TlProperty;

typedef struct {
    const char *name;        /* Such as "attribute". */
    const char *example_key; /* Such as "a1". */
    const char *summary;
    const TlProperty *properties;
    guint count;
} TlKeyInfo;

const TlKeyInfo *tl_key_info(TlKeyKind kind);

/* Ignores case; NULL or "" means "value". The error names the nearest property, or else lists them. */
const TlProperty *tl_property_find(TlKeyKind kind, const char *name, GError **error);

const char *tl_rate_name(TlRate rate); /* "run", "match", "page" or "row". */
