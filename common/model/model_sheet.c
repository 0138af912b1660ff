#include "common/model/model_sheet.h"

gboolean
tl_model_sheet_next(TlModelSheet *sheet)
{
    while (!tl_draft_hopeless(sheet->draft) && tl_csv_reader_next(sheet->reader, &sheet->row)) {
        tl_arena_reset(sheet->arena);
        g_string_printf(sheet->place, "%s:%" G_GUINT64_FORMAT, sheet->draft->file, sheet->row.line);
        if (sheet->row.problem == NULL)
            return TRUE;
        tl_problem(sheet->draft->problems, sheet->place->str, "%s", sheet->row.problem);
    }
    return FALSE;
}

/* "Object Type" and "data_type" are found too. */
static int
find_column(const TlCsvLayout *layout, const char *name)
{
    int column = tl_csv_column(layout, name);
    for (guint i = 0; column < 0 && i < layout->count; i++) {
        g_auto(GStrv) words = g_strsplit_set(layout->columns[i], " _-", -1);
        g_autofree char *joined = g_strjoinv("", words);
        column = g_ascii_strcasecmp(joined, name) == 0 ? (int)i : -1;
    }
    return column;
}

int *
tl_model_sheet_columns(const TlModelSheet *sheet, const char *const *names)
{
    int *columns = g_new0(int, g_strv_length((char **)names));
    for (guint i = 0; names[i] != NULL; i++)
        columns[i] = find_column(tl_csv_reader_layout(sheet->reader), names[i]);
    return columns;
}

const char *
tl_model_sheet_cell(TlModelSheet *sheet, int column)
{
    if (column < 0 || sheet->row.cells[column].length == 0)
        return NULL;
    return tl_arena_copy(sheet->arena, sheet->row.cells[column].data, sheet->row.cells[column].length);
}

/* A loop number such as 007 is a name, and may go into a tag. */
static TlValue
guess_value(const TlCsvLayout *layout, TlText cell)
{
    TlValue number;
    gboolean padded = cell.length > 1 && cell.data[0] == '0' && g_ascii_isdigit(cell.data[1]);
    if (!padded && tl_csv_number(layout, cell, &number))
        return number;
    if (tl_text_equal_fold(cell, tl_text("true")) || tl_text_equal_fold(cell, tl_text("false")))
        return tl_boolean(g_ascii_tolower(cell.data[0]) == 't');
    return tl_string(cell);
}

gboolean
tl_model_sheet_value(TlModelSheet *sheet, const char *cell, TlType type, TlValue *value)
{
    const TlCsvLayout *layout = tl_csv_reader_layout(sheet->reader);
    TlValue read = guess_value(layout, tl_text(cell));
    if (type != TL_NULL && !tl_csv_convert(layout, tl_text(cell), type, tl_zone_utc(), sheet->arena, &read))
        return FALSE;
    *value = tl_value_keep(read, sheet->draft->arena);
    return TRUE;
}

void
tl_model_sheet_agree(TlModelSheet *sheet, const TlDraftItem *item, const char **field, const char *what,
                     const char *cell)
{
    if (*field == NULL)
        *field = tl_draft_keep(sheet->draft, cell);
    else if (cell != NULL && g_ascii_strcasecmp(*field, cell) != 0)
        tl_problem(sheet->draft->problems, sheet->place->str,
                   "\"%s\" has the %s \"%s\" here, and \"%s\" in an earlier row; make them agree", item->name, what,
                   cell, *field);
}

TlDraftItem *
tl_model_sheet_element(TlModelSheet *sheet, const char *path)
{
    TlDraftItem *item = tl_draft_element(sheet->draft, tl_text(path), sheet->place->str);
    if (item != NULL && item->place == NULL)
        item->place = tl_draft_place(sheet->draft, sheet->place->str);
    return item;
}

void
tl_draft_read_csv(TlModelDraft *draft, GBytes *bytes)
{
    static const char *const expected[] = {"path",   "template", "attribute",  "tag",
                                           "Parent", "Name",     "ObjectType", NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(TlCsvReader) reader = tl_csv_reader_open(bytes, &(TlCsvOptions){.expected = expected}, &error);
    if (reader == NULL) {
        tl_problem(draft->problems, draft->file, "%s", error->message);
        return;
    }
    g_autoptr(GString) place = g_string_new(NULL);
    g_autoptr(TlArena) arena = tl_arena_new();
    TlModelSheet sheet = {.draft = draft, .reader = reader, .place = place, .arena = arena};
    const TlCsvLayout *layout = tl_csv_reader_layout(reader);
    draft->labels = TRUE;
    if (find_column(layout, "ObjectType") >= 0 && find_column(layout, "Name") >= 0) {
        tl_model_sheet_read_pi_builder(&sheet);
    } else if (find_column(layout, "path") >= 0) {
        tl_model_sheet_read_attributes(&sheet);
    } else {
        g_autofree char *names = g_strjoinv(", ", layout->columns);
        tl_problem(
            draft->problems, draft->file,
            "a model needs the column \"path\", or PI Builder's \"Parent\", \"Name\" and \"ObjectType\", and this "
            "has: %s",
            names);
    }
}
