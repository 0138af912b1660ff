/* formula.h: an element slot's "where", or a channel's tag: a program whose tokens read only the model. */
#pragma once

#include "common/model/rules.h"

typedef struct TlFormula TlFormula;

TlFormula *tl_formula_new(const TlRules *rules, guint slot, GError **error);
void tl_formula_free(TlFormula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlFormula, tl_formula_free)

/* Whether it reads a slot other than its own. */
gboolean tl_formula_relates(const TlFormula *formula);

/* What a slot holds in one of the rows that a formula runs on. */
typedef TlMember (*TlMemberFunc)(void *user, size_t row, guint slot);

/* A value for each of count rows, in arena. NULL if a unit does not convert. */
const TlValue *tl_formula_run(const TlFormula *formula, TlMemberFunc member, void *user, size_t count, TlArena *arena,
                              GError **error);
