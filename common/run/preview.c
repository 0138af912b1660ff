#include "common/run/preview.h"

#include "common/codec/json_writer.h"
#include "common/run/run.h"

#define DEFAULT_TIME_LIMIT (2 * TL_SECOND)
#define LARGEST_EXACT_INTEGER (G_GINT64_CONSTANT(1) << 53)

enum {
    SAMPLE_PIECES = 8,
    EXAMINED_ROWS = 10000,
    NOTED_UNKNOWN_TAGS = 5000,
    LISTED = 20, /* Of targets, rejects and unknown tags. */
};

typedef struct {
    const TlPlan *plan;
    guint wanted;
    guint64 examined;
    TlNames *column_names;
    json_t *columns, *rows, *reject_examples;
    TlNames *target_names;
    GArray *target_rows;
    GString *text;
} Preview;

static json_t *
json_text(const char *text, size_t length)
{
    json_t *string = json_stringn(length > 0 ? text : "", length);
    if (string != NULL)
        return string;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    return json_string(valid);
}

/* What the cell would be in JSON output, except that a browser would round a long integer. */
static json_t *
json_cell(TlValue cell, GString *text)
{
    g_string_truncate(text, 0);
    tl_json_append_value(text, cell);
    gboolean too_long =
        cell.type == TL_INT64 && (cell.integer > LARGEST_EXACT_INTEGER || cell.integer < -LARGEST_EXACT_INTEGER);
    json_t *json = too_long ? NULL : json_loadb(text->str, text->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return json != NULL ? json : json_text(text->str, text->len);
}

static guint32
number_column(Preview *preview, const TlColumn *column)
{
    guint32 number = tl_names_add(preview->column_names, tl_text(column->name));
    if (number == json_array_size(preview->columns))
        json_array_append_new(preview->columns,
                              json_pack("{s:o, s:s, s:b}", "name", json_text(column->name, strlen(column->name)),
                                        "type", column->type == TL_NULL ? "any" : tl_type_name(column->type), "key",
                                        column->key));
    return number;
}

static guint
shown_columns(const TlSchema *schema)
{
    return schema->document ? 1 : schema->count;
}

static void
pad(json_t *row, size_t width)
{
    while (json_array_size(row) < width)
        json_array_append_new(row, json_null());
}

static void
show_row(Preview *preview, const TlRows *rows, size_t row)
{
    json_t *cells = json_array();
    for (guint column = 0; column < shown_columns(rows->schema); column++) {
        guint32 number = number_column(preview, &rows->schema->columns[column]);
        pad(cells, number + 1);
        json_array_set_new(cells, number, json_cell(rows->cells[column][row], preview->text));
    }
    json_array_append_new(preview->rows, cells);
}

static void
count_target(Preview *preview, TlText name)
{
    guint32 number = tl_names_add(preview->target_names, name);
    if (number == preview->target_rows->len)
        g_array_set_size(preview->target_rows, number + 1);
    g_array_index(preview->target_rows, guint64, number)++;
}

static gboolean
examine_rows(void *user, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    Preview *preview = user;
    const char *fixed = preview->plan->target != NULL ? preview->plan->target : preview->plan->name;
    for (size_t row = 0; row < rows->count; row++) {
        if (json_array_size(preview->rows) < preview->wanted)
            show_row(preview, rows, row);
        count_target(preview, rows->targets == NULL            ? tl_text(fixed)
                              : tl_is_null(rows->targets[row]) ? tl_text("")
                                                               : tl_value_text(rows->targets[row]));
    }
    preview->examined += rows->count;
    return preview->examined < MAX(preview->wanted, EXAMINED_ROWS);
}

static void
note_reject(void *user, const TlReject *reject)
{
    json_t *examples = ((Preview *)user)->reject_examples;
    if (json_array_size(examples) < LISTED)
        json_array_append_new(examples, json_pack("{s:s, s:o, s:o}", "reason", reject->reason, "message",
                                                  json_text(reject->message, strlen(reject->message)), "place",
                                                  json_text(reject->place, strlen(reject->place))));
}

static json_t *
list_targets(const Preview *preview)
{
    json_t *list = json_array();
    for (guint32 i = 0; i < MIN(preview->target_rows->len, LISTED); i++) {
        TlText name = tl_names_get(preview->target_names, i);
        json_array_append_new(list, json_pack("{s:o, s:I}", "name", json_text(name.data, name.length), "rows",
                                              (json_int_t)g_array_index(preview->target_rows, guint64, i)));
    }
    return list;
}

static json_t *
list_empty_columns(const TlEvaluateCounts *counts)
{
    json_t *list = json_array();
    for (guint i = 0; counts->rows > 0 && i < counts->columns->len; i++) {
        const TlColumnCount *column = &g_array_index(counts->columns, TlColumnCount, i);
        if (column->empty >= counts->rows)
            json_array_append_new(list, json_string(column->name));
    }
    return list;
}

static void
list_unknown_tag(json_t *list, TlNames *listed, const char *tag, const char *near)
{
    if (json_array_size(list) < LISTED && tl_names_add(listed, tl_text(tag)) == json_array_size(list))
        json_array_append_new(list, json_pack("{s:o, s:s?}", "tag", json_text(tag, strlen(tag)), "near", near));
}

/* Those that look like a misspelling of an unseen tag come first. */
static json_t *
list_unknown_tags(const TlRunResult *result)
{
    guint32 count = tl_names_count(result->unknown_tags);
    g_autofree const char **unknown = g_new0(const char *, count + 1);
    for (guint32 i = 0; i < count; i++)
        unknown[i] = tl_names_get(result->unknown_tags, i).data;
    json_t *list = json_array();
    g_autoptr(TlNames) listed = tl_names_new(FALSE);
    for (guint i = 0; i < MIN(result->unseen_tags->len, LISTED); i++) {
        const char *nearest = tl_text_nearest(result->unseen_tags->pdata[i], unknown);
        if (nearest != NULL)
            list_unknown_tag(list, listed, nearest, result->unseen_tags->pdata[i]);
    }
    for (guint32 i = 0; i < count; i++)
        list_unknown_tag(list, listed, unknown[i], NULL);
    return list;
}

static json_t *
make_report(const Preview *preview, const TlRunResult *result)
{
    size_t i;
    json_t *row;
    json_array_foreach (preview->rows, i, row)
        pad(row, json_array_size(preview->columns));
    json_t *report = tl_run_result_to_json(result);
    json_object_set(report, "columns", preview->columns);
    json_object_set(report, "rows", preview->rows);
    json_object_set_new(report, "targets", list_targets(preview));
    json_object_set_new(report, "target_count", json_integer(preview->target_rows->len));
    json_object_set_new(report, "examined_rows", json_integer((json_int_t)preview->examined));
    json_object_set_new(report, "sampled", json_boolean(result->sampled));
    json_object_set_new(report, "empty_columns", list_empty_columns(result->output));
    json_object_set_new(report, "unknown_tags", list_unknown_tags(result));
    json_object_set(json_object_get(report, "rejects"), "examples", preview->reject_examples);
    return report;
}

json_t *
tl_preview(const TlPlan *plan, const TlPreviewOptions *options, GError **error)
{
    g_autoptr(TlSource) source = tl_source_open(plan, &options->source, error);
    if (source == NULL)
        return NULL;
    g_autoptr(TlNames) column_names = tl_names_new(FALSE);
    g_autoptr(TlNames) target_names = tl_names_new(FALSE);
    g_autoptr(GArray) target_rows = g_array_new(FALSE, TRUE, sizeof(guint64));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) columns = json_array();
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) examples = json_array();
    Preview preview = {plan, options->rows, 0, column_names, columns, rows, examples, target_names, target_rows, text};
    for (guint i = 0; plan->schema != NULL && i < shown_columns(plan->schema); i++)
        number_column(&preview, &plan->schema->columns[i]);

    TlRunOptions run = {
        .plan = plan,
        .config = options->source.config,
        .source = source,
        .window = plan->source->window,
        .rows = examine_rows,
        .user = &preview,
        .rejects = {note_reject, &preview},
        .cancel = options->cancel,
        .threads = 1,
        .may_use_none = TRUE,
        .unknown_tag_limit = NOTED_UNKNOWN_TAGS,
        .enough_pieces = SAMPLE_PIECES,
        .read_for = options->time_limit > 0 ? options->time_limit : DEFAULT_TIME_LIMIT,
    };
    g_autoptr(TlRunResult) result = tl_run_result_new();
    return tl_run(&run, result, error) ? make_report(&preview, result) : NULL;
}
