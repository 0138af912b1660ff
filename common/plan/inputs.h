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
} TlInputKind;

typedef enum { TL_AS_GMTTIME, TL_AS_LCLTIME, TL_AS_UTCSEC, TL_AS_UTCMSEC } TlTimeForm;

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
} TlInput;
