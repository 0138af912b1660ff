/* flow.h: how sheets pass from step to step. Private to the evaluator's files.
 *
 * Each step ends by handing its sheet on, so one that makes more rows than it got can give them in pieces, and one
 * that must wait for the rest of the input can give none. */
#pragma once

#include "common/codec/json_reader.h"
#include "common/engine/sheet.h"
#include "common/engine/thinning.h"
#include "common/plan/mapping.h"
#include "common/plan/steps.h"

/* What a step keeps between batches. */
typedef struct {
    TlArena *arena; /* NULL until it is needed. */
    guint64 misses;
    char *least_miss;
    void *held;
    /* Gives the rows that are held, if any, at the end of the input. */
    gboolean (*finish)(TlEvaluator *evaluator, const TlStep *step, GError **error);
    GDestroyNotify free_held;
} TlStepState;

struct TlEvaluator {
    const TlPlan *plan;
    TlSampler *sampler; /* NULL without a pattern. */
    TlArena *arena;     /* For one batch. */
    TlStepState *states;
    TlJsonReader *json; /* NULL until it is needed. */
    GString *text;      /* Scratch, for one step at a time. */
    const TlReceiver *receiver;

    TlThinning *thinning; /* NULL unless a write-back is compressed. */
    gint64 page;          /* That it holds. */
    TlWindow window;      /* Of the readings that it is to give. */

    guint64 rows;
    TlNames *counted;  /* The names of the output's columns. */
    GArray *counts;    /* TlColumnCount without its name, numbered alike. */
    TlNames *unmapped; /* The incoming columns that automap has not heard of. */
};

typedef gboolean TlStepFunc(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error);

/* Runs the steps after step, and the mapping. */
TlStepFunc tl_flow_on;

/* The same for the chosen rows, which rise. */
gboolean tl_flow_on_some(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, const guint32 *chosen,
                         size_t count, GError **error);

static inline guint
tl_flow_stage(const TlEvaluator *evaluator, const TlStep *step)
{
    return (guint)(step - evaluator->plan->steps) + 1;
}

static inline TlStepState *
tl_flow_state(const TlEvaluator *evaluator, const TlStep *step)
{
    return &evaluator->states[step - evaluator->plan->steps];
}

TlStepFunc tl_step_calculate, tl_step_filter, tl_step_rename_column, tl_step_change_type, tl_step_remove_columns,
    tl_step_pin_columns, tl_step_split_column, tl_step_parse_json, tl_step_parse_gps, tl_step_transpose, tl_step_lookup;

/* The rest of a lookup that collects, given the file's row for each of the sheet's. */
gboolean tl_step_collect(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, const guint32 *rows,
                         GError **error);

/* Maps the rows and gives them. */
gboolean tl_flow_map(TlEvaluator *evaluator, TlSheet *sheet, GError **error);

/* Gives mapped rows to the receiver, by way of compression if there is any. */
gboolean tl_flow_give(TlEvaluator *evaluator, const TlRows *rows, GError **error);

void tl_flow_count(TlEvaluator *evaluator, const TlSheetColumn *column, size_t count);
