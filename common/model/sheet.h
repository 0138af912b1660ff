/* sheet.h: what the readers of models in CSV share. */
#pragma once

#include "common/codec/csv_reader.h"
#include "common/model/draft.h"

typedef struct {
    TlModelDraft *draft;
    TlCsvReader *reader;
    TlCsvRow row;
    GString *place; /* Of the row: "assets.csv:12". */
    TlArena *arena; /* Lives as long as the row. */
} TlSheet;

/* Moves to the next row that can be read, and reports those that cannot. */
gboolean tl_sheet_next(TlSheet *sheet);

/* The number of the column with each of names, which is NULL-terminated, or -1. The caller frees it. */
int *tl_sheet_columns(const TlSheet *sheet, const char *const *names);

/* The row's cell, valid until the next row; NULL if it is empty or there is no such column. */
const char *tl_sheet_cell(TlSheet *sheet, int column);

/* A static value of type, or with TL_NULL of the type that it looks like. FALSE if it is not of that type. */
gboolean tl_sheet_value(TlSheet *sheet, const char *cell, TlType type, TlValue *value);

/* Gives a field of an element its value, which several rows may state but must agree on. */
void tl_sheet_agree(TlSheet *sheet, const TlDraftItem *item, const char **field, const char *what, const char *cell);

/* The row's element, with its place set. NULL with a problem. */
TlDraftItem *tl_sheet_element(TlSheet *sheet, const char *path);

void tl_sheet_read_attributes(TlSheet *sheet);
void tl_sheet_read_pi_builder(TlSheet *sheet);
