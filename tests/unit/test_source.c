/* Following files: each round opens the source anew, as a restart does, with only the cursor kept. */
#include <glib/gstdio.h>

#include "common/source/source.h"
#include "tests/unit/suite.h"

static char *folder, *cursor;

static void
enter(void)
{
    folder = g_dir_make_tmp("tagloom-test-XXXXXX", NULL);
}

static void
leave(void)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
    g_clear_pointer(&folder, g_free);
    g_clear_pointer(&cursor, g_free);
}

static void
put(const char *name, const char *mode, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    FILE *file = fopen(path, mode);
    fputs(text, file);
    fclose(file);
}

static void
move(const char *from, const char *to)
{
    g_autofree char *old = g_build_filename(folder, from, NULL), *new = g_build_filename(folder, to, NULL);
    ck_assert_int_eq(g_rename(old, new), 0);
}

static gboolean
note_records(void *user, const TlRows *records, const TlOrigins *origins, GError **error G_GNUC_UNUSED)
{
    for (guint32 row = 0; row < records->count; row++) {
        const char *place;
        TlText original;
        origins->describe(origins->user, row, &place, &original);
        g_string_append_printf(user, "%s=", place);
        tl_value_append(user, records->cells[records->schema->count - 1][row]);
        g_string_append_c(user, ' ');
    }
    return TRUE;
}

static void
note_reject(void *user, const TlReject *reject)
{
    g_string_append_printf(user, "%s!", reject->place);
}

static TlPlan *
plan_of(const char *file)
{
    g_autoptr(json_t) task = json_pack("{sss{ssss}}", "name", "t", "source", "file", file, "poll", "1s");
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(TlBundle) bundle = tl_bundle_restore(task, files, 0);
    g_autoptr(TlProblems) problems = tl_problems_new();
    return tl_plan_compile(bundle, problems);
}

static TlSource *
open_in_folder(const TlPlan *plan, GError **error)
{
    TlSourceOptions options = {&(TlConfig){0}, .cursor = cursor, .follows = TRUE,
                               .roots = (const char *const[]){folder, NULL}};
    return tl_source_open(plan, &options, error);
}

static void
expect_round(const char *expected)
{
    g_autoptr(TlPlan) plan = plan_of("*");
    g_autoptr(TlSource) source = open_in_folder(plan, NULL);
    ck_assert_ptr_nonnull(source);
    g_autoptr(GString) seen = g_string_new(NULL);
    TlDecodeTo to = {.records = note_records, .user = seen, .rejects = {note_reject, seen}};
    g_autoptr(TlSourceReader) reader = tl_source_reader_new(source, &to);
    for (gint64 number = 0; number >= 0;)
        ck_assert(tl_source_reader_take(reader, &number, NULL) &&
                  (number < 0 || tl_source_reader_decode(reader, NULL)));
    ck_assert_str_eq(seen->str, expected);
    g_free(cursor);
    cursor = tl_source_cursor(source);
}

START_TEST(a_half_written_row_waits_and_none_is_repeated)
{
    expect_round("");
    put("a.csv", "w", "id,va");
    expect_round("");
    put("a.csv", "a", "lue\n1,10\n2,2");
    expect_round("a.csv:2=10 ");
    expect_round("");
    put("a.csv", "a", "0\n3,\"two\n");
    expect_round("a.csv:3=20 ");
    put("a.csv", "a", "lines\"\n4,40\r");
    expect_round("a.csv:4=two\nlines a.csv:6=40 ");
    put("a.csv", "a", "\n5,50\r\n");
    expect_round("a.csv:7=50 ");
}
END_TEST

START_TEST(a_half_written_message_waits)
{
    put("a.jsonl", "w", "{\"n\": 1}\n{\"n\": 2");
    put("b.json", "w", "{\n\"n\": 3\n");
    expect_round("a.jsonl:1=1 ");
    put("a.jsonl", "a", "0}\n");
    put("b.json", "a", "}");
    expect_round("a.jsonl:2=20 b.json:1=3 ");
}
END_TEST

START_TEST(a_rotated_file_goes_on_and_a_replaced_one_starts_over)
{
    put("log.csv", "w", "id,value\n1,10\n");
    expect_round("log.csv:2=10 ");
    put("log.csv", "a", "2,20\n");
    move("log.csv", "log.1.csv");
    put("log.csv", "w", "id,value\n3,30\n");
    expect_round("log.1.csv:3=20 log.csv:2=30 ");
    put("log.csv", "w", "id,value\n4,40\n5,50\n");
    expect_round("log.csv:2=40 log.csv:3=50 ");
    put("log.csv", "w", "id,value\n4,40\n5,50\n6,60\n");
    expect_round("log.csv:4=60 ");
}
END_TEST

START_TEST(a_file_that_takes_the_name_of_an_empty_one_repeats_nothing)
{
    put("log.1.csv", "w", "id,value\n");
    put("log.csv", "w", "id,value\n1,10\n");
    expect_round("log.csv:2=10 ");
    move("log.csv", "log.1.csv");
    expect_round("");
}
END_TEST

START_TEST(a_file_that_is_renamed_twice_repeats_nothing)
{
    put("c.csv", "w", "id,value\n1,10\n");
    expect_round("c.csv:2=10 ");
    move("c.csv", "b.csv");
    put("b.csv", "a", "2,20\n");
    expect_round("b.csv:3=20 ");
    move("b.csv", "a.csv");
    expect_round("");
}
END_TEST

START_TEST(a_file_that_is_yet_to_come_is_awaited)
{
    g_autofree char *name = g_build_filename(folder, "drop", "*.csv", NULL);
    g_autoptr(TlPlan) plan = plan_of(name);
    g_autoptr(TlSource) source = open_in_folder(plan, NULL);
    ck_assert_ptr_nonnull(source);
}
END_TEST

START_TEST(a_confined_task_reads_nothing_beyond_its_root)
{
    g_autofree char *link = g_build_filename(folder, "link.csv", NULL),
                    *outside = g_canonicalize_filename("Makefile", NULL);
    ck_assert_int_eq(symlink(outside, link), 0);
    const char *names[] = {outside, "link.csv", "*.csv", "../missing.csv"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(TlPlan) plan = plan_of(names[i]);
        g_autoptr(GError) error = NULL;
        ck_assert_ptr_null(open_in_folder(plan, &error));
        ck_assert_ptr_nonnull(strstr(error->message, "beneath"));
    }
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("source");
    TCase *tests = tcase_create("following");
    tcase_add_checked_fixture(tests, enter, leave);
    tcase_add_test(tests, a_half_written_row_waits_and_none_is_repeated);
    tcase_add_test(tests, a_half_written_message_waits);
    tcase_add_test(tests, a_rotated_file_goes_on_and_a_replaced_one_starts_over);
    tcase_add_test(tests, a_file_that_takes_the_name_of_an_empty_one_repeats_nothing);
    tcase_add_test(tests, a_file_that_is_renamed_twice_repeats_nothing);
    tcase_add_test(tests, a_file_that_is_yet_to_come_is_awaited);
    tcase_add_test(tests, a_confined_task_reads_nothing_beyond_its_root);
    suite_add_tcase(suite, tests);
    return suite;
}
