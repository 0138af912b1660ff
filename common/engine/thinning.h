/* thinning.h: holds a write-back's readings until their page is whole, and gives those that compression keeps. */
#pragma once

#include "common/plan/plan.h"

typedef struct TlThinning TlThinning;

TlThinning *tl_thinning_new(const TlPlan *plan);
void tl_thinning_free(TlThinning *thinning);

/* Copies the readings from first up to end. */
void tl_thinning_add(TlThinning *thinning, const TlRows *readings, size_t first, size_t end);

/* Compresses each tag's pages, and forgets them. Gives the kept readings in window, in the order in which they came,
 * valid until the next add. */
TlRows tl_thinning_take(TlThinning *thinning, TlWindow window);
