/* sheet.h: a batch of rows on its way through the steps: the sampler's inputs, and named columns.
 *
 * No step writes into a column. It makes a new one in the sheet's arena, so whatever passes through is never copied. */
#pragma once

#include "common/engine/evaluate.h"
#include "common/plan/term.h"

typedef struct {
    const char *name;
    TlType type; /* As in TlColumn. */
    const TlValue *values;
    gboolean pinned;
} TlSheetColumn;

typedef struct {
    const TlPlan *plan;
    TlArena *arena;
    size_t count;
    const TlValue **inputs; /* By the plan's input; NULL until it is needed. */
    TlSheetColumn *columns;
    guint column_count, capacity;
    gboolean sparse; /* Whether cells may be TL_ABSENT. */

    /* Each has an element per row, or is NULL. */
    TlTime *times;
    guint32 *matches;  /* For records, the number of the message. */
    guint32 *records;  /* The row that origins knows it as; NULL while that is its own number. */
    guint64 *branches; /* Numbers the rows that lookups made of one. */

    const TlOrigins *origins; /* NULL for the rows of a pattern. */
} TlSheet;

TlSheet tl_sheet_new(const TlPlan *plan, size_t count, TlArena *arena);

static inline guint32
tl_sheet_record(const TlSheet *sheet, size_t row)
{
    return sheet->records != NULL ? sheet->records[row] : (guint32)row;
}

/* A new column in the sheet's arena, with value in every row. */
TlValue *tl_sheet_repeat(const TlSheet *sheet, TlValue value);

/* Ignores ASCII case unless a column has the name exactly. -1 if there is none. */
int tl_sheet_find(const TlSheet *sheet, const char *name);

/* Puts a column in place of the one of exactly its name; with none, at position. */
void tl_sheet_put(TlSheet *sheet, guint position, TlSheetColumn column);

/* Gives a column new values, in its place. Each record keeps its own spelling of the name. */
void tl_sheet_replace(TlSheet *sheet, const char *name, TlType type, const TlValue *values);

/* Each row's cell of first, or of second where it lacks that. Either may be NULL. */
const TlValue *tl_sheet_either(const TlSheet *sheet, const TlValue *first, const TlValue *second);

/* Removes a column, however records spell it, unless it is pinned, and gives the position for those that replace it. */
guint tl_sheet_vacate(TlSheet *sheet, const char *name);

const TlValue *tl_sheet_run(TlSheet *sheet, const TlTerm *term);

/* The chosen rows, in that order, in arena. Of the inputs it keeps those that are read after stage. */
TlSheet tl_sheet_select(const TlSheet *sheet, const guint32 *chosen, size_t count, guint stage, TlArena *arena);

/* A copy that borrows only the plan and origins. */
TlSheet tl_sheet_keep(const TlSheet *sheet, guint stage, TlArena *arena);

/* Gives a row to rejects. Its original is its record, or else its columns as JSON. */
void tl_sheet_reject(const TlSheet *sheet, size_t row, const TlRejects *rejects, const char *reason, const char *format,
                     ...) G_GNUC_PRINTF(5, 6);

/* A value in a message: as JSON, and cut if it is long. It lives in the sheet's arena. */
const char *tl_sheet_quote(const TlSheet *sheet, TlValue value);
