/* file_sink.h: rows to standard output, --output, a folder, S3, Databricks or Snowflake. */
#pragma once

#include "common/sink/sink.h"

TlSink *tl_file_sink_open(const TlSinkOptions *options, GError **error);
gboolean tl_file_sink_forget(const TlSinkOptions *options, GError **error);
