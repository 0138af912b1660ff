#include "common/decode/reading_batch.h"

#include "common/decode/spelling.h"

/* A clock that was never set starts in 1970. */
#define EARLIEST (365 * TL_DAY)

TlReadingBatch *
tl_reading_batch_new(TlDecoding *decoding)
{
    TlReadingBatch *batch = g_new0(TlReadingBatch, 1);
    batch->decoding = decoding;
    batch->arena = tl_arena_new();
    for (guint i = 0; i < decoding->fields->input_count; i++)
        batch->columns[i] = g_new(TlValue, TL_READING_BATCH);
    return batch;
}

void
tl_reading_batch_free(TlReadingBatch *batch)
{
    for (guint i = 0; i < TL_FIELD_INPUTS_MAX; i++)
        g_free(batch->columns[i]);
    g_clear_pointer(&batch->text_tags, tl_names_free);
    tl_arena_free(batch->arena);
    g_free(batch);
}

static void
find_text_tags(TlReadingBatch *batch)
{
    const TlMatches *matches = batch->decoding->plan->matches;
    batch->knows_text_tags = TRUE;
    for (guint slot = 0; matches != NULL && slot < matches->slot_count; slot++) {
        if (matches->slots[slot].kind == TL_SLOT_ELEMENT || matches->slots[slot].datatype != TL_STRING)
            continue;
        batch->text_tags = batch->text_tags != NULL ? batch->text_tags : tl_names_new(TRUE);
        for (guint32 match = 0; match < matches->count; match++) {
            const TlFill *fill = tl_matches_fill(matches, match, slot);
            if (match > 0 && fill->members == tl_matches_fill(matches, match - 1, slot)->members)
                continue;
            for (guint32 i = 0; i < fill->count; i++)
                if (fill->members[i].tag != TL_NONE)
                    tl_names_add(batch->text_tags, tl_names_get(matches->tags, fill->members[i].tag));
        }
    }
}

static TlValue
origin_input(const TlDecoding *decoding, const TlOrigin *origin, TlFieldKind kind)
{
    if (kind == TL_FIELD_RECORD_TIME)
        return origin->line == 0 ? tl_timestamp(origin->arrival) : TL_ABSENT_VALUE;
    if (kind == TL_FIELD_FILE)
        return decoding->stream.stem != NULL ? tl_string(tl_text(decoding->stream.stem)) : TL_ABSENT_VALUE;
    return origin->key.length > 0 && tl_utf8_valid(origin->key) ? tl_string(origin->key) : TL_ABSENT_VALUE;
}

/* Fills the inputs that come from outside the message, and gives expressions a CSV file's numbers as numbers. */
static void
complete_inputs(TlReadingBatch *batch)
{
    const TlDecoding *decoding = batch->decoding;
    for (guint i = 0; i < decoding->fields->input_count; i++) {
        const TlFieldInput *input = &decoding->fields->inputs[i];
        TlValue *cells = batch->columns[i];
        if (input->kind >= TL_FIELD_KEY) {
            for (size_t row = 0; row < batch->count; row++)
                cells[row] = origin_input(decoding, batch->items[row].origin, input->kind);
        } else if (decoding->layout != NULL && decoding->fields->calculates[input->part] &&
                   input->part != TL_PART_TAG && input->kind != TL_FIELD_ITEM_NAME) {
            for (size_t row = 0; row < batch->count; row++)
                if (cells[row].type == TL_STRING &&
                    !tl_csv_number(decoding->layout, tl_value_text(cells[row]), &cells[row]) &&
                    (cells[row].length == 0 || tl_decoding_is_missing(decoding, cells[row])))
                    cells[row] = TL_NULL_VALUE;
        }
    }
}

G_GNUC_NO_INLINE static gboolean
refuse(TlReadingBatch *batch, size_t row, TlPart part, TlValue value, const char *problem)
{
    static const char *const reasons[] = {"bad_tag", "bad_time", "bad_value", "bad_quality"};
    const char *name = tl_part_names[part];
    g_autofree char *excerpt = tl_value_excerpt(value);
    if (*excerpt == '\0')
        tl_decoding_reject(batch->decoding, &batch->items[row], reasons[part],
                           "the reading has no %s: if it is there under another name, give that as \"%s\" in the "
                           "source's \"fields\", or set a \"preset\"",
                           name, name);
    else
        tl_decoding_reject(batch->decoding, &batch->items[row], reasons[part], "the %s \"%s\" %s", name, excerpt,
                           problem);
    return FALSE;
}

/* Text from macOS keeps accents apart from their letters, and text from web pages has no-break spaces. */
static guint32
find_retyped_tag(const TlNames *tags, TlText name)
{
    gboolean retyped =
        memchr(name.data, 0xcc, name.length) != NULL || memmem(name.data, name.length, "\u00a0", 2) != NULL;
    g_autofree char *composed = retyped && memchr(name.data, '\0', name.length) == NULL
                                    ? g_utf8_normalize(name.data, (gssize)name.length, G_NORMALIZE_NFC)
                                    : NULL;
    if (composed == NULL)
        return TL_NONE;
    g_autoptr(GString) plain = g_string_new(composed);
    g_string_replace(plain, "\u00a0", " ", 0);
    return tl_names_find(tags, tl_text_trim((TlText){plain->str, plain->len}));
}

