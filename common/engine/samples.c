#include "common/engine/samples.h"

#include "common/engine/series.h"

/* One way to sample one slot. It copies what the inner loop reads, so that this can stay in registers. */
typedef struct {
    const TlSampling *rows;
    const TlSlot *slot;
    guint number;
    TlSample sample;
    TlType datatype;
    TlTime stale_after;
    const TlSeries *series;
    guint32 *hints;
    const TlTime *times;
} Probe;

static Probe
probe_for(const TlSampling *rows, const TlInput *input)
{
    const TlSlot *slot = &rows->plan->matches->slots[input->slot];
    return (Probe){.rows = rows,
                   .slot = slot,
                   .number = input->slot,
                   .sample = input->previous || rows->conditions ? TL_SAMPLE_PREVIOUS : slot->sample,
                   .datatype = slot->datatype,
                   .stale_after = rows->conditions ? MAX(slot->stale_after - 1, 0) : slot->stale_after,
                   .series = rows->slice->series,
                   .hints = rows->hints,
                   .times = rows->times};
}

static inline const TlFill *
fill_of(const Probe *probe, size_t row)
{
    return tl_matches_fill(probe->rows->plan->matches, probe->rows->matches[row], probe->number);
}

/* The tag's last reading at or before time, or NULL. */
static inline const TlPoint *
point_before(const Probe *probe, guint32 tag, TlTime time)
{
    const TlSeries *series = &probe->series[tag];
    size_t seen = tl_series_seek(series, probe->hints[tag], time);
    probe->hints[tag] = (guint32)seen;
    return seen > 0 ? &series->points[seen - 1] : NULL;
}

static TlValue
interpolate(const Probe *probe, const TlSeries *series, const TlPoint *before, TlValue held, TlTime time)
{
    if (tl_is_null(held) || held.type == TL_STRING || held.type == TL_BOOLEAN)
        return held;
    double height = tl_number_of(held);
    if (before->time == time)
        return tl_double_of_quality(height, held.quality);
    const TlPoint *after = before + 1;
    gboolean near = after < series->points + series->count && after->time - time <= probe->rows->plan->timeline->reach;
    TlValue next = near ? tl_point_as(after, probe->slot->datatype, probe->rows->arena) : TL_NULL_VALUE;
    if (tl_is_null(next))
        return tl_double_of_quality(height, TL_UNCERTAIN);
    double share = (double)(time - before->time) / (double)((TlTime)after->time - before->time);
    return tl_double_of_quality(height + (tl_number_of(next) - height) * share, MAX(held.quality, next.quality));
}

static TlValue
sample_static(const Probe *probe, const TlAttribute *attribute, size_t row)
{
    if (attribute == NULL)
        return TL_NULL_VALUE;
    TlValue value = attribute->value;
    TlType type = probe->slot->datatype;
    if (probe->sample == TL_SAMPLE_INTERPOLATED)
        type = tl_sample_type(probe->sample, type);
    if (tl_is_null(value) || (value.type != type && !tl_value_convert(&value, type, tl_zone_utc(), probe->rows->arena)))
        return TL_NULL_VALUE;
    if (tl_sample_is_aggregate(probe->sample))
        return tl_aggregate_static(probe->slot, value, &probe->rows->intervals[row]);
    return value;
}

/* As "previous" or "interpolated". */
static inline TlValue
sample_instant(const Probe *probe, guint32 tag, size_t row)
{
    TlTime time = probe->times[row];
    const TlPoint *before = point_before(probe, tag, time);
    if (before == NULL || time - before->time > probe->stale_after)
        return TL_NULL_VALUE;
    TlValue held = tl_point_as(before, probe->datatype, probe->rows->arena);
    return probe->sample == TL_SAMPLE_PREVIOUS ? held : interpolate(probe, &probe->series[tag], before, held, time);
}

