#include "common/sink/draft.h"

#include "common/base/error.h"
#include "common/codec/avro_writer.h"
#include "common/codec/json_writer.h"
#include "common/codec/parquet_writer.h"
#include "common/sink/held_rows.h"

enum {
    GROUP_CELLS = 1 << 20,
    GROUP_ROWS_MIN = 1 << 10,
    GROUP_ROWS_MAX = 1 << 16,
    COPY_SIZE = 1 << 16
};

struct TlDraft {
    TlFormat format;
    const TlPlan *plan;
    TlScratch *scratch;
    TlSpool *spool;
    GString *head; /* What comes before the rows; NULL until it is written. */
    TlHeldRows *held;
    GPtrArray *groups;
};

size_t
tl_draft_group_rows(const TlSchema *schema)
{
    return CLAMP(GROUP_CELLS / MAX(schema != NULL ? schema->count : 0, 1), GROUP_ROWS_MIN, GROUP_ROWS_MAX);
}

gboolean
tl_draft_is_typed(const TlPlan *plan)
{
    for (guint i = 0; plan->schema != NULL && i < plan->schema->count; i++)
        if (plan->schema->columns[i].type == TL_NULL)
            return FALSE;
    return plan->schema != NULL;
}

static gboolean
waits_for_all_rows(TlFormat format, const TlPlan *plan)
{
    if (format == TL_FORMAT_PARQUET)
        return !tl_draft_is_typed(plan);
    return plan->schema == NULL && (format == TL_FORMAT_CSV || format == TL_FORMAT_AVRO);
}

/* In an array every row starts with a comma, and the draft leaves out the first. */
static void
append_json(GString *out, const TlRows *rows, gboolean array)
{
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(rows->schema, FALSE);
    for (size_t row = 0; row < rows->count; row++) {
        if (array)
            tl_string_append(out, ",\n", 2);
        tl_json_writer_row(writer, rows, row, out);
        if (!array)
            g_string_append_c(out, '\n');
    }
}

static TlPiece
encode_bytes(TlFormat format, const TlPlan *plan, const TlRows *rows)
{
    size_t cell_guess = format == TL_FORMAT_JSON || format == TL_FORMAT_JSONL ? 24 : format == TL_FORMAT_CSV ? 12 : 4;
    TlPiece piece = {.bytes = g_string_sized_new(rows->count * rows->schema->count * cell_guess)};
    if (format == TL_FORMAT_CSV)
        tl_csv_write_rows(&plan->output->csv, rows, piece.bytes);
    else if (format == TL_FORMAT_AVRO)
        tl_avro_append_blocks(piece.bytes, rows);
    else if (format == TL_FORMAT_PARQUET)
        tl_parquet_append_rows(piece.bytes, rows, piece.groups = tl_parquet_groups_new());
    else
        append_json(piece.bytes, rows, format == TL_FORMAT_JSON);
    return piece;
}

TlPiece
tl_piece_encode(TlFormat format, const TlPlan *plan, const TlRows *rows, TlArena *arena)
{
    gboolean too_few = format == TL_FORMAT_PARQUET && rows->count < tl_draft_group_rows(rows->schema) / 4;
    if (!too_few && !waits_for_all_rows(format, plan))
        return encode_bytes(format, plan, rows);
    const TlSchema *schema = plan->schema != NULL ? plan->schema : tl_schema_keep(rows->schema, arena);
    return (TlPiece){.rows = tl_rows_keep(&(TlRows){schema, rows->count, .cells = rows->cells}, arena)};
}

void
tl_piece_clear(TlPiece *piece)
{
    if (piece->bytes != NULL)
        g_string_free(g_steal_pointer(&piece->bytes), TRUE);
    g_clear_pointer(&piece->groups, g_ptr_array_unref);
}

TlDraft *
tl_draft_new(TlFormat format, const TlPlan *plan, TlScratch *scratch, TlSpool *stream)
{
    TlDraft *draft = g_new0(TlDraft, 1);
    draft->format = format;
    draft->plan = plan;
    draft->scratch = scratch;
    draft->spool = stream != NULL ? stream : tl_spool_new_output(scratch);
    draft->held = tl_held_rows_new(scratch, plan->schema, format != TL_FORMAT_CSV);
    draft->groups = tl_parquet_groups_new();
    return draft;
}

void
tl_draft_free(TlDraft *draft)
{
    tl_spool_free(draft->spool);
    if (draft->head != NULL)
        g_string_free(draft->head, TRUE);
    tl_held_rows_free(draft->held);
    g_ptr_array_unref(draft->groups);
    g_free(draft);
}

static const TlSchema *
file_schema(TlDraft *draft)
{
    return waits_for_all_rows(draft->format, draft->plan) ? tl_held_rows_schema(draft->held) : draft->plan->schema;
}

static gboolean
write_head(TlDraft *draft, GError **error)
{
    if (draft->head != NULL)
        return TRUE;
    TlFormat format = draft->format;
    draft->head = g_string_new(format == TL_FORMAT_PARQUET ? TL_PARQUET_MAGIC : format == TL_FORMAT_JSON ? "[" : "");
    if (format == TL_FORMAT_CSV)
        tl_csv_write_header(&draft->plan->output->csv, file_schema(draft), draft->head);
    else if (format == TL_FORMAT_AVRO)
        tl_avro_append_file_header(draft->head, file_schema(draft), draft->plan->name);
    return tl_spool_write(draft->spool, draft->head->str, draft->head->len, error);
}

static gboolean
has_rows(const TlDraft *draft)
{
    return tl_spool_size(draft->spool) > draft->head->len;
}

