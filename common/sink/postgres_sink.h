/* postgres_sink.h: tables, and write-back to the table "archive".
 *
 * In the cluster the server ends a transaction that is left idle for ten seconds, so commit more often than that. A
 * table that someone else has locked holds up stage or flush for about as long, and is then a transient error. */
#pragma once

#include "common/sink/sink.h"

TlSink *tl_postgres_sink_open(const TlSinkOptions *options, GError **error);
gboolean tl_postgres_sink_forget(const TlSinkOptions *options, GError **error);
