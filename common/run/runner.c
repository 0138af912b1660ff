#include "common/run/runner.h"

#include "common/run/outlet.h"

#define TELL_EVERY (200 * TL_MILLISECOND)

static gboolean
deliver_reject(void *user, void *data, GError **error G_GNUC_UNUSED)
{
    TlRunner *runner = user;
    runner->rejects.add(runner->rejects.user, data);
    g_free(data);
    return TRUE;
}

static void
discard_reject(void *user G_GNUC_UNUSED, void *data)
{
    g_free(data);
}

static const char *
place_text(char **room, const void *text, size_t size)
{
    char *start = *room;
    if (size > 0)
        *room = mempcpy(start, text, size);
    return start;
}

/* Sends a copy, in one block, so that it takes its turn. */
static void
send_reject(void *user, const TlReject *reject)
{
    TlHand *hand = user;
    size_t sizes[] = {strlen(reject->reason) + 1, strlen(reject->message) + 1, strlen(reject->place) + 1};
    size_t bytes = sizeof(TlReject) + sizes[0] + sizes[1] + sizes[2] + reject->original.length;
    TlReject *copy = g_malloc(bytes);
    char *room = (char *)(copy + 1);
    copy->reason = place_text(&room, reject->reason, sizes[0]);
    copy->message = place_text(&room, reject->message, sizes[1]);
    copy->place = place_text(&room, reject->place, sizes[2]);
    copy->original =
        (TlText){place_text(&room, reject->original.data, reject->original.length), reject->original.length};
    tl_lane_send(hand->lane, (TlParcel){deliver_reject, discard_reject, hand->runner, copy, bytes});
}

TlHand *
tl_runner_hand(TlRunner *runner, TlLane *lane)
{
    TlHand *hand = &runner->hands[tl_lane_number(lane)];
    hand->runner = runner;
    hand->lane = lane;
    hand->receiver = (TlReceiver){tl_run_outlet_take, hand, {send_reject, hand}};
    return hand;
}

TlEvaluator *
tl_hand_evaluator(TlHand *hand)
{
    if (hand->evaluator == NULL)
        hand->evaluator = tl_evaluator_new(hand->runner->plan);
    return hand->evaluator;
}

guint
tl_runner_evaluators(const TlRunner *runner)
{
    return runner->plan->sequential != NULL || runner->options->rows != NULL ? 1 : runner->threads;
}

void
tl_runner_tell(TlRunner *runner, double share)
{
    TlTime now = g_get_monotonic_time();
    if (runner->options->progress == NULL || now - MAX(runner->last_told, runner->started) < TELL_EVERY)
        return;
    runner->last_told = now;
    runner->progress.share = share;
    runner->progress.rejects = runner->result->rejects;
    runner->options->progress(runner->options->user, &runner->progress);
}

typedef struct {
    TlRunner *runner;
    void (*prepare)(void *user, TlHand *hand, TlDecodeTo *to);
    void *user;
    GMutex lock;
    gboolean stopped_early;
    guint pieces; /* How many have been asked for. */
} Reading;

static gboolean
has_read_enough(Reading *reading)
{
    const TlRunOptions *options = reading->runner->options;
    guint asked = reading->pieces++;
    if (options->enough_pieces > 0 && asked >= options->enough_pieces && g_atomic_int_get(&reading->runner->found))
        return TRUE;
    return options->read_for > 0 && asked > 0 && g_get_monotonic_time() - reading->runner->started > options->read_for;
}

static gboolean
take_piece(void *user, TlLane *lane, gint64 *piece, GError **error)
{
    Reading *reading = user;
    TlRunner *runner = reading->runner;
    TlHand *hand = tl_runner_hand(runner, lane);
    if (hand->reader == NULL) {
        TlDecodeTo to = {.rejects = hand->receiver.rejects};
        reading->prepare(reading->user, hand, &to);
        hand->reader = tl_source_reader_new(runner->options->source, &to);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->lock);
    *piece = -1;
    if (has_read_enough(reading))
        reading->stopped_early = TRUE;
    else if (!tl_source_reader_take(hand->reader, piece, error))
        return FALSE;
    hand->share_read = tl_source_progress(runner->options->source);
    return TRUE;
}

static gboolean
decode_piece(void *user, TlLane *lane, gint64 piece G_GNUC_UNUSED, GError **error)
{
    TlHand *hand = tl_runner_hand(((Reading *)user)->runner, lane);
    return tl_source_reader_decode(hand->reader, error) && tl_run_outlet_end_job(hand);
}

static void
tell_of_piece(void *user, gint64 piece G_GNUC_UNUSED)
{
    TlRunner *runner = ((Reading *)user)->runner;
    tl_runner_tell(runner, tl_source_progress(runner->options->source));
}

static void
close_reader(TlHand *hand, TlDecodeCounts *total)
{
    if (hand->reader == NULL)
        return;
    tl_decode_counts_add(total, tl_source_reader_take_counts(hand->reader));
    g_clear_pointer(&hand->reader, tl_source_reader_free);
}

gboolean
tl_runner_read(TlRunner *runner, guint threads, void (*prepare)(void *user, TlHand *hand, TlDecodeTo *to), void *user,
               GError **error)
{
    Reading reading = {.runner = runner, .prepare = prepare, .user = user};
    g_mutex_init(&reading.lock);
    TlPipeline pipeline = {threads, runner->options->cancel, &reading, 0, take_piece, decode_piece, tell_of_piece};
    gboolean done = tl_pipeline_run(&pipeline, error);
    for (guint i = 0; i < threads; i++)
        close_reader(&runner->hands[i], &runner->result->input);
    g_mutex_clear(&reading.lock);
    runner->result->sampled = (reading.stopped_early || !done) && tl_source_progress(runner->options->source) < 1;
    return done;
}

typedef struct {
    TlRunner *runner;
    const TlRowJobs *jobs;
} Writing;

static gboolean
write_job(void *user, TlLane *lane, gint64 job, GError **error)
{
    Writing *writing = user;
    TlHand *hand = tl_runner_hand(writing->runner, lane);
    return writing->jobs->work(writing->jobs->user, hand, job, error) && tl_run_outlet_end_job(hand);
}

static void
tell_of_job(void *user, gint64 job)
{
    const TlRowJobs *jobs = ((Writing *)user)->jobs;
    double done = (double)(job + 1) / (double)jobs->count;
    tl_runner_tell(((Writing *)user)->runner, jobs->progress_from + (jobs->progress_to - jobs->progress_from) * done);
}

gboolean
tl_runner_write(TlRunner *runner, const TlRowJobs *jobs, GError **error)
{
    Writing writing = {runner, jobs};
    TlPipeline pipeline = {
        tl_runner_evaluators(runner), runner->options->cancel, &writing, jobs->count, NULL, write_job, tell_of_job};
    runner->progress.writing = TRUE;
    return tl_pipeline_run(&pipeline, error);
}
