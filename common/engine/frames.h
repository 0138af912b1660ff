/* frames.h: finds the spans in which a condition stays true, or a value stays the same. */
#pragma once

#include "common/engine/samples.h"

typedef struct TlFrameFinder TlFrameFinder;

/* Borrows hints, which is as in TlSampling. */
TlFrameFinder *tl_frame_finder_new(const TlPlan *plan, guint32 *hints);
void tl_frame_finder_free(TlFrameFinder *finder);

/* The frames that start in window and have a row, by start and then match. Valid until the next call. */
const TlFrame *tl_frames_find(TlFrameFinder *finder, const TlSlice *slice, TlMatchSet matches, TlWindow window,
                              size_t *count);

/* See tl_frame_start. */
TlTime tl_frames_running_since(TlFrameFinder *finder, const TlSlice *slice, guint32 match, TlTime time);
