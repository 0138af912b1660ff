/* Gathers JSON documents, whether from a topic, from a file or made from Avro, and parses many in one pass. */
#include "common/decode/decoder.h"

#include "common/base/error.h"
#include "common/codec/csv_scanner.h"
#include "common/decode/alarms.h"
#include "common/decode/avro_framing.h"
#include "common/decode/decoder_input.h"
#include "common/decode/json_walk.h"

enum {
    HELD_MAX = 256,
    HELD_BYTES_MAX = 1 << 17
};

struct TlDecoder {
    TlDecoding decoding;
    TlDecodeTo to; /* The caller's, where decoding's may lead through tl_alarms_give. */
    TlJsonReader *reader;
    TlJsonWalk walk;
    TlAvroFraming *framing;
    const TlAvroSchema *declared; /* That of the documents that are held. */
    GString *converted;

    TlArena *copies;
    TlOrigin origins[HELD_MAX];
    TlText texts[HELD_MAX];
    size_t held, held_bytes;
};

static gboolean
give_alarms(void *user, const TlRows *records, const TlOrigins *origins, GError **error)
{
    TlDecoder *decoder = user;
    return tl_alarms_give(decoder->decoding.plan, &decoder->to, records, origins, error);
}

TlDecoder *
tl_decoder_new(const TlPlan *plan, const TlDecodeTo *to)
{
    TlDecoder *decoder = g_new0(TlDecoder, 1);
    TlDecoding *decoding = &decoder->decoding;
    *decoding = (TlDecoding){plan,
                             plan->source->fields,
                             *to,
                             .stream.name = plan->source->name,
                             .place = g_string_new(NULL),
                             .original = g_string_new(NULL)};
    decoder->to = *to;
    if (plan->source->read == TL_READ_ALARMS) {
        decoding->to.records = give_alarms;
        decoding->to.user = decoder;
    }
    decoder->walk = (TlJsonWalk){decoding, .scratch = g_string_new(NULL), .arena = tl_arena_new()};
    if (decoding->fields->programs[TL_PART_TAG] != NULL)
        decoder->walk.readings = tl_reading_batch_new(decoding);
    else
        decoder->walk.records = tl_record_batch_new(decoding);
    decoder->reader = tl_json_reader_new();
    decoder->framing = tl_avro_framing_new(plan->source, to->schemas);
    decoder->converted = g_string_new(NULL);
    decoder->copies = tl_arena_new();
    return decoder;
}

void
tl_decoder_free(TlDecoder *decoder)
{
    if (decoder == NULL)
        return;
    g_clear_pointer(&decoder->walk.readings, tl_reading_batch_free);
    g_clear_pointer(&decoder->walk.records, tl_record_batch_free);
    g_string_free(decoder->walk.scratch, TRUE);
    tl_arena_free(decoder->walk.arena);
    tl_json_reader_free(decoder->reader);
    tl_avro_framing_free(decoder->framing);
    g_string_free(decoder->converted, TRUE);
    tl_arena_free(decoder->copies);
    g_string_free(decoder->decoding.place, TRUE);
    g_string_free(decoder->decoding.original, TRUE);
    g_clear_error(&decoder->decoding.failure);
    g_free(decoder);
}

void
tl_decoder_set_stream(TlDecoder *decoder, const TlStream *stream)
{
    decoder->decoding.stream = *stream;
}

void
tl_decoder_reject(TlDecoder *decoder, const TlOrigin *origin, const char *reason, const char *message)
{
    tl_decoding_reject(&decoder->decoding, &(TlItem){.origin = origin}, reason, "%s", message);
}

static void
reject_json(TlDecoder *decoder, const TlOrigin *origin, const char *problem)
{
    gboolean framed = origin->line == 0 && origin->original.length > 1 &&
                      (origin->original.data[0] == '\0' || memcmp(origin->original.data, "\xc3\x01", 2) == 0);
    tl_decoding_reject(&decoder->decoding, &(TlItem){.origin = origin}, "bad_json", "the message is not JSON: %s%s",
                       problem,
                       framed && decoder->declared == NULL ? ". If it is Avro, set \"format\" to \"avro\"" : "");
}

