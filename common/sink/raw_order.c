#include "common/sink/raw_order.h"

#include "common/plan/mapping.h"
#include "common/plan/steps.h"
#include "common/protocol/control.h"

/* What of a reading a term reads, as bits. A column that a step has made may hold anything. */
enum {
    POINT = 1,
    TIME = 2,
    OTHER = 4
};

static guint
input_reads(const TlPlan *plan, guint number)
{
    const TlInput *input = &plan->inputs[number];
    if (input->kind == TL_INPUT_CONSTANT || input->kind == TL_INPUT_FOLDED)
        return 0;
    if (input->kind != TL_INPUT_COLUMN)
        return OTHER;
    /* The source's columns are declared first, the point and then the time. */
    guint column = 0;
    for (guint i = 0; i < number && column < 2; i++)
        column += plan->inputs[i].kind == TL_INPUT_COLUMN;
    return column == 0 ? POINT : column == 1 ? TIME : OTHER;
}

static guint
term_reads(const TlPlan *plan, const TlTerm *term)
{
    guint count, reads = 0;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++)
        reads |= input_reads(plan, inputs[i]);
    return reads;
}

static gboolean
has_key_of_reading(const TlPlan *plan)
{
    const TlMapping *mapping = plan->mapping;
    guint reads = mapping->target != NULL ? term_reads(plan, mapping->target) & (POINT | OTHER) : 0;
    if (!plan->key_marked && !plan->writes_back)
        return (reads & OTHER) == 0;
    for (guint i = 0; i < mapping->count; i++) {
        const TlMapped *value = &mapping->values[i];
        /* A time that has been formatted may no longer tell readings apart. */
        if (plan->writes_back ? i % TL_ENTRY_WIDTH != TL_ENTRY_VALUE : value->column.key)
            reads |=
                term_reads(plan, &value->term) & (value->term.program != NULL ? POINT | OTHER : POINT | TIME | OTHER);
    }
    return reads == (POINT | TIME);
}

static gboolean
drops_by_value(const TlPlan *plan, const TlStep *step)
{
    if (step->kind == TL_STEP_FILTER)
        return (term_reads(plan, &step->term) & OTHER) != 0;
    if (step->kind != TL_STEP_LOOKUP || step->lookup.on_miss != TL_MISS_DROP)
        return FALSE;
    for (guint i = 0; i < step->lookup.table->key_count; i++)
        if ((term_reads(plan, &step->lookup.key_values[i]) & OTHER) != 0)
            return TRUE;
    return FALSE;
}

/* How the task would differ from a run, or NULL, and where it says so. */
static const char *
find_difference(const TlPlan *plan, const TlConfig *config, const char **path)
{
    g_autoptr(TlProblems) reported_elsewhere = tl_problems_new();
    TlDestination destination;
    if (plan->source->read != TL_READ_RAW || tl_task_kind(plan) != TL_TASK_DIRECT || plan->output->every_reading ||
        !tl_sink_resolve(plan, config, &destination, reported_elsewhere))
        return NULL;
    *path = "output";
    if (!destination.rewritable ||
        (destination.endpoint->type == TL_ENDPOINT_POSTGRES && destination.mode != TL_MODE_REPLACE))
        return "only a topic with a key, or a table under \"replace\", lets the later take the place of the earlier";
    *path = "mapping";
    if (!has_key_of_reading(plan))
        return "the rows are not told apart by just [PointName] and [Timestamp], so the order of arrival would decide";
    for (guint i = 0; i < plan->step_count; i++) {
        *path = plan->steps[i].path;
        if (drops_by_value(plan, &plan->steps[i]))
            return "this step could drop the later, and the earlier one's row would stay";
    }
    return NULL;
}

void
tl_raw_order_admit(const TlPlan *plan, const TlConfig *config, TlProblems *problems)
{
    const char *path = NULL;
    const char *difference = find_difference(plan, config, &path);
    if (difference != NULL)
        tl_problem(problems, path,
                   "`run` sorts a \"raw\" read by time and keeps the later of two readings with one tag and time, but "
                   "the cluster writes each as it comes, and %s. To accept that, set \"every_reading\": true in "
                   "\"output\"; otherwise use a \"pattern\" or a \"schedule\"",
                   difference);
}
