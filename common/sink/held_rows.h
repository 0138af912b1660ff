/* held_rows.h: rows set aside on disk, until their columns are known or there are enough for a row group. */
#pragma once

#include "common/base/rows.h"
#include "common/sink/spool.h"

typedef struct TlHeldRows TlHeldRows;

/* schema is what all the rows will have, or NULL if their columns vary. With typed, a column of no fixed type gets the
 * narrowest that holds all its cells exactly, and they are converted to it. */
TlHeldRows *tl_held_rows_new(TlScratch *scratch, const TlSchema *schema, gboolean typed);
void tl_held_rows_free(TlHeldRows *held);

gboolean tl_held_rows_add(TlHeldRows *held, const TlRows *rows, GError **error);
size_t tl_held_rows_count(const TlHeldRows *held);

/* Every column seen, in order of first appearance. Valid until the next add. */
const TlSchema *tl_held_rows_schema(TlHeldRows *held);

/* Gives the rows back in order, with that schema, about batch_rows at a time, and forgets them. */
gboolean tl_held_rows_drain(TlHeldRows *held, size_t batch_rows, TlRowsFunc take, void *user, GError **error);
