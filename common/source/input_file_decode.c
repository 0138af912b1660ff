/* Gives a file's piece to a decoder, and surveys the file when a time in it calls for that. */
#include "common/base/error.h"
#include "common/codec/csv_scanner.h"
#include "common/source/input_file.h"

static TlOrigin
origin_of(const TlInputFile *file, const TlPiece *piece)
{
    return (TlOrigin){{piece->bytes->str, piece->bytes->len}, {"", 0}, piece->offset, file->arrival, piece->line};
}

static void
decode_lines(const TlInputFile *file, const TlPiece *piece, TlDecoder *decoder)
{
    TlOrigin origin = origin_of(file, piece);
    const char *start = piece->bytes->str, *end = start + piece->bytes->len;
    for (const char *line = start, *ending; line < end; line = tl_line_after(ending, end), origin.line++) {
        ending = tl_line_end(line, end);
        origin.original = (TlText){line, (size_t)(ending - line)};
        origin.position = piece->offset + (guint64)(line - start);
        if (ending > line)
            tl_decoder_add_json(decoder, &origin);
    }
}

static gboolean
decode_rows(const TlInputFile *file, const TlPiece *piece, TlDecoder *decoder, GError **error)
{
    const TlCsvLayout *layout = file->layout;
    TlOrigin origin = origin_of(file, piece);
    g_autoptr(TlCsvReader) reader = tl_csv_reader_new(layout, origin.original, origin.line);
    g_autoptr(TlTableWalk) walk = tl_decoder_walk_table(
        decoder, &(TlTable){(const char *const *)layout->columns, layout->count, layout, NULL}, error);
    if (walk != NULL)
        tl_table_walk_csv(walk, reader, &origin);
    else
        g_prefix_error(error, "%s: ", file->name);
    return walk != NULL;
}

/* Nothing marks where a record ends, so those after a bad one in its block are rejected with it. */
static void
decode_block(const TlInputFile *file, TlAvroSchema *schema, const TlAvroBlock *block, TlOrigin origin,
             TlDecoder *decoder)
{
    g_autoptr(GString) records = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    gint64 left = block->count;
    tl_avro_expand_block(&file->avro, block, records, &error);
    TlText rest = {records->str, records->len};
    for (; left > 0 && error == NULL; left--, origin.line++) {
        origin.position = origin.line;
        if (!tl_decoder_add_avro(decoder, schema, &origin, &rest, &error))
            break;
    }
    if (error == NULL && rest.length > 0)
        tl_fail(&error, TL_ERROR_DATA, "the block holds more than its count of records");
    if (error != NULL) {
        g_autofree char *message =
            g_strdup_printf("%s; %" G_GINT64_FORMAT " records of the block are not read", error->message, left);
        tl_decoder_reject(decoder, &origin, "bad_avro", message);
    }
}

static gboolean
decode_blocks(const TlInputFile *file, const TlPiece *piece, TlDecoder *decoder, GError **error)
{
    g_autoptr(TlAvroSchema) schema = tl_avro_schema_new(file->avro.schema, NULL);
    TlOrigin origin = origin_of(file, piece);
    for (TlText rest = origin.original; rest.length > 0;) {
        TlAvroBlock block;
        origin.original = rest;
        TlAvroBlockState state = tl_avro_next_block(&file->avro, &rest, &block);
        rest.length = state == TL_AVRO_BLOCK_PARTIAL ? 0 : rest.length;
        origin.original.length -= rest.length;
        if (state == TL_AVRO_BLOCK_WHOLE)
            decode_block(file, schema, &block, origin, decoder);
        else
            tl_decoder_reject(decoder, &origin, "bad_avro",
                              "the block is damaged or cut short, and its records are not read");
        origin.line += state == TL_AVRO_BLOCK_WHOLE ? (guint64)MIN(block.count, TL_AVRO_BLOCK_MAX) : 1;
    }
    return tl_decoder_flush(decoder, error);
}

static gboolean
decode_piece(const TlInputFile *file, const TlPiece *piece, TlDecoder *decoder, GError **error)
{
    if (piece->reason != NULL) {
        TlOrigin origin = origin_of(file, piece);
        tl_decoder_reject(decoder, &origin, piece->reason, piece->why);
    } else if (file->format == TL_INPUT_AVRO) {
        return decode_blocks(file, piece, decoder, error);
    } else if (file->format == TL_INPUT_JSONL) {
        decode_lines(file, piece, decoder);
    } else if (file->format == TL_INPUT_JSON) {
        for (guint i = 0; i < piece->origins->len; i++)
            tl_decoder_add_json(decoder, &g_array_index(piece->origins, TlOrigin, i));
    } else if (!decode_rows(file, piece, decoder, error)) {
        return FALSE;
    }
    return tl_decoder_flush(decoder, error);
}

static TlDayOrder day_order(void *user);

/* Errors are left for the reading proper, which will meet them too. */
static TlSurvey *
make_survey(TlInputFile *file, gboolean of_hours)
{
    TlSurvey *survey = tl_survey_new(of_hours ? file->plan->zone : tl_zone_utc());
    g_autoptr(TlDecoder) decoder = tl_decoder_new(file->plan, &(TlDecodeTo){0});
    tl_decoder_set_stream(decoder,
                          &(TlStream){file->name, file->stem, {of_hours ? day_order : NULL, NULL, file}, survey});
    g_autoptr(TlPiece) piece = tl_piece_new();
    TlFileCut cut = file->start;
    gboolean found = FALSE;
    while (tl_input_file_cut(file, &cut, piece, &found, NULL) && found && decode_piece(file, piece, decoder, NULL) &&
           (of_hours || tl_survey_day_order(survey) == TL_DAY_UNSETTLED))
        tl_piece_empty(piece);
    tl_survey_finish(survey);
    return survey;
}

static const TlSurvey *
survey_once(TlInputFile *file, TlSurvey **survey)
{
    if (g_atomic_pointer_get(survey) == NULL) {
        g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&file->lock);
        if (*survey == NULL)
            g_atomic_pointer_set(survey, make_survey(file, survey == &file->hours));
    }
    return *survey;
}

static TlDayOrder
day_order(void *user)
{
    TlInputFile *file = user;
    return tl_survey_day_order(survey_once(file, &file->dates));
}

static gboolean
is_second_pass(void *user, TlSpot spot)
{
    TlInputFile *file = user;
    return tl_survey_is_second_pass(survey_once(file, &file->hours), spot);
}

gboolean
tl_input_file_decode(TlInputFile *file, const TlPiece *piece, TlDecoder *decoder, GError **error)
{
    tl_decoder_set_stream(decoder, &(TlStream){file->name, file->stem, {day_order, is_second_pass, file}, NULL});
    return decode_piece(file, piece, decoder, error);
}
