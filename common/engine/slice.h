/* slice.h: the readings that rows are computed from, by tag and time. */
#pragma once

#include "common/base/value.h"

typedef struct {
    guint32 length;
    char data[];
} TlStoredText;

/* A reading in 16 bytes. */
typedef struct {
    gint64 time : 59;
    guint64 type : 3;    /* TlType, up to TL_STRING. */
    guint64 quality : 2; /* TlQuality */
    union {
        gint64 integer;
        double real;
        const TlStoredText *text;
    };
} TlPoint;

static inline TlValue
tl_point_value(const TlPoint *point)
{
    TlValue value = {.integer = point->integer, .type = point->type, .quality = point->quality};
    if (point->type == TL_STRING) {
        value.text = point->text->data;
        value.length = point->text->length;
    }
    return value;
}

/* In strictly rising time. */
typedef struct {
    const TlPoint *points;
    size_t count;
} TlSeries;

typedef struct {
    const TlSeries *series; /* By the plan's tag number. */
    /* Each series holds all its readings in this window and the last one before it. It holds the first one after it
     * too, if that is within the tag's look-ahead (see reach.h). Other readings may be there, and are ignored. */
    TlWindow complete;
    /* The newest reading of any tag that the pattern binds. No row is later, and frames and aggregates end here. */
    TlTime newest;
} TlSlice;

/* Rising match numbers. */
typedef struct {
    const guint32 *numbers;
    guint32 count;
} TlMatchSet;
