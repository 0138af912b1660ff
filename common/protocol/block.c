/* A reading is a head and four numbers: its tag, its time and position as differences from the reading before, and its
 * value. The head gives the numbers' sizes, so that no branch depends on them. Sensors mostly give short decimals,
 * which take three bytes where a double takes eight. */
#include "common/protocol/block.h"

#include <math.h>

enum {
    FORMAT = 2,
    BATCH = 512,
    WORD = sizeof(guint64), /* Numbers are moved whole, so the readings are followed by as much padding. */
    HEAD_BYTES = 2,
    READING_BYTES_MAX = HEAD_BYTES + 4 * WORD
};

/* Where each field of the head starts. A size is stored less one; the position's as a power of two. */
enum {
    FORM = 0,
    QUALITY = 3,
    IN_MILLISECONDS = 5,
    TAG_SIZE = 6,
    LAPSE_SIZE = 8,
    POSITION_SIZE = 11,
    VALUE_SIZE = 13,
    HEAD_END = 16
};

typedef enum {
    NOTHING,
    BOOLEAN,
    INTEGER,
    THOUSANDTHS,
    MILLIONTHS,
    SINGLE,
    DOUBLE,
    TEXT /* The number is its length, and its bytes follow. */
} Form;

typedef union {
    float real;
    guint32 bits;
} Single;

static const char what[] = "a record of the work topic";

void
tl_mark_put(GString *out, const TlMark *mark)
{
    tl_varint_append(out, mark->partition);
    tl_varint_append(out, (guint64)mark->offset);
    tl_varint_append_signed(out, mark->newest);
    tl_varint_append_signed(out, mark->time);
    tl_varint_append(out, (mark->caught_up ? 1U : 0U) | (mark->idle ? 2U : 0U) | (mark->disordered ? 4U : 0U));
    tl_varint_append(out, mark->jobs_begun);
    tl_varint_append(out, mark->jobs_routed);
    tl_varint_append_signed(out, mark->begun_at);
}

TlMark
tl_mark_get(TlWire *wire)
{
    TlMark mark = {.partition = (guint)tl_wire_get_below(wire, TL_PARTITIONS_MAX)};
    mark.offset = tl_wire_get_offset(wire);
    mark.newest = tl_wire_get_time(wire);
    mark.time = tl_wire_get_time(wire);
    guint64 flags = tl_wire_get(wire);
    mark.caught_up = (flags & 1) != 0;
    mark.idle = (flags & 2) != 0;
    mark.disordered = (flags & 4) != 0;
    mark.jobs_begun = (guint)tl_wire_get_below(wire, G_MAXINT32);
    mark.jobs_routed = (guint)tl_wire_get_below(wire, mark.jobs_begun + 1);
    mark.begun_at = tl_wire_get_time(wire);
    return mark;
}

static void
restart(TlBlockWriter *writer, GString *readings)
{
    *writer =
        (TlBlockWriter){.readings = g_string_truncate(readings, 0), .least = TL_TIME_MAX, .greatest = TL_TIME_MIN};
}

void
tl_block_writer_init(TlBlockWriter *writer)
{
    restart(writer, g_string_new(NULL));
}

void
tl_block_writer_clear(TlBlockWriter *writer)
{
    g_string_free(writer->readings, TRUE);
}

/* Whether real is exactly some whole number of 1/scale. */
static inline gboolean
is_decimal(double real, double scale, gint64 *whole)
{
    if (!(fabs(real) < 1e8))
        return FALSE;
    *whole = (gint64)(real * scale + copysign(0.5, real));
    return (double)*whole / scale == real && (*whole != 0 || !signbit(real));
}

static inline Form
pack_real(double real, guint64 *number)
{
    gint64 whole = 0;
    Form form = is_decimal(real, 1e3, &whole) ? THOUSANDTHS : is_decimal(real, 1e6, &whole) ? MILLIONTHS : DOUBLE;
    *number = tl_zigzag(whole);
    if (form != DOUBLE)
        return form;
    Single single = {.real = fabs(real) <= G_MAXFLOAT ? (float)real : 0};
    *number = (double)single.real == real ? single.bits : (guint64)((TlValue){.real = real}).integer;
    return (double)single.real == real ? SINGLE : DOUBLE;
}