static inline TlValue
sample_member(const Probe *probe, const TlMember *member, size_t row)
{
    const TlSampling *rows = probe->rows;
    if (member->tag == TL_NONE)
        return sample_static(probe, member->attribute, row);
    if (!tl_sample_is_aggregate(probe->sample))
        return sample_instant(probe, member->tag, row);
    TlAggregation how = {rows->plan->timeline, probe->slot, member->attribute->stepped, rows->arena};
    size_t hint = probe->hints[member->tag];
    TlValue value = tl_aggregate(&how, &probe->series[member->tag], &hint, &rows->intervals[row]);
    probe->hints[member->tag] = (guint32)hint;
    return value;
}

static inline void
prefetch_series(const Probe *probe, guint32 tag)
{
    if (tag != TL_NONE)
        tl_series_prefetch(&probe->series[tag], probe->hints[tag] + 2);
}

/* Flattened, because this loop is where sampling spends its time. */
__attribute__((flatten, noinline)) static TlValue *
sample_slot(Probe probe)
{
    size_t count = probe.rows->count;
    guint32 *tags = tl_arena_array(probe.rows->arena, guint32, count + TL_SERIES_AHEAD);
    for (size_t row = 0; row < count + TL_SERIES_AHEAD; row++)
        tags[row] = row < count && fill_of(&probe, row)->count > 0 ? fill_of(&probe, row)->members->tag : TL_NONE;
    TlValue *column = tl_arena_array(probe.rows->arena, TlValue, count);
    for (size_t row = 0; row < count; row++) {
        prefetch_series(&probe, tags[row + TL_SERIES_AHEAD]);
        if (G_LIKELY(tags[row] != TL_NONE && probe.sample == TL_SAMPLE_PREVIOUS))
            column[row] = sample_instant(&probe, tags[row], row);
        else if (fill_of(&probe, row)->count > 0)
            column[row] = sample_member(&probe, fill_of(&probe, row)->members, row);
        else
            column[row] = TL_NULL_VALUE;
    }
    return column;
}

/* Converts a member's value to the input's unit, and a number to the input's type. */
static inline TlValue
convert(const TlInput *input, guint32 match, guint32 member, TlValue value)
{
    if (tl_is_null(value) || value.type == TL_STRING)
        return value;
    const TlConversion *conversions = input->conversions != NULL ? input->conversions[match] : NULL;
    if (conversions != NULL && (conversions[member].scale != 1 || conversions[member].shift != 0))
        return tl_double_of_quality(tl_number_of(value) * conversions[member].scale + conversions[member].shift,
                                    value.quality);
    if (input->type == TL_DOUBLE)
        return tl_double_of_quality(tl_number_of(value), value.quality);
    if (input->type == TL_INT64 && value.type == TL_BOOLEAN)
        value.type = TL_INT64;
    return value;
}

static inline TlValue
combine(TlRollup rollup, TlValue so_far, TlValue value)
{
    gint64 sum;
    switch (rollup) {
    case TL_ROLLUP_MIN:
        return tl_value_compare(value, so_far) < 0 ? value : so_far;
    case TL_ROLLUP_MAX:
        return tl_value_compare(value, so_far) > 0 ? value : so_far;
    case TL_ROLLUP_COUNT:
        return so_far;
    default:
        if (tl_is_null(so_far))
            return so_far;
        if (so_far.type == TL_DOUBLE || value.type == TL_DOUBLE)
            return tl_double(tl_number_of(so_far) + tl_number_of(value));
        return __builtin_add_overflow(so_far.integer, value.integer, &sum) ? TL_NULL_VALUE : tl_int64(sum);
    }
}

