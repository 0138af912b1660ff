#include "common/base/error.h"
#include "common/run/pipeline.h"
#include "tests/unit/suite.h"

enum {
    JOBS = 300
};

typedef struct {
    GString *log;
    gint taken, cancel;
    gint64 fail_work_at, fail_delivery_at, cancel_at;
} Work;

static gboolean
deliver(void *user, void *data, GError **error)
{
    Work *work = user;
    g_autofree gint64 *job = data;
    if (*job == work->fail_delivery_at)
        return tl_fail(error, TL_ERROR_FATAL, "delivery failed");
    g_string_append_printf(work->log, "%d ", (int)*job);
    return TRUE;
}

static void
discard(void *user G_GNUC_UNUSED, void *data)
{
    g_free(data);
}

static gboolean
take(void *user, TlLane *lane G_GNUC_UNUSED, gint64 *job, GError **error G_GNUC_UNUSED)
{
    *job = g_atomic_int_add(&((Work *)user)->taken, 1);
    *job = *job < JOBS ? *job : -1;
    return TRUE;
}

/* Jobs send from none to six parcels, some so heavy that their thread must wait for its turn. */
static gboolean
do_job(void *user, TlLane *lane, gint64 job, GError **error)
{
    Work *work = user;
    if (job == work->fail_work_at)
        return tl_fail(error, TL_ERROR_FATAL, "work failed");
    if (job == work->cancel_at)
        g_atomic_int_set(&work->cancel, TRUE);
    for (gint64 i = 0; i < job % 7; i++) {
        g_thread_yield();
        if (!tl_lane_send(lane,
                          (TlParcel){deliver, discard, work, g_memdup2(&job, sizeof job), (size_t)(job % 5) << 21}))
            return FALSE;
    }
    return TRUE;
}

static void
note_end(void *user, gint64 job)
{
    g_string_append_printf(((Work *)user)->log, "end %d\n", (int)job);
}

static char *
run(Work work, guint threads, gboolean counted, GError **error)
{
    work.log = g_string_new(NULL);
    TlPipeline pipeline = {threads, &work.cancel, &work, JOBS, counted ? NULL : take, do_job, note_end};
    gboolean done = tl_pipeline_run(&pipeline, error);
    ck_assert(done == (error == NULL));
    return g_string_free(work.log, FALSE);
}

START_TEST(any_number_of_threads_delivers_as_one_does)
{
    Work sound = {.fail_work_at = -1, .fail_delivery_at = -1, .cancel_at = -1};
    g_autofree char *alone = run(sound, 1, TRUE, NULL);
    ck_assert(g_str_has_prefix(alone, "end 0\n1 end 1\n2 2 end 2\n") && g_str_has_suffix(alone, "end 299\n"));
    for (guint threads = 2; threads <= 9; threads++) {
        g_autofree char *together = run(sound, threads, threads % 2, NULL);
        ck_assert(g_str_equal(together, alone));
    }
}
END_TEST

START_TEST(a_failure_stops_every_thread_and_nothing_later_is_delivered)
{
    static const char *const causes[] = {"work failed", "delivery failed", "the run was stopped before it finished"};
    Work work = {
        .fail_work_at = _i == 0 ? 100 : -1, .fail_delivery_at = _i == 1 ? 100 : -1, .cancel_at = _i == 2 ? 100 : -1};
    g_autoptr(GError) error = NULL;
    g_autofree char *log = run(work, 4, FALSE, &error);
    ck_assert_str_eq(error->message, causes[_i]);
    ck_assert_ptr_nonnull(strstr(log, "end 80\n"));
    ck_assert_ptr_null(strstr(log, "100 "));
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("pipeline");
    TCase *tests = tcase_create("pipeline");
    tcase_add_test(tests, any_number_of_threads_delivers_as_one_does);
    tcase_add_loop_test(tests, a_failure_stops_every_thread_and_nothing_later_is_delivered, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
