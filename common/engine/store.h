/* store.h: gathers readings in any order into series. One thread uses each store. */
#pragma once

#include "common/base/reading.h"
#include "common/engine/slice.h"

/* The reading as a point, which shares the text of before (or NULL) if that is the same, or else copies it. */
TlPoint tl_point_new(const TlReading *reading, const TlPoint *before, TlArena *texts);

typedef struct TlStore TlStore;

/* Without keep_positions, which costs 8 bytes a reading, the one added later wins a tie of tag and time. */
TlStore *tl_store_new(guint32 tag_count, gboolean keep_positions);
void tl_store_free(TlStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlStore, tl_store_free)

/* Copies the readings and their text. */
void tl_store_add(TlStore *store, const TlReading *readings, size_t count);

/* A hint for sizing: with the next batch, the store will have about this share, up to 1, of all that is to come. */
void tl_store_expect(TlStore *store, double share);

/* Makes room for tags that were numbered after the store was made. */
void tl_store_widen(TlStore *store, guint32 tag_count);

/* Does one of part_count shares of the next tl_store_settle. Threads may do different shares at the same time. */
void tl_store_settle_share(TlStore *store, guint part, guint part_count);

/* Sorts what came out of order and settles ties. Gives a series per tag, valid until the store changes. */
const TlSeries *tl_store_settle(TlStore *store);

/* Drops what lies outside window, but each tag's nearest reading on either side, and gives the memory back. */
void tl_store_trim(TlStore *store, TlWindow window);

/* The position of each point of the tag's settled series. Only with keep_positions. */
const TlPosition *tl_store_positions(const TlStore *store, guint32 tag);

size_t tl_store_bytes(const TlStore *store);
guint64 tl_store_conflicts(const TlStore *store); /* Readings that lost a tie to one that differed. */
