#include "coordinator/draft_answers.h"

#include "common/codec/csv_reader.h"
#include "common/codec/csv_writer.h"
#include "common/model/report.h"
#include "common/plan/mapping.h"
#include "common/run/check.h"
#include "common/run/preview.h"
#include "common/sink/sink.h"
#include "coordinator/asset_tree.h"

enum {
    PAGE_USUAL = 100,
    PAGE_MAX = 1000,
    PREVIEW_ROWS = 20,
    LOOKUP_ROWS = 20
};

typedef struct {
    const TlDraft *draft;
    TlBundle *bundle;
    TlProblems *problems;
    gint64 offset, limit, rows, step;
    const char *parent, *search, *file;
} Question;

/* What goes wrong with a draft's source or table is, to its editor, one more of its errors. */
static json_t *
blame(const Question *question, const char *path, const GError *error)
{
    tl_problem(question->problems, path, "%s", error->message);
    return NULL;
}

/* NULL without errors when the task names none. */
static TlModel *
load_model(const Question *question)
{
    const char *name = json_string_value(json_object_get(question->bundle->task, "assets"));
    GBytes *bytes = name != NULL ? tl_bundle_file(question->bundle, name, "assets", question->problems) : NULL;
    return bytes != NULL ? tl_model_load(name, bytes, question->problems) : NULL;
}

static json_t *
answer_assets(const Question *question)
{
    g_autoptr(TlModel) model = load_model(question);
    if (model == NULL && question->problems->errors->len == 0)
        tl_problem(question->problems, "assets", "the task names no asset model yet");
    return model != NULL ? tl_asset_tree(model, question->parent, question->search, (size_t)question->offset,
                                         (size_t)question->limit)
                         : NULL;
}

static json_t *
answer_matches(const Question *question)
{
    json_t *pattern = json_object_get(question->bundle->task, "pattern");
    const char *zone_name = json_string_value(json_object_get(question->bundle->task, "timezone"));
    const TlZone *zone = zone_name != NULL ? tl_zone_find(zone_name) : NULL;
    g_autoptr(TlModel) model = load_model(question);
    if (pattern == NULL)
        tl_problem(question->problems, "pattern", "the task has no pattern yet");
    if (question->problems->errors->len > 0)
        return NULL;
    g_autoptr(TlMatches) matches =
        tl_pattern_match(pattern, model, zone != NULL ? zone : tl_zone_utc(), question->problems);
    return matches != NULL ? tl_matches_report(matches, (size_t)question->offset, (size_t)question->limit) : NULL;
}

static json_t *
find_lookup_step(const json_t *task, const char *file)
{
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(task, "steps"), i, step)
        if (g_strcmp0(json_string_value(json_object_get(step, "lookup")), file) == 0)
            return step;
    return NULL;
}

/* With the delimiter, encoding and the like of the step that names it, whose errors are for the check to give. */
static TlCsvReader *
open_lookup(const Question *question, GError **error)
{
    g_autoptr(TlProblems) ignored = tl_problems_new();
    g_autoptr(TlSettings) step =
        tl_settings_open(find_lookup_step(question->bundle->task, question->file), "", ignored);
    g_auto(TlCsvOptions) options = {0};
    tl_csv_options_parse(&options, step);
    g_autoptr(GBytes) bytes = tl_draft_read_file(question->draft, question->file, error);
    return bytes != NULL ? tl_csv_reader_open(bytes, &options, error) : NULL;
}

static json_t *
answer_lookup(const Question *question)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TlCsvReader) reader = open_lookup(question, &error);
    if (reader == NULL)
        return blame(question, question->file, error);
    const TlCsvLayout *layout = tl_csv_reader_layout(reader);
    json_t *columns = json_array(), *rows = json_array();
    for (guint i = 0; i < layout->count; i++)
        json_array_append_new(columns, tl_json_text(layout->columns[i]));
    for (TlCsvRow row; json_array_size(rows) < LOOKUP_ROWS && tl_csv_reader_next(reader, &row);) {
        json_t *cells = row.cells != NULL ? json_array() : NULL;
        for (guint i = 0; cells != NULL && i < layout->count; i++)
            json_array_append_new(cells, json_sprintf("%.*s", TL_TEXT_ARGS(row.cells[i])));
        json_array_append_new(rows, cells);
    }
    return json_pack("{s:o, s:o}", "columns", columns, "rows", rows);
}

/* names is an object of them, an array of them, or one. */
static void
add_columns(GArray *columns, json_t *names)
{
    size_t i;
    const char *key;
    json_t *value;
    json_object_foreach (names, key, value)
        g_array_append_vals(columns, &(TlColumn){.name = key}, 1);
    json_array_foreach (names, i, value)
        add_columns(columns, value);
    if (json_is_string(names))
        g_array_append_vals(columns, &(TlColumn){.name = json_string_value(names)}, 1);
}

