/* Reads a PI Builder sheet: a row for each element, template and attribute, with whatever has no counterpart here
 * listed in warnings. */
#include "common/model/model_sheet.h"

enum {
    PARENT,
    NAME,
    OBJECT_TYPE,
    TEMPLATE,
    BASE_TEMPLATE,
    DESCRIPTION,
    CATEGORIES,
    ID,
    UOM,
    TYPE,
    VALUE,
    DEFAULT_VALUE,
    REFERENCE,
    CONFIG,
    COLUMN_COUNT
};

static const char *const column_names[] = {"Parent",
                                           "Name",
                                           "ObjectType",
                                           "Template",
                                           "BaseTemplate",
                                           "Description",
                                           "Categories",
                                           "UniqueID",
                                           "AttributeDefaultUOM",
                                           "AttributeType",
                                           "AttributeValue",
                                           "AttributeDefaultValue",
                                           "AttributeDataReference",
                                           "AttributeConfigString",
                                           NULL};

enum {
    MAX_EXAMPLES = 10
};

/* The rows that were skipped for one reason. */
typedef struct {
    guint count;
    GString *examples;
} Skipped;

typedef struct {
    TlModelSheet *sheet;
    const char *cells[COLUMN_COUNT];
    const char *element; /* The name of the one that an attribute's row belongs to. */
    TlNames *templates;  /* Numbered as the draft's. */
    TlNames *reasons;
    GArray *skipped; /* By reason. */
} Reader;

static void
skip(Reader *reader, const char *before, const char *text)
{
    g_autofree char *reason = g_strdup_printf("%s \"%s\"", before, text);
    guint32 number = tl_names_add(reader->reasons, tl_text(reason));
    if (number == reader->skipped->len)
        g_array_append_vals(reader->skipped, &(Skipped){0, g_string_new(NULL)}, 1);
    Skipped *skipped = &g_array_index(reader->skipped, Skipped, number);
    if (skipped->count++ < MAX_EXAMPLES)
        g_string_append_printf(skipped->examples, "%s%s (line %" G_GUINT64_FORMAT ")", skipped->count > 1 ? ", " : "",
                               reader->cells[NAME] != NULL ? reader->cells[NAME] : "", reader->sheet->row.line);
}

static void
list_skipped(Reader *reader)
{
    TlModelDraft *draft = reader->sheet->draft;
    for (guint i = 0; i < reader->skipped->len; i++) {
        Skipped *skipped = &g_array_index(reader->skipped, Skipped, i);
        tl_problem_warn(draft->problems, draft->file, "skipped %u %s: %s%s", skipped->count,
                        tl_names_get(reader->reasons, i).data, skipped->examples->str,
                        skipped->count > MAX_EXAMPLES ? ", ..." : "");
        g_string_free(skipped->examples, TRUE);
    }
}

static gboolean
is(const char *cell, const char *word)
{
    return cell != NULL && g_ascii_strcasecmp(cell, word) == 0;
}

/* What follows the first count names of \\server\database\..., or all of a path with no server. */
static const char *
after_server(const char *path, int count)
{
    if (!g_str_has_prefix(path, "\\\\"))
        return path;
    path += 2;
    for (int i = 0; i < count; i++) {
        path += strcspn(path, "\\");
        path += *path == '\\';
    }
    return path;
}

/* A slash is legal in PI's names and divides ours, so it becomes the division slash, which looks the same. */
static TlDraftItem *
find_element(Reader *reader, const char *parent, const char *name)
{
    g_autoptr(GString) path = g_string_new(parent != NULL ? after_server(parent, 2) : "");
    if (name != NULL && path->len > 0 && !g_str_has_suffix(path->str, "\\"))
        g_string_append_c(path, '\\');
    g_string_append(path, name != NULL ? name : "");
    g_string_replace(path, "/", "\u2215", 0);
    return tl_model_sheet_element(reader->sheet, g_strdelimit(path->str, "\\", '/'));
}

static TlDraftItem *
find_template(Reader *reader, const char *name)
{
    TlModelDraft *draft = reader->sheet->draft;
    guint32 number = tl_names_find(reader->templates, tl_text(name));
    if (number != TL_NONE)
        return draft->templates->pdata[number];
    tl_names_add(reader->templates, tl_text(name));
    return tl_draft_template(draft, name, reader->sheet->place->str);
}

