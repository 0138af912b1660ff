/* dirt.h: which matches have rows to repair, and where.
 *
 * The regions are the truth, and are in the checkpoint. This only spares a repair the matches and times that cannot
 * have changed, so a new owner starts by suspecting all of them. */
#pragma once

#include "worker/shard/state.h"

void tl_dirt_suspect_all(TlShare *share);
void tl_dirt_clear(TlShare *share);

/* The match's rows may have changed from that time on. They may until least_to whatever its late readings say. */
void tl_dirt_add(TlShare *share, guint32 place, TlTime from, TlTime least_to);

/* The matches with dirt in *window, which shrinks to the hull of that dirt. */
TlChoice *tl_dirt_choose(const TlShare *share, TlWindow *window);

/* Ends each chosen match's dirt where the view shows that later readings have taken over from the late ones. */
void tl_dirt_narrow(TlShare *share, const TlChoice *choice, const TlSlice *slice);

/* window has been repaired. */
void tl_dirt_remove(TlShare *share, TlWindow window);
