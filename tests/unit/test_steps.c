/* Whatever the steps, cutting the records into other batches changes no row and no reject. */
#include "common/codec/json_writer.h"
#include "common/engine/evaluate.h"
#include "tests/unit/suite.h"

enum {
    RECORDS = 300,
    FIELDS = 5
};

static const char *const field_names[FIELDS] = {"k", "K", "v", "text", "json"};
static const char *const samples[FIELDS][4] = {
    {"a", "b", "c", "z"},
    {"a", "b", "c", "z"},
    {"1", "2.5", "x", ""},
    {"a-1", "b-2-3", "52,13", "c-4-5-6"},
    {"{\"v\": 1}", "{\"n\": {\"m\": 2}}", "{", "null"},
};

/* With ` for ". */
static const char *const step_lists[] = {
    "{`transform_column`: `k`, `expression`: `upper([k])`}, {`change_type`: {`v`: `double`}}, {`filter`: `[v] > 0`}",
    "{`rename_column`: `k`, `to`: `v`}, {`pin_columns`: [`text`]}, {`remove_columns`: [`text`, `json`]}",
    "{`split_column`: `text`, `delimiter`: `-`, `sample`: 7}, {`parse_json`: `json`}",
    "{`lookup`: `l.csv`, `keys`: [`k`], `on_miss`: `reject`}, {`lookup`: `l.csv`, `keys`: [`k`]}, {`parse_gps`: "
    "`text`}",
    "{`lookup`: `l.csv`, `keys`: [`k`], `results`: [`r`], `collect`: `v`}",
    "{`split_column`: `text`, `sample`: 5000}, {`transpose`: `k`, `values`: `v`, `sort`: `text.1`}",
};

static TlPlan *
compile(const char *steps)
{
    static const char lookup[] = "k,r,dataType\na,1,array<number>\na,2,string\nb,1,array<number>\nc,3,number\n";
    g_autofree char *text = g_strdelimit(g_strdup_printf("{`name`: `t`, `steps`: [%s]}", steps), "`", '"');
    g_autoptr(json_t) task = json_loads(text, 0, NULL);
    g_autoptr(TlProblems) problems = tl_problems_new();
    json_object_set_new(task, "source", json_pack("{ss}", "topic", "t"));
    g_autoptr(TlBundle) bundle = tl_bundle_new(task, NULL, NULL, 0, problems);
    g_hash_table_insert(bundle->files, g_strdup("l.csv"), g_bytes_new_static(lookup, sizeof lookup - 1));
    TlPlan *plan = tl_plan_compile(bundle, problems);
    g_autoptr(GError) error = NULL;
    ck_assert_msg(tl_problems_pass(problems, &error), "%s", error != NULL ? error->message : "");
    return plan;
}

typedef struct {
    json_t *rows, *rejects;
    size_t first; /* The batch's first record. */
    char place[16];
} Outcome;

static gboolean
take_rows(void *user, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(rows->schema, FALSE);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = 0; row < rows->count; row++) {
        tl_json_writer_row(writer, rows, row, g_string_truncate(text, 0));
        ck_assert_int_eq(
            json_array_append_new(((Outcome *)user)->rows, json_loads(text->str, JSON_REJECT_DUPLICATES, NULL)), 0);
    }
    return TRUE;
}

static void
take_reject(void *user, const TlReject *reject)
{
    json_object_set_new(((Outcome *)user)->rejects, reject->place, json_string(reject->message));
}

static void
describe(void *user, guint32 row, const char **place, TlText *original)
{
    Outcome *outcome = user;
    g_snprintf(outcome->place, sizeof outcome->place, "%zu", outcome->first + row);
    *place = outcome->place;
    *original = tl_text(outcome->place);
}

/* A batch has only the columns that one of its records has. */
static void
feed(TlEvaluator *evaluator, TlValue cells[FIELDS][RECORDS], size_t count, Outcome *outcome)
{
    TlColumn columns[FIELDS];
    TlValue *present[FIELDS];
    guint32 messages[RECORDS];
    TlSchema schema = {columns, 0, FALSE};
    for (guint field = 0; field < FIELDS; field++) {
        gboolean any = FALSE;
        for (size_t row = 0; row < count; row++) {
            any = any || cells[field][outcome->first + row].type != TL_ABSENT;
            messages[row] = (guint32)(row / 3);
        }
        columns[schema.count] = (TlColumn){.name = field_names[field], .nullable = TRUE};
        present[schema.count] = &cells[field][outcome->first];
        schema.count += any;
    }
    TlRows records = {.schema = &schema, .count = count, .cells = present, .matches = messages};
    ck_assert(tl_evaluate_records(evaluator, &records, &(TlOrigins){describe, outcome},
                                  &(TlReceiver){take_rows, outcome, {take_reject, outcome}}, NULL));
}

static json_t *
evaluate(const TlPlan *plan, TlValue cells[FIELDS][RECORDS], size_t batch)
{
    g_autoptr(TlEvaluator) evaluator = tl_evaluator_new(plan);
    Outcome outcome = {.rows = json_array(), .rejects = json_object()};
    for (; outcome.first < RECORDS; outcome.first += batch)
        feed(evaluator, cells, MIN(batch, RECORDS - outcome.first), &outcome);
    ck_assert(tl_evaluate_finish(evaluator, &(TlReceiver){take_rows, &outcome, {take_reject, &outcome}}, NULL));
    ck_assert_uint_gt(json_array_size(outcome.rows), 10);
    return json_pack("[oo]", outcome.rows, outcome.rejects);
}

START_TEST(test_batches_change_nothing)
{
    g_autoptr(TlPlan) plan = compile(step_lists[_i]);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    TlValue cells[FIELDS][RECORDS];
    for (size_t row = 0; row < RECORDS; row++) {
        for (guint field = 0; field < FIELDS; field++) {
            int choice = g_rand_int_range(random, -3, 4);
            gboolean repeats_name = field == 1 && cells[0][row].type != TL_ABSENT;
            cells[field][row] = choice < -1 || repeats_name ? TL_ABSENT_VALUE
                                : choice < 0                ? TL_NULL_VALUE
                                                            : tl_string(tl_text(samples[field][choice]));
        }
    }
    g_autoptr(json_t) whole = evaluate(plan, cells, RECORDS);
    for (size_t batch = 3; batch < RECORDS; batch *= 4) {
        g_autoptr(json_t) cut = evaluate(plan, cells, batch);
        ck_assert_msg(json_equal(whole, cut), "batches of %zu differ", batch);
    }
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("steps");
    TCase *cases = tcase_create("steps");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, test_batches_change_nothing, 0, G_N_ELEMENTS(step_lists));
    suite_add_tcase(suite, cases);
    return suite;
}