static void
read_item(Reader *reader, TlDraftItem *item, const char *base)
{
    if (item == NULL)
        return;
    tl_model_sheet_agree(reader->sheet, item, &item->base, "template", base);
    tl_model_sheet_agree(reader->sheet, item, &item->id, "UniqueID", reader->cells[ID]);
    tl_model_sheet_agree(reader->sheet, item, &item->description, "description", reader->cells[DESCRIPTION]);
    tl_model_sheet_agree(reader->sheet, item, &item->categories, "categories", reader->cells[CATEGORIES]);
}

static TlType
read_type(const char *cell)
{
    static const struct {
        const char *name;
        TlType type;
    } types[] = {{"Double", TL_DOUBLE}, {"Single", TL_DOUBLE}, {"Byte", TL_INT64},      {"Int16", TL_INT64},
                 {"Int32", TL_INT64},   {"Int64", TL_INT64},   {"Boolean", TL_BOOLEAN}, {"<Anything>", TL_NULL}};
    if (cell == NULL)
        return TL_NULL;
    cell += g_str_has_prefix(cell, "System.") ? strlen("System.") : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (is(cell, types[i].name))
            return types[i].type;
    return TL_STRING;
}

/* In a tag, braces stand for themselves only when doubled. */
static void
append_plain(GString *tag, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '{' || *text == '}')
            g_string_append_c(tag, *text);
        g_string_append_c(tag, *text);
    }
}

/* element is its name as PI has it, or NULL in a template. */
static gboolean
append_substitution(GString *tag, const char *name, const char *element, const char *attribute)
{
    if (is(name, "Element") && element != NULL)
        append_plain(tag, element);
    else if (is(name, "Element"))
        g_string_append(tag, "{name}");
    else if (is(name, "..\\Element"))
        g_string_append(tag, "{parent}");
    else if (is(name, "ElementID"))
        g_string_append(tag, "{id}");
    else if (is(name, "Attribute"))
        append_plain(tag, attribute);
    else if (name[0] == '@' && strpbrk(name, "\\{}") == NULL)
        g_string_append_printf(tag, "{@%s}", name + 1 + (name[1] == '|'));
    else
        return FALSE;
    return TRUE;
}

/* \\server?id\tag?id;UOM=L/s;ReadOnly=False. The unit there is the readings' own. */
static gboolean
read_point(Reader *reader, TlDraftAttribute *attribute)
{
    TlModelDraft *draft = reader->sheet->draft;
    g_auto(GStrv) settings = g_strsplit(after_server(reader->cells[CONFIG], 1), ";", -1);
    if (settings[0] == NULL) {
        skip(reader, "with no tag in", reader->cells[CONFIG]);
        return FALSE;
    }
    settings[0][strcspn(settings[0], "?")] = '\0';
    g_auto(GStrv) parts = g_strsplit(g_strstrip(settings[0]), "%", -1);
    g_autoptr(GString) tag = g_string_new(NULL);
    for (guint i = 0; parts[i] != NULL; i++) {
        if (i % 2 == 0 || parts[i + 1] == NULL) {
            append_plain(g_string_append(tag, i % 2 == 0 ? "" : "%"), parts[i]);
        } else if (!append_substitution(tag, parts[i], reader->element, reader->cells[NAME])) {
            skip(reader, "whose tag has the substitution", parts[i]);
            return FALSE;
        }
    }
    attribute->tag = tl_draft_keep(draft, tag->str);
    for (char **setting = settings + 1; *setting != NULL; setting++)
        if (g_ascii_strncasecmp(g_strstrip(*setting), "UOM=", strlen("UOM=")) == 0)
            attribute->uom = tl_draft_keep(draft, *setting + strlen("UOM="));
    return TRUE;
}

