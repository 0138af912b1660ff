#include "common/plan/plan.h"

#include "common/plan/binder.h"
#include "common/plan/compile_mapping.h"
#include "common/plan/compile_steps.h"
#include "common/plan/schedule.h"

enum {
    SHARDS_DEFAULT = 8,
    SHARDS_MAX = 1024
};

static void
read_identity(TlCompiler *compiler, TlSettings *task)
{
    TlPlan *plan = compiler->plan;
    tl_settings_json(task, "$schema");
    tl_settings_json(task, "parameters");
    plan->name = tl_settings_require(task, "name") ? tl_settings_string(task, "name", "task") : "task";
    if (*plan->name == '\0') {
        tl_settings_problem(task, "name", "cannot be empty");
        plan->name = "task";
    }
    const char *zone = tl_settings_string(task, "timezone", NULL);
    compiler->zone_stated = zone != NULL;
    plan->zone = zone != NULL ? tl_zone_find(zone) : tl_zone_utc();
    if (plan->zone == NULL) {
        tl_settings_problem(task, "timezone", "\"%s\" is not a known zone; use an IANA name such as \"Europe/Berlin\"",
                            zone);
        plan->zone = tl_zone_utc();
    }
    compiler->language.zone = plan->zone;
}

static void
read_cluster_settings(TlPlan *plan, TlSettings *task)
{
    plan->cluster.shards = (guint)tl_settings_integer(task, "shards", SHARDS_DEFAULT, 1, SHARDS_MAX);
    plan->cluster.collection = tl_settings_string(task, "collection", "default");
    plan->cluster.lateness = tl_settings_duration(task, "lateness", 2 * TL_SECOND);
    plan->cluster.idle_after = tl_settings_duration(task, "idle_after", -1);
    plan->cluster.repair_horizon = tl_settings_duration(task, "repair_horizon", 7 * TL_DAY);
    plan->cluster.partitioned_by_key = tl_settings_boolean(task, "partitioned_by_key", FALSE);
    plan->cluster.schedule = tl_settings_json(task, "schedule");
    if (plan->cluster.schedule != NULL) {
        g_autoptr(TlSchedule) checked = tl_schedule_parse(plan->cluster.schedule, plan->zone, task->problems);
    }
}

/* FALSE if the task names a model that did not load. */
static gboolean
load_model(TlCompiler *compiler, TlSettings *task)
{
    TlPlan *plan = compiler->plan;
    const char *name = tl_settings_string(task, "assets", NULL);
    GBytes *bytes = name != NULL ? tl_bundle_file(plan->bundle, name, "assets", compiler->problems) : NULL;
    if (bytes != NULL)
        plan->model = tl_model_load(name, bytes, compiler->problems);
    if (plan->model != NULL)
        compiler->language.units = tl_model_units(plan->model);
    return plan->model != NULL || tl_settings_json(task, "assets") == NULL;
}

static void
compile_timeline(TlCompiler *compiler, TlSettings *task)
{
    TlPlan *plan = compiler->plan;
    if (plan->matches != NULL) {
        compiler->written = tl_compiler_alloc(compiler, plan->matches->slot_count * sizeof(gboolean));
        tl_find_written_slots(plan->matches, tl_settings_json(task, "mapping"), compiler->written);
    }
    compiler->has_frames = json_object_get(tl_settings_json(task, "rows"), "frames") != NULL;
    g_autoptr(TlSettings) rows = tl_settings_child(task, "rows");
    compiler->in_timeline = TRUE;
    plan->timeline = tl_timeline_parse(rows, plan->matches, compiler->written, &compiler->language);
    compiler->in_timeline = FALSE;
}

static void
declare_record_columns(TlCompiler *compiler)
{
    const TlSchema *schema = tl_source_spec_schema(compiler->plan->source, compiler->plan->model);
    if (schema == NULL)
        g_ptr_array_add(compiler->open, "");
    for (guint i = 0; schema != NULL && i < schema->count; i++) {
        guint input = tl_scope_set(compiler, schema->columns[i].name, schema->columns[i].type);
        tl_compiler_lineage(compiler, input)->source_key = schema->columns[i].key;
    }
    const GArray *definition = compiler->plan->source->definition;
    for (guint i = 0; schema == NULL && definition != NULL && i < definition->len; i++)
        tl_scope_set(compiler, g_array_index(definition, TlColumn, i).name,
                     g_array_index(definition, TlColumn, i).type);
}

