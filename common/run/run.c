#include "common/run/run.h"

#include <sched.h>

#include "common/base/error.h"
#include "common/run/match_rows.h"
#include "common/run/outlet.h"
#include "common/run/point_rows.h"

enum {
    THREADS_MAX = 256
};

static void
count_reject(void *user, const TlReject *reject)
{
    TlRunner *runner = user;
    guint64 *count = g_tree_lookup(runner->result->rejects_by_reason, reject->reason);
    if (count == NULL)
        g_tree_insert(runner->result->rejects_by_reason, g_strdup(reject->reason), count = g_new0(guint64, 1));
    ++*count;
    runner->result->rejects++;
    if (runner->first_reject == NULL)
        runner->first_reject = g_strdup_printf("%s: %s", reject->place, reject->message);
    if (runner->options->rejects.add != NULL)
        runner->options->rejects.add(runner->options->rejects.user, reject);
}

static gboolean
choose_threads(guint asked, guint *threads, GError **error)
{
    const char *text = g_getenv("TAGLOOM_THREADS");
    guint64 count = asked;
    cpu_set_t cores;
    if (count == 0 && text != NULL && *text != '\0' &&
        !g_ascii_string_to_unsigned(text, 10, 1, THREADS_MAX, &count, NULL))
        return tl_fail(error, TL_ERROR_INVALID, "TAGLOOM_THREADS is \"%s\"; give a number from 1 to %d", text,
                       THREADS_MAX);
    if (count == 0)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (guint)CPU_COUNT(&cores) : g_get_num_processors();
    *threads = (guint)MIN(count, THREADS_MAX);
    return TRUE;
}

static gboolean
evaluate_records(void *user, const TlRows *records, const TlOrigins *origins, GError **error)
{
    TlHand *hand = user;
    g_atomic_int_set(&hand->runner->found, TRUE);
    return tl_evaluate_records(tl_hand_evaluator(hand), records, origins, &hand->receiver, error);
}

static void
prepare_for_records(void *user G_GNUC_UNUSED, TlHand *hand, TlDecodeTo *to)
{
    to->records = evaluate_records;
    to->user = hand;
}

static gboolean
run_records(TlRunner *runner, GError **error)
{
    runner->progress.writing = TRUE;
    return tl_run_outlet_open(runner->outlet, error) &&
           tl_runner_read(runner, tl_runner_evaluators(runner), prepare_for_records, NULL, error);
}

static gboolean
give_held_back_rows(void *user G_GNUC_UNUSED, TlHand *hand, gint64 job G_GNUC_UNUSED, GError **error)
{
    return tl_evaluate_finish(tl_hand_evaluator(hand), &hand->receiver, error);
}

static gboolean
run_phases(TlRunner *runner, GError **error)
{
    const TlPlan *plan = runner->plan;
    gboolean done = plan->matches != NULL                        ? tl_run_matches(runner, error)
                    : tl_read_takes_readings(plan->source->read) ? tl_run_points(runner, error)
                                                                 : run_records(runner, error);
    if (done && plan->sequential != NULL)
        done = tl_runner_write(runner, &(TlRowJobs){1, give_held_back_rows, NULL, 1, 1}, error);
    return done && tl_run_outlet_finish(runner->outlet, error);
}

gboolean
tl_run(const TlRunOptions *options, TlRunResult *result, GError **error)
{
    TlRunner runner = {.options = options, .plan = options->plan, .result = result, .started = g_get_monotonic_time()};
    if (!choose_threads(options->threads, &runner.threads, error))
        return FALSE;
    runner.rejects = (TlRejects){count_reject, &runner};
    runner.hands = g_new0(TlHand, runner.threads);
    runner.outlet = tl_run_outlet_new(&runner);

    GError *failure = NULL;
    gboolean done = run_phases(&runner, &failure);
    g_assert(done || failure != NULL || options->rows != NULL);
    for (TlHand *hand = runner.hands; hand < runner.hands + runner.threads; hand++) {
        if (hand->evaluator != NULL)
            tl_evaluator_take_counts(hand->evaluator, result->output);
        g_clear_pointer(&hand->evaluator, tl_evaluator_free);
    }
    result->output->rows -= MIN(tl_run_outlet_refused(runner.outlet), result->output->rows);
    tl_run_outlet_free(runner.outlet);
    g_free(runner.hands);
    g_free(runner.first_reject);
    if (failure != NULL)
        g_propagate_error(error, failure);
    return failure == NULL;
}
