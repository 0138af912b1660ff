/* reference.h: the language's tables as JSON, for `tagloom help` and the API. The caller owns each result. */
#pragma once

#include "common/base/settings.h"

/* {"keys": [{"kind", "key", "summary", "properties": [{"name", "type", "rate", "summary", "example"}]}],
 *  "modifiers": [{"name", "summary", "example"}], "types": [...]} */
json_t *tl_reference_tokens(void);

/* {"functions": [{"name", "usage", "summary"}], "operators": [the same]} */
json_t *tl_reference_functions(void);

/* {"quantities": [{"name", "units": [{"name", "spellings": [...]}]}]} */
json_t *tl_reference_units(void);