static void
decode_held(TlDecoder *decoder)
{
    if (decoder->held == 0)
        return;
    TlJson roots[HELD_MAX];
    const char *problems[HELD_MAX];
    tl_json_read(decoder->reader, decoder->texts, decoder->held, roots, problems);
    if (decoder->walk.records != NULL)
        tl_record_batch_declare(decoder->walk.records,
                                decoder->declared != NULL ? tl_avro_schema_columns(decoder->declared) : NULL);
    for (size_t i = 0; i < decoder->held; i++) {
        if (G_LIKELY(problems[i] == NULL))
            tl_json_walk(&decoder->walk, &decoder->origins[i], roots[i]);
        else
            reject_json(decoder, &decoder->origins[i], problems[i]);
    }
    if (decoder->walk.readings != NULL)
        tl_reading_batch_flush(decoder->walk.readings);
    else
        tl_record_batch_flush(decoder->walk.records);
    memset(decoder->walk.memos, 0, decoder->decoding.fields->input_count * sizeof *decoder->walk.memos);
    tl_arena_reset(decoder->walk.arena);
    tl_arena_reset(decoder->copies);
    decoder->held = decoder->held_bytes = 0;
    decoder->declared = NULL;
}

static inline void
hold(TlDecoder *decoder, const TlOrigin *origin, TlText text)
{
    decoder->origins[decoder->held] = (TlOrigin){
        {origin->original.data, origin->original.length}, origin->key, origin->position, origin->arrival, origin->line};
    decoder->texts[decoder->held++] = text;
    decoder->held_bytes += text.length;
    if (decoder->held == HELD_MAX || decoder->held_bytes >= HELD_BYTES_MAX)
        decode_held(decoder);
}

/* Counts the message, and says whether there is anything in it to read. */
static inline gboolean
admit(TlDecoder *decoder, const TlOrigin *origin)
{
    decoder->decoding.counts.messages++;
    decoder->decoding.counts.empty_messages += origin->original.length == 0;
    if (G_LIKELY(origin->original.length <= TL_MESSAGE_MAX))
        return origin->original.length > 0;
    TlOrigin start = *origin;
    start.original.length = TL_OVERSIZE_KEPT;
    tl_decoder_reject(decoder, &start, "too_large", "the message is larger than the limit of 16 MiB: split it");
    return FALSE;
}

/* Passes a Schema Registry prefix, a byte-order mark, and the NULs with which some devices end a message. */
static TlText
unwrap(TlText text)
{
    size_t start = text.data[0] == '\0' && text.length > TL_REGISTRY_PREFIX_SIZE ? TL_REGISTRY_PREFIX_SIZE : 0;
    start += text.length - start >= 3 && memcmp(text.data + start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (text.length > start && text.data[text.length - 1] == '\0')
        text.length--;
    return tl_text_trim((TlText){text.data + start, text.length - start});
}

static inline gboolean
is_bare_object(TlText text)
{
    return text.data[0] == '{' && text.data[text.length - 1] == '}';
}

static inline void
hold_json(TlDecoder *decoder, const TlOrigin *origin, gboolean bare)
{
    TlText text = origin->original;
    if (G_UNLIKELY(!bare) && (text = unwrap(text)).length == 0)
        decoder->decoding.counts.empty_messages++;
    else
        hold(decoder, origin, text);
}

void
tl_decoder_add_json(TlDecoder *decoder, const TlOrigin *origin)
{
    if (admit(decoder, origin))
        hold_json(decoder, origin, is_bare_object(origin->original));
}

static inline TlText
keep(TlDecoder *decoder, TlText text)
{
    return text.length > 0 ? (TlText){tl_arena_copy(decoder->copies, text.data, text.length), text.length}
                           : (TlText){"", 0};
}

/* Of a record in a container, the JSON stands for the original: its bytes alone would mean nothing. */
static void
hold_converted(TlDecoder *decoder, const TlAvroSchema *schema, TlOrigin origin)
{
    if (decoder->walk.records != NULL && schema != decoder->declared)
        decode_held(decoder);
    decoder->declared = schema;
    TlText json = keep(decoder, (TlText){decoder->converted->str, decoder->converted->len});
    origin.original = origin.line > 0 ? json : keep(decoder, origin.original);
    origin.key = keep(decoder, origin.key);
    hold(decoder, &origin, json);
}

gboolean
tl_decoder_add_avro(TlDecoder *decoder, TlAvroSchema *schema, const TlOrigin *origin, TlText *data, GError **error)
{
    decoder->decoding.counts.messages++;
    if (!tl_avro_read(schema, data, g_string_truncate(decoder->converted, 0), error))
        return FALSE;
    hold_converted(decoder, schema, *origin);
    return TRUE;
}

static void
add_avro_message(TlDecoder *decoder, const TlOrigin *origin, TlText schema_id)
{
    g_autoptr(GError) error = NULL;
    TlText data = origin->original;
    TlAvroSchema *schema = tl_avro_framing_open(decoder->framing, schema_id, &data, &error);
    if (schema != NULL && tl_avro_read(schema, &data, g_string_truncate(decoder->converted, 0), &error) &&
        data.length > 0)
        tl_fail(&error, TL_ERROR_DATA,
                "bytes are left after the Avro record, so it was written with another schema, or has a "
                "Schema Registry prefix: check \"schema\" and \"registry\"");
    if (error == NULL)
        hold_converted(decoder, schema, *origin);
    else if (error->code == TL_ERROR_DATA)
        tl_decoder_reject(decoder, origin, "bad_avro", error->message);
    else if (decoder->decoding.failure == NULL)
        decoder->decoding.failure = g_steal_pointer(&error);
}

TlTableWalk *
tl_decoder_walk_table(TlDecoder *decoder, const TlTable *table, GError **error)
{
    decode_held(decoder);
    return tl_table_walk_new(&decoder->decoding, decoder->walk.readings, decoder->walk.records, table, error);
}

static void
add_csv_message(TlDecoder *decoder, const TlOrigin *origin)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_static(origin->original.data, origin->original.length);
    g_autoptr(TlCsvReader) reader = tl_csv_reader_open(bytes, &decoder->decoding.plan->source->csv, &error);
    const TlCsvLayout *layout = reader != NULL ? tl_csv_reader_layout(reader) : NULL;
    g_autoptr(TlTableWalk) walk =
        layout == NULL
            ? NULL
            : tl_decoder_walk_table(
                  decoder, &(TlTable){(const char *const *)layout->columns, layout->count, layout, NULL}, &error);
    if (walk != NULL)
        tl_table_walk_csv(walk, reader, origin);
    else
        tl_decoder_reject(decoder, origin, "bad_row", error->message);
}

