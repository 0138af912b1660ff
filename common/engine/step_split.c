/* The split_column step. When a sample decides the number of columns, rows wait until it is complete. */
#include "common/engine/flow.h"

/* Finds where the first piece of text ends, and where the next starts. FALSE if it is all one piece. */
static gboolean
find_cut(const TlSplitStep *split, TlText text, size_t *end, size_t *next)
{
    if (split->by == TL_SPLIT_DELIMITER) {
        size_t length = strlen(split->delimiter);
        const char *found = text.length > 0 ? memmem(text.data, text.length, split->delimiter, length) : NULL;
        *end = found != NULL ? (size_t)(found - text.data) : 0;
        *next = *end + length;
        return found != NULL;
    }
    guint characters = 0;
    for (size_t i = 1; i < text.length; i++) {
        gboolean before = g_ascii_isdigit(text.data[i - 1]);
        gboolean after = g_ascii_isdigit(text.data[i]);
        gboolean starts_character = ((guchar)text.data[i] & 0xc0) != 0x80;
        gboolean cuts = split->by == TL_SPLIT_CHARACTERS  ? starts_character && ++characters == split->characters
                        : split->by == TL_SPLIT_TO_DIGITS ? !before && after
                                                          : before && !after;
        if (cuts) {
            *end = *next = i;
            return TRUE;
        }
    }
    return FALSE;
}

/* Takes the first piece off text. FALSE, leaving it whole, if it is the last. */
static gboolean
take_piece(const TlSplitStep *split, TlText *text, TlText *piece)
{
    size_t end;
    size_t next;
    if (!find_cut(split, *text, &end, &next))
        return FALSE;
    *piece = (TlText){text->data, end};
    *text = (TlText){text->data + next, text->length - next};
    return TRUE;
}

static TlText
text_of(const TlSheet *sheet, TlValue value)
{
    tl_value_convert(&value, TL_STRING, sheet->plan->zone, sheet->arena);
    return tl_value_text(value);
}

static void
split_row(const TlSplitStep *split, TlText text, TlValue **pieces, guint count, size_t row)
{
    TlText piece;
    if (split->keep == TL_KEEP_LEFTMOST && take_piece(split, &text, &piece))
        text = piece;
    while (split->keep == TL_KEEP_RIGHTMOST && take_piece(split, &text, &piece))
        continue;
    guint i = 0;
    for (; i + 1 < count && take_piece(split, &text, &piece); i++)
        pieces[i][row] = tl_string(piece);
    pieces[i][row] = tl_string(text);
}

static gboolean
split_into(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, guint count, GError **error)
{
    const TlValue *values = tl_sheet_run(sheet, &step->term);
    guint position = tl_sheet_vacate(sheet, step->column);
    TlValue **pieces = tl_arena_array(sheet->arena, TlValue *, count);
    for (guint i = 0; i < count; i++) {
        pieces[i] = tl_sheet_repeat(sheet, TL_NULL_VALUE);
        g_string_printf(evaluator->text, "%s.%u", step->column, i + 1);
        guint before = sheet->column_count;
        tl_sheet_put(sheet, position,
                     (TlSheetColumn){.name = tl_arena_copy(sheet->arena, evaluator->text->str, evaluator->text->len),
                                     .type = TL_STRING,
                                     .values = pieces[i]});
        position += sheet->column_count - before;
    }
    for (size_t row = 0; row < sheet->count; row++) {
        if (tl_is_null(values[row]))
            continue;
        split_row(&step->split, text_of(sheet, values[row]), pieces, count, row);
        for (guint i = 0; values[row].quality != TL_GOOD && i < count; i++)
            pieces[i][row].quality = MAX(pieces[i][row].quality, values[row].quality);
    }
    return tl_flow_on(evaluator, step, sheet, error);
}

/* A sheet that waits, with where its rows came from. */
typedef struct {
    TlSheet sheet;
    TlOrigins origins;
    const char **places;
    TlText *originals;
} Waiting;

typedef struct {
    size_t rows;
    guint pieces;
    GPtrArray *waiting;
    TlArena *arena;
} Sample;

static void
free_sample(void *data)
{
    Sample *sample = data;
    g_ptr_array_unref(sample->waiting);
    tl_arena_free(sample->arena);
    g_free(sample);
}

static void
describe_waiting(void *user, guint32 row, const char **place, TlText *original)
{
    const Waiting *waiting = user;
    *place = waiting->places[row];
    *original = waiting->originals[row];
}

static void
keep_origins(Waiting *waiting, const TlSheet *sheet, TlArena *arena)
{
    waiting->places = tl_arena_array(arena, const char *, sheet->count);
    waiting->originals = tl_arena_array(arena, TlText, sheet->count);
    for (size_t row = 0; row < sheet->count; row++) {
        const char *place;
        TlText original;
        sheet->origins->describe(sheet->origins->user, tl_sheet_record(sheet, row), &place, &original);
        waiting->places[row] = tl_arena_copy(arena, place, strlen(place));
        if (row > 0 && tl_text_equal(original, waiting->originals[row - 1]))
            waiting->originals[row] = waiting->originals[row - 1];
        else
            waiting->originals[row] = (TlText){tl_arena_copy(arena, original.data, original.length), original.length};
    }
    waiting->origins = (TlOrigins){describe_waiting, waiting};
    waiting->sheet.origins = &waiting->origins;
    waiting->sheet.records = NULL;
}

static gboolean
release(TlEvaluator *evaluator, const TlStep *step, GError **error)
{
    Sample *sample = tl_flow_state(evaluator, step)->held;
    for (guint i = 0; i < sample->waiting->len; i++) {
        Waiting *waiting = g_ptr_array_index(sample->waiting, i);
        if (!split_into(evaluator, step, &waiting->sheet, sample->pieces, error))
            return FALSE;
    }
    g_ptr_array_set_size(sample->waiting, 0);
    tl_arena_reset(sample->arena);
    return TRUE;
}

static void
examine(Sample *sample, const TlStep *step, TlSheet *sheet)
{
    const TlValue *values = tl_sheet_run(sheet, &step->term);
    for (size_t row = 0; row < sheet->count && sample->rows < step->split.sample; row++, sample->rows++) {
        if (tl_is_null(values[row]))
            continue;
        TlText text = text_of(sheet, values[row]);
        TlText piece;
        guint pieces = 1;
        while (pieces < TL_COLUMNS_MAX && take_piece(&step->split, &text, &piece))
            pieces++;
        sample->pieces = MAX(sample->pieces, pieces);
    }
}

gboolean
tl_step_split_column(TlEvaluator *evaluator, const TlStep *step, TlSheet *sheet, GError **error)
{
    if (step->split.pieces > 0)
        return split_into(evaluator, step, sheet, step->split.pieces, error);
    TlStepState *state = tl_flow_state(evaluator, step);
    if (state->held == NULL) {
        state->held = g_memdup2(&(Sample){0, 1, g_ptr_array_new(), tl_arena_new()}, sizeof(Sample));
        state->finish = release;
        state->free_held = free_sample;
    }
    Sample *sample = state->held;
    examine(sample, step, sheet);
    if (sample->rows == step->split.sample)
        return release(evaluator, step, error) && split_into(evaluator, step, sheet, sample->pieces, error);

    Waiting *waiting = tl_arena_array(sample->arena, Waiting, 1);
    waiting->sheet = tl_sheet_keep(sheet, tl_flow_stage(evaluator, step) - 1, sample->arena);
    if (sheet->origins != NULL)
        keep_origins(waiting, sheet, sample->arena);
    g_ptr_array_add(sample->waiting, waiting);
    return TRUE;
}
