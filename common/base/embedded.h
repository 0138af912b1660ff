/* embedded.h: the files under coordinator/console/ and schemas/, built into the program by mk/embed.sh. */
#pragma once

#include <glib.h>

/* path is from the root of the source tree: "schemas/task.schema.json". NULL if there is no such file.
 * The caller owns the reference. A NUL follows the data, outside its size, so text can be read as a C string. */
GBytes *tl_embedded(const char *path);
