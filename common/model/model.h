/* model.h: the asset model, with templates merged into elements. Read-only once loaded. */
#pragma once

#include "common/base/value.h"
#include "common/lang/units.h"

enum {
    TL_MAX_TAGS = 5000000
};

/* Text that the model does not give is "", never NULL, except tag. */
typedef struct {
    const char *name, *description, *categories, *uom;
    const char *tag; /* With its placeholders filled; NULL for a static value. */
    TlValue value;
    TlType datatype;
    gboolean stepped;
} TlAttribute;

typedef struct TlTemplate TlTemplate;
struct TlTemplate {
    const char *name;
    const TlTemplate *base;
};

typedef struct TlElement TlElement;
struct TlElement {
    const char *path, *name, *id, *description, *template_name;
    const char *categories;     /* Joined by ";". */
    const TlTemplate *template; /* NULL without one. */
    const TlElement *parent;
    const TlAttribute *attributes; /* By name. */
    guint attribute_count;
};

typedef struct TlModel TlModel;

/* CSV or a PI Builder sheet if name ends in .csv, .tsv or .txt, and else JSON. NULL if it added to problems' errors. */
TlModel *tl_model_load(const char *name, GBytes *bytes, TlProblems *problems);
void tl_model_free(TlModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlModel, tl_model_free)

const TlElement *tl_model_elements(const TlModel *model, size_t *count); /* By path, bytewise. */
const TlTemplate *tl_model_templates(const TlModel *model, size_t *count);
const TlUnits *tl_model_units(const TlModel *model);

/* Ignores case; NULL if absent. */
const TlAttribute *tl_element_attribute(const TlElement *element, const char *name);

/* The end of a message: the nearest of the model's attribute names as a question, or "". The caller frees it. */
char *tl_model_suggest_attribute(const TlModel *model, const char *name);

/* What an attribute or a channel may declare: boolean, int64, double or string. */
TlType tl_settings_datatype(TlSettings *settings, TlType fallback);

/* The type that holds the values of both. TL_NULL stands for none yet. */
TlType tl_datatype_widen(TlType a, TlType b);
