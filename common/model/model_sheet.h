/* model_sheet.h: what the readers of models in CSV share. */
#pragma once

#include "common/codec/csv_reader.h"
#include "common/model/draft.h"

typedef struct {
    TlModelDraft *draft;
    TlCsvReader *reader;
    TlCsvRow row;
    GString *place; /* Of the row: "assets.csv:12". */
    TlArena *arena; /* Lives as long as the row. */
} TlModelSheet;

/* Moves to the next row that can be read, and reports those that cannot. */
gboolean tl_model_sheet_next(TlModelSheet *sheet);

/* The number of the column with each of names, which is NULL-terminated, or -1. The caller frees it. */
int *tl_model_sheet_columns(const TlModelSheet *sheet, const char *const *names);

/* The row's cell, valid until the next row; NULL if it is empty or there is no such column. */
const char *tl_model_sheet_cell(TlModelSheet *sheet, int column);

/* A static value of type, or with TL_NULL of the type that it looks like. FALSE if it is not of that type. */
gboolean tl_model_sheet_value(TlModelSheet *sheet, const char *cell, TlType type, TlValue *value);

/* Gives a field of an element its value, which several rows may state but must agree on. */
void tl_model_sheet_agree(TlModelSheet *sheet, const TlDraftItem *item, const char **field, const char *what,
                          const char *cell);

/* The row's element, with its place set. NULL with a problem. */
TlDraftItem *tl_model_sheet_element(TlModelSheet *sheet, const char *path);

void tl_model_sheet_read_attributes(TlModelSheet *sheet);
void tl_model_sheet_read_pi_builder(TlModelSheet *sheet);
