/* listing.h: what the reads share whose rows are made here rather than decoded. */
#pragma once

#include "common/source/place.h"

/* Rows of the source's fixed schema, given a batch at a time. */
typedef struct {
    const TlDecodeTo *to;
    TlRows rows;
    TlArena *arena;
    GString *place, *original;
} TlListing;

void tl_listing_init(TlListing *listing, const TlPlan *plan, const TlDecodeTo *to);
void tl_listing_clear(TlListing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlListing, tl_listing_clear)

/* cells has at least one for each column. Their text is borrowed until the next flush. */
gboolean tl_listing_add(TlListing *listing, const TlValue *cells, GError **error);
gboolean tl_listing_flush(TlListing *listing, GError **error);

/* Gives the names that the source's points take, in order, a row each. */
gboolean tl_listing_give_tags(const TlPlan *plan, const TlNames *tags, const TlDecodeTo *to, GError **error);