static json_t *
answer_lookup_template(const Question *question)
{
    const json_t *step = json_array_get(json_object_get(question->bundle->task, "steps"), (size_t)question->step);
    g_autoptr(GArray) columns = g_array_new(FALSE, TRUE, sizeof(TlColumn));
    add_columns(columns, json_object_get(step, "keys"));
    if (columns->len == 0)
        g_array_append_vals(columns, &(TlColumn){.name = "Key"}, 1);
    guint keys = columns->len;
    add_columns(columns, json_object_get(step, "results"));
    if (columns->len == keys)
        g_array_append_vals(columns, &(TlColumn){.name = "Result"}, 1);
    if (json_object_get(step, "collect") != NULL)
        g_array_append_vals(columns, &(TlColumn){.name = "dataType"}, 1);
    g_autoptr(GString) text = g_string_new(NULL);
    tl_csv_write_header(&TL_CSV_STYLE_DEFAULT, &(TlSchema){(void *)columns->data, columns->len, FALSE}, text);
    return tl_json_text(text->str);
}

static TlPlan *
compile(const Question *question)
{
    if (!tl_draft_prepare(question->draft, question->bundle, question->problems))
        return NULL;
    return tl_plan_compile(question->bundle, question->problems);
}

/* Even an invalid task has a scope, from which its editor completes tokens. */
static json_t *
answer_check(const Question *question)
{
    if (!tl_draft_prepare(question->draft, question->bundle, question->problems))
        return NULL;
    json_t *scope = NULL;
    g_autoptr(TlPlan) plan = tl_plan_compile_described(question->bundle, &scope, question->problems);
    json_t *report = plan != NULL ? tl_check_report(plan, question->draft->config, question->problems) : json_object();
    json_object_set_new(report, "scope", scope);
    return report;
}

static json_t *
answer_automap(const Question *question)
{
    g_autoptr(TlPlan) plan = compile(question);
    if (plan != NULL && plan->mapping->automap == NULL)
        tl_problem(question->problems, "mapping", "has no \"automap\" yet");
    return plan != NULL ? json_copy(plan->mapping->automap) : NULL;
}

static json_t *
answer_preview(const Question *question)
{
    g_autoptr(TlPlan) plan = compile(question);
    if (plan == NULL)
        return NULL;
    g_auto(GStrv) roots = NULL;
    TlPreviewOptions options = {.source = tl_draft_source(question->draft, question->bundle, &roots),
                                .rows = (guint)question->rows};
    g_autoptr(GError) error = NULL;
    json_t *preview = tl_preview(plan, &options, &error);
    return preview != NULL ? preview : blame(question, "source", error);
}

static json_t *
answer_destination(const Question *question)
{
    g_autoptr(TlPlan) plan = compile(question);
    TlDestination destination;
    if (plan == NULL || !tl_sink_resolve(plan, question->draft->config, &destination, question->problems))
        return NULL;
    return tl_sink_describe(plan, question->draft->config, &destination);
}

/* Each gives NULL only with errors added to the problems. */
static const struct {
    const char *question;
    json_t *(*answer)(const Question *question);
} answers[] = {
    {"check", answer_check},     {"automap", answer_automap},         {"assets", answer_assets},
    {"matches", answer_matches}, {"lookup", answer_lookup},           {"lookup-template", answer_lookup_template},
    {"preview", answer_preview}, {"destination", answer_destination},
};

static const char *
unless_empty(const char *text)
{
    return *text != '\0' ? text : NULL;
}

static gboolean
read_request(Question *question, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    TlSettings *request = tl_settings_open(question->draft->request, "", problems);
    static const char *const of_any_draft[] = {"task", "files", "settings", "path"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_any_draft); i++)
        tl_settings_json(request, of_any_draft[i]);
    question->offset = tl_settings_integer(request, "offset", 0, 0, G_MAXINT);
    question->limit = tl_settings_integer(request, "limit", PAGE_USUAL, 0, PAGE_MAX);
    question->rows = tl_settings_integer(request, "rows", PREVIEW_ROWS, 0, PAGE_MAX);
    question->step = tl_settings_integer(request, "step", 0, 0, G_MAXINT);
    question->parent = unless_empty(tl_settings_string(request, "parent", ""));
    question->search = unless_empty(tl_settings_string(request, "search", ""));
    question->file = tl_settings_string(request, "file", "");
    tl_settings_close(request);
    return tl_problems_pass(problems, error);
}

json_t *
tl_draft_answer(const char *asked, const TlDraft *draft, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    Question question = {.draft = draft, .problems = problems};
    if (!read_request(&question, error))
        return NULL;
    g_autoptr(TlBundle) bundle = question.bundle = tl_draft_bundle(draft, problems, error);
    if (bundle == NULL)
        return problems->errors->len > 0 ? tl_answer_with_problems(json_object(), problems) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
        if (!g_str_equal(answers[i].question, asked))
            continue;
        json_t *answer = answers[i].answer(&question);
        return tl_answer_with_problems(answer != NULL ? answer : json_object(), problems);
    }
    return tl_refuse(error, TL_REFUSAL_NOT_FOUND, "there is no question \"%s\"", asked);
}
