/* postgres_progress.h: shards' checkpoints, in the table of schemas/checkpoints.sql. */
#pragma once

#include "common/sink/postgres_session.h"

typedef struct TlPgProgress TlPgProgress;

/* Borrows session. Creates the table if it is missing. */
TlPgProgress *tl_pg_progress_open(TlPgSession *session, GError **error);
void tl_pg_progress_free(TlPgProgress *progress);

/* As the sink's claim. Commits. */
gboolean tl_pg_progress_claim(TlPgProgress *progress, guint shard, GBytes **checkpoint, GError **error);

/* Writes in the open transaction, and fails as transient if a shard has another owner. */
gboolean tl_pg_progress_save(TlPgProgress *progress, const TlCheckpoint *checkpoints, guint count, GError **error);

gboolean tl_pg_progress_forget(TlPgSession *session, GError **error);
