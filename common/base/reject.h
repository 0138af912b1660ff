/* reject.h: what could not be read or written. */
#pragma once

#include "common/base/text.h"

typedef struct {
    const char *reason;  /* A short fixed word to count by, such as "bad_time" or "lookup_miss". */
    const char *message; /* The cause and the fix. */
    /* Such as "readings.csv:12", "readings/3@1207" or "North/P101 at 2026-01-01T00:00:00Z". The same input gives the
     * same text every time, so that a reject that is found again is known for the same one. */
    const char *place;
    TlText original; /* The source's bytes, or the row as JSON. */
} TlReject;

/* Where rejects go. Each is borrowed for the call. */
typedef struct {
    void (*add)(void *user, const TlReject *reject);
    void *user;
} TlRejects;
