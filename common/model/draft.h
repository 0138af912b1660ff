/* draft.h: a model as its file states it, before templates are merged in. Each kind of file has a reader that fills
 * a draft, and model.c builds every model from one. */
#pragma once

#include "common/base/names.h"
#include "common/model/model.h"

/* A field that was not given is NULL, or TL_ABSENT or TL_NULL as noted, and leaves the template's in force. */
typedef struct TlDraftAttribute TlDraftAttribute;
struct TlDraftAttribute {
    const char *name, *place;
    const char *description, *categories, *uom, *tag;
    TlValue value;   /* TL_ABSENT */
    TlValue stepped; /* TL_ABSENT */
    TlType datatype; /* TL_NULL */
    gboolean removed;
    TlDraftAttribute *next;
};

/* A template or an element. */
typedef struct TlDraftItem TlDraftItem;
struct TlDraftItem {
    const char *name; /* An element's path. */
    const char *place;
    const char *base; /* The template that it extends or has. */
    const char *id, *description, *categories;
    TlDraftAttribute *attributes; /* Newest first. */
    guint attribute_count;
    guint position; /* An element's, in the model. */
    const TlDraftItem *parent;
};

typedef struct {
    const char *file;
    TlProblems *problems;
    guint first_error;
    TlArena *arena;       /* Holds all text. The model takes it over. */
    TlArena *scratch;     /* Holds items, attributes and places. */
    GPtrArray *templates; /* TlDraftItem */
    GPtrArray *elements;  /* TlDraftItem, numbered as paths. */
    TlNames *paths;
    TlUnits *units;
    gboolean labels; /* A template need not be defined to be used. */
} TlModelDraft;

TlModelDraft *tl_model_draft_new(const char *file, TlProblems *problems);
void tl_model_draft_free(TlModelDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlModelDraft, tl_model_draft_free)

/* Whether it has errors, and whether it has so many that one cause must be behind them. */
gboolean tl_draft_failed(const TlModelDraft *draft);
gboolean tl_draft_hopeless(const TlModelDraft *draft);

/* A copy that lives as long as the model. NULL stays NULL. */
const char *tl_draft_keep(TlModelDraft *draft, const char *text);

TlDraftItem *tl_draft_template(TlModelDraft *draft, const char *name, const char *place);

/* The element at path, made along with its ancestors if it is new. Its place is NULL until a reader sets it.
 * NULL, with a problem at place, if that is no path. */
TlDraftItem *tl_draft_element(TlModelDraft *draft, TlText path, const char *place);
const char *tl_draft_place(TlModelDraft *draft, const char *place);

TlDraftAttribute *tl_draft_attribute(TlModelDraft *draft, TlDraftItem *item, const char *name, const char *place);

void tl_draft_read_json(TlModelDraft *draft, GBytes *bytes);
void tl_draft_read_csv(TlModelDraft *draft, GBytes *bytes);
