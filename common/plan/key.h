/* key.h: which values identify a row, and whether they tell all rows apart. */
#pragma once

#include "common/plan/compile_mapping.h"

/* Marks the key among the draft's values unless the task has, and sets the plan's keyed and key_advice. */
void tl_choose_key(TlMappingDraft *draft);
