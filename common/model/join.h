/* join.h: every way to fill a pattern's element slots, in the order of the matches. */
#pragma once

#include "common/model/rules.h"

/* numbers has an element's number for each plain element slot, and groups the numbers (guint32) for each that holds
 * all; both are by slot. FALSE stops the join. */
typedef gboolean (*TlJoinFunc)(void *user, const guint32 *numbers, GArray *const *groups);

typedef struct TlJoin TlJoin;

/* NULL if it added to the rules' problems. */
TlJoin *tl_join_new(const TlRules *rules);
void tl_join_free(TlJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlJoin, tl_join_free)

/* FALSE if take said so, or with a problem: no match, or too much work. */
gboolean tl_join_run(TlJoin *join, TlJoinFunc take, void *user);
