/* difference.h: what changes from one version of a task to another. */
#pragma once

#include "common/plan/bundle.h"

/* The API's list of changes. before may be NULL. */
json_t *tl_difference(const TlBundle *before, const TlBundle *after);