static void
add_json_message(TlDecoder *decoder, const TlOrigin *origin, TlText text)
{
    TlOrigin kept = {keep(decoder, text),
                     decoder->decoding.fields->reads_key ? keep(decoder, origin->key) : (TlText){"", 0},
                     origin->position, origin->arrival, 0};
    hold_json(decoder, &kept, is_bare_object(text));
}

static void
add_json_lines(TlDecoder *decoder, const TlOrigin *origin)
{
    const char *end = origin->original.data + origin->original.length;
    for (const char *line = origin->original.data, *ending; line < end; line = tl_line_after(ending, end))
        if ((ending = tl_line_end(line, end)) > line)
            add_json_message(decoder, origin, (TlText){line, (size_t)(ending - line)});
}

static inline gboolean
report(TlDecoder *decoder, GError **error)
{
    if (G_LIKELY(decoder->decoding.failure == NULL))
        return TRUE;
    g_propagate_error(error, g_error_copy(decoder->decoding.failure));
    return FALSE;
}

gboolean
tl_decoder_add(TlDecoder *decoder, const TlMessage *message, GError **error)
{
    TlOrigin origin = {{message->value.data, message->value.length},
                       {message->key.data, message->key.length},
                       message->position,
                       message->arrival,
                       0};
    const TlSourceSpec *source = decoder->decoding.plan->source;
    TlInputFormat format = source->format;
    /* A record has no time of its own, so its message's stands for it. */
    if (source->read == TL_READ_RECORDS &&
        (origin.arrival < source->window.from || origin.arrival >= source->window.to))
        return TRUE;
    if (!admit(decoder, &origin))
        return TRUE;
    if (format <= TL_INPUT_JSON)
        add_json_message(decoder, &origin, origin.original);
    else if (format == TL_INPUT_JSONL)
        add_json_lines(decoder, &origin);
    else if (format == TL_INPUT_CSV)
        add_csv_message(decoder, &origin);
    else
        add_avro_message(decoder, &origin, message->schema_id);
    return report(decoder, error);
}

gboolean
tl_decoder_flush(TlDecoder *decoder, GError **error)
{
    decode_held(decoder);
    return report(decoder, error);
}

TlDecodeCounts
tl_decoder_take_counts(TlDecoder *decoder)
{
    TlDecodeCounts counts = decoder->decoding.counts;
    decoder->decoding.counts = (TlDecodeCounts){0};
    return counts;
}
