/* postgres_owner.h: which rows are known to be a task's, and removing those that a run no longer gives.
 *
 * A table's comment names the task that created it, and the table of schemas/writers.sql every task that has written
 * to it. In the archive each row names its task. */
#pragma once

#include "common/sink/postgres_session.h"

#define TL_PG_WRITERS "tagloom_writers_v1"

/* The caller frees each. */
char *tl_pg_writer_name(const TlPlan *plan);
char *tl_pg_creator_comment(const TlPlan *plan);

/* Deletes the task's rows in window that the open transaction has not written. written maps the quoted names of the
 * run's tables to whether they may hold such rows. */
gboolean tl_pg_sweep(TlPgSession *session, GHashTable *written, TlWindow window, GError **error);