__attribute__((flatten)) static TlValue
roll_up(const Probe *probe, const TlInput *input, size_t row)
{
    const TlFill *fill = fill_of(probe, row);
    TlValue result = TL_NULL_VALUE;
    TlQuality quality = TL_GOOD;
    gint64 count = 0;
    for (guint32 member = 0; member < fill->count; member++) {
        if (member + TL_SERIES_AHEAD < fill->count)
            prefetch_series(probe, fill->members[member + TL_SERIES_AHEAD].tag);
        TlValue value =
            convert(input, probe->rows->matches[row], member, sample_member(probe, &fill->members[member], row));
        quality = MAX(quality, tl_is_null(value) ? TL_UNCERTAIN : value.quality);
        if (!tl_is_null(value))
            result = count++ == 0 ? value : combine(input->rollup, result, value);
    }
    if (input->rollup == TL_ROLLUP_COUNT)
        result = tl_int64(count);
    else if (input->rollup == TL_ROLLUP_AVG && !tl_is_null(result))
        result = tl_double(tl_number_of(result) / (double)count);
    if (!tl_is_null(result))
        result.quality = quality;
    return result;
}

static TlValue
slot_time(const Probe *probe, TlTimeForm form, size_t row)
{
    const TlFill *fill = fill_of(probe, row);
    if (fill->count == 0 || fill->members[0].attribute == NULL)
        return TL_NULL_VALUE;
    TlTime time = probe->rows->times[row];
    if (probe->sample == TL_SAMPLE_PREVIOUS) {
        guint32 tag = fill->members[0].tag;
        const TlPoint *before = tag != TL_NONE ? point_before(probe, tag, time) : NULL;
        if (before == NULL)
            return TL_NULL_VALUE;
        time = before->time;
    }
    return tl_time_value(time, form, probe->rows->plan->zone);
}

/* sampled holds each slot's column once it is made, twice over: as its sample, and as "previous". */
static TlValue *
slot_column(const TlSampling *rows, const TlInput *input, TlValue **sampled)
{
    Probe probe = probe_for(rows, input);
    TlValue **values = &sampled[2 * input->slot + (probe.sample == TL_SAMPLE_PREVIOUS)];
    if (input->kind != TL_INPUT_SLOT_TIME && input->rollup == TL_ROLLUP_NONE && *values == NULL)
        *values = sample_slot(probe);
    if (input->kind == TL_INPUT_SLOT_VALUE && input->rollup == TL_ROLLUP_NONE && input->conversions == NULL &&
        input->type == tl_sample_type(probe.sample, probe.slot->datatype))
        return *values;

    TlValue *column = tl_arena_array(rows->arena, TlValue, rows->count);
    const TlValue qualities[] = {tl_string(tl_text(tl_quality_name(TL_GOOD))),
                                 tl_string(tl_text(tl_quality_name(TL_UNCERTAIN))),
                                 tl_string(tl_text(tl_quality_name(TL_BAD)))};
    for (size_t row = 0; row < rows->count; row++) {
        if (input->kind == TL_INPUT_SLOT_TIME)
            column[row] = slot_time(&probe, input->form, row);
        else if (input->rollup != TL_ROLLUP_NONE)
            column[row] = roll_up(&probe, input, row);
        else if (input->kind == TL_INPUT_SLOT_QUALITY)
            column[row] = qualities[(*values)[row].quality];
        else
            column[row] = convert(input, rows->matches[row], 0, (*values)[row]);
    }
    return column;
}

static TlValue
time_cell(const TlPlan *plan, const TlInput *input, TlTime time)
{
    switch (input->kind) {
    case TL_INPUT_PAGE:
        return tl_int64(tl_timeline_page(plan->timeline, time));
    case TL_INPUT_PAGE_FIRST:
        return tl_time_value(tl_timeline_page_start(plan->timeline, time), input->form, plan->zone);
    case TL_INPUT_PAGE_LAST:
        return tl_time_value(tl_timeline_page_start(plan->timeline, time) + plan->timeline->page, input->form,
                             plan->zone);
    default:
        return tl_time_value(time, input->form, plan->zone);
    }
}

static TlValue
kept_text(GString *text, TlArena *arena)
{
    TlValue value = tl_value_keep(tl_string((TlText){text->str, text->len}), arena);
    g_string_truncate(text, 0);
    return value;
}