static gboolean
write_piece(TlDraft *draft, TlPiece *piece, GError **error)
{
    if (!write_head(draft, error))
        return FALSE;
    if (piece->groups != NULL)
        g_ptr_array_extend_and_steal(draft->groups, g_steal_pointer(&piece->groups));
    size_t skipped = draft->format == TL_FORMAT_JSON && !has_rows(draft);
    return tl_spool_write(draft->spool, piece->bytes->str + skipped, piece->bytes->len - skipped, error);
}

static gboolean
write_rows(void *user, const TlRows *rows, GError **error)
{
    TlDraft *draft = user;
    TlPiece piece = encode_bytes(draft->format, draft->plan, rows);
    gboolean written = write_piece(draft, &piece, error);
    tl_piece_clear(&piece);
    return written;
}

static gboolean
write_held(TlDraft *draft, GError **error)
{
    return tl_held_rows_count(draft->held) == 0 ||
           tl_held_rows_drain(draft->held, tl_draft_group_rows(file_schema(draft)), write_rows, draft, error);
}

gboolean
tl_draft_add(TlDraft *draft, TlPiece *piece, GError **error)
{
    if (piece->bytes != NULL)
        return write_held(draft, error) && write_piece(draft, piece, error);
    if (!tl_held_rows_add(draft->held, &piece->rows, error))
        return FALSE;
    return waits_for_all_rows(draft->format, draft->plan) ||
           tl_held_rows_count(draft->held) < tl_draft_group_rows(draft->plan->schema) || write_held(draft, error);
}

gboolean
tl_draft_is_empty(const TlDraft *draft)
{
    return draft->head == NULL && tl_held_rows_count(draft->held) == 0;
}

static gboolean
starts_with(TlText text, TlText start)
{
    return text.length >= start.length && tl_text_equal((TlText){text.data, start.length}, start);
}

/* A spreadsheet may have saved the file since, with a byte-order mark and other line endings. */
static gboolean
has_csv_header(const TlDraft *draft, TlText file)
{
    if (draft->head->len == 0)
        return TRUE;
    TlText mark = tl_text("\xef\xbb\xbf");
    TlText header = {draft->head->str, draft->head->len - strlen(draft->plan->output->csv.newline)};
    if (starts_with(file, mark))
        file = (TlText){file.data + mark.length, file.length - mark.length};
    return starts_with(file, header) &&
           (file.length == header.length || file.data[header.length] == '\n' || file.data[header.length] == '\r');
}

/* Whether the draft's rows can follow those of file, which it cuts to the part to keep. */
static gboolean
can_extend(TlDraft *draft, TlText *file, TlParquetTail *tail)
{
    enum {
        SYNC_SIZE = 16
    };
    const GString *head = draft->head;
    if (draft->format == TL_FORMAT_CSV)
        return has_csv_header(draft, *file);
    if (draft->format == TL_FORMAT_AVRO)
        return starts_with(*file, (TlText){head->str, head->len}) &&
               memcmp(file->data + file->length - SYNC_SIZE, head->str + head->len - SYNC_SIZE, SYNC_SIZE) == 0;
    if (draft->format != TL_FORMAT_PARQUET)
        return TRUE;
    if (!tl_parquet_read_tail(*file, file_schema(draft), tail))
        return FALSE;
    file->length = tail->data_size;
    return TRUE;
}

static gboolean
put_first(TlDraft *draft, TlText earlier, GError **error)
{
    g_autoptr(TlSpool) own = draft->spool;
    draft->spool = tl_spool_new(draft->scratch);
    char last = earlier.data[earlier.length - 1];
    const char *newline = last == '\n' || last == '\r'       ? ""
                          : draft->format == TL_FORMAT_CSV   ? draft->plan->output->csv.newline
                          : draft->format == TL_FORMAT_JSONL ? "\n"
                                                             : "";
    g_autoptr(FILE) file = tl_spool_open(own, "rbe", error);
    if (file == NULL || !tl_spool_write(draft->spool, earlier.data, earlier.length, error) ||
        !tl_spool_write(draft->spool, newline, strlen(newline), error))
        return FALSE;
    g_autofree char *buffer = g_malloc(COPY_SIZE);
    gboolean found = fseek(file, (long)draft->head->len, SEEK_SET) == 0;
    for (size_t size; found && (size = fread(buffer, 1, COPY_SIZE, file)) > 0;)
        if (!tl_spool_write(draft->spool, buffer, size, error))
            return FALSE;
    return (found && !ferror(file)) || tl_fail_errno(error, "read back", "a temporary file");
}

TlSpool *
tl_draft_finish(TlDraft *draft, GBytes *existing, const char *name, GError **error)
{
    if (!write_held(draft, error) || !write_head(draft, error))
        return NULL;
    TlText earlier = existing != NULL ? tl_bytes_text(existing) : tl_text("");
    TlParquetTail tail;
    if (earlier.length > 0 && !can_extend(draft, &earlier, &tail)) {
        tl_fail(error, TL_ERROR_FATAL,
                "cannot append to %s: it has other columns or types than this run's rows, or is not a whole %s file "
                "as this task writes it; move it away, change mapping.name, or use \"mode\": \"replace\"",
                name, tl_format_names[draft->format]);
        return NULL;
    }
    if (earlier.length > 0 && !put_first(draft, earlier, error))
        return NULL;
    g_autoptr(GString) foot = g_string_new(draft->format != TL_FORMAT_JSON ? "" : has_rows(draft) ? "\n]\n" : "]\n");
    if (draft->format == TL_FORMAT_PARQUET)
        tl_parquet_append_footer(foot, file_schema(draft), earlier.length > 0 ? &tail : NULL, draft->groups);
    gboolean written = tl_spool_write(draft->spool, foot->str, foot->len, error) && tl_spool_flush(draft->spool, error);
    return written ? draft->spool : NULL;
}
