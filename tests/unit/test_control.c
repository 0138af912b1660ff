#include "common/protocol/bundle_codec.h"
#include "common/protocol/control.h"
#include "tests/unit/suite.h"

static const char record_text[] =
    "{\"format\":1,\"name\":\"north/pumps 1\",\"incarnation\":\"0a1b\",\"kind\":0,\"shards\":8,\"topic\":\"readings\","
    "\"history_ends\":[5,9007199254740993],\"revision\":4,\"collection\":\"edge\",\"paused\":true,"
    "\"versions\":[{\"applied\":17,\"digest\":\"d\",\"chunks\":2}],"
    "\"jobs\":[{\"replay\":true,\"version\":0,\"from\":-1,\"to\":2,\"mode\":2,\"into\":\"t\"}],\"triggers\":3,"
    "\"gap_revision\":2}";

START_TEST(a_record_of_the_first_format_is_read_and_written_back_the_same)
{
    g_autoptr(TlTaskRecord) record = tl_task_record_decode(tl_text(record_text), NULL);
    ck_assert_int_eq(g_array_index(record->history_ends, gint64, 1), 9007199254740993);
    ck_assert_int_eq(g_array_index(record->jobs, TlJob, 0).mode, TL_MODE_INSERT);
    g_autoptr(GBytes) bytes = tl_task_record_encode(record);
    ck_assert_uint_eq(g_bytes_get_size(bytes), strlen(record_text));
    ck_assert_mem_eq(g_bytes_get_data(bytes, NULL), record_text, strlen(record_text));
    g_autofree char *topic = tl_task_name("plant", record, TL_WORK_TOPIC);
    ck_assert_str_eq(topic, "plant.north-pumps-1.0a1b.work");
}
END_TEST

START_TEST(a_record_of_a_newer_format_asks_for_an_upgrade)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(tl_task_record_decode(tl_text("{\"format\": 2}"), &error));
    ck_assert_ptr_nonnull(strstr(error->message, "upgrade"));
}
END_TEST

static TlBundle *
make_bundle(size_t noise)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint8 *data = g_malloc(noise);
    for (size_t i = 0; i < noise; i++)
        data[i] = (guint8)g_rand_int(random);
    g_autoptr(json_t) task = json_pack("{s:s, s:{s:s}}", "name", "$${a} ${b}", "parameters", "c", "${d}");
    TlBundle *bundle = tl_bundle_restore(task, NULL, 5);
    g_hash_table_insert(bundle->files, g_strdup("noise.csv"), g_bytes_new_take(data, noise));
    g_hash_table_insert(bundle->files, g_strdup("empty.csv"), g_bytes_new(NULL, 0));
    return bundle;
}

START_TEST(a_large_version_travels_in_chunks_and_needs_them_all)
{
    g_autoptr(TlBundle) bundle = make_bundle(1500 * 1000);
    g_autoptr(GBytes) placement = g_bytes_new_static("placed", 6);
    g_autoptr(GPtrArray) chunks = tl_bundle_pack(bundle, placement);
    ck_assert_uint_eq(chunks->len, 3);

    g_autoptr(GBytes) placed = NULL;
    g_autoptr(TlBundle) copy = tl_bundle_unpack(chunks, 5, &placed, NULL);
    ck_assert(g_bytes_equal(placed, placement) && json_equal(copy->task, bundle->task));
    ck_assert(
        g_bytes_equal(g_hash_table_lookup(copy->files, "noise.csv"), g_hash_table_lookup(bundle->files, "noise.csv")));
    g_autofree char *digest = tl_bundle_digest(bundle), *digest_of_copy = tl_bundle_digest(copy);
    ck_assert_str_eq(digest, digest_of_copy);

    g_ptr_array_set_size(chunks, 2);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(tl_bundle_unpack(chunks, 5, &placed, &error));
    ck_assert_ptr_nonnull(strstr(error->message, "damaged"));
}
END_TEST

START_TEST(a_quoted_task_is_not_filled_in_twice)
{
    g_autoptr(TlBundle) bundle = make_bundle(1);
    g_autoptr(json_t) quoted = tl_bundle_quote_task(bundle);
    g_autoptr(TlProblems) problems = tl_problems_new();
    g_autoptr(TlBundle) again = tl_bundle_new(quoted, bundle->files, NULL, 5, problems);
    ck_assert(again != NULL && json_equal(again->task, bundle->task));
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("control");
    TCase *tests = tcase_create("control");
    tcase_add_test(tests, a_record_of_the_first_format_is_read_and_written_back_the_same);
    tcase_add_test(tests, a_record_of_a_newer_format_asks_for_an_upgrade);
    tcase_add_test(tests, a_large_version_travels_in_chunks_and_needs_them_all);
    tcase_add_test(tests, a_quoted_task_is_not_filled_in_twice);
    suite_add_tcase(suite, tests);
    return suite;
}
