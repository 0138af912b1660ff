#include <float.h>

#include "common/protocol/progress.h"
#include "tests/unit/suite.h"

static void
collect(void *all, TlReading *readings, size_t count)
{
    g_array_append_vals(all, readings, (guint)count);
}

static GString *
write_block(const TlReading *readings, size_t count)
{
    TlBlockWriter writer;
    GString *record = g_string_new(NULL);
    tl_block_writer_init(&writer);
    for (size_t i = 0; i < count; i++)
        tl_block_add(&writer, &readings[i]);
    tl_block_finish(&writer, &(TlBlock){.kind = TL_BLOCK_LIVE, .jobs = 1}, record);
    tl_block_writer_clear(&writer);
    return record;
}

static TlValue
draw_value(GRand *random)
{
    const TlValue edges[] = {TL_NULL_VALUE,
                             tl_boolean(TRUE),
                             tl_boolean(FALSE),
                             tl_int64(G_MININT64),
                             tl_int64(G_MAXINT64),
                             tl_double(-0.0),
                             tl_double(0),
                             tl_double(DBL_MAX),
                             tl_double(DBL_TRUE_MIN),
                             tl_double(0.1F),
                             tl_double(99999999.999),
                             tl_string(tl_text("")),
                             tl_string(tl_text("R\xc3\xbcn")),
                             tl_double(g_rand_double(random)),
                             tl_double(g_rand_int_range(random, -99999, 99999) / 1e3),
                             tl_double(g_rand_int_range(random, -99999, 99999) / 1e5)};
    TlValue value = edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))];
    value.quality = (guint8)g_rand_int_range(random, TL_GOOD, TL_BAD + 1);
    return value;
}

START_TEST(every_reading_comes_back_bit_for_bit)
{
    enum {
        COUNT = 5000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree TlReading *readings = g_new(TlReading, COUNT);
    const TlTime steps[] = {1, TL_MILLISECOND, TL_SECOND};
    for (int i = 0; i < COUNT; i++)
        readings[i] = (TlReading){(TlTime)g_rand_int(random) * steps[i / 100 % 3], draw_value(random),
                                  TL_POSITION(g_rand_int_range(random, 0, 65536), g_rand_int(random)),
                                  g_rand_int(random) % 5000000};
    g_autoptr(GString) record = write_block(readings, COUNT);

    TlBlock block;
    g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(TlReading));
    ck_assert(tl_block_open(&block, record->str, record->len, NULL) && tl_block_read(&block, collect, read, NULL));
    ck_assert_uint_eq(read->len, COUNT);
    for (int i = 0; i < COUNT; i++) {
        TlReading a = readings[i], b = g_array_index(read, TlReading, i);
        ck_assert(a.time == b.time && a.tag == b.tag && a.position == b.position && a.value.quality == b.value.quality);
        ck_assert(tl_value_same(a.value, b.value) && (a.value.type == TL_STRING || a.value.integer == b.value.integer));
    }
}
END_TEST

START_TEST(a_cut_block_is_damaged)
{
    TlReading reading = {TL_DAY, tl_string(tl_text("RUN")), TL_POSITION(1, 2), 3};
    g_autoptr(GString) record = write_block(&reading, 1);
    for (size_t size = 0; size < record->len; size++) {
        TlBlock block;
        g_autoptr(GArray) read = g_array_new(FALSE, FALSE, sizeof(TlReading));
        ck_assert(!tl_block_open(&block, record->str, size, NULL) || !tl_block_read(&block, collect, read, NULL));
        ck_assert_uint_eq(read->len, 0);
    }
}
END_TEST

/* Work topics hold these bytes. They change only with the format's version, and a released one keeps its reader. */
START_TEST(the_block_format_keeps_its_bytes)
{
    TlReading readings[] = {{2 * TL_SECOND, tl_double(1.5), TL_POSITION(0, 7), 3},
                            {2 * TL_SECOND + 1000, tl_boolean(TRUE), TL_POSITION(0, 9), 4}};
    static const char stored[] = "\x02\x00\x01\x00\x02\x80\x92\xf4\x01\xd2\xa1\xf4\x01"
                                 "\x23\x21\x03\xa0\x0f\x0e\xb8\x0b"
                                 "\x21\x00\x04\x02\x04\x02"
                                 "\0\0\0\0\0\0\0\0";
    g_autoptr(GString) record = write_block(readings, 2);
    ck_assert_uint_eq(record->len, sizeof stored - 1);
    ck_assert_mem_eq(record->str, stored, record->len);
}
END_TEST

START_TEST(a_checkpoint_from_a_newer_release_is_named_as_that)
{
    TlProgress progress;
    tl_progress_init(&progress);
    g_autoptr(GBytes) bytes = g_bytes_new_static("\x09", 1);
    g_autoptr(GError) error = NULL;
    ck_assert(!tl_progress_decode(&progress, bytes, &error));
    ck_assert(g_error_matches(error, TL_ERROR, TL_ERROR_FATAL) && strstr(error->message, "has format 9") != NULL);
    tl_progress_clear(&progress);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("block");
    TCase *tests = tcase_create("block");
    tcase_add_test(tests, every_reading_comes_back_bit_for_bit);
    tcase_add_test(tests, a_cut_block_is_damaged);
    tcase_add_test(tests, the_block_format_keeps_its_bytes);
    tcase_add_test(tests, a_checkpoint_from_a_newer_release_is_named_as_that);
    suite_add_tcase(suite, tests);
    return suite;
}
