/* survey.h: what only a whole file can say about its times: whether 03/04 is in March, and which pass of a repeated
 * hour a row belongs to. A file is surveyed only if such a time is met, in a pass of its own, so that its pieces can
 * still be decoded in any order. */
#pragma once

#include "common/base/reading.h"

typedef enum {
    TL_DAY_UNSETTLED,
    TL_DAY_FIRST,
    TL_MONTH_FIRST
} TlDayOrder;

/* A reading's place in its file. */
typedef struct {
    TlPosition position;
    guint32 item;
} TlSpot;

/* How a decoder asks. Both are safe on any thread. */
typedef struct {
    TlDayOrder (*day_order)(void *user);
    gboolean (*is_second_pass)(void *user, TlSpot spot);
    void *user;
} TlFileOrder;

typedef struct TlSurvey TlSurvey;

TlSurvey *tl_survey_new(const TlZone *zone);
void tl_survey_free(TlSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSurvey, tl_survey_free)

/* The first date that can be read only one way settles the order. */
void tl_survey_see_date(TlSurvey *survey, TlDayOrder proven);
TlDayOrder tl_survey_day_order(const TlSurvey *survey);

/* Takes every time that has no zone, in the file's order. */
void tl_survey_see_local(TlSurvey *survey, TlSpot spot, guint64 tag_hash, TlTime local);
void tl_survey_finish(TlSurvey *survey);
gboolean tl_survey_is_second_pass(const TlSurvey *survey, TlSpot spot);
