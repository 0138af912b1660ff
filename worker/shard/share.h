/* share.h: a shard's share of one version: its matches, their tags, and which of their rows wait for repair. */
#pragma once

#include "common/engine/evaluate.h"
#include "worker/shard/view.h"

typedef struct {
    guint32 plan_tag, local;
    TlTime look_ahead;
    guint32 first_user, user_count; /* In users. */
    TlTime last_late;               /* Of the readings that wait for repair, or TL_TIME_MIN. */
} TlShareTag;

typedef struct {
    guint32 first_tag, tag_count; /* In uses. */
    /* Its rows outside this are as they should be, even in a dirty region. The end starts out open, and closes in as
     * the readings that follow the late ones are found, though never below least_to. */
    TlWindow dirty;
    TlTime least_to;
} TlShareMatch;

typedef struct {
    guint version;
    const TlPlan *plan;
    gboolean frames;
    /* Rows that are already written change as time moves on: a frame ends, or compression drops its last point. */
    gboolean provisional;
    TlTime look_ahead; /* The furthest of its tags'. */

    TlMatchSet all;
    TlShareMatch *matches; /* In the order of all. */
    TlShareTag *tags;
    guint32 tag_count;
    guint32 *uses;  /* Places in tags. */
    guint32 *users; /* Places in matches. */
    GArray *places; /* By the shard's tag number: one more than its place in tags, or 0. */

    TlEvaluator *evaluator;
    TlSampler *sampler;
    TlSeries *series; /* By the plan's tag number. */
} TlShare;

/* Adds its tags to journal. */
TlShare *tl_share_new(const TlTask *task, guint version, TlJournal *journal);
void tl_share_free(TlShare *share);

/* NULL if the share does not use it. */
TlShareTag *tl_share_tag(const TlShare *share, guint32 local);

/* Some of a share's matches. */
typedef struct {
    GArray *places; /* In the share's matches, rising. */
    GArray *numbers;
} TlChoice;

TlChoice *tl_choice_new(void);
void tl_choice_free(TlChoice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlChoice, tl_choice_free)
void tl_choice_add(TlChoice *choice, const TlShare *share, guint32 place);

/* choice may be NULL, here and below, for all the share's matches. */
TlMatchSet tl_share_matches(const TlShare *share, const TlChoice *choice);

/* For tl_view_open. */
guint8 *tl_share_wanted(const TlShare *share, const TlChoice *choice, const TlJournal *journal);

/* Valid until the view changes, or the share's next slice. */
TlSlice tl_share_slice(TlShare *share, TlView *view, TlTime newest);

/* An end for window that keeps its rows to about so many. */
TlTime tl_share_limit(const TlShare *share, const TlSlice *slice, guint32 match_count, TlWindow window, guint64 rows);
