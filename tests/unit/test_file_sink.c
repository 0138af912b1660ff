#include <unistd.h>

#include "common/base/error.h"
#include "common/sink/file_sink.h"
#include "common/sink/spool.h"
#include "tests/unit/suite.h"

static const TlColumn column = {.name = "n", .type = TL_INT64};
static const TlSchema schema = {&column, .count = 1};

/* Claims the run's one shard, checks its checkpoint, and stages a row. */
static TlSink *
start_run(const TlSinkOptions *options, const char *expected, gint64 number)
{
    TlSink *sink = tl_file_sink_open(options, NULL);
    g_autoptr(GBytes) checkpoint = NULL;
    ck_assert(sink->ops->claim(sink, 0, &checkpoint, NULL));
    ck_assert_pstr_eq(checkpoint != NULL ? g_bytes_get_data(checkpoint, NULL) : NULL, expected);
    TlValue cell = tl_int64(number);
    TlRows rows = {&schema, 1, .cells = (TlValue *[]){&cell}};
    ck_assert(tl_sink_write(sink, &(TlWrite){options->plan, .rows = &rows}, NULL, NULL));
    return sink;
}

static gboolean
end_run(TlSink *sink, const char *checkpoint, GError **error)
{
    g_autoptr(TlSink) owned = sink;
    g_autoptr(GBytes) bytes = g_bytes_new(checkpoint, strlen(checkpoint) + 1);
    return owned->ops->commit(owned, &(TlCheckpoint){0, bytes}, 1, error);
}

START_TEST(a_scheduled_run_appends_once_though_its_old_owner_wakes)
{
    g_autofree char *root = g_dir_make_tmp("tagloom-sink-XXXXXX", NULL);
    g_autoptr(json_t) settings = json_pack("{ss}", "root", root);
    TlOutputSpec output = {.csv = TL_CSV_STYLE_DEFAULT};
    const TlPlan plan = {&(TlBundle){0}, "task", .output = &output, .schema = &schema, .target = "rows"};
    const TlSinkOptions options = {
        .plan = &plan,
        .config = &(TlConfig){.cluster = "cluster"},
        .destination = {&(TlEndpoint){"out", TL_ENDPOINT_FILES, settings}, TL_FORMAT_CSV, .mode = TL_MODE_APPEND},
        .incarnation = "1",
        .scheduled = TRUE,
    };
    ck_assert(end_run(start_run(&options, NULL, 1), "first", NULL));
    TlSink *frozen = start_run(&options, "first", 2);
    ck_assert(end_run(start_run(&options, "first", 2), "second", NULL));
    g_autoptr(GError) error = NULL;
    ck_assert(!end_run(frozen, "second", &error) && error->code == TL_ERROR_TRANSIENT);
    ck_assert(end_run(start_run(&options, "second", 3), "third", NULL));

    g_autofree char *file = g_build_filename(root, "rows.csv", NULL), *text = NULL;
    g_autofree char *state = g_build_filename(root, ".tagloom", NULL);
    ck_assert(g_file_get_contents(file, &text, NULL, NULL));
    ck_assert_str_eq(text, "n\n1\n2\n3\n");
    ck_assert(tl_file_sink_forget(&options, NULL));
    ck_assert(unlink(file) == 0 && rmdir(state) == 0 && rmdir(root) == 0);
}
END_TEST

START_TEST(a_large_output_is_whole_though_its_pages_are_released)
{
    enum {
        PIECE = 1 << 20,
        PIECES = 100
    };
    TlScratch *scratch = tl_scratch_new(g_get_tmp_dir());
    TlSpool *spool = tl_spool_new_output(scratch);
    g_autofree char *piece = g_malloc(PIECE);
    for (int i = 0; i < PIECES; i++)
        ck_assert(tl_spool_write(spool, memset(piece, i, PIECE), PIECE, NULL));
    g_autoptr(GBytes) written = tl_spool_map(spool, NULL);
    ck_assert_uint_eq(g_bytes_get_size(written), (size_t)PIECES * PIECE);
    for (int i = 0; i < PIECES; i++)
        ck_assert(memcmp(tl_bytes_text(written).data + (size_t)i * PIECE, memset(piece, i, PIECE), PIECE) == 0);
    tl_spool_free(spool);
    tl_scratch_free(scratch);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("file_sink");
    TCase *tests = tcase_create("file_sink");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, a_scheduled_run_appends_once_though_its_old_owner_wakes);
    tcase_add_test(tests, a_large_output_is_whole_though_its_pages_are_released);
    suite_add_tcase(suite, tests);
    return suite;
}
