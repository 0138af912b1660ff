/* Two families, as in OPC UA Part 13. One looks at the readings inside the interval, and measures quality by their
 * number. The other looks at the stretches of time between readings, and measures quality by their length. */
#include "common/engine/aggregate.h"

#include <math.h>

#include "common/engine/series.h"

/* The points of a series that lie inside an interval. */
typedef struct {
    const TlSeries *series;
    size_t first, end;
} Inside;

static inline gboolean
is_good(const TlTimeline *timeline, TlValue value)
{
    return value.quality == TL_GOOD || (value.quality == TL_UNCERTAIN && !timeline->uncertain_is_bad);
}

static TlQuality
quality_of_share(const TlTimeline *timeline, gint64 good, gint64 whole)
{
    if (whole == 0 || 100 * (double)(whole - good) > timeline->percent_bad * (double)whole)
        return TL_BAD;
    return 100 * (double)good >= timeline->percent_good * (double)whole ? TL_GOOD : TL_UNCERTAIN;
}

static inline gboolean
is_less(TlValue a, TlValue b)
{
    if (a.type == TL_STRING)
        return tl_value_compare(a, b) < 0;
    return a.type == TL_DOUBLE ? a.real < b.real : a.integer < b.integer;
}

static TlValue
difference(TlValue a, TlValue b)
{
    gint64 integer;
    if (a.type == TL_DOUBLE)
        return tl_double(a.real - b.real);
    return __builtin_sub_overflow(a.integer, b.integer, &integer) ? TL_NULL_VALUE : tl_int64(integer);
}

/* Of the good readings. */
typedef struct {
    gint64 count;
    double sum;
    TlValue first, last, least, greatest;
} Summary;

static inline Summary
summarise(const TlAggregation *how, Inside inside)
{
    TlSample sample = how->slot->sample;
    gboolean extremes = sample == TL_SAMPLE_MINIMUM || sample == TL_SAMPLE_MAXIMUM || sample == TL_SAMPLE_RANGE;
    Summary summary = {0};
    for (size_t i = inside.first; i < inside.end; i++) {
        TlValue value = tl_point_as(&inside.series->points[i], how->slot->datatype, how->arena);
        if (!is_good(how->timeline, value))
            continue;
        if (summary.count++ == 0)
            summary.first = summary.least = summary.greatest = value;
        summary.last = value;
        if (!extremes)
            summary.sum += value.type == TL_STRING ? 0 : tl_number_of(value);
        else if (is_less(value, summary.least))
            summary.least = value;
        else if (is_less(summary.greatest, value))
            summary.greatest = value;
    }
    return summary;
}

/* Of a sample, so over n - 1. A second pass loses no digits to a large mean, as a sum of squares would. */
static double
standard_deviation(const TlAggregation *how, Inside inside, double mean, gint64 count)
{
    double squares = 0;
    for (size_t i = inside.first; i < inside.end; i++) {
        TlValue value = tl_point_as(&inside.series->points[i], how->slot->datatype, how->arena);
        if (is_good(how->timeline, value))
            squares += (tl_number_of(value) - mean) * (tl_number_of(value) - mean);
    }
    return count > 1 ? sqrt(squares / (double)(count - 1)) : 0;
}

static inline TlValue
value_of_summary(const TlAggregation *how, Inside inside, const Summary *summary)
{
    if (how->slot->sample == TL_SAMPLE_COUNT)
        return tl_int64(summary->count);
    if (summary->count == 0)
        return TL_NULL_VALUE;
    switch (how->slot->sample) {
    case TL_SAMPLE_AVERAGE:
        return tl_double(summary->sum / (double)summary->count);
    case TL_SAMPLE_MINIMUM:
        return summary->least;
    case TL_SAMPLE_MAXIMUM:
        return summary->greatest;
    case TL_SAMPLE_RANGE:
        return difference(summary->greatest, summary->least);
    case TL_SAMPLE_START:
        return summary->first;
    case TL_SAMPLE_END:
        return summary->last;
    case TL_SAMPLE_DELTA:
        return difference(summary->last, summary->first);
    default:
        return tl_double(standard_deviation(how, inside, summary->sum / (double)summary->count, summary->count));
    }
}

static TlValue
aggregate_readings(const TlAggregation *how, Inside inside)
{
    Summary summary = summarise(how, inside);
    TlValue value = value_of_summary(how, inside, &summary);
    if (!tl_is_null(value))
        value.quality = quality_of_share(how->timeline, summary.count, (gint64)(inside.end - inside.first));
    return value;
}

typedef struct {
    double area;      /* Value times microseconds. */
    TlTime held;      /* The time in which a good reading held. */
    TlTime certain;   /* The part of that in which it did not slope toward a reading that is not good. */
    gboolean any;     /* Whether a good reading held at all, if only for the instant of the newest reading. */
    double last_seen; /* Its value then. */
} Weights;

