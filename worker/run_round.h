/* run_round.h: one run of a task in the cluster. It works on a thread of its own, so that its loop stays in the group,
 * and commits its rows together with the task's new mark. The loop's thread calls all of this. */
#pragma once

#include "worker/loop.h"
#include "worker/run_mark.h"

/* Fences the task's last owner, and reads what it committed. */
gboolean tl_round_claim(TlLoop *loop, TlRunMark *mark, GError **error);

/* Whether the followed files hold anything beyond mark's cursor. */
gboolean tl_round_has_input(TlLoop *loop, const TlRunMark *mark, gboolean *found, GError **error);

typedef struct TlRound TlRound;

/* next is the mark to commit, with the run's number and what it answers for; replay may be NULL. Both are copied. */
TlRound *tl_round_start(TlLoop *loop, const TlRunMark *next, const TlJob *replay, GError **error);

/* Cancels it, unless it has finished. What is not committed is dropped. */
void tl_round_free(TlRound *round);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlRound, tl_round_free)

/* The loop is woken when this turns true. */
gboolean tl_round_finished(TlRound *round);

/* Once it has finished: gives its error, or else commits, and replaces mark. *rows is the window that it wrote. */
gboolean tl_round_commit(TlRound *round, TlRunMark *mark, TlWindow *rows, GError **error);