static inline Form
pack_value(const TlValue *value, guint64 *number)
{
    if (value->type == TL_DOUBLE)
        return pack_real(value->real, number);
    *number = value->type == TL_STRING ? value->length : value->type == TL_NULL ? 0 : tl_zigzag(value->integer);
    return value->type == TL_STRING    ? TEXT
           : value->type == TL_INT64   ? INTEGER
           : value->type == TL_BOOLEAN ? BOOLEAN
                                       : NOTHING;
}

static inline guint
size_of(guint64 number)
{
    return (guint)(71 - __builtin_clzll(number | 1)) / 8;
}

static inline char *
put(char *out, guint64 number, guint size)
{
    number = GUINT64_TO_LE(number);
    memcpy(out, &number, WORD);
    return out + size;
}

void
tl_block_add(TlBlockWriter *writer, const TlReading *reading)
{
    guint64 value, step = tl_zigzag((gint64)(reading->position - writer->last_position));
    Form form = pack_value(&reading->value, &value);
    TlTime passed = reading->time - writer->last_time;
    guint in_milliseconds = passed % TL_MILLISECOND == 0;
    guint64 lapse = tl_zigzag(in_milliseconds ? passed / TL_MILLISECOND : passed);
    guint tag_size = size_of(reading->tag), lapse_size = size_of(lapse), value_size = size_of(value);
    guint step_power = (guint)(step > G_MAXUINT8) + (step > G_MAXUINT16) + (step > G_MAXUINT32);
    guint head = form << FORM | (guint)reading->value.quality << QUALITY | in_milliseconds << IN_MILLISECONDS |
                 (tag_size - 1) << TAG_SIZE | (lapse_size - 1) << LAPSE_SIZE | step_power << POSITION_SIZE |
                 (value_size - 1) << VALUE_SIZE;

    char *out = tl_string_reserve(writer->readings, READING_BYTES_MAX + (form == TEXT ? value : 0));
    out = put(put(out, head, HEAD_BYTES), reading->tag, tag_size);
    out = put(put(put(out, lapse, lapse_size), step, 1U << step_power), value, value_size);
    tl_string_commit(writer->readings, form == TEXT && value > 0 ? mempcpy(out, reading->value.text, value) : out);

    writer->count++;
    writer->least = MIN(writer->least, reading->time);
    writer->greatest = MAX(writer->greatest, reading->time);
    writer->last_time = reading->time;
    writer->last_position = reading->position;
}

void
tl_block_finish(TlBlockWriter *writer, const TlBlock *header, GString *out)
{
    tl_varint_append(out, FORMAT);
    tl_varint_append(out, header->kind);
    tl_varint_append(out, header->jobs);
    tl_varint_append(out, header->notes.length);
    tl_string_append(out, header->notes.data, header->notes.length);
    tl_varint_append(out, writer->count);
    if (writer->count > 0) {
        tl_varint_append_signed(out, writer->least);
        tl_varint_append_signed(out, writer->greatest + 1);
        tl_string_append(out, writer->readings->str, writer->readings->len);
        tl_string_append(out, &(guint64){0}, WORD);
    }
    restart(writer, writer->readings);
}

gboolean
tl_block_open(TlBlock *block, const void *data, size_t size, GError **error)
{
    TlWire wire = tl_wire((TlText){data, size});
    if (!tl_wire_begin(&wire, FORMAT, what, error))
        return FALSE;
    block->kind = (TlBlockKind)tl_wire_get_below(&wire, TL_BLOCK_KEYFRAME + 1);
    block->jobs = (guint)tl_wire_get_below(&wire, G_MAXINT32);
    block->notes = tl_wire_get_bytes(&wire, tl_wire_get_count(&wire));
    block->count = tl_wire_get_count(&wire);
    block->times.from = block->count > 0 ? tl_wire_get_time(&wire) : TL_TIME_MAX;
    block->times.to = block->count > 0 ? tl_wire_get_time(&wire) : TL_TIME_MIN;
    block->readings = wire.rest;
    return tl_wire_sound(&wire, what, error);
}

