/* targets.h: which rows go to which target, and what a target may be called. Safe on any thread. */
#pragma once

#include "common/sink/sink.h"

enum {
    TL_TARGETS_MAX = 10000
}; /* Open at once. */

typedef struct {
    TlText name; /* As the task resolved it, and NUL-terminated. It may be empty, and may hold any text. */
    TlRows rows; /* In their order. */
} TlTargetRows;

/* Splits a write by target, in order of first appearance; none for no rows. The result lives in arena, and borrows
 * from the write. Rows that all have one target are not copied. */
TlTargetRows *tl_targets_group(const TlWrite *write, TlArena *arena, guint *count);

/* The rows' indices in order of their numbers, which are below count, and otherwise as they were. Number i's end at
 * (*ends)[i]. Both live in arena. */
guint32 *tl_targets_order(const guint32 *numbers, size_t rows, guint count, TlArena *arena, size_t **ends);

/* A fatal error when a sink that has open targets may not open one more. */
gboolean tl_targets_admit(guint open, GError **error);

/* Each gives a legal name unchanged, and never the same result for two names. The caller frees it. */

/* A relative path with no extension, in which each / starts a folder. It has no hidden, empty or upward step. */
char *tl_target_path(TlText name);
/* The same for a target that is itself a folder. */
char *tl_target_folder(TlText name);
/* At most 63 bytes, for PostgreSQL; still to be quoted. */
char *tl_target_table(TlText name);
/* Kafka's letters and length, and never one of the broker's own topics. */
char *tl_target_topic(TlText name);
