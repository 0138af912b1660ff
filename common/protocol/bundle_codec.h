/* bundle_codec.h: a version, which is a bundle and its placement, as compressed chunks that each fit a message.
 *
 * Before compression it is a format byte, then sections that each start with their size as 8 bytes, little-endian:
 * the task as JSON, the placement, and the name and the bytes of each file, by name. */
#pragma once

#include "common/plan/bundle.h"

/* Equal for bundles with the same task and files, however the task's JSON is spaced. The caller frees it. */
char *tl_bundle_digest(const TlBundle *bundle);

/* A copy of the task that filling in parameters again leaves as the bundle has it. */
json_t *tl_bundle_quote_task(const TlBundle *bundle);

/* Gives GBytes. placement may be NULL. */
GPtrArray *tl_bundle_pack(const TlBundle *bundle, GBytes *placement);

/* *placement is empty if there was none. */
TlBundle *tl_bundle_unpack(const GPtrArray *chunks, TlTime now, GBytes **placement, GError **error);