static inline guint
field(guint64 head, guint start, guint end)
{
    return head >> start & ((1U << (end - start)) - 1);
}

static inline guint64
get(const char *at, guint size)
{
    guint64 number;
    memcpy(&number, at, WORD);
    return GUINT64_FROM_LE(number) & G_MAXUINT64 >> 8 * (WORD - size);
}

static inline TlValue
unpack_value(Form form, guint64 number)
{
    switch (form) {
    case THOUSANDTHS:
    case MILLIONTHS:
        return (TlValue){.real = (double)tl_unzigzag(number) / (form == THOUSANDTHS ? 1e3 : 1e6), .type = TL_DOUBLE};
    case SINGLE:
        return tl_double(((Single){.bits = (guint32)number}).real);
    case DOUBLE:
        return tl_double(tl_int64((gint64)number).real);
    case INTEGER:
        return tl_int64(tl_unzigzag(number));
    case BOOLEAN:
        return tl_boolean(number != 0);
    default:
        return TL_NULL_VALUE;
    }
}

typedef struct {
    guint64 time;
    TlPosition position;
} Last;

/* Gives where the next reading starts, or NULL if this one runs past end. */
static inline const char *
read_one(const char *at, const char *end, Last *last, TlReading *reading)
{
    guint64 head = get(at, HEAD_BYTES);
    guint tag_size = field(head, TAG_SIZE, LAPSE_SIZE) + 1, lapse_size = field(head, LAPSE_SIZE, POSITION_SIZE) + 1;
    guint step_size = 1U << field(head, POSITION_SIZE, VALUE_SIZE), value_size = field(head, VALUE_SIZE, HEAD_END) + 1;
    size_t size = HEAD_BYTES + (tag_size + lapse_size) + (step_size + value_size);
    if (G_UNLIKELY(size > (size_t)(end - at)))
        return NULL;
    const char *next = at + size;
    reading->tag = (guint32)get(at + HEAD_BYTES, tag_size);
    guint64 lapse = (guint64)tl_unzigzag(get(at + HEAD_BYTES + tag_size, lapse_size));
    reading->time = (TlTime)(last->time += field(head, IN_MILLISECONDS, TAG_SIZE) ? lapse * TL_MILLISECOND : lapse);
    reading->position = last->position += (guint64)tl_unzigzag(get(next - value_size - step_size, step_size));
    guint64 number = get(next - value_size, value_size);
    Form form = field(head, FORM, QUALITY);
    if (G_UNLIKELY(form == TEXT && number > (guint64)(end - next)))
        return NULL;
    reading->value = form == TEXT ? tl_string((TlText){next, number}) : unpack_value(form, number);
    reading->value.quality = (guint8)field(head, QUALITY, IN_MILLISECONDS);
    return G_UNLIKELY(form == TEXT) ? next + number : next;
}

static gboolean
fail_as_damaged(GError **error)
{
    return tl_wire_sound(&(TlWire){.damaged = TRUE}, what, error);
}

gboolean
tl_block_read(const TlBlock *block, TlBlockFunc take, void *user, GError **error)
{
    if (block->readings.length < WORD)
        return block->count == 0 || fail_as_damaged(error);
    const char *at = block->readings.data, *end = at + block->readings.length - WORD;
    const TlWindow times = block->times;
    TlReading batch[BATCH];
    Last last = {0};
    for (guint left = block->count, count; left > 0; left -= count) {
        count = MIN(left, BATCH);
        for (TlReading *reading = batch; reading < batch + count; reading++) {
            at = read_one(at, end, &last, reading);
            if (at == NULL || reading->value.quality > TL_BAD || reading->time < times.from ||
                reading->time >= times.to)
                return fail_as_damaged(error);
        }
        take(user, batch, count);
    }
    return TRUE;
}