/* For a tag that was not found as it stood when the batch began. An earlier row may have numbered it since. */
G_GNUC_NO_INLINE static guint32
find_unusual_tag(TlReadingBatch *batch, size_t row, TlValue tag)
{
    TlDecoding *decoding = batch->decoding;
    const TlNames *tags = decoding->to.tags;
    gboolean scalar = tag.type == TL_STRING || (tag.type != TL_JSON && !tl_is_null(tag) &&
                                                tl_value_convert(&tag, TL_STRING, NULL, batch->arena));
    TlText name = scalar ? tl_text_trim(tl_value_text(tag)) : (TlText){"", 0};
    if (name.length == 0) {
        refuse(batch, row, TL_PART_TAG, scalar ? TL_NULL_VALUE : tag, "is an object or an array, not a name");
        return TL_NONE;
    }
    guint32 number = tags != NULL ? tl_names_find(tags, name) : TL_NONE;
    if (number == TL_NONE && tags != NULL && decoding->plan->matches != NULL)
        number = find_retyped_tag(tags, name);
    if (number == TL_NONE && decoding->to.unknown_tag != NULL)
        number = decoding->to.unknown_tag(decoding->to.user, name);
    decoding->counts.unused_readings += number == TL_NONE;
    return number;
}

/* A topic has no order to follow, but a record that is stamped near the later instant was most likely taken then. */
static TlTime
resolve_local(const TlDecoding *decoding, const TlItem *item, TlTime local)
{
    const TlFileOrder *order = &decoding->stream.order;
    TlTime earlier, later, arrival = item->origin->arrival;
    tl_zone_resolve(decoding->fields->zone, local, &earlier, &later);
    if (earlier == later)
        return earlier;
    if (order->is_second_pass != NULL)
        return order->is_second_pass(order->user, (TlSpot){item->origin->position, item->number}) ? later : earlier;
    return ABS(arrival - later) < (later - earlier) / 2 ? later : earlier;
}

/* The cells of a wide row share one time, which is read, or rejected, once. */
typedef struct {
    const TlOrigin *origin;
    TlValue value;
    TlSpelledTime spelled;
    const char *problem;
} LastTime;

static inline gboolean
read_time(TlReadingBatch *batch, size_t row, TlValue value, LastTime *last, TlTime *time)
{
    const TlDecoding *decoding = batch->decoding;
    const TlItem *item = &batch->items[row];
    gboolean again = item->origin == last->origin && tl_value_same(value, last->value);
    if (!again) {
        last->origin = item->origin;
        last->value = value;
        last->problem = tl_read_time(decoding->fields, &decoding->stream.order, value, &last->spelled);
    }
    const char *problem = last->problem;
    if (problem == NULL) {
        *time = last->spelled.zoned ? last->spelled.time : resolve_local(decoding, item, last->spelled.time);
        if (G_LIKELY(*time >= EARLIEST && *time - TL_DAY <= item->origin->arrival))
            return TRUE;
        problem = *time < EARLIEST ? "is before 1971: the clock is not set, \"time_unit\" is wrong, or it is a "
                                     "spreadsheet's day number, which must be exported as a date"
                                   : "is more than a day after the reading arrived: check the device's clock";
    }
    return !(again && item->json.word == NULL) && refuse(batch, row, TL_PART_TIME, value, problem);
}

static inline gboolean
stays_text(const TlReadingBatch *batch, TlValue tag)
{
    if (batch->text_tags != NULL)
        return tag.type == TL_STRING && tl_names_find(batch->text_tags, tl_value_text(tag)) != TL_NONE;
    return batch->decoding->plan->source->value_type == TL_STRING;
}

G_GNUC_NO_INLINE static const char *
type_word(const TlCsvLayout *layout, TlValue *value)
{
    static const char *const not_numbers[] = {"", "nan", "inf", "-inf", "infinity", "-infinity"};
    TlText cell = tl_value_text(*value);
    for (size_t i = 0; i < G_N_ELEMENTS(not_numbers); i++)
        if (tl_text_equal_fold(cell, tl_text(not_numbers[i])))
            *value = TL_NULL_VALUE;
    if (tl_text_equal_fold(cell, tl_text("true")) || tl_text_equal_fold(cell, tl_text("false")))
        *value = tl_boolean(cell.length == strlen("true"));
    return tl_csv_number_doubt(layout, cell);
}

/* A cell has no type of its own. Returns what is wrong with it, or NULL. */
static inline const char *
type_cell(const TlReadingBatch *batch, TlValue tag, TlValue *value)
{
    const TlCsvLayout *layout = batch->decoding->layout;
    if (value->length > 0 && (stays_text(batch, tag) || tl_csv_number(layout, tl_value_text(*value), value)))
        return NULL;
    return type_word(layout, value);
}

