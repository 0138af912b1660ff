/* run_mark.h: how far a bounded, scheduled or file-following task has got. It is the checkpoint that each run
 * commits with its rows. */
#pragma once

#include "common/base/time.h"

typedef struct {
    gint64 number; /* Of the last run; 0 before the first. */
    gint64 jobs_done, triggers_done;
    TlTime started, ended;
    gint64 rows, rejects;
    TlTime clock;      /* Of the last run that was no replay. The schedule goes on from here. */
    TlTime covered;    /* The next run's rows start here. TL_TIME_MIN while nothing has been covered. */
    TlTime newest;     /* Of the readings so far; 0 with none. */
    TlTime first_from; /* Where the first run's rows started. */
    /* Under replace, files are written whole. Those whose names are like target hold the rows from target_from on. */
    char *target;
    TlTime target_from;
    char *cursor;     /* Of followed files, or NULL. */
    gboolean waiting; /* They hold readings whose rows were not yet due. */
} TlRunMark;

/* bytes may be NULL, for a task that has not run. */
gboolean tl_run_mark_decode(GBytes *bytes, TlRunMark *mark, GError **error);
GBytes *tl_run_mark_encode(const TlRunMark *mark);
TlRunMark tl_run_mark_copy(const TlRunMark *mark);
void tl_run_mark_clear(TlRunMark *mark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlRunMark, tl_run_mark_clear)