/* A number may be followed by its unit. */
static gboolean
read_static(Reader *reader, TlDraftAttribute *attribute)
{
    const char *cell = reader->cells[VALUE] != NULL ? reader->cells[VALUE] : reader->cells[DEFAULT_VALUE];
    if (cell == NULL)
        return TRUE;
    g_autofree char *text = g_strdup(cell);
    gboolean numeric = attribute->datatype != TL_STRING && !g_ascii_isalpha(text[0]);
    if (numeric && attribute->uom != NULL && g_str_has_suffix(text, attribute->uom))
        text[strlen(text) - strlen(attribute->uom)] = '\0';
    if (tl_model_sheet_value(reader->sheet, g_strstrip(text), attribute->datatype, &attribute->value))
        return TRUE;
    skip(reader, "whose value is not of the type", reader->cells[TYPE]);
    return FALSE;
}

static gboolean
read_source(Reader *reader, TlDraftAttribute *attribute)
{
    const char *reference = reader->cells[REFERENCE], *config = reader->cells[CONFIG];
    if (reference == NULL && config != NULL && g_str_has_prefix(config, "\\\\"))
        reference = "PI Point";
    if (reference == NULL || is(reference, "<None>"))
        return read_static(reader, attribute);
    if (is(reference, "PI Point"))
        return config == NULL || read_point(reader, attribute);
    skip(reader, "with the data reference", reference);
    return FALSE;
}

/* The parent of a child attribute is Element|Attribute, and its name here is Attribute|Child. */
static void
read_attribute(Reader *reader, gboolean of_template)
{
    TlModelDraft *draft = reader->sheet->draft;
    const char *const *cells = reader->cells;
    g_auto(GStrv) parent = g_strsplit(cells[PARENT], "|", 2);
    TlDraftItem *item = of_template ? find_template(reader, parent[0]) : find_element(reader, parent[0], NULL);
    if (item == NULL)
        return;
    const char *backslash = strrchr(parent[0], '\\');
    reader->element = of_template ? NULL : backslash != NULL ? backslash + 1 : parent[0];
    g_autofree char *name = parent[1] != NULL ? g_strjoin("|", parent[1], cells[NAME], NULL) : g_strdup(cells[NAME]);
    TlDraftAttribute *attribute = tl_draft_attribute(draft, item, name, reader->sheet->place->str);
    attribute->description = tl_draft_keep(draft, cells[DESCRIPTION]);
    attribute->categories = tl_draft_keep(draft, cells[CATEGORIES]);
    attribute->uom = tl_draft_keep(draft, cells[UOM]);
    attribute->datatype = read_type(cells[TYPE]);
    attribute->removed = !read_source(reader, attribute);
}

static void
read_row(Reader *reader)
{
    const char *const *cells = reader->cells;
    const char *kind = cells[OBJECT_TYPE];
    gboolean attribute = is(kind, "Attribute") || is(kind, "AttributeTemplate");
    if (!attribute && !is(kind, "Element") && !is(kind, "ElementTemplate"))
        skip(reader, "with the ObjectType", kind != NULL ? kind : "");
    else if (cells[NAME] == NULL || (attribute && cells[PARENT] == NULL))
        tl_problem(reader->sheet->draft->problems, reader->sheet->place->str, "the %s has no %s", kind,
                   cells[NAME] == NULL ? "Name" : "Parent");
    else if (attribute)
        read_attribute(reader, is(kind, "AttributeTemplate"));
    else if (is(kind, "Element"))
        read_item(reader, find_element(reader, cells[PARENT], cells[NAME]), cells[TEMPLATE]);
    else
        read_item(reader, find_template(reader, cells[NAME]), cells[BASE_TEMPLATE]);
}

void
tl_model_sheet_read_pi_builder(TlModelSheet *sheet)
{
    g_autofree int *columns = tl_model_sheet_columns(sheet, column_names);
    g_autoptr(TlNames) templates = tl_names_new(TRUE), reasons = tl_names_new(FALSE);
    g_autoptr(GArray) skipped = g_array_new(FALSE, FALSE, sizeof(Skipped));
    Reader reader = {.sheet = sheet, .templates = templates, .reasons = reasons, .skipped = skipped};
    while (tl_model_sheet_next(sheet)) {
        for (guint i = 0; i < COLUMN_COUNT; i++)
            reader.cells[i] = tl_model_sheet_cell(sheet, columns[i]);
        read_row(&reader);
    }
    list_skipped(&reader);
}
