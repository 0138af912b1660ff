/* A reading is a byte of (time step, quality, value form), its tag, its time and position as differences from the
 * reading before, and its value. Sensors mostly give short decimals, which take three bytes where a double takes eight.
 */
#include "common/protocol/block.h"

#include <math.h>

enum {
    FORMAT = 1,
    BATCH = 512,
    READING_BYTES_MAX = 1 + 4 * TL_VARINT_MAX
};
enum {
    QUALITY_SHIFT = 4,
    STEP_SHIFT = 6
};

typedef enum {
    NOTHING,
    NO,
    YES,
    INTEGER,
    THOUSANDTHS,
    MILLIONTHS,
    SINGLE,
    DOUBLE,
    TEXT
} Form;

static const char what[] = "a record of the work topic";
static const TlTime steps[] = {1, TL_MILLISECOND, TL_SECOND, 0};

void
tl_mark_put(GString *out, const TlMark *mark)
{
    tl_varint_append(out, mark->partition);
    tl_varint_append(out, (guint64)mark->offset);
    tl_varint_append_signed(out, mark->newest);
    tl_varint_append_signed(out, mark->time);
    tl_varint_append(out, (mark->caught_up ? 1U : 0U) | (mark->idle ? 2U : 0U));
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

static inline char *
write_real(char *out, double real, Form *form)
{
    gint64 whole = 0;
    *form = is_decimal(real, 1e3, &whole) ? THOUSANDTHS : is_decimal(real, 1e6, &whole) ? MILLIONTHS : DOUBLE;
    if (*form != DOUBLE)
        return tl_varint_write(out, tl_zigzag(whole));
    union {
        float single;
        guint32 bits;
    } narrow = {.single = fabs(real) <= G_MAXFLOAT ? (float)real : 0};
    if ((double)narrow.single == real) {
        *form = SINGLE;
        narrow.bits = GUINT32_TO_LE(narrow.bits);
        return mempcpy(out, &narrow, sizeof narrow);
    }
    guint64 bits = GUINT64_TO_LE((guint64)((TlValue){.real = real}).integer);
    return mempcpy(out, &bits, sizeof bits);
}

static inline char *
write_value(char *out, const TlValue *value, Form *form)
{
    switch (value->type) {
    case TL_DOUBLE:
        return write_real(out, value->real, form);
    case TL_INT64:
        *form = INTEGER;
        return tl_varint_write(out, tl_zigzag(value->integer));
    case TL_BOOLEAN:
        *form = value->integer ? YES : NO;
        return out;
    case TL_STRING:
        *form = TEXT;
        out = tl_varint_write(out, value->length);
        return value->length > 0 ? mempcpy(out, value->text, value->length) : out;
    default:
        *form = NOTHING;
        return out;
    }
}

void
tl_block_add(TlBlockWriter *writer, const TlReading *reading)
{
    const TlValue *value = &reading->value;
    char *head =
        tl_string_reserve(writer->readings, READING_BYTES_MAX + (value->type == TL_STRING ? value->length : 0));
    TlTime lapse = reading->time - writer->last_time;
    guint step = 0;
    for (; step < 2 && lapse % 1000 == 0; step++)
        lapse /= 1000;

    char *out = tl_varint_write(head + 1, reading->tag);
    out = tl_varint_write(out, tl_zigzag(lapse));
    out = tl_varint_write(out, tl_zigzag((gint64)(reading->position - writer->last_position)));
    Form form = NOTHING;
    tl_string_commit(writer->readings, write_value(out, value, &form));
    *head = (char)(step << STEP_SHIFT | (guint)value->quality << QUALITY_SHIFT | form);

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
    }
    restart(writer, writer->readings);
}

gboolean
tl_block_open(TlBlock *block, const void *data, size_t size, GError **error)
{
    TlWire wire = tl_wire(data, size);
    if (!tl_wire_begin(&wire, FORMAT, what, error))
        return FALSE;
    block->kind = (TlBlockKind)tl_wire_get_below(&wire, TL_BLOCK_KEYFRAME + 1);
    block->jobs = (guint)tl_wire_get_below(&wire, G_MAXINT32);
    block->notes = tl_wire_get_bytes(&wire, tl_wire_get_count(&wire));
    block->count = tl_wire_get_count(&wire);
    block->times.from = block->count > 0 ? tl_wire_get_time(&wire) : TL_TIME_MAX;
    block->times.to = block->count > 0 ? tl_wire_get_time(&wire) : TL_TIME_MIN;
    block->readings = wire;
    return tl_wire_sound(&wire, what, error);
}

static inline guint64
read_fixed(TlWire *wire, size_t size)
{
    guint64 bits = 0;
    if (tl_wire_get_bytes(wire, size).length == size)
        memcpy(&bits, wire->next - size, size);
    return GUINT64_FROM_LE(bits);
}

static inline TlValue
read_value(TlWire *wire, Form form)
{
    switch (form) {
    case THOUSANDTHS:
        return tl_double((double)tl_wire_get_signed(wire) / 1e3);
    case MILLIONTHS:
        return tl_double((double)tl_wire_get_signed(wire) / 1e6);
    case SINGLE: {
        union {
            guint32 bits;
            float single;
        } narrow = {.bits = (guint32)read_fixed(wire, sizeof narrow)};
        return tl_double(narrow.single);
    }
    case DOUBLE:
        return tl_double(tl_int64((gint64)read_fixed(wire, sizeof(double))).real);
    case INTEGER:
        return tl_int64(tl_wire_get_signed(wire));
    case NO:
    case YES:
        return tl_boolean(form == YES);
    case TEXT:
        return tl_string(tl_wire_get_bytes(wire, tl_wire_get_count(wire)));
    case NOTHING:
        return TL_NULL_VALUE;
    default:
        tl_wire_damage(wire);
        return TL_NULL_VALUE;
    }
}

__attribute__((flatten)) gboolean
tl_block_read(const TlBlock *block, TlBlockFunc take, void *user, GError **error)
{
    TlWire wire = block->readings;
    TlReading batch[BATCH];
    guint64 time = 0;
    TlPosition position = 0;
    for (guint left = block->count; left > 0;) {
        guint count = MIN(left, BATCH);
        for (TlReading *reading = batch; reading < batch + count; reading++) {
            guint head = (guint)read_fixed(&wire, 1), quality = head >> QUALITY_SHIFT & 3;
            reading->tag = (guint32)tl_wire_get_below(&wire, G_MAXINT32);
            time += (guint64)tl_wire_get_signed(&wire) * (guint64)steps[head >> STEP_SHIFT];
            position += (guint64)tl_wire_get_signed(&wire);
            reading->time = (TlTime)time;
            reading->position = position;
            reading->value = read_value(&wire, (Form)(head & ((1U << QUALITY_SHIFT) - 1)));
            reading->value.quality = (guint8)quality;
            if (quality > TL_BAD || reading->time < block->times.from || reading->time >= block->times.to)
                tl_wire_damage(&wire);
        }
        if (!tl_wire_sound(&wire, what, error))
            return FALSE;
        take(user, batch, count);
        left -= count;
    }
    return TRUE;
}