static TlValue
frame_cell(const TlSampling *rows, const TlInput *input, size_t row, GString *text)
{
    const TlFrame *frame = &rows->frames[row];
    switch (input->kind) {
    case TL_INPUT_FRAME_NAME:
        if (!rows->plan->timeline->frames.by_value)
            return tl_string(tl_text(rows->plan->name));
        tl_value_append(text, frame->value);
        return kept_text(text, rows->arena);
    case TL_INPUT_FRAME_ID:
        tl_matches_append_label(rows->plan->matches, rows->matches[row], text);
        g_string_append_c(text, '@');
        tl_value_append(text, tl_timestamp(frame->start));
        return kept_text(text, rows->arena);
    case TL_INPUT_FRAME_END:
        return frame->open ? TL_NULL_VALUE : tl_time_value(frame->end, input->form, rows->plan->zone);
    case TL_INPUT_FRAME_DURATION:
        return frame->open ? TL_NULL_VALUE : tl_double((double)(frame->end - frame->start) / TL_SECOND);
    default:
        return frame->value;
    }
}

static TlValue *
row_column(const TlSampling *rows, const TlInput *input)
{
    TlValue *column = tl_arena_array(rows->arena, TlValue, rows->count);
    switch (input->kind) {
    case TL_INPUT_CONSTANT:
        for (size_t row = 0; row < rows->count; row++)
            column[row] = input->constants[input->rate == TL_PER_RUN ? 0 : rows->matches[row]];
        break;
    case TL_INPUT_ROW_TIME:
    case TL_INPUT_PAGE:
    case TL_INPUT_PAGE_FIRST:
    case TL_INPUT_PAGE_LAST: {
        TlValue cell = TL_NULL_VALUE;
        for (size_t row = 0; row < rows->count; row++) {
            if (row == 0 || rows->times[row] != rows->times[row - 1])
                cell = time_cell(rows->plan, input, rows->times[row]);
            column[row] = cell;
        }
        break;
    }
    case TL_INPUT_INDEX:
        for (size_t row = 0; row < rows->count; row++)
            column[row] = rows->indexes != NULL ? tl_int64(rows->indexes[row]) : TL_NULL_VALUE;
        break;
    default: {
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t row = 0; row < rows->count; row++)
            column[row] = rows->frames != NULL ? frame_cell(rows, input, row, text) : TL_NULL_VALUE;
    }
    }
    return column;
}

/* The name is a value of its own, which reads the other inputs. */
static void
name_frames(const TlSampling *rows, TlValue **columns)
{
    const TlPlan *plan = rows->plan;
    for (guint i = 0; i < plan->input_count; i++) {
        if (plan->inputs[i].kind != TL_INPUT_FRAME_NAME || columns[i] == NULL)
            continue;
        const TlValue *names =
            tl_program_run(plan->timeline->frames.name, (const TlValue *const *)columns, rows->count, rows->arena);
        for (size_t row = 0; row < rows->count; row++) {
            columns[i][row] = names[row];
            if (names[row].type != TL_STRING)
                tl_value_convert(&columns[i][row], TL_STRING, plan->zone, rows->arena);
        }
    }
}

static TlValue **
empty_columns(TlArena *arena, size_t count)
{
    return memset(tl_arena_array(arena, TlValue *, count), 0, count * sizeof(TlValue *));
}

TlValue **
tl_sample_inputs(const TlSampling *sampling, const guint *chosen, guint chosen_count)
{
    const TlPlan *plan = sampling->plan;
    TlValue **columns = empty_columns(sampling->arena, plan->input_count);
    TlValue **sampled = empty_columns(sampling->arena, 2 * (size_t)plan->matches->slot_count);
    for (guint i = 0; i < (chosen != NULL ? chosen_count : plan->input_count); i++) {
        guint number = chosen != NULL ? chosen[i] : i;
        const TlInput *input = &plan->inputs[number];
        if (tl_input_reads_slot(input))
            columns[number] = slot_column(sampling, input, sampled);
        else if (input->kind < TL_INPUT_COLUMN || chosen != NULL)
            columns[number] = row_column(sampling, input);
    }
    if (sampling->frames != NULL && plan->timeline->frames.name != NULL)
        name_frames(sampling, columns);
    return columns;
}
