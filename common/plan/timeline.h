/* timeline.h: a task's "rows": the times at which a match has a row. */
#pragma once

#include "common/lang/program.h"
#include "common/model/pattern.h"

typedef enum {
    TL_ROWS_ON,
    TL_ROWS_EVERY,
    TL_ROWS_FRAMES
} TlRowsKind;

typedef struct {
    TlRowsKind kind;
    const TlZone *zone;
    gboolean *triggers; /* By slot: whether its readings give rows. */
    TlTime every, max_gap, reach, page;
    double percent_good, percent_bad;
    gboolean uncertain_is_bad;
    gboolean aggregates; /* Whether any slot is an aggregate. */
    struct {
        TlProgram *condition; /* Reads each slot's previous value, whatever its sample. */
        gboolean by_value, open;
        TlTime least_duration;
        TlTime ended_from; /* Frames that ended before this were an earlier run's, and give no row. */
        TlProgram *name;   /* NULL unless given. */
    } frames;
} TlTimeline;

/* Compiles a frame's condition and name with language. written says, by slot, which ones the task writes back to:
 * those give no rows. Never NULL. */
TlTimeline *tl_timeline_parse(TlSettings *settings, const TlMatches *matches, const gboolean *written,
                              const TlLanguage *language);
void tl_timeline_free(TlTimeline *timeline);

/* The type of what sample makes of readings of datatype. TL_NULL if it cannot be taken of them, as an average of text.
 */
TlType tl_sample_type(TlSample sample, TlType datatype);

static inline gboolean
tl_sample_is_aggregate(TlSample sample)
{
    return sample >= TL_SAMPLE_AVERAGE;
}

/* The page that holds time, and its first instant. */
gint64 tl_timeline_page(const TlTimeline *timeline, TlTime time);
TlTime tl_timeline_page_start(const TlTimeline *timeline, TlTime time);
