/* work_log.h: a task's work topic as its shards' TlLog. */
#pragma once

#include "common/io/kafka_reader.h"
#include "worker/outlet.h"
#include "worker/shard.h"

/* Starts zeroed but for loop and outlet, which it borrows. */
typedef struct {
    TlLoop *loop;
    TlOutlet *outlet;
    TlKafkaReader *reader;
    gint64 read_at;
} TlWorkLog;

TlLog tl_work_log(TlWorkLog *log);

/* Closes the reader, and so its threads and connections, if it has long been unused. */
void tl_work_log_tidy(TlWorkLog *log);
void tl_work_log_clear(TlWorkLog *log);