static void
compile_input(TlCompiler *compiler, TlSettings *task)
{
    TlPlan *plan = compiler->plan;
    gboolean has_model = load_model(compiler, task);
    compiler->pattern = json_copy(tl_settings_json(task, "pattern"));
    if (json_is_string(json_object_get(compiler->pattern, "description")))
        json_object_del(compiler->pattern, "description");
    g_autoptr(TlSettings) source = tl_settings_child(task, "source");
    plan->source = tl_source_spec_parse(source, compiler->pattern != NULL, plan->zone, plan->bundle->now);
    if (compiler->pattern != NULL) {
        if (has_model)
            plan->matches = tl_pattern_match(compiler->pattern, plan->model, plan->zone, compiler->problems);
        compile_timeline(compiler, task);
        return;
    }
    if (tl_settings_json(task, "rows") != NULL)
        tl_settings_problem(task, "rows", "says when a pattern's matches have rows, but the task has no \"pattern\"");
    declare_record_columns(compiler);
}

static void
finish_inputs(TlCompiler *compiler)
{
    TlPlan *plan = compiler->plan;
    for (guint i = 0; i < compiler->inputs->len; i++) {
        TlInput *input = tl_compiler_input(compiler, i);
        if (input->kind == TL_INPUT_CONSTANT && input->last_use == 0)
            input->kind = TL_INPUT_FOLDED;
        plan->paged = plan->paged || input->kind == TL_INPUT_INDEX;
    }
    plan->inputs = tl_compiler_keep_array(compiler, compiler->inputs);
    plan->input_count = compiler->inputs->len;
}

static void
compile_task(TlCompiler *compiler, json_t **scope)
{
    TlPlan *plan = compiler->plan;
    g_autoptr(TlSettings) task = tl_settings_open(plan->bundle->task, "", compiler->problems);
    read_identity(compiler, task);
    compile_input(compiler, task);
    tl_compile_steps(compiler, tl_settings_json(task, "steps"));
    if (scope != NULL)
        *scope = tl_bind_describe_scope(compiler);
    tl_compile_mapping(compiler, tl_settings_json(task, "mapping"));

    g_autoptr(TlSettings) output = tl_settings_child(task, "output");
    plan->output = tl_output_spec_parse(output);
    plan->compresses = plan->writes_back && plan->output->mode == TL_MODE_INSERT_COMPRESSED;
    plan->paged = plan->compresses && plan->matches != NULL;
    if (plan->compresses && plan->matches == NULL && plan->sequential == NULL)
        plan->sequential = "output.mode";
    read_cluster_settings(plan, task);
    finish_inputs(compiler);
}

TlPlan *
tl_plan_compile_described(TlBundle *bundle, json_t **scope, TlProblems *problems)
{
    g_autoptr(TlPlan) plan = g_new0(TlPlan, 1);
    plan->bundle = tl_bundle_ref(bundle);
    plan->arena = tl_arena_new();
    plan->programs = g_ptr_array_new_with_free_func((GDestroyNotify)tl_program_free);
    plan->lookups = g_ptr_array_new_with_free_func((GDestroyNotify)tl_lookup_free);
    g_auto(TlCompiler) compiler;
    tl_compiler_init(&compiler, plan, problems);
    compile_task(&compiler, scope);
    return problems->errors->len == compiler.earlier_errors ? g_steal_pointer(&plan) : NULL;
}

TlPlan *
tl_plan_compile(TlBundle *bundle, TlProblems *problems)
{
    return tl_plan_compile_described(bundle, NULL, problems);
}

void
tl_plan_free(TlPlan *plan)
{
    if (plan == NULL)
        return;
    json_decref(plan->mapping->automap);
    if (plan->mapping->automapped != NULL)
        tl_names_free(plan->mapping->automapped);
    g_ptr_array_unref(plan->programs);
    g_ptr_array_unref(plan->lookups);
    g_clear_pointer(&plan->timeline, tl_timeline_free);
    g_clear_pointer(&plan->matches, tl_matches_free);
    tl_source_spec_free(plan->source);
    tl_output_spec_free(plan->output);
    g_clear_pointer(&plan->model, tl_model_free);
    tl_arena_free(plan->arena);
    tl_bundle_unref(plan->bundle);
    g_free(plan);
}

void
tl_plan_append_identity(const TlPlan *plan, guint32 match, GString *out)
{
    const TlValue *const *identity = plan->mapping->identity;
    if (identity == NULL || identity[0] == NULL || (plan->writes_back && tl_is_null(identity[0][match]))) {
        tl_matches_append_label(plan->matches, match, out);
        return;
    }
    for (guint i = 0; identity[i] != NULL; i++) {
        if (i > 0)
            g_string_append_c(out, '\x1f');
        tl_value_append(out, identity[i][match]);
    }
}

void
tl_plan_require_key(const TlPlan *plan, TlProblems *problems)
{
    if (plan->key_advice != NULL)
        tl_problem(problems, "mapping", "a table or topic needs a key that tells rows apart, but %s", plan->key_advice);
}
