/* attributes.h: merges an item's attributes over its template's, and gives an element its finished ones. */
#pragma once

#include "common/model/draft.h"

/* By name, ignoring case. */
typedef struct {
    const TlDraftAttribute *items;
    guint count;
} TlMerged;

/* The order of an element's finished attributes. */
static inline int
tl_attribute_compare(const void *a, const void *b)
{
    return strcmp(((const TlAttribute *)a)->name, ((const TlAttribute *)b)->name);
}

TlMerged tl_attributes_merge(TlModelDraft *draft, TlMerged base, const TlDraftItem *item, TlArena *arena);

/* Fills in defaults and the placeholders of tags, using buffer. Returns the number of tags. */
guint tl_attributes_finish(TlModelDraft *draft, TlMerged merged, TlElement *element, GString *buffer);
