/* suggest.h: the end of a message about a name that is not there. */
#pragma once

#include "common/base/names.h"

/* "; did you mean "Pump"?", or "" if none of names is close. The caller frees it. */
char *tl_suggest_among(const TlNames *names, const char *name);
