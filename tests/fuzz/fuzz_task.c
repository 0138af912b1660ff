/* Any task is refused with a problem, or compiles and evaluates to cells that keep to their columns' rules. */
#include "common/engine/evaluate.h"

static const char model[] =
    "{\"templates\": {\"P\": {\"attributes\": {\"A\": {\"tag\": \"{name}.A\", \"uom\": \"bar\"},"
    " \"S\": {\"tag\": \"{name}.S\", \"datatype\": \"string\"}, \"R\": {\"value\": 5, \"uom\": \"kW\"}}}},"
    " \"elements\": [{\"path\": \"N/1\", \"template\": \"P\"}, {\"path\": \"N/2\", \"template\": \"P\"}]}";
static const char lookup[] = "k,r,dataType\n1,x,array<number>\n1,y,string\n2,3,number\n";

static gboolean
check_rows(void *user G_GNUC_UNUSED, const TlRows *rows, GError **error G_GNUC_UNUSED)
{
    for (guint i = 0; i < rows->schema->count; i++) {
        const TlColumn *column = &rows->schema->columns[i];
        for (size_t row = 0; row < rows->count; row++) {
            TlValue cell = rows->cells[i][row];
            g_assert(tl_is_null(cell) ? column->nullable : column->type == TL_NULL || cell.type == column->type);
        }
    }
    return TRUE;
}

static void
check_reject(void *user G_GNUC_UNUSED, const TlReject *reject)
{
    g_assert(*reject->place != '\0' && *reject->message != '\0');
}

static const TlReceiver receiver = {check_rows, NULL, {check_reject, NULL}};

static void
describe(void *user G_GNUC_UNUSED, guint32 row G_GNUC_UNUSED, const char **place, TlText *original)
{
    *place = "record";
    *original = tl_text("{}");
}

static void
evaluate_records(TlEvaluator *evaluator)
{
    static const TlColumn columns[] = {{.name = "k", .nullable = TRUE}, {.name = "v", .nullable = TRUE}};
    TlValue k[] = {tl_int64(1), tl_string(tl_text("2")), TL_ABSENT_VALUE, tl_double(1.5)};
    TlValue v[] = {tl_string(tl_text("52,13")), tl_string(tl_text("{\"k\": {\"a\": 1}, \"b\": 2}")), tl_boolean(TRUE),
                   TL_NULL_VALUE};
    TlRows records = {.schema = &(TlSchema){columns, 2, FALSE},
                      .count = 4,
                      .cells = (TlValue *[]){k, v},
                      .matches = (guint32[]){0, 0, 1, 2}};
    tl_evaluate_records(evaluator, &records, &(TlOrigins){describe, NULL}, &receiver, NULL);
}

static void
evaluate_pattern(const TlPlan *plan, TlEvaluator *evaluator)
{
    static const TlPoint points[] = {{.time = 0, .type = TL_DOUBLE, .real = 1},
                                     {.time = 2000, .type = TL_NULL, .quality = TL_BAD},
                                     {.time = 3000, .type = TL_INT64, .integer = 2}};
    guint32 tags = tl_names_count(plan->matches->tags);
    g_autofree TlSeries *series = g_new(TlSeries, tags);
    for (guint32 tag = 0; tag < tags; tag++)
        series[tag] = (TlSeries){points, G_N_ELEMENTS(points)};
    TlMatchSet matches = {(guint32[]){0, 1}, MIN(plan->matches->count, 2)};
    tl_evaluate(evaluator, &(TlSlice){series, TL_ALL_TIME, 3000}, matches, TL_ALL_TIME, &receiver, NULL);
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autoptr(json_t) task = json_loadb((const char *)data, size, 0, NULL);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_new(task, NULL, NULL, 0, problems);
    if (bundle == NULL)
        return 0;
    g_hash_table_insert(bundle->files, g_strdup("m.json"), g_bytes_new_static(model, sizeof model - 1));
    g_hash_table_insert(bundle->files, g_strdup("l.csv"), g_bytes_new_static(lookup, sizeof lookup - 1));
    g_autoptr(json_t) scope = NULL;
    g_autoptr(TlPlan) plan = tl_plan_compile_described(bundle, &scope, problems);
    g_assert((plan == NULL) == (problems->errors->len > 0));
    if (plan == NULL)
        return 0;
    g_autoptr(TlEvaluator) evaluator = tl_evaluator_new(plan);
    if (plan->matches != NULL)
        evaluate_pattern(plan, evaluator);
    else if (plan->source->read == TL_READ_RECORDS && plan->source->definition->len == 0)
        evaluate_records(evaluator);
    tl_evaluate_finish(evaluator, &receiver, NULL);
    g_autoptr(TlEvaluateCounts) counts = tl_evaluate_counts_new();
    tl_evaluator_take_counts(evaluator, counts);
    return 0;
}
