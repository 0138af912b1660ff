#include "common/run/check.h"

#include "common/base/time_text.h"
#include "common/model/report.h"
#include "common/plan/mapping.h"
#include "common/plan/steps.h"
#include "common/sink/lake.h"
#include "common/sink/sink.h"

enum {
    REPEATS_LISTED = 20
};

static json_t *
describe_rows(const TlPlan *plan)
{
    const TlTimeline *timeline = plan->timeline;
    if (timeline->kind == TL_ROWS_FRAMES)
        return json_string(timeline->frames.by_value ? "for each span of one value"
                                                     : "for each span that a condition holds");
    if (timeline->kind == TL_ROWS_EVERY) {
        g_autofree char *interval = tl_duration_to_string(timeline->every);
        return json_sprintf("every %s", interval);
    }
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint slot = 0; slot < plan->matches->slot_count; slot++)
        if (timeline->triggers[slot])
            g_string_append_printf(keys, "%s%s", keys->len > 0 ? ", " : "", plan->matches->slots[slot].key);
    return json_sprintf("at each reading of %s", keys->str);
}

static void
describe_pattern(const TlPlan *plan, json_t *report)
{
    g_autoptr(json_t) matches = tl_matches_report(plan->matches, 0, 0);
    json_object_set_new(report, "rows", describe_rows(plan));
    json_object_set(report, "matches", json_object_get(matches, "total"));
    json_object_set(report, "tags", json_object_get(matches, "tags"));
    json_object_set(report, "slots", json_object_get(matches, "slots"));
}

static json_t *
list_names(const char *const *names, guint count)
{
    json_t *list = json_array();
    for (guint i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    return list;
}

static json_t *
describe_lookup(const TlPlan *plan, const TlStep *step)
{
    const TlLookup *table = step->lookup.table;
    guint32 groups = tl_names_count(table->keys);
    json_t *repeated = json_array();
    json_int_t repeated_count = 0;
    for (guint32 group = 0; group < groups; group++) {
        guint32 rows = table->starts[group + 1] - table->starts[group];
        if (rows > 1 && repeated_count++ < REPEATS_LISTED) {
            g_autofree char *key = tl_lookup_key_text(table, group);
            json_array_append_new(repeated, json_pack("{ss sI}", "key", key, "rows", (json_int_t)rows));
        }
    }
    json_int_t unmatched = 0;
    guint32 matches = plan->matches != NULL && step->lookup.groups != NULL ? plan->matches->count : 0;
    for (guint32 match = 0; match < matches; match++)
        unmatched += step->lookup.groups[match] == TL_NONE;
    return json_pack("{ss ss so so sI sI sI so}", "path", step->path, "file", table->file, "keys",
                     list_names(step->lookup.keys, table->key_count), "results", list_names(step->names, step->count),
                     "rows", (json_int_t)table->starts[groups], "unmatched", unmatched, "repeated_count",
                     repeated_count, "repeated", repeated);
}

static json_t *
describe_column(const TlColumn *column, const char *value)
{
    return json_pack("{ss ss? ss? sb sb sb}", "name", column->name, "value", value, "type",
                     column->type != TL_NULL ? tl_type_name(column->type) : NULL, "nullable", column->nullable, "index",
                     column->index, "key", column->key);
}

static void
describe_mapping(const TlPlan *plan, json_t *report)
{
    static const char *const shapes[] = {"columns", "document", "write_back"};
    const TlMapping *mapping = plan->mapping;
    json_t *columns = json_array();
    json_t *key = json_array();
    for (guint i = 0; i < (plan->writes_back ? plan->schema->count : mapping->count); i++) {
        const TlColumn *column = plan->writes_back ? &plan->schema->columns[i] : &mapping->values[i].column;
        json_array_append_new(columns, describe_column(column, plan->writes_back ? NULL : mapping->values[i].text));
        if (column->key && plan->keyed)
            json_array_append_new(key, json_string(column->name));
    }
    json_object_update_new(report,
                           json_pack("{ss so sb so ss? ss? sO*}", "shape", shapes[mapping->kind], "columns", columns,
                                     "more_columns", mapping->rest != TL_REST_NONE, "key", key, "key_advice",
                                     plan->key_advice, "target", plan->target, "automap", mapping->automap));
}

static gboolean
is_dated(const TlPlan *plan)
{
    const TlTerm *target = plan->mapping->target;
    return plan->mapping->named_by_run || (target != NULL && target->rate >= TL_PER_PAGE);
}

static void
describe_output(const TlPlan *plan, const TlConfig *config, json_t *report, TlProblems *problems)
{
    TlDestination destination;
    if (!tl_sink_resolve(plan, config, &destination, problems))
        return;
    json_object_set_new(report, "output", tl_sink_describe(plan, config, &destination));
    if (destination.mode == TL_MODE_APPEND && !tl_is_lake(destination.endpoint) && !is_dated(plan))
        tl_problem_warn(problems, "output.mode",
                        "\"append\" to a name with no date in it makes a file that grows without end; set "
                        "mapping.preset to \"day_utc\" or \"folders\", or use \"replace\"");
}

json_t *
tl_check_report(const TlPlan *plan, const TlConfig *config, TlProblems *problems)
{
    json_t *lookups = json_array();
    json_t *report =
        json_pack("{ss ss ss ss? so}", "name", plan->name, "read", tl_read_name(plan->source->read), "timezone",
                  tl_zone_name(plan->zone), "sequential", plan->sequential, "lookups", lookups);
    if (plan->matches != NULL)
        describe_pattern(plan, report);
    for (guint i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == TL_STEP_LOOKUP)
            json_array_append_new(lookups, describe_lookup(plan, &plan->steps[i]));
    describe_mapping(plan, report);
    describe_output(plan, config, report, problems);
    return report;
}
