/* candidates.h: the elements that pass a slot's own conditions, indexed for its relations to other slots. */
#pragma once

#include "common/model/rules.h"

typedef struct TlCandidates TlCandidates;

/* NULL, with a problem that names the condition, if no element passes. */
TlCandidates *tl_candidates_new(const TlRules *rules, guint slot);
void tl_candidates_free(TlCandidates *candidates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlCandidates, tl_candidates_free)

/* Appends to found, as guint32 and in order, the numbers of the candidates that have the slot's relations before
 * until with others, which has an element's number by slot. Returns how many it looked at. */
size_t tl_candidates_find(const TlCandidates *candidates, const guint32 *others, TlRelation until, GArray *found);

/* Keeps those of numbers for which the slot's "where" holds. others has an element's number for each earlier slot
 * that it reads. FALSE, with a problem, if it cannot be evaluated. */
gboolean tl_candidates_where(const TlRules *rules, guint slot, const guint32 *others, GArray *numbers, TlArena *arena);