static inline void
weigh_stretch(const TlAggregation *how, gboolean sloped, const TlPoint *point, const TlPoint *next, TlWindow within,
              Weights *weights)
{
    TlValue value = tl_point_as(point, how->slot->datatype, how->arena);
    TlTime from = MAX((TlTime)point->time, within.from);
    TlTime to = MIN(MIN(within.to, point->time + how->slot->stale_after), next != NULL ? next->time : TL_TIME_MAX);
    if (!is_good(how->timeline, value) || to < from || (to == from && within.to > from))
        return;
    double height = value.type == TL_STRING ? 0 : tl_number_of(value);
    gboolean certain = TRUE;
    if (sloped && next != NULL && (TlTime)next->time - point->time <= how->timeline->max_gap) {
        TlValue target = tl_point_as(next, how->slot->datatype, how->arena);
        if (is_good(how->timeline, target)) {
            double middle = (double)((from - point->time) + (to - point->time)) / 2;
            height += (tl_number_of(target) - height) * (middle / (double)((TlTime)next->time - point->time));
        } else {
            certain = !how->timeline->uncertain_is_bad;
        }
    }
    weights->area += height * (double)(to - from);
    weights->held += to - from;
    weights->certain += certain ? to - from : 0;
    weights->any = TRUE;
    weights->last_seen = height;
}

static TlValue
aggregate_time(const TlAggregation *how, Inside inside, const TlInterval *interval)
{
    TlSample sample = how->slot->sample;
    gboolean is_percent = sample == TL_SAMPLE_PERCENT_GOOD || sample == TL_SAMPLE_PERCENT_BAD;
    const TlPoint *points = inside.series->points;
    TlWindow known = {interval->from, interval->known_to};
    gboolean carries_in = inside.first > 0 && (inside.first == inside.end || points[inside.first].time > known.from);
    Weights weights = {0};
    for (size_t i = inside.first - carries_in; i < inside.end; i++)
        weigh_stretch(how, !how->stepped && !is_percent, &points[i],
                      i + 1 < inside.series->count ? &points[i + 1] : NULL, known, &weights);

    if (is_percent) {
        TlTime whole = MAX(known.to - known.from, 1);
        TlTime good = known.to > known.from ? weights.held : weights.any;
        return tl_double(100 * (double)(sample == TL_SAMPLE_PERCENT_GOOD ? good : whole - good) / (double)whole);
    }
    if (!weights.any)
        return TL_NULL_VALUE;
    TlTime length = interval->to - interval->from;
    TlQuality quality = length > 0 ? quality_of_share(how->timeline, weights.certain, length) : TL_GOOD;
    if (sample == TL_SAMPLE_TOTAL)
        return tl_double_of_quality(weights.area / (double)how->slot->per, quality);
    /* One stretch gives its value exactly, where multiplying and dividing by its length might not. */
    gboolean level = weights.area == weights.last_seen * (double)weights.held;
    return tl_double_of_quality(level ? weights.last_seen : weights.area / (double)weights.held, quality);
}

TlValue
tl_aggregate(const TlAggregation *how, const TlSeries *series, size_t *hint, const TlInterval *interval)
{
    Inside inside = {series, tl_series_seek(series, *hint, interval->from - 1), 0};
    *hint = inside.end = tl_series_seek(series, inside.first, interval->readings_to - 1);
    switch (how->slot->sample) {
    case TL_SAMPLE_TIME_AVERAGE:
    case TL_SAMPLE_TOTAL:
    case TL_SAMPLE_PERCENT_GOOD:
    case TL_SAMPLE_PERCENT_BAD:
        return aggregate_time(how, inside, interval);
    default:
        return aggregate_readings(how, inside);
    }
}

TlValue
tl_aggregate_static(const TlSlot *slot, TlValue value, const TlInterval *interval)
{
    if (tl_is_null(value))
        return TL_NULL_VALUE;
    switch (slot->sample) {
    case TL_SAMPLE_AVERAGE:
    case TL_SAMPLE_TIME_AVERAGE:
        return tl_double(tl_number_of(value));
    case TL_SAMPLE_TOTAL:
        return tl_double(tl_number_of(value) * (double)(interval->known_to - interval->from) / (double)slot->per);
    case TL_SAMPLE_RANGE:
    case TL_SAMPLE_DELTA:
        return difference(value, value);
    case TL_SAMPLE_COUNT:
        return tl_int64(0);
    case TL_SAMPLE_STDDEV:
    case TL_SAMPLE_PERCENT_BAD:
        return tl_double(0);
    case TL_SAMPLE_PERCENT_GOOD:
        return tl_double(100);
    default:
        return value;
    }
}
