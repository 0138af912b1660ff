/* records_keys.h: which source partition has the last word on each key.
 *
 * A run reads the partitions in order, so of the rows with one key it keeps that of the highest partition. Leaving out
 * each row whose key a higher partition has given comes to the same, in whatever order the partitions are read. */
#pragma once

#include "common/base/rows.h"

typedef struct TlRecordKeys TlRecordKeys;

/* With as_table, keys that a text column would not tell apart are one. */
TlRecordKeys *tl_record_keys_new(gboolean as_table);
void tl_record_keys_free(TlRecordKeys *keys);

/* Notes the keys of a partition's rows, and gives those to write, which are valid until the next call. Fatal when there
 * are too many keys to hold. */
gboolean tl_record_keys_admit(TlRecordKeys *keys, guint partition, const TlRows *rows, TlRows *admitted,
                              GError **error);
