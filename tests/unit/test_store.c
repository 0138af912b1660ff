#include "common/engine/series.h"
#include "common/engine/store.h"
#include "tests/unit/suite.h"

enum {
    TAGS = 3,
    TIMES = 400
};

static const char *const words[] = {"", "RUN", "STOP"};

/* What the store should hold: the winner of each tag and time. */
typedef struct {
    TlReading winners[TAGS][TIMES];
    gboolean present[TAGS][TIMES];
} Model;

static void
add_random(TlStore *store, Model *model, GRand *random, gboolean by_position, int count)
{
    gboolean ordered = g_rand_boolean(random);
    int time = g_rand_int_range(random, 0, TIMES);
    for (int i = 0; i < count; i++) {
        time = ordered ? (time + 1) % TIMES : g_rand_int_range(random, 0, TIMES);
        int choice = g_rand_int_range(random, 0, 6);
        TlReading reading = {time, choice < 3 ? tl_string(tl_text(words[choice])) : tl_int64(choice),
                             (TlPosition)g_rand_int_range(random, 0, 4), (guint32)g_rand_int_range(random, 0, TAGS)};
        tl_store_add(store, &reading, 1);
        TlReading *winner = &model->winners[reading.tag][time];
        if (!model->present[reading.tag][time] || !by_position || reading.position >= winner->position)
            *winner = reading;
        model->present[reading.tag][time] = TRUE;
    }
}

static void
trim_model(Model *model, TlWindow window)
{
    for (int tag = 0; tag < TAGS; tag++) {
        for (TlTime time = window.from - 1, kept = 0; time >= 0; time--)
            model->present[tag][time] = model->present[tag][time] && kept++ == 0;
        for (TlTime time = window.to, kept = 0; time < TIMES; time++)
            model->present[tag][time] = model->present[tag][time] && kept++ == 0;
    }
}

static void
assert_holds(TlStore *store, const Model *model, gboolean by_position)
{
    const TlSeries *series = tl_store_settle(store);
    for (guint32 tag = 0; tag < TAGS; tag++) {
        size_t seen = 0;
        for (int time = 0; time < TIMES; time++) {
            if (!model->present[tag][time])
                continue;
            const TlReading *winner = &model->winners[tag][time];
            if (seen == series[tag].count || series[tag].points[seen].time != time ||
                !tl_value_same(tl_point_value(&series[tag].points[seen]), winner->value) ||
                (by_position && tl_store_positions(store, tag)[seen] != winner->position))
                ck_abort_msg("tag %u is wrong at time %d", tag, time);
            seen++;
        }
        ck_assert_uint_eq(series[tag].count, seen);
    }
}

START_TEST(any_order_settles_to_the_winner_of_each_time)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(TlStore) store = tl_store_new(TAGS, _i);
        g_autofree Model *model = g_new0(Model, 1);
        for (int round = 0; round < 6; round++) {
            add_random(store, model, random, _i, g_rand_int_range(random, 0, 600));
            if (round % 2 == 0)
                tl_store_settle_share(store, 1, 2);
            if (round == 3) {
                TlWindow window = {g_rand_int_range(random, 0, TIMES / 2), g_rand_int_range(random, TIMES / 2, TIMES)};
                tl_store_trim(store, window);
                trim_model(model, window);
            }
            assert_holds(store, model, _i);
        }
    }
}
END_TEST

START_TEST(only_a_tie_that_differs_is_a_conflict)
{
    g_autoptr(TlStore) store = tl_store_new(1, FALSE);
    TlReading readings[] = {{1, tl_double(5), 0, 0}, {1, tl_double(5), 0, 0}, {2, tl_double(5), 0, 0},
                            {2, tl_double(6), 0, 0}, {3, tl_double(5), 0, 0}, {3, tl_double(5), 0, 0}};
    readings[5].value.quality = TL_BAD;
    tl_store_add(store, readings, G_N_ELEMENTS(readings));
    ck_assert_uint_eq(tl_store_settle(store)->count, 3);
    ck_assert_uint_eq(tl_store_conflicts(store), 2);
}
END_TEST

START_TEST(a_reading_takes_little_over_sixteen_bytes_and_trimming_gives_them_back)
{
    const size_t count = 100000;
    g_autoptr(TlStore) store = tl_store_new(1, FALSE);
    for (size_t i = 0; i < count; i++)
        tl_store_add(store, &(TlReading){(TlTime)i, tl_string(tl_text("RUNNING")), 0, 0}, 1);
    ck_assert_uint_le(tl_store_bytes(store), count * 21);
    tl_store_trim(store, (TlWindow){500, 510});
    ck_assert_uint_eq(tl_store_settle(store)->count, 12);
    ck_assert_uint_le(tl_store_bytes(store), 2048);
}
END_TEST

START_TEST(any_hint_finds_the_same_place)
{
    TlPoint points[40];
    for (int i = 0; i < 40; i++)
        points[i] = (TlPoint){.time = 2 * i};
    for (size_t count = 0; count <= 40; count++)
        for (size_t hint = 0; hint <= 45; hint++)
            for (TlTime time = -1; time <= 81; time++)
                if (tl_series_seek(&(TlSeries){points, count}, hint, time) != MIN((size_t)(time + 2) / 2, count))
                    ck_abort_msg("wrong for count %zu, hint %zu, time %d", count, hint, (int)time);
}
END_TEST

Suite *
tl_test_suite(void)
{
    Suite *suite = suite_create("store");
    TCase *tests = tcase_create("store");
    tcase_add_loop_test(tests, any_order_settles_to_the_winner_of_each_time, 0, 2);
    tcase_add_test(tests, only_a_tie_that_differs_is_a_conflict);
    tcase_add_test(tests, a_reading_takes_little_over_sixteen_bytes_and_trimming_gives_them_back);
    tcase_add_test(tests, any_hint_finds_the_same_place);
    suite_add_tcase(suite, tests);
    return suite;
}
