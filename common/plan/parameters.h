/* parameters.h: ${name} in the strings of a task. "$${" is a literal "${". */
#pragma once

#include "common/base/settings.h"

/* A copy of task with its parameters filled in. settings are "name=value" overrides, or NULL. */
json_t *tl_parameters_fill(json_t *task, const char *const *settings, TlProblems *problems);
