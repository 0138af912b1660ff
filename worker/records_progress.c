#include "worker/records_progress.h"

#include "common/protocol/wire.h"
#include "worker/source_resume.h"

enum {
    FORMAT = 2
};

GBytes *
tl_records_progress_encode(const TlRecordsProgress *progress)
{
    GString *out = g_string_new(NULL);
    tl_varint_append(out, FORMAT);
    tl_varint_append(out, (guint64)progress->offset);
    tl_varint_append(out, (guint64)progress->rows);
    tl_varint_append(out, progress->gap_revision);
    return g_string_free_to_bytes(out);
}

static gboolean
decode(GBytes *checkpoint, TlRecordsProgress *progress, GError **error)
{
    static const char what[] = "a partition's checkpoint";
    TlWire wire = tl_wire(tl_bytes_text(checkpoint));
    if (!tl_wire_begin(&wire, FORMAT, what, error))
        return FALSE;
    progress->offset = tl_wire_get_offset(&wire);
    progress->rows = tl_wire_get_offset(&wire);
    progress->gap_revision = tl_wire_get(&wire);
    return tl_wire_sound(&wire, what, error);
}

gboolean
tl_records_progress_resume(const TlLoop *loop, guint partition, GBytes *checkpoint, gint64 start, gint64 end,
                           TlRecordsProgress *progress, GError **error)
{
    *progress = (TlRecordsProgress){.offset = start};
    if (checkpoint != NULL && !decode(checkpoint, progress, error))
        return FALSE;
    if (progress->offset < start || progress->offset > end) {
        rd_kafka_topic_partition_t saved = {.partition = (int)partition, .offset = progress->offset};
        if (loop->record->gap_revision <= progress->gap_revision)
            return tl_source_fail_on_gap(loop, &saved, start, end, error);
        progress->offset = start;
    }
    progress->gap_revision = loop->record->gap_revision;
    return TRUE;
}

void
tl_records_progress_report(const TlLoop *loop, guint partition, const TlRecordsProgress *progress)
{
    g_autoptr(GArray) routed = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(gint64)), partition + 1);
    g_array_index(routed, gint64, partition) = progress->offset;
    TlReport report = {
        .kind = TL_REPORT_SHARD,
        .incarnation = loop->record->incarnation,
        .shard = {.number = partition,
                  .offset = progress->offset,
                  .clean_offset = progress->offset,
                  .routed = routed,
                  .jobs_done = loop->task.jobs->len,
                  .newest = TL_TIME_MIN,
                  .settled = TL_TIME_MIN,
                  .rows = progress->rows},
    };
    tl_reporter_send(loop->host->reporter, &report);
}
