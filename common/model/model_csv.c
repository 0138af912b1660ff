/* Reads a model that has a row for each attribute. */
#include "common/model/model_sheet.h"

enum {
    PATH,
    TEMPLATE,
    ID,
    DESCRIPTION,
    CATEGORIES,
    ATTRIBUTE,
    TAG,
    VALUE,
    UOM,
    DATATYPE,
    STEPPED,
    COLUMN_COUNT
};

static const char *const column_names[] = {"path", "template", "id",  "description", "categories", "attribute",
                                           "tag",  "value",    "uom", "datatype",    "stepped",    NULL};

/* Sheets have columns for people too, so only one that looks like a slip is an error. */
static void
check_header(TlModelSheet *sheet, const int *columns)
{
    const TlCsvLayout *layout = tl_csv_reader_layout(sheet->reader);
    const char *absent[COLUMN_COUNT + 1] = {0};
    g_autofree gboolean *used = g_new0(gboolean, layout->count);
    for (guint i = 0, count = 0; i < COLUMN_COUNT; i++) {
        if (columns[i] >= 0)
            used[columns[i]] = TRUE;
        else
            absent[count++] = column_names[i];
    }
    for (guint i = 0; i < layout->count; i++) {
        const char *nearest = used[i] ? NULL : tl_text_nearest(layout->columns[i], absent);
        if (nearest != NULL)
            tl_problem(sheet->draft->problems, sheet->draft->file, "unknown column \"%s\"; did you mean \"%s\"?",
                       layout->columns[i], nearest);
        else if (!used[i])
            tl_problem_warn(sheet->draft->problems, sheet->draft->file, "the column \"%s\" is not used",
                            layout->columns[i]);
    }
}

static TlType
read_datatype(TlModelSheet *sheet, const char *cell)
{
    if (cell == NULL)
        return TL_NULL;
    g_autofree char *folded = g_ascii_strdown(cell, -1);
    g_autoptr(json_t) json = json_pack("{ss}", "datatype", folded);
    g_autoptr(TlSettings) settings = tl_settings_open(json, sheet->place->str, sheet->draft->problems);
    return tl_settings_datatype(settings, TL_NULL);
}

static void
read_value(TlModelSheet *sheet, const char *column, const char *cell, TlType type, TlValue *value)
{
    if (cell != NULL && !tl_model_sheet_value(sheet, cell, type, value))
        tl_problem(sheet->draft->problems, sheet->place->str, "\"%s\" in the column \"%s\" is no %s", cell, column,
                   tl_type_name(type));
}

/* The element takes the first that its rows give. An attribute's row that gives another describes the attribute. */
static const char *
share(TlModelSheet *sheet, const char **element_field, const char *cell)
{
    if (*element_field == NULL)
        *element_field = tl_draft_keep(sheet->draft, cell);
    return cell != NULL && !g_str_equal(cell, *element_field) ? tl_draft_keep(sheet->draft, cell) : NULL;
}

static void
read_attribute(TlModelSheet *sheet, TlDraftItem *item, const char *const *cells)
{
    TlModelDraft *draft = sheet->draft;
    TlDraftAttribute *attribute = tl_draft_attribute(draft, item, cells[ATTRIBUTE], sheet->place->str);
    attribute->description = share(sheet, &item->description, cells[DESCRIPTION]);
    attribute->categories = share(sheet, &item->categories, cells[CATEGORIES]);
    attribute->tag = tl_draft_keep(draft, cells[TAG]);
    attribute->uom = tl_draft_keep(draft, cells[UOM]);
    attribute->datatype = read_datatype(sheet, cells[DATATYPE]);
    read_value(sheet, "value", cells[VALUE], attribute->datatype, &attribute->value);
    if (attribute->value.type == TL_STRING && attribute->datatype == TL_NULL && attribute->uom != NULL)
        tl_problem(draft->problems, sheet->place->str,
                   "the value \"%s\" has a unit but is no number; correct or empty it, or set its datatype to string",
                   cells[VALUE]);
    read_value(sheet, "stepped", cells[STEPPED], TL_BOOLEAN, &attribute->stepped);
    if (cells[TAG] != NULL && cells[VALUE] != NULL)
        tl_problem(draft->problems, sheet->place->str, "\"%s\" has both a tag and a static value; empty one of them",
                   cells[ATTRIBUTE]);
}

static void
read_row(TlModelSheet *sheet, const char *const *cells)
{
    if (cells[PATH] == NULL) {
        tl_problem(sheet->draft->problems, sheet->place->str, "the path is empty; each row needs its element's path");
        return;
    }
    TlDraftItem *item = tl_model_sheet_element(sheet, cells[PATH]);
    if (item == NULL)
        return;
    tl_model_sheet_agree(sheet, item, &item->base, "template", cells[TEMPLATE]);
    tl_model_sheet_agree(sheet, item, &item->id, "id", cells[ID]);
    if (cells[ATTRIBUTE] != NULL) {
        read_attribute(sheet, item, cells);
    } else if (cells[TAG] != NULL || cells[VALUE] != NULL) {
        tl_problem(sheet->draft->problems, sheet->place->str,
                   "a tag or a value needs a name in the column \"attribute\"");
    } else {
        item->description =
            cells[DESCRIPTION] != NULL ? tl_draft_keep(sheet->draft, cells[DESCRIPTION]) : item->description;
        item->categories =
            cells[CATEGORIES] != NULL ? tl_draft_keep(sheet->draft, cells[CATEGORIES]) : item->categories;
    }
}

void
tl_model_sheet_read_attributes(TlModelSheet *sheet)
{
    g_autofree int *columns = tl_model_sheet_columns(sheet, column_names);
    check_header(sheet, columns);
    if (tl_draft_failed(sheet->draft))
        return;
    while (tl_model_sheet_next(sheet)) {
        const char *cells[COLUMN_COUNT];
        for (guint i = 0; i < COLUMN_COUNT; i++)
            cells[i] = tl_model_sheet_cell(sheet, columns[i]);
        read_row(sheet, cells);
    }
}
