#include "worker/run_round.h"

#include "common/base/error.h"
#include "common/base/time_text.h"
#include "common/plan/selection.h"
#include "common/run/run.h"
#include "common/sink/topic_sink.h"
#include "worker/outlet.h"
#include "worker/run_window.h"

/* The longest that brokers allow by default. Every owner has one transactional id, so the next need not wait for it. */
enum {
    TRANSACTION_TIMEOUT_MS = 15 * 60 * 1000
};

/* A sink, with all that it borrows. It must not move. */
typedef struct {
    TlSink *sink;
    TlSinkOptions options;
    TlFence fence;
    char *checkpoint_topic, *transactional_id;
} Output;

struct TlRound {
    TlLoop *loop;
    TlPlan *plan; /* Compiled for this run, whose start its tokens and relative times tell. */
    gboolean replays;
    TlJob job;
    TlRunMark mark;
    Output output;
    TlOutlet *outlet;
    GThread *thread;
    gint cancel, finished; /* Atomic. */

    /* The thread's, until it has finished. */
    TlRunWindow window;
    TlTime oldest_new;
    gint64 late_readings;
    TlRunResult *result;
    GError *error;
};

static gint64
no_offset(void *user G_GNUC_UNUSED, guint shard G_GNUC_UNUSED)
{
    return 0;
}

static void
close_output(Output *output)
{
    g_clear_pointer(&output->sink, tl_sink_free);
    g_free(output->checkpoint_topic);
    g_free(output->transactional_id);
}

static gboolean
open_output(Output *output, TlLoop *loop, const TlPlan *plan, TlMode mode, TlRunMark *mark, GError **error)
{
    output->checkpoint_topic = tl_running_name(loop->running, TL_CHECKPOINT_TOPIC);
    output->transactional_id = tl_running_name(loop->running, "run");
    output->fence = (TlFence){.member = tl_kafka_group_client(loop->group),
                              .topic = loop->topic,
                              .offset = no_offset,
                              .checkpoint_topic = output->checkpoint_topic,
                              .producer = tl_loop_producer_options(loop)};
    output->fence.producer.transactional_id = output->transactional_id;
    output->fence.producer.transaction_timeout_ms = TRANSACTION_TIMEOUT_MS;
    TlEndpointType type = loop->destination.endpoint->type;
    gboolean to_files = type != TL_ENDPOINT_POSTGRES && type != TL_ENDPOINT_KAFKA;
    output->options = (TlSinkOptions){.plan = plan,
                                      .config = loop->host->config,
                                      .destination = loop->destination,
                                      .incarnation = loop->running->first->incarnation,
                                      .fence = &output->fence,
                                      .scheduled = plan->source->poll == 0 || !to_files,
                                      .confined = TRUE};
    if (mode != TL_MODE_DEFAULT)
        output->options.destination.mode = mode;
    g_autoptr(GBytes) checkpoint = NULL;
    return (output->sink = tl_sink_open(&output->options, error)) != NULL &&
           output->sink->ops->claim(output->sink, 0, &checkpoint, error) && tl_run_mark_decode(checkpoint, mark, error);
}

gboolean
tl_round_claim(TlLoop *loop, TlRunMark *mark, GError **error)
{
    Output output = {0};
    gboolean claimed = open_output(&output, loop, loop->plan, TL_MODE_DEFAULT, mark, error);
    close_output(&output);
    return claimed;
}

static TlSource *
open_source(const TlLoop *loop, const TlPlan *plan, const char *cursor, GError **error)
{
    const TlConfig *config = loop->host->config;
    TlSourceOptions options = {.config = config,
                               .cursor = cursor,
                               .follows = plan->source->poll > 0,
                               .roots = (const char *const *)config->roots};
    return tl_source_open(plan, &options, error);
}

static void
ignore_reject(void *user G_GNUC_UNUSED, const TlReject *reject G_GNUC_UNUSED)
{
}

/* Looks through what followed files have gained since the last run. */
typedef struct {
    TlRound *round;
    TlNames *points;   /* The tags, where the task has no pattern to number them. */
    TlTime written_to; /* Rows before this cannot be changed. */
} Survey;

static void
reject_late(const Survey *survey, const TlReading *reading)
{
    TlRound *round = survey->round;
    const TlNames *tags = round->plan->matches != NULL ? round->plan->matches->tags : survey->points;
    g_autofree char *time = tl_time_to_string(reading->time);
    g_autofree char *place = g_strdup_printf("%s at %s", tl_names_get(tags, reading->tag).data, time);
    char buffer[TL_VALUE_TEXT_MAX];
    TlReject reject = {"late",
                       "this reading came after the rows of its time were written, and the output cannot rewrite them; "
                       "it counts toward later rows. Raise \"lateness\", or write to a keyed table under \"replace\"",
                       place, tl_is_null(reading->value) ? tl_text("") : tl_value_show(reading->value, buffer)};
    TlRejects rejects = tl_outlet_rejects(round->outlet);
    rejects.add(rejects.user, &reject);
    round->late_readings++;
}

