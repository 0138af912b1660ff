/* ledger.h: commits files together with a shard's checkpoint, using nothing but the store that holds them.
 *
 * Each shard has a series of numbered records, of which only the newest counts. A commit stages its files under hidden
 * names, creates the next record, which names them, and only then publishes them. Creating a record fails if the
 * number is taken, and a claim takes the next number, so an old owner's commit fails. Whoever claims a shard first
 * publishes what its last record names. */
#pragma once

#include "common/sink/file_store.h"
#include "common/sink/sink.h"

typedef struct TlLedger TlLedger;

/* Borrows store. Does no I/O. */
TlLedger *tl_ledger_new(TlFileStore *store, const TlSinkOptions *options);
void tl_ledger_free(TlLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlLedger, tl_ledger_free)

/* A name for a file of the shard's next commit that no other commit of any task has, and that sorts after the
 * shard's earlier ones. The caller frees it. */
char *tl_ledger_part_name(const TlLedger *ledger, guint shard);

/* Stages content, for the shard's next commit to publish as key. dataset is the lakehouse's, or NULL. */
gboolean tl_ledger_stage(TlLedger *ledger, guint shard, TlSpool *content, const char *key, const char *dataset,
                         GError **error);

/* Each adds to published the files that are now in place: objects with "key", and "dataset" if they have one. */
gboolean tl_ledger_claim(TlLedger *ledger, guint shard, GBytes **checkpoint, json_t *published, GError **error);
gboolean tl_ledger_commit(TlLedger *ledger, const TlCheckpoint *checkpoints, guint count, json_t *published,
                          GError **error);

/* Records that what has been published is dealt with, so that no claim gives it again. */
gboolean tl_ledger_settle(TlLedger *ledger, GError **error);

gboolean tl_ledger_forget(TlLedger *ledger, GError **error);
