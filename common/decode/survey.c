/* When clocks go back, a tag's second pass starts where its own times step back. A tag that reports too seldom to show
 * a step follows the rows around it. In a file that runs from new to old, all of this is mirrored. */
#include "common/decode/survey.h"

typedef struct {
    TlSpot spot;
    TlTime local;
    guint64 series; /* Its tag and its day. */
    gboolean starts_run, second;
} Doubt;

typedef struct {
    TlTime last, step_back;
    guint count, turn;
} Series;

struct TlSurvey {
    const TlZone *zone;
    TlDayOrder day_order;
    GArray *doubts;
    TlTime last;
    gint64 trend;
    gboolean started, in_run;
};

TlSurvey *
tl_survey_new(const TlZone *zone)
{
    TlSurvey *survey = g_new0(TlSurvey, 1);
    survey->zone = zone;
    survey->doubts = g_array_new(FALSE, FALSE, sizeof(Doubt));
    return survey;
}

void
tl_survey_free(TlSurvey *survey)
{
    if (survey == NULL)
        return;
    g_array_unref(survey->doubts);
    g_free(survey);
}

void
tl_survey_see_date(TlSurvey *survey, TlDayOrder proven)
{
    if (survey->day_order == TL_DAY_UNSETTLED)
        survey->day_order = proven;
}

TlDayOrder
tl_survey_day_order(const TlSurvey *survey)
{
    return survey->day_order;
}

void
tl_survey_see_local(TlSurvey *survey, TlSpot spot, guint64 tag_hash, TlTime local)
{
    TlTime earlier, later;
    tl_zone_resolve(survey->zone, local, &earlier, &later);
    if (earlier != later) {
        Doubt doubt = {spot, local, tag_hash + (guint64)(local / TL_DAY),
                       !survey->in_run || ABS(local - survey->last) > TL_DAY, FALSE};
        g_array_append_val(survey->doubts, doubt);
    }
    /* Steps within the repeated hour say nothing of the file's direction. */
    if (survey->started && !(survey->in_run && earlier != later))
        survey->trend += (local > survey->last) - (local < survey->last);
    survey->started = TRUE;
    survey->in_run = earlier != later;
    survey->last = local;
}

static GHashTable *
find_turns(const TlSurvey *survey, int direction)
{
    GHashTable *all = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (guint i = 0; i < survey->doubts->len; i++) {
        Doubt *doubt = &g_array_index(survey->doubts, Doubt, i);
        Series *series = g_hash_table_lookup(all, &doubt->series);
        if (series == NULL) {
            g_hash_table_insert(all, &doubt->series, series = g_new0(Series, 1));
            series->step_back = -1;
        } else if (direction * (series->last - doubt->local) > series->step_back) {
            series->step_back = direction * (series->last - doubt->local);
            series->turn = i;
        }
        series->last = doubt->local;
        series->count++;
    }
    return all;
}

void
tl_survey_finish(TlSurvey *survey)
{
    int direction = survey->trend < 0 ? -1 : 1;
    g_autoptr(GHashTable) all = find_turns(survey, direction);
    gboolean run_turned = FALSE;
    for (guint i = 0; i < survey->doubts->len; i++) {
        Doubt *doubt = &g_array_index(survey->doubts, Doubt, i);
        const Series *series = g_hash_table_lookup(all, &doubt->series);
        /* One time twice is a turn for an hourly tag, but for a busier one only a repeated row. */
        gboolean turns = series->step_back > 0 || (series->step_back == 0 && series->count == 2);
        gboolean leaps_back = !doubt->starts_run && direction * (doubt[-1].local - doubt->local) >= TL_HOUR / 2;
        run_turned = (run_turned && !doubt->starts_run) || leaps_back || (turns && i == series->turn);
        doubt->second = (turns ? i >= series->turn : run_turned) == (direction > 0);
    }
}

static int
compare_spots(const void *a, const void *b)
{
    const TlSpot *left = a, *right = b;
    if (left->position != right->position)
        return left->position < right->position ? -1 : 1;
    return (left->item > right->item) - (left->item < right->item);
}

gboolean
tl_survey_is_second_pass(const TlSurvey *survey, TlSpot spot)
{
    const GArray *doubts = survey->doubts;
    const Doubt *doubt =
        doubts->len > 0 ? bsearch(&spot, doubts->data, doubts->len, sizeof(Doubt), compare_spots) : NULL;
    return doubt != NULL && doubt->second;
}