static void
note_new_readings(void *user, const TlReading *readings, size_t count)
{
    const Survey *survey = user;
    for (size_t i = 0; i < count; i++) {
        survey->round->oldest_new = MIN(survey->round->oldest_new, readings[i].time);
        if (readings[i].time < survey->written_to)
            reject_late(survey, &readings[i]);
    }
}

gboolean
tl_round_has_input(TlLoop *loop, const TlRunMark *mark, gboolean *found, GError **error)
{
    g_autoptr(TlSource) source = open_source(loop, loop->plan, mark->cursor, error);
    if (source == NULL)
        return FALSE;
    g_autoptr(TlNames) none = tl_names_new(FALSE);
    TlDecodeTo never_used = {.tags = none, .readings = note_new_readings, .rejects = {ignore_reject, NULL}};
    g_autoptr(TlSourceReader) reader = tl_source_reader_new(source, &never_used);
    gint64 piece = -1;
    gboolean taken = tl_source_reader_take(reader, &piece, error);
    *found = piece >= 0;
    return taken;
}

static guint32
number_point(void *user, TlText tag)
{
    Survey *survey = user;
    return tl_selection_takes(survey->round->plan->source->points, tag) ? tl_names_add(survey->points, tag) : TL_NONE;
}

static gboolean
survey_new_input(TlRound *round, GError **error)
{
    const TlPlan *plan = round->plan;
    if (plan->source->poll == 0 || round->mark.covered == TL_TIME_MIN || !tl_read_takes_readings(plan->source->read))
        return TRUE;
    g_autoptr(TlSource) source = open_source(round->loop, plan, round->mark.cursor, error);
    if (source == NULL)
        return FALSE;
    g_autoptr(TlNames) points = tl_names_new(FALSE);
    gboolean rewrites = tl_run_rewrites(plan, &round->output.options.destination);
    Survey survey = {round, points, rewrites ? TL_TIME_MIN : round->mark.covered};
    TlDecodeTo to = {.tags = plan->matches != NULL ? plan->matches->tags : points,
                     .readings = note_new_readings,
                     .user = &survey,
                     .rejects = {ignore_reject, NULL},
                     .unknown_tag = plan->matches != NULL ? NULL : number_point};
    g_autoptr(TlSourceReader) reader = tl_source_reader_new(source, &to);
    for (gint64 piece = 0; piece >= 0 && !g_atomic_int_get(&round->cancel);)
        if (!tl_source_reader_take(reader, &piece, error) || (piece >= 0 && !tl_source_reader_decode(reader, error)))
            return FALSE;
    return TRUE;
}

/* A source ends where it did when it was opened. Files are opened before the survey, so that it sees all that the run
 * will; any other source after the window is chosen, since some apply that themselves. */
static TlSource *
choose_input(TlRound *round, GError **error)
{
    TlPlan *plan = round->plan;
    const TlDestination *destination = &round->output.options.destination;
    if (round->replays) {
        round->window = tl_run_window_replay(plan, destination, &round->job, &round->mark);
        return open_source(round->loop, plan, NULL, error);
    }
    g_autoptr(TlSource) files = NULL;
    const char *cursor = tl_run_reads_only_new(plan) ? round->mark.cursor : NULL;
    if (plan->source->poll > 0 &&
        ((files = open_source(round->loop, plan, cursor, error)) == NULL || !survey_new_input(round, error)))
        return NULL;
    round->window = tl_run_window_next(plan, destination, round->oldest_new, &round->mark);
    return files != NULL ? g_steal_pointer(&files) : open_source(round->loop, plan, NULL, error);
}