static inline gboolean
read_value(TlReadingBatch *batch, size_t row, const TlValue *const *parts, TlValue *value)
{
    const TlDecoding *decoding = batch->decoding;
    TlQuality quality = TL_GOOD;
    const TlValue *qualities = parts[TL_PART_QUALITY];
    const char *problem = qualities != NULL ? tl_read_quality(decoding->fields, qualities[row], &quality) : NULL;
    if (G_UNLIKELY(problem != NULL))
        return refuse(batch, row, TL_PART_QUALITY, qualities[row], problem);

    *value = parts[TL_PART_VALUE][row];
    if (decoding->fields->missing != NULL && tl_decoding_is_missing(decoding, *value))
        *value = TL_NULL_VALUE;
    if (value->type == TL_STRING && decoding->layout != NULL &&
        (problem = type_cell(batch, parts[TL_PART_TAG][row], value)) != NULL)
        return refuse(batch, row, TL_PART_VALUE, *value, problem);
    if (G_UNLIKELY(value->type > TL_STRING)) {
        /* Gateways leave out the value of a bad reading. Of a good one, it is more likely under another name. */
        if (value->type >= TL_JSON && quality != TL_BAD)
            return refuse(batch, row, TL_PART_VALUE, *value,
                          "is an object or an array: name the field within it as \"value\" in \"fields\"");
        if (value->type >= TL_JSON)
            *value = TL_NULL_VALUE;
        else
            tl_value_convert(value, tl_reading_type(value->type), NULL, batch->arena);
    }
    value->quality = value->type == TL_NULL ? TL_BAD : quality;
    return TRUE;
}

static inline gboolean
is_wanted(const TlValue *where, size_t row)
{
    return where == NULL || (where[row].type == TL_BOOLEAN && where[row].integer);
}

static void
give_readings(TlReadingBatch *batch, const TlValue *const *parts)
{
    TlDecoding *decoding = batch->decoding;
    const TlNames *tags = decoding->to.tags;
    TlReading readings[TL_READING_BATCH], *reading = readings;
    LastTime last = {0};
    TlText names[TL_READING_BATCH];
    guint32 numbers[TL_READING_BATCH];
    for (size_t row = 0; row < batch->count; row++)
        names[row] = parts[TL_PART_TAG][row].type == TL_STRING ? tl_value_text(parts[TL_PART_TAG][row]) : tl_text("");
    if (tags != NULL)
        tl_names_find_all(tags, names, batch->count, numbers);
    for (size_t row = 0; row < batch->count; row++) {
        if (!is_wanted(parts[TL_PART_WHERE], row))
            continue;
        TlValue tag = parts[TL_PART_TAG][row];
        reading->tag = tag.type == TL_STRING && tags != NULL ? numbers[row] : TL_NONE;
        if (reading->tag == TL_NONE && (reading->tag = find_unusual_tag(batch, row, tag)) == TL_NONE)
            continue;
        reading->position = batch->items[row].origin->position;
        reading += read_time(batch, row, parts[TL_PART_TIME][row], &last, &reading->time) &&
                   read_value(batch, row, parts, &reading->value);
    }
    decoding->counts.readings += (size_t)(reading - readings);
    if (reading > readings)
        decoding->to.readings(decoding->to.user, readings, (size_t)(reading - readings));
}

static void
survey_times(TlReadingBatch *batch, const TlValue *const *parts)
{
    const TlDecoding *decoding = batch->decoding;
    for (size_t row = 0; row < batch->count; row++) {
        TlSpelledTime time;
        TlValue tag = parts[TL_PART_TAG][row];
        if (tl_read_time(decoding->fields, &decoding->stream.order, parts[TL_PART_TIME][row], &time) != NULL)
            continue;
        tl_survey_see_date(decoding->stream.survey, time.proven);
        if (!time.zoned && !tl_is_null(tag) && tl_value_convert(&tag, TL_STRING, NULL, batch->arena))
            tl_survey_see_local(decoding->stream.survey,
                                (TlSpot){batch->items[row].origin->position, batch->items[row].number},
                                tl_text_hash(tl_value_text(tag)), time.time);
    }
}

void
tl_reading_batch_flush(TlReadingBatch *batch)
{
    if (batch->count == 0)
        return;
    const TlDecoding *decoding = batch->decoding;
    if (decoding->layout != NULL && !batch->knows_text_tags)
        find_text_tags(batch);
    complete_inputs(batch);
    const TlValue *parts[TL_PARTS] = {0};
    for (TlPart part = 0; part < TL_PARTS; part++)
        if (decoding->fields->programs[part] != NULL)
            parts[part] = tl_program_run(decoding->fields->programs[part], (const TlValue *const *)batch->columns,
                                         batch->count, batch->arena);
    if (decoding->stream.survey != NULL)
        survey_times(batch, parts);
    else
        give_readings(batch, parts);
    batch->count = 0;
    tl_arena_reset(batch->arena);
}
