/* aggregate.h: the thirteen aggregates of one series over one interval, with their quality. */
#pragma once

#include "common/engine/slice.h"
#include "common/plan/timeline.h"

typedef struct {
    TlTime from;
    TlTime to;          /* Shares of time are measured against the whole of [from, to). */
    TlTime known_to;    /* Time is weighed up to here: to, or the newest reading if that is earlier. */
    TlTime readings_to; /* The readings before this are inside. */
} TlInterval;

static inline TlInterval
tl_interval(TlTime from, TlTime to, TlTime newest)
{
    return (TlInterval){from, to, MIN(to, newest), MIN(to, newest + 1)};
}

typedef struct {
    const TlTimeline *timeline; /* For the rules of quality, and max_gap, beyond which no slope is drawn. */
    const TlSlot *slot;         /* For sample, datatype, per and stale_after. */
    gboolean stepped;
    TlArena *arena; /* For the text of converted readings. */
} TlAggregation;

/* *hint is where to start looking in series, and is left at the interval's end. */
TlValue tl_aggregate(const TlAggregation *how, const TlSeries *series, size_t *hint, const TlInterval *interval);

/* The same for a static value, which has held since always. */
TlValue tl_aggregate_static(const TlSlot *slot, TlValue value, const TlInterval *interval);