static gboolean
write_rows(TlRound *round, GError **error)
{
    const TlPlan *plan = round->plan;
    g_autoptr(TlSource) source = choose_input(round, error);
    if (source == NULL)
        return FALSE;
    /* A round that reads only what is new knows nothing of the other rows of its time. */
    round->output.options.window = tl_run_reads_only_new(plan) ? (TlWindow){0, 0} : round->window.swept;
    TlRunOptions options = {
        .plan = plan,
        .config = round->loop->host->config,
        .source = source,
        .window = round->window.rows,
        .clock = round->window.clock,
        .sink_options = &round->output.options,
        .sink = round->output.sink,
        .target = round->job.into,
        .rejects = tl_outlet_rejects(round->outlet),
        .cancel = &round->cancel,
        .may_use_none = !round->replays && tl_run_may_use_none(plan, &round->output.options.destination),
    };
    if (!tl_run(&options, round->result, error))
        return FALSE;
    if (round->replays)
        return TRUE;
    tl_run_window_done(plan, &round->output.options.destination, &round->window, round->result->newest, &round->mark);
    if (plan->source->poll > 0) {
        g_free(round->mark.cursor);
        round->mark.cursor = tl_source_cursor(source);
    }
    return TRUE;
}

static void *
work(void *data)
{
    TlRound *round = data;
    write_rows(round, &round->error);
    g_atomic_int_set(&round->finished, TRUE);
    tl_loop_wake(round->loop);
    return NULL;
}

static TlPlan *
compile_now(const TlPlan *applied, TlTime now, GError **error)
{
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) bundle = tl_bundle_restore(applied->bundle->task, applied->bundle->files, now);
    g_autoptr(TlPlan) plan = tl_plan_compile(bundle, problems);
    return tl_problems_pass(problems, error) ? g_steal_pointer(&plan) : NULL;
}

TlRound *
tl_round_start(TlLoop *loop, const TlRunMark *next, const TlJob *replay, GError **error)
{
    g_autoptr(TlRound) round = g_new(TlRound, 1);
    *round = (TlRound){.loop = loop,
                       .replays = replay != NULL,
                       .mark = tl_run_mark_copy(next),
                       .outlet = tl_outlet_new(loop, NULL),
                       .oldest_new = TL_TIME_MAX,
                       .result = tl_run_result_new()};
    if ((round->plan = compile_now(loop->plan, next->started, error)) == NULL)
        return NULL;
    if (replay != NULL) {
        round->job = *replay;
        if (replay->mode == TL_MODE_DEFAULT && loop->destination.endpoint->type == TL_ENDPOINT_POSTGRES &&
            loop->plan->keyed)
            round->job.mode = TL_MODE_REPLACE;
        if (replay->into != NULL)
            round->plan->target = replay->into;
    }
    g_auto(TlRunMark) committed = {0};
    if (!open_output(&round->output, loop, round->plan, round->job.mode, &committed, error))
        return NULL;
    if (committed.number != next->number - 1) {
        tl_fail(error, TL_ERROR_TRANSIENT, "another worker has run the task meanwhile");
        return NULL;
    }
    round->thread = g_thread_new("round", work, round);
    return g_steal_pointer(&round);
}

void
tl_round_free(TlRound *round)
{
    if (round == NULL)
        return;
    g_atomic_int_set(&round->cancel, TRUE);
    if (round->thread != NULL)
        g_thread_join(round->thread);
    close_output(&round->output);
    tl_outlet_free(round->outlet);
    tl_run_result_free(round->result);
    g_clear_pointer(&round->plan, tl_plan_free);
    tl_run_mark_clear(&round->mark);
    g_clear_error(&round->error);
    g_free(round);
}

gboolean
tl_round_finished(TlRound *round)
{
    return g_atomic_int_get(&round->finished);
}

static void
add_to_tally(TlRound *round)
{
    TlTally *tally = tl_running_lock(round->loop->running);
    tl_tally_input(tally, round->result->input);
    tally->rows += round->mark.rows;
    tl_outlet_count(round->outlet, tally);
    tl_running_unlock(round->loop->running, TRUE);
}

gboolean
tl_round_commit(TlRound *round, TlRunMark *mark, TlWindow *rows, GError **error)
{
    /* The rejects of a run that failed may tell why. */
    if (!tl_outlet_flush(round->outlet, error))
        return FALSE;
    if (round->error != NULL) {
        g_propagate_error(error, g_steal_pointer(&round->error));
        return FALSE;
    }
    gint64 began = g_get_monotonic_time();
    round->mark.ended = g_get_real_time();
    round->mark.rows = (gint64)round->result->output->rows;
    round->mark.rejects = (gint64)round->result->rejects + round->late_readings;
    g_autoptr(GBytes) bytes = tl_run_mark_encode(&round->mark);
    if (!round->output.sink->ops->commit(round->output.sink, &(TlCheckpoint){0, bytes}, 1, error))
        return FALSE;
    tl_loop_committed(round->loop, began);
    add_to_tally(round);
    tl_run_mark_clear(mark);
    *mark = tl_run_mark_copy(&round->mark);
    *rows = round->window.rows;
    return TRUE;
}
