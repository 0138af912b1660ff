/* rules.h: a pattern as written: its slots, and what each asks of the model. */
#pragma once

#include "common/lang/wildcard.h"
#include "common/model/pattern.h"

typedef enum {
    TL_CHILD_OF,
    TL_PARENT_OF,
    TL_UNDER,
    TL_SIBLING_OF,
    TL_SAME,
    TL_RELATION_COUNT
} TlRelation;

extern const char *const tl_relation_names[];

/* Text is borrowed from the JSON, and is NULL where it was not given. */
typedef struct {
    char *place;
    const char *template_name, *category, *name, *path, *where;
    guint related[TL_RELATION_COUNT]; /* An earlier slot, or TL_NONE. */
    const char *same_attribute;
    const char *attribute;
    gboolean required;
    gboolean mixed; /* Found in matching: some of its attributes are text, and some are not. */
    TlWildcard *name_wildcard, *path_wildcard, *attribute_wildcard;
    const char *tag, *uom;
    struct TlFormula *formula; /* An element's where, or a channel's tag. */
} TlRule;

typedef struct {
    TlSlot *slots;
    TlRule *rules; /* By slot. */
    guint count;
    TlNames *keys; /* By slot. */
    const TlModel *model;
    const TlZone *zone;
    TlProblems *problems;
} TlRules;

/* The slots go in arena. NULL if it added to problems' errors. */
TlRules *tl_rules_read(json_t *pattern, const TlModel *model, const TlZone *zone, TlArena *arena, TlProblems *problems);
void tl_rules_free(TlRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlRules, tl_rules_free)

void tl_rules_problem(const TlRules *rules, guint slot, const char *field, const char *format, ...) G_GNUC_PRINTF(4, 5);
