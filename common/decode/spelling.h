/* spelling.h: times and qualities, in the ways that sources write them. */
#pragma once

#include "common/decode/survey.h"
#include "common/plan/fields.h"

typedef struct {
    TlTime time; /* On the local clock, unless zoned. */
    gboolean zoned;
    TlDayOrder proven; /* What a date such as 25/03/2026 shows of its file. */
} TlSpelledTime;

/* Each returns NULL, or a fixed text that goes on from the value to say what is wrong with it. */
const char *tl_read_time(const TlFields *fields, const TlFileOrder *order, TlValue value, TlSpelledTime *time);
const char *tl_read_quality(const TlFields *fields, TlValue value, TlQuality *quality);

/* Makes a record's field a timestamp, in place. A local time that occurs twice is the earlier. */
const char *tl_read_timestamp(const TlFields *fields, const TlFileOrder *order, TlValue *value);
