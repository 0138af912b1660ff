/* value.h: the one value that readings, expressions and cells share. */
#pragma once

#include "common/base/arena.h"
#include "common/base/time.h"

typedef enum {
    TL_NULL, /* As a column's or an expression's type: known only from the data. */
    TL_BOOLEAN,
    TL_INT64,
    TL_DOUBLE, /* Always finite. */
    TL_STRING,
    TL_INT32,
    TL_FLOAT,     /* Held in real, rounded to single precision. */
    TL_DATE,      /* Held in integer, as the time of its midnight in UTC. */
    TL_TIMESTAMP, /* Held in integer. */
    TL_JSON,      /* Held in text, valid and on one line. */
    TL_ABSENT,    /* A field that this record lacks: left out of a JSON object, and null everywhere else. */
} TlType;

/* Ordered so that the worst of several is their MAX. */
typedef enum {
    TL_GOOD,
    TL_UNCERTAIN,
    TL_BAD
} TlQuality;

typedef struct {
    union {
        gint64 integer; /* A boolean is 0 or 1. */
        double real;
        const char *text; /* Borrowed, and not NUL-terminated. */
    };
    guint32 length;        /* Of text. */
    guint8 type;           /* TlType */
    guint8 quality;        /* TlQuality */
    gint16 offset_minutes; /* The zone in which a timestamp shows as text. */
} TlValue;

#define TL_NULL_VALUE ((TlValue){.type = TL_NULL, .quality = TL_BAD})
#define TL_ABSENT_VALUE ((TlValue){.type = TL_ABSENT, .quality = TL_BAD})

static inline gboolean
tl_is_null(TlValue value)
{
    return value.type == TL_NULL || value.type == TL_ABSENT;
}

static inline TlValue
tl_boolean(gboolean truth)
{
    return (TlValue){.integer = truth != 0, .type = TL_BOOLEAN};
}

static inline TlValue
tl_int64(gint64 integer)
{
    return (TlValue){.integer = integer, .type = TL_INT64};
}

/* What is not finite is null. */
static inline TlValue
tl_double(double real)
{
    return __builtin_isfinite(real) ? (TlValue){.real = real, .type = TL_DOUBLE} : TL_NULL_VALUE;
}

static inline TlValue
tl_string(TlText text)
{
    return (TlValue){.text = text.data, .length = (guint32)text.length, .type = TL_STRING};
}

static inline TlValue
tl_timestamp(TlTime time)
{
    return (TlValue){.integer = time, .type = TL_TIMESTAMP};
}

/* Of a string or JSON value. */
static inline TlText
tl_value_text(TlValue value)
{
    return (TlText){value.text, value.length};
}

static inline gboolean
tl_type_is_integer(TlType type)
{
    return type == TL_INT64 || type == TL_INT32;
}

static inline gboolean
tl_type_is_real(TlType type)
{
    return type == TL_DOUBLE || type == TL_FLOAT;
}

static inline gboolean
tl_type_is_number(TlType type)
{
    return tl_type_is_integer(type) || tl_type_is_real(type);
}

static inline gboolean
tl_type_is_time(TlType type)
{
    return type == TL_TIMESTAMP || type == TL_DATE;
}

static inline gboolean
tl_type_is_text(TlType type)
{
    return type == TL_STRING || type == TL_JSON;
}

const char *tl_type_name(TlType type);
gboolean tl_type_from_name(const char *name, TlType *type);
const char *tl_quality_name(TlQuality quality);

/* Converts in place, keeping the quality; null stays null. FALSE, with value untouched, if that would change the
 * value. Zone-less text is read in zone (NULL for UTC), and new text goes in arena. Blank text is null in every type
 * but string and JSON. As JSON, text that holds an object or an array is that, and other text is a JSON string. */
gboolean tl_value_convert(TlValue *value, TlType type, const TlZone *zone, TlArena *arena);

/* The value as text; nothing for null. */
void tl_value_append(GString *out, TlValue value);

/* The same text, borrowed from the value or written in buffer. */
enum {
    TL_VALUE_TEXT_MAX = 40
};
TlText tl_value_show(TlValue value, char buffer[TL_VALUE_TEXT_MAX]);

/* Whether both have one type and content. Quality does not count, and null equals null. */
gboolean tl_value_same(TlValue a, TlValue b);

/* A total order: null first, and numbers by size whatever their types. */
int tl_value_compare(TlValue a, TlValue b);

/* The same value, with its text copied into arena. */
TlValue tl_value_keep(TlValue value, TlArena *arena);
