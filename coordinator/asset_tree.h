/* asset_tree.h: a model as the console browses it. */
#pragma once

#include "common/model/model.h"

/* The API's Assets: a page of the elements whose path or template holds search or, when that is NULL, of the children
 * of parent, which is NULL for the roots. */
json_t *tl_asset_tree(const TlModel *model, const char *parent, const char *search, size_t offset, size_t limit);
