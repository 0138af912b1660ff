#include "worker/work_log.h"

#include "common/base/error.h"
#include "common/io/kafka_admin.h"

enum {
    READER_KEPT = 10 * TL_SECOND
};

typedef struct {
    TlRecordFunc take;
    void *taker;
} Taker;

static gboolean
pass_record(void *user, const TlKafkaRecord *record, GError **error)
{
    const Taker *taker = user;
    return taker->take(taker->taker, record->offset, record->value.data, record->value.length, error);
}

static gboolean
read_records(void *user, guint shard, gint64 from, gint64 to, TlRecordFunc take, void *taker, GError **error)
{
    TlWorkLog *log = user;
    if (log->reader == NULL &&
        (log->reader = tl_kafka_reader_new(log->loop->host->config, log->loop->topic, FALSE, error)) == NULL)
        return FALSE;
    gboolean read = tl_kafka_read(log->reader, shard, from, to, pass_record, &(Taker){take, taker}, error);
    log->read_at = g_get_monotonic_time();
    /* While this worker was frozen, the shard's next owner may have trimmed the log. */
    if (!read && tl_kafka_reader_cursor(log->reader, shard)->out_of_range)
        (*error)->code = TL_ERROR_TRANSIENT;
    return read;
}

static void
append_record(void *user, guint shard, const void *data, size_t size)
{
    TlWorkLog *log = user;
    tl_outlet_send(log->outlet, log->loop->topic, shard, TL_KAFKA_NULL, (TlText){data, size});
}

static void
trim_records(void *user, guint shard, gint64 offset)
{
    const TlWorkLog *log = user;
    tl_kafka_trim(log->loop->host->kafka, log->loop->topic, shard, offset);
}

TlLog
tl_work_log(TlWorkLog *log)
{
    return (TlLog){read_records, append_record, trim_records, log};
}

void
tl_work_log_tidy(TlWorkLog *log)
{
    if (log->reader != NULL && g_get_monotonic_time() - log->read_at > READER_KEPT)
        tl_work_log_clear(log);
}

void
tl_work_log_clear(TlWorkLog *log)
{
    g_clear_pointer(&log->reader, tl_kafka_reader_free);
}
