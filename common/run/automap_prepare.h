/* automap_prepare.h: the I/O that a task with "automap" needs before it is compiled. */
#pragma once

#include "common/source/source.h"

/* Puts the columns of the task's table in its bundle, with those of a sample of its records where only the data can
 * name them. Call it wherever a task is compiled from a user's text; a stored bundle has them already.
 *
 * Does nothing to a task without automap, or to one with other errors, which the compiler then reports. */
gboolean tl_automap_prepare(TlBundle *bundle, const TlSourceOptions *source, GError **error);
