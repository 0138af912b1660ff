/* inputs.h: what the tokens of a task read. Binding a token gives it an input; the engine fills each input's column. */
#pragma once

#include "common/lang/token.h"
#include "common/model/pattern.h"

typedef enum {
    TL_INPUT_CONSTANT,     /* constants[match], or constants[0] at the rate TL_PER_RUN. */
    TL_INPUT_SLOT_VALUE,   /* With the sample's quality. */
    TL_INPUT_SLOT_QUALITY, /* As text. */
    TL_INPUT_SLOT_TIME,
    TL_INPUT_ROW_TIME,
    TL_INPUT_PAGE,
    TL_INPUT_PAGE_FIRST,
    TL_INPUT_PAGE_LAST,
    TL_INPUT_INDEX,
    TL_INPUT_FRAME_NAME,
    TL_INPUT_FRAME_ID,
    TL_INPUT_FRAME_VALUE,
    TL_INPUT_FRAME_END,
    TL_INPUT_FRAME_DURATION,
    TL_INPUT_COLUMN, /* This and all that follow come from steps or records, and not from readings. */
    TL_INPUT_COLUMN_QUALITY,
    TL_INPUT_FIELD,  /* A name that only the data can settle: a column, or a column and its property. */
    TL_INPUT_FOLDED, /* A constant that was read only while compiling. */
} TlInputKind;

typedef enum {
    TL_AS_GMTTIME,
    TL_AS_LCLTIME,
    TL_AS_UTCSEC,
    TL_AS_UTCMSEC
} TlTimeForm;

typedef struct {
    TlInputKind kind;
    TlType type;
    TlRate rate;
    guint slot;
    gboolean previous; /* For a frame's condition: sample the slot as "previous". */
    TlRollup rollup;
    TlTimeForm form; /* Of a time. */
    const TlValue *constants;
    /* For Uom= and roll-ups: conversions[match] has an element per member of the slot. NULL where none is needed. */
    const TlConversion *const *conversions;
    const char *name; /* Of a column or field. */
    guint last_use;   /* The last step that reads it, from 1; the mapping counts as one more. */
} TlInput;

static inline TlValue
tl_time_value(TlTime time, TlTimeForm form, const TlZone *zone)
{
    if (form == TL_AS_UTCSEC || form == TL_AS_UTCMSEC)
        return tl_int64(tl_floor_divide(time, form == TL_AS_UTCSEC ? TL_SECOND : TL_MILLISECOND));
    TlValue value = tl_timestamp(time);
    if (form == TL_AS_LCLTIME)
        value.offset_minutes = (gint16)(tl_zone_offset(zone, time) / 60);
    return value;
}
